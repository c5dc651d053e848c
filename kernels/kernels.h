/* The bundled workloads. Each does one job in several layouts, which all give the same checksum,
 * and states what a right profile of its slow layout says. */
#pragma once
#include "core/profile/findings.h"
#include "kernels/simd.h"

#include <stddef.h>

enum { KERNEL_MOST_LAYOUTS = 4 };

struct kernel_layout {
    const char *name;
    /* NULL if there is not enough memory. */
    void *(*create)(size_t count);
    /* Visits the data once. */
    void (*pass)(void *data, size_t count, enum simd simd);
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
    size_t element_size;   /* bytes of the slow layout for each of `count` */
    size_t count_step;     /* `count` is a multiple of this */
    size_t default_bytes;  /* a size at which the slow layout is slow on most machines */
    bool fixed_size;       /* only that size makes sense */
    unsigned visits;       /* of each element in a pass; 0 means 1 */
    size_t streamed_bytes; /* read plus written for each element by "soa"; 0 if it has none */
    const char *fast;      /* the layout that the advice leads to */
    struct kernel_layout layouts[KERNEL_MOST_LAYOUTS + 1]; /* the slow one first; ends unnamed */
};

/* Ends with NULL. */
extern const struct kernel *const kernels[];

/* NULL if there is none of that name. */
const struct kernel *kernel_find(const char *name);
const struct kernel_layout *kernel_layout_find(const struct kernel *kernel, const char *name);
