/* The code that the target's processes have mapped. It puts the records about modules, mappings
 * and threads, and finds the binary and the callers behind an instruction's address. */
#pragma once
#include "core/scoped.h"
#include "probe/live/unwind.h"
#include "probe/source.h"

struct code_map;

/* `origin` is the clock's time at which the run began. */
struct code_map *code_map_new(struct session *session, uint64_t origin);
void code_map_free(struct code_map *map);
DEFINE_SCOPED(code_map, code_map_free)

/* Takes any perf record but a sample, in time order. */
void code_map_add(struct code_map *map, const struct perf_item *item);
void code_map_forget(struct code_map *map, uint32_t pid);
/* Hands the listener the sampled files that have been deleted or replaced during the run. */
void code_map_finish(struct code_map *map);

/* The clock's time as the run's. */
uint64_t code_map_time(const struct code_map *map, uint64_t clock_time);

struct code_place {
    struct blamer *blamer; /* NULL where the code cannot be read */
    uint64_t bias;
    uint64_t return_address; /* the first caller if it lies in the same binary, or else 0 */
};

/* Looks up sample->raw_ip by the sample's process and time, and fills sample->callers by unwinding
 * `frame`, which may be NULL. */
struct code_place code_map_resolve(struct code_map *map, const struct frame *frame,
                                   struct sample *sample);
