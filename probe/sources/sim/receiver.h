/* Turns the packets of the Valgrind tool into records. */
#pragma once
#include "probe/live/jit_names.h"
#include "probe/live/remapped_text.h"
#include "probe/sources/sim/wire.h"

struct sim_totals {
    uint64_t instructions, stall_cycles;
    uint32_t processes;
    uint32_t incomplete; /* of those, the ones whose counts have not arrived */
    uint32_t bad_packets;
    bool sanitized;                      /* a process loaded the runtime of ASan or TSan */
    bool share_memory;                   /* two processes had writable shared memory at one time */
    struct crash crash;                  /* the last of a child */
    struct wire_undecodable undecodable; /* the last; its ip is 0 if there was none */
};

struct sim_receiver;

/* What reads the code of a live target. */
struct sim_code_readers {
    struct held_files *files; /* the map's source */
    struct remapped_text *remapped;
    struct jit_names *jit;
    uint64_t origin; /* the map's */
};

/* Borrows the map and the readers, which may be NULL. */
struct sim_receiver *sim_receiver_new(struct record_sink sink, struct code_map *code,
                                      const struct sim_code_readers *readers);
void sim_receiver_free(struct sim_receiver *receiver);
DEFINE_SCOPED(sim_receiver, sim_receiver_free)

/* The tool shares its memory with the target, so a packet may hold anything. */
void sim_receiver_add(struct sim_receiver *receiver, const void *packet, size_t size);
const struct sim_totals *sim_receiver_totals(const struct sim_receiver *receiver);
