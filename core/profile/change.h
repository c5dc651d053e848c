/* A change to the program. The rules and the what-if editor propose one, core/change prices it,
 * `--predict` times it and the rewriter applies it. */
#pragma once
#include "core/profile/advice_kinds.h"
#include "core/profile/types.h"

/* Where a proposal puts one member of the old type. */
struct placement {
    int32_t member;
    uint64_t offset;
    uint32_t bit_offset;
    uint32_t added_align; /* an alignment that the source must now ask for; else 0 */
};

/* One struct of a proposed layout. */
struct proposed_struct {
    const char *name;
    uint64_t size;
    uint32_t align;
    LIST(struct placement) placements; /* in declaration order */
};

/* A type's members, each once, in one struct or several. The first struct replaces the type; the
 * others are arrays parallel to it. */
struct proposal {
    struct proposed_struct *items;
    size_t count;
};

struct change {
    enum advice_kind kind;
    const char *target;
    int32_t type;    /* or NONE */
    int32_t sharing; /* the finding that it fixes, or NONE */
    LIST(int32_t) fields;
    LIST(int32_t) loops; /* the ones that it speeds up */
    /* pad and align: the alignment. chunk: the batch, in elements. stride: the pitch, in bytes.
     * prefetch: the distance, in iterations. shrink: the new size. Else 0. */
    uint64_t amount;
    struct proposal structs; /* empty if `type` is unchanged */
    /* Where the data does not say which access is meant: an index into the streams of the first
     * of `loops`. Else NONE. */
    int32_t stream;
    bool privatizes; /* shard: each thread gets a copy of its own, so no traffic remains */
    LIST(int32_t) allocations; /* pool and reuse: those that it ends */
};

/* With every index NONE. */
static inline struct change change_new(enum advice_kind kind, const char *target) {
    return (struct change){kind, target, .type = NONE, .sharing = NONE, .stream = NONE};
}

static inline enum effect change_effect(const struct change *change) {
    return advice_kind_effect(change->kind);
}
