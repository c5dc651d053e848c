/* Every kind of advice, in one table. */
#pragma once

/* What a change does to the program's accesses. The model prices a change, and `--predict` replays
 * it, by its effect. */
enum effect {
    EFFECT_SEPARATE,   /* contended bytes go to different lines */
    EFFECT_DIVIDE,     /* threads stop using the same bytes, or use them less */
    EFFECT_BATCH,      /* each thread takes runs of `amount` neighbouring elements */
    EFFECT_LAYOUT,     /* `type` becomes `structs` */
    EFFECT_MERGE,      /* parallel arrays become one */
    EFFECT_ROW_ORDER,  /* a column walk goes along the rows */
    EFFECT_PITCH,      /* rows lie `amount` bytes apart */
    EFFECT_SEQUENTIAL, /* scattered objects are visited by address */
    EFFECT_PREFETCH,   /* misses start `amount` iterations early */
    EFFECT_HUGE_PAGES,
    EFFECT_SHRINK, /* `type` takes `amount` bytes */
    EFFECT_INLINE, /* what a loop reads behind a pointer lies beside the pointer */
    EFFECT_SORT,   /* work items come in the order of the data that they name */
    EFFECT_POOL,   /* objects come from a pool, not from the allocator */
    EFFECT_KEEP,   /* buffers are not freed and allocated again */
};

/* KIND(constant, JSON name, effect, the rule in analyzer/advice that proposes it). Rules run in
 * this order. Recordings store a kind by its position, so add at the end. */
#define ADVICE_KINDS(KIND)                                                                         \
    KIND(ADVICE_PAD, "pad", EFFECT_SEPARATE, advise_on_sharing)                                    \
    KIND(ADVICE_SHARD, "shard", EFFECT_DIVIDE, advise_on_sharing)                                  \
    KIND(ADVICE_CHUNK, "chunk", EFFECT_BATCH, advise_on_sharing)                                   \
    KIND(ADVICE_SPLIT, "split", EFFECT_LAYOUT, advise_on_layouts)                                  \
    KIND(ADVICE_SOA, "soa", EFFECT_LAYOUT, advise_on_layouts)                                      \
    KIND(ADVICE_MERGE, "merge", EFFECT_MERGE, advise_merge)                                        \
    KIND(ADVICE_REORDER, "reorder", EFFECT_LAYOUT, advise_on_layouts)                              \
    KIND(ADVICE_ALIGN, "align", EFFECT_LAYOUT, advise_on_layouts)                                  \
    KIND(ADVICE_TRAVERSAL, "traversal", EFFECT_ROW_ORDER, advise_on_column_walks)                  \
    KIND(ADVICE_STRIDE, "stride", EFFECT_PITCH, advise_on_column_walks)                            \
    KIND(ADVICE_LINEARIZE, "linearize", EFFECT_SEQUENTIAL, advise_on_scattered_access)             \
    KIND(ADVICE_PREFETCH, "prefetch", EFFECT_PREFETCH, advise_on_scattered_access)                 \
    KIND(ADVICE_HUGEPAGES, "hugepages", EFFECT_HUGE_PAGES, advise_on_scattered_access)             \
    KIND(ADVICE_SHRINK, "shrink", EFFECT_SHRINK, advise_shrink)                                    \
    KIND(ADVICE_INLINE, "inline", EFFECT_INLINE, advise_on_scattered_access)                       \
    KIND(ADVICE_SORT, "sort", EFFECT_SORT, advise_on_scattered_access)                             \
    KIND(ADVICE_POOL, "pool", EFFECT_POOL, advise_on_allocations)                                  \
    KIND(ADVICE_REUSE, "reuse", EFFECT_KEEP, advise_on_allocations)

#define KIND(constant, ...) constant,
enum advice_kind { ADVICE_KINDS(KIND) ADVICE_KIND_COUNT };
#undef KIND

const char *advice_kind_name(enum advice_kind kind);
enum effect advice_kind_effect(enum advice_kind kind);
