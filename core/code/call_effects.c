#include "core/code/call_effects.h"

enum { CALLEE_BYTES_MAX = 2048, CALLS_FOLLOWED_MAX = 1 };

static struct call_effect effect_at(struct binary *binary, GHashTable *known, uint64_t start,
                                    int depth);

static struct call_effect read_effect(struct binary *binary, GHashTable *known, uint64_t start,
                                      int depth) {
    struct call_effect unknown = {false, binary_architecture(binary)->clobbered},
                       effect = {true, 0};
    struct range range;
    if (!binary_function(binary, start, &range) || range.start != start ||
        range.end - start > CALLEE_BYTES_MAX)
        return unknown;
    struct instruction next;
    for (uint64_t at = start;
         at < range.end && (effect.never_returns || effect.clobbers != unknown.clobbers);
         at += next.length) {
        if (!binary_decode(binary, at, &next))
            return unknown;
        bool jumps = next.operation == OP_JUMP || next.operation == OP_BRANCH;
        bool leaves =
            jumps && !(next.has_immediate && range_holds(range, (uint64_t)next.immediate));
        effect.never_returns &= !leaves && next.operation != OP_RETURN;
        if (!leaves && next.operation != OP_CALL)
            effect.clobbers |= next.writes & unknown.clobbers;
        else if (next.has_immediate && depth < CALLS_FOLLOWED_MAX &&
                 effect.clobbers != unknown.clobbers)
            effect.clobbers |=
                effect_at(binary, known, (uint64_t)next.immediate, depth + 1).clobbers;
        else
            effect.clobbers = unknown.clobbers;
    }
    return effect;
}

static struct call_effect effect_at(struct binary *binary, GHashTable *known, uint64_t start,
                                    int depth) {
    const struct call_effect *kept = g_hash_table_lookup(known, GSIZE_TO_POINTER(start));
    struct call_effect effect = kept ? *kept : read_effect(binary, known, start, depth);
    if (!kept)
        g_hash_table_insert(known, GSIZE_TO_POINTER(start), g_memdup2(&effect, sizeof effect));
    return effect;
}

struct call_effect call_effect_at(struct binary *binary, GHashTable **known, uint64_t start) {
    if (!*known)
        *known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return effect_at(binary, *known, start, 0);
}
