/* A loop reduced to what the memory system sees: arrays, the order in which their elements are
 * visited, the bytes touched in each, and the amount of other work in an iteration. */
#pragma once
#include "core/base/list.h"
#include "core/recording/records.h"

enum {
    PATTERN_MAX_ARRAYS = 32,
    PATTERN_MAX_THREADS = 4,
    PATTERN_MAX_CURSORS = 6, /* each needs a register */
    PATTERN_MAX_ACCESSES = 96,
    PATTERN_MAX_WORK = 1000,
    PATTERN_LEVELS = 3,
};

enum paging { PAGING_DEFAULT, PAGING_SMALL, PAGING_HUGE };

struct pattern_array {
    uint64_t element_size;
    uint32_t phase; /* bytes from the start of a line to the first element */
    enum paging paging;
};

enum cursor_kind {
    CURSOR_STRIDED, /* nested counted loops */
    CURSOR_RANDOM,  /* a fresh random number below `slots` each iteration */
    CURSOR_LISTED,  /* `count` elements spread over `slots`, read from a table over and over */
};

/* Picks an element's index each iteration. */
struct pattern_cursor {
    enum cursor_kind kind;
    struct pattern_level {
        uint64_t count, step;
    } levels[PATTERN_LEVELS]; /* innermost first; a count of 0 ends them */
    uint64_t slots, count;
    bool sorted;       /* the table is in address order, not shuffled */
    uint32_t prefetch; /* how many iterations ahead a listed element is asked for; 0 for never */
};

struct pattern_access {
    int32_t cursor; /* NONE for the first element, always */
    uint32_t array;
    uint64_t offset; /* from the element; it may lie beyond it */
    uint8_t size;    /* 1, 2, 4, 8 or 16 */
    uint8_t access;  /* enum access */
    bool is_link;    /* the next link, and the cursor's next element, wait for this load */
};

/* What an iteration does besides the accesses and the loop's own counting. */
struct pattern_work {
    uint32_t carried_latency; /* cycles that wait for the loads and for the iteration before */
    uint32_t arithmetic;      /* instructions that wait for the loads */
    uint32_t other;
};

struct pattern_loop {
    struct pattern_cursor cursors[PATTERN_MAX_CURSORS];
    struct pattern_access accesses[PATTERN_MAX_ACCESSES];
    size_t cursor_count, access_count;
    struct pattern_work work;
};

struct pattern {
    struct pattern_array arrays[PATTERN_MAX_ARRAYS];
    struct pattern_loop loops[PATTERN_MAX_THREADS]; /* one a thread, all running at once */
    size_t array_count, loop_count;
};
