/* The bundled workloads. Each does one job in several layouts, which all give the same checksum,
 * and states what a right profile of its slow layout says. */
#pragma once
#include "core/profile/findings.h"
#include "kernels/timing/arena.h"
#include "kernels/timing/simd.h"

enum { KERNEL_MAX_LAYOUTS = 4 };

/* One thread's orders for one pass. */
struct kernel_pass {
    size_t count;
    enum simd simd;
    unsigned thread;
};

struct kernel_layout {
    const char *name;
    /* Takes at most twice the slow layout's bytes. */
    void *(*create)(struct arena *arena, size_t count);
    void (*pass)(void *data, struct kernel_pass pass);
    /* Depends only on the kernel, the count and the number of passes made. */
    uint64_t (*checksum)(const void *data, size_t count);
    bool vectorised; /* `pass` heeds `simd` */
};

struct kernel_answer {
    enum advice_kind advice; /* leads from the slow layout to the fast one */
    const char *target;      /* of that advice */
    const char *hot_fields;  /* these hold most of the cost: patterns with *, between spaces */
};

struct kernel {
    const char *name;
    const char *summary;
    struct kernel_answer answer;
    unsigned threads;
    size_t element_size;  /* bytes of the slow layout for each of `count` */
    size_t default_bytes; /* a size at which the slow layout is slow on most machines */
    bool fixed_size;      /* only that size makes sense */
    /* The nearest count that it can work on. If NULL, any multiple of SIMD_MAX_LANES will do. */
    size_t (*round_count)(size_t count);
    unsigned extra_visits; /* a pass visits each element once, and this many times more */
    const char *fast;      /* the layout that the advice leads to */
    struct kernel_layout layouts[KERNEL_MAX_LAYOUTS]; /* the slow one first */
};

/* Ends with NULL. */
extern const struct kernel *const kernels[];

/* NULL if there is none of that name. Every kernel has the layouts "slow" and "fast" too. */
const struct kernel *kernel_find(const char *name);
const struct kernel_layout *kernel_layout_find(const struct kernel *kernel, const char *name);
size_t kernel_layout_count(const struct kernel *kernel);
/* The count at which the slow layout takes about this many bytes. */
size_t kernel_count_for(const struct kernel *kernel, uint64_t bytes);
