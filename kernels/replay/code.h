/* Turns a pattern's loop into machine code. An interpreter's own work would hide much of what a
 * layout gains, so the loop gets the instructions that a compiler would have given it. */
#pragma once
#include "core/base/error.h"
#include "core/base/scoped.h"
#include "kernels/replay/pattern.h"

/* Where a cursor has got to. Its table holds listed elements, or else the start of each innermost
 * run of a strided cursor, in the units of cursor_unit(). */
struct cursor_state {
    uint64_t
        position; /* strided: the element. random: the seed. listed: a pointer into the table */
    uint64_t run_end;
    const uint32_t *next_run;
    const uint32_t *table, *table_end;
};

struct loop_state {
    struct cursor_state cursors[PATTERN_MAX_CURSORS];
    uint64_t multiplier; /* of the random number generator */
};

struct loop_code {
    /* Makes that many iterations, at least one. */
    void (*run)(char *memory, uint64_t iterations, struct loop_state *state);
};

/* `places` holds each array's distance from `memory`. All addresses must lie within 2 GB of it. */
struct loop_code *loop_code_new(const struct pattern *pattern, const struct pattern_loop *loop,
                                const uint64_t *places, GError **error);
void loop_code_free(struct loop_code *code);

/* About how many operations the processor issues for an iteration. */
uint32_t loop_code_operations(const struct pattern_loop *loop);

/* What a cursor's indexes are multiplied by in advance: its arrays' element size if they have just
 * one, which saves a multiplication each iteration, and otherwise 1. */
uint64_t cursor_unit(const struct pattern *pattern, const struct pattern_loop *loop,
                     int32_t cursor);
