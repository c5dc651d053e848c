/* A machine's caches and TLB, driven by a trace of accesses. Each thread has a core of its own, and
 * one thread runs at a time. It is linked into the Valgrind tool, so of the C library it may use
 * only calloc, free, abort and the mem functions. */
#pragma once
#include "core/recording/records.h"

#include <stddef.h>

struct sim_machine;
struct sim_thread;
/* One kind of access by one instruction. */
struct sim_site;

struct sim_access {
    uint64_t address;
    struct sim_site *site;
};

/* Takes counter sets, samples and bursts, each burst followed by its touches. The members that
 * number other records, and the process id, are left 0. */
struct sim_output {
    void (*put)(void *context, const struct record *record, const struct callers *callers);
    void *context;
};

/* The geometry must have passed geometry_check. */
struct sim_machine *sim_machine_new(const struct geometry *geometry, struct sim_output output);
void sim_machine_free(struct sim_machine *machine);

/* What an access does to the call stack: a call's stores the return address, a return's loads it.
 * Where they use a register for that, each has an access of no bytes at the stack pointer. */
enum sim_role { SIM_PLAIN, SIM_CALL, SIM_RETURN };
#ifdef __aarch64__
enum { SIM_CALLS_PUSH = false };
#else
enum { SIM_CALLS_PUSH = true };
#endif

struct sim_instruction {
    uint64_t ip;
    uint8_t length;
    uint8_t access; /* enum access */
    uint16_t size;
    enum sim_role role;
};

/* The machine owns the site, and gives the same one for the same instruction. */
struct sim_site *sim_site_of(struct sim_machine *machine, struct sim_instruction instruction);
/* Code that comes to lie in this range later is counted apart from what was there. */
void sim_forget_code(struct sim_machine *machine, uint64_t start, uint64_t end);
/* Says whether the whole huge pages in a range are mapped as such. */
void sim_set_huge_pages(struct sim_machine *machine, uint64_t start, uint64_t end, bool huge);
/* The time that records get from now on. */
void sim_set_time(struct sim_machine *machine, uint64_t time);

struct sim_thread *sim_thread_new(struct sim_machine *machine, uint32_t tid);
/* Puts out the thread's counts, and frees it. */
void sim_thread_exit(struct sim_machine *machine, struct sim_thread *thread);
/* Tells that the thread waited, so that what it does next is not taken to overlap with others. */
void sim_thread_wait(struct sim_thread *thread);
/* Makes this the thread that sim_run speaks of. */
void sim_switch_to(struct sim_machine *machine, struct sim_thread *thread);
void sim_run(struct sim_machine *machine, const struct sim_access *accesses, size_t count);

/* Puts out all that has been counted, and counts on from zero. */
void sim_flush(struct sim_machine *machine);
/* In a new process: drops the parent's counts and all its threads but the running one. */
void sim_forked(struct sim_machine *machine, uint32_t tid);
/* The modelled time for these instructions, their stalls aside. */
uint64_t sim_busy_cycles(uint64_t instructions);
