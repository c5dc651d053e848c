/* The state that the parts of the model share. */
#pragma once
#include "probe/sources/sim/model/l1.h"
#include "probe/sources/sim/model/model.h"
#include "probe/sources/sim/model/table.h"
#include "probe/sources/sim/model/tlb.h"

/* Where an instruction has been, and when it is next sampled. */
struct sim_trail {
    uint64_t last, before_last;
    uint32_t countdown;
};

struct sim_site {
    uint64_t bytes;    /* as in sim_slot.used, for an access at the start of a line */
    uint64_t key_mask; /* leaves of a slot's key the address, and the flag that closes it to us */
    uint64_t offsets;  /* how many places in a line the access fits at */
    uint8_t role;
    uint8_t access, length;
    bool writes;
    uint16_t size;

    /* These two are lent by the running thread. Until it has been here, `usage` is NULL and the
     * countdown is 1. */
    struct sim_trail trail;
    struct sim_usage *usage;

    uint64_t ip;
    struct sim_site *next_lent, *next_made;
};

struct sim_frame {
    uint64_t stack_address, return_address;
};

struct sim_thread {
    uint32_t tid;
    uint32_t core;  /* its index in the machine's threads */
    uint64_t clock; /* its accesses so far */
    uint32_t waits;

    struct sim_l1 l1;
    struct sim_lru l2;

    struct sim_frame *frames; /* frames[0] stands above every stack, and returns to 0 */
    uint32_t depth, frame_capacity;
    struct sim_table usages; /* by site */
    struct sim_tlb tlb;
};

enum { LLC_QUEUE_SIZE = 64 };

struct sim_machine {
    struct geometry geometry;
    struct sim_output output;
    uint32_t line_shift, page_shift;
    uint32_t granule_shift; /* a bit of sim_slot.used stands for 2^this bytes */
    struct sim_lru llc;
    /* Look-ups in the LLC wait here, while the real machine fetches their tags. */
    struct sim_llc_lookup {
        uint64_t line;
        struct sim_misses *misses;
        bool stream;
    } llc_queue[LLC_QUEUE_SIZE];
    uint32_t llc_queued;
    struct sim_huge_pages huge_pages;

    struct sim_table sites; /* of the code that is mapped now */
    struct sim_site *made;  /* all there have been, as translations may still point at them */
    struct sim_site *lent;

    struct sim_thread **threads; /* NULL where one has exited */
    uint32_t core_count, thread_count;
    struct sim_thread *running;
    uint64_t switches;

    bool threaded;              /* there has been a second thread, so the next two are in use */
    struct sim_table directory; /* see coherence.c */
    struct sim_table contended; /* see contention.c */
    uint32_t founder;           /* the core that ran until then */
    uint32_t contended_count;

    uint64_t time;
    uint64_t weight; /* accesses and stall cycles so far */
    uint64_t random;
};

/* From 0 to just below `bound`. The sequence is the same in every run. */
static inline uint32_t sim_random(struct sim_machine *machine, uint32_t bound) {
    machine->random = machine->random * UINT64_C(6364136223846793005) + 1;
    return (machine->random >> 32) * bound >> 32;
}

static inline uint64_t sim_thread_caller(const struct sim_thread *thread) {
    return thread->frames[thread->depth].return_address;
}

static inline struct callers sim_thread_callers(const struct sim_thread *thread) {
    struct callers callers = {0};
    for (uint32_t depth = thread->depth; depth && callers.count < CALLERS_MAX; depth--)
        callers.addresses[callers.count++] = thread->frames[depth].return_address;
    return callers;
}
