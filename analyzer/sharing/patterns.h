/* Gathers judged lines into patterns: those that are shared in one way and have fields in common.
 */
#pragma once
#include "analyzer/sharing/numbering.h"
#include "analyzer/sharing/suspects.h"

struct pattern {
    enum sharing_kind kind;
    bool is_calm; /* its lines were watched, and show neither kind */
    enum neighbours neighbours;
    struct signs signs;
    double share; /* that is due to this kind */
    const struct suspect *costliest;
    const struct actor *lead; /* its costliest accessor */
    double costliest_share;
    GPtrArray *suspects;
    uint32_t lines;
};

struct patterns {
    GArray *all;
    struct numbering names; /* see pattern_slot */
    GArray *of_name;        /* int32_t: an index into `all`, or NONE */
};

/* Judges the suspects, and borrows them. */
struct patterns patterns_find(struct suspects suspects, const struct profile *profile);
void patterns_clear(struct patterns *patterns);

static inline bool pattern_has(const struct pattern *pattern, const struct actor *actor) {
    return pattern->is_calm || actor->accessor_to[pattern->kind];
}

double suspect_cost(const struct suspect *suspect, enum sharing_kind kind);
/* Whether a pattern of the other kind, on the same fields, shows this one to be chance. */
bool pattern_is_outweighed(struct patterns *patterns, const struct pattern *pattern);
