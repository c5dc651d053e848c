/* The code that the target's processes have mapped. It puts the records about modules, mappings
 * and threads, and finds the binary and the callers behind an instruction's address. */
#pragma once
#include "core/base/scoped.h"
#include "core/code/counters.h"
#include "core/recording/address_spaces.h"
#include "probe/live/unwind.h"

struct module_source {
    /* As in sideband_options, but not optional. */
    void (*describe)(void *context, uint32_t number, const struct perf_item *mmap,
                     struct module *module);
    /* Called once, when the module's code is first needed. The map frees the result; NULL is none.
     */
    struct binary *(*open)(void *context, uint32_t number);
    void *context;
    bool (*is_current)(void *context, uint32_t number); /* as in sideband_options */
};

struct code_map;

/* `origin` is the clock's time at which the run began. */
struct code_map *code_map_new(struct record_sink sink, uint64_t origin, enum landing landing,
                              struct module_source source);
void code_map_free(struct code_map *map);
DEFINE_SCOPED(code_map, code_map_free)

/* Takes any perf record but a sample, in time order. */
void code_map_add(struct code_map *map, const struct perf_item *item);
void code_map_forget(struct code_map *map, uint32_t pid);

/* What the process has mapped there now, or NULL. It lasts until the next call with `map`. */
const struct mapping *code_map_find(struct code_map *map, uint32_t pid, uint64_t address);

/* NULL if its code cannot be read. */
struct binary *code_map_binary(struct code_map *map, const struct mapping *mapping, uint64_t *bias);

struct address_spaces *code_map_data(const struct code_map *map);

/* The clock's time as the run's. */
uint64_t code_map_time(const struct code_map *map, uint64_t clock_time);

/* Puts a callers record, unless this chain has one already. Its unused addresses must be 0. */
uint32_t code_map_number_callers(struct code_map *map, const struct callers *chain);

/* Puts a deep sample, of which the time and the thread are given. */
void code_map_put_stack(struct code_map *map, const struct frame *frame, struct deep_sample sample);

/* A sample's store_address, from its own function or a caller. */
uint64_t code_map_earlier_store(struct code_map *map, struct frame frame,
                                const struct sample *sample);

struct loop_position {
    uint64_t header;
    double left; /* falls by 1 in each iteration; in a bounded loop, to about 0 */
    bool is_read, is_bounded;
    bool has_uncounted_inside;
};

/* The counted loops that a thread is in, its callers' too, innermost first. */
struct progress_in_loops {
    int count;
    struct loop_position loops[COUNTERS_MAX];
};

struct progress_in_loops code_map_progress(struct code_map *map, struct frame frame,
                                           const struct sample *sample);

/* Whether the address lies in the code or the data of a binary that the process has loaded. */
bool code_map_in_module(struct code_map *map, uint32_t pid, uint64_t address);

struct code_place {
    struct blamer *blamer; /* NULL where the code cannot be read */
    uint64_t bias;
    uint64_t return_address; /* the first caller if it lies in the same binary, or else 0 */
};

/* Looks up sample->raw_ip by the sample's process and time, and fills sample->callers by unwinding
 * `frame`, which may be NULL. */
struct code_place code_map_resolve(struct code_map *map, const struct frame *frame,
                                   struct sample *sample);
