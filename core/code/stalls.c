#include "core/code/stalls.h"

#include "core/recording/records.h"

enum { LOOK_BACK = 32 };

/* The processor retires a comparison and its branch as one, so an interrupt comes after both. */
static int32_t access_ending(const struct function *function, int32_t last) {
    const struct instruction *end = &function->instructions.items[last];
    if (end->operation == OP_BRANCH && last > 0 &&
        function->block_of[last - 1] == function->block_of[last] &&
        (end[-1].operation == OP_COMPARE || end[-1].operation == OP_TEST))
        end = &function->instructions.items[--last];
    return end->memory.access && end->operation != OP_CALL ? last : NONE;
}

/* NONE where paths meet. A loop is mostly entered from its own end. */
static int32_t instruction_before(const struct function *function, int32_t at) {
    int32_t b = function->block_of[at], found = NONE, count = 0;
    const struct block *block = &function->blocks.items[b];
    if (at != block->first)
        return at - 1;
    bool heads_loop = block->loop != NONE && function->loops.items[block->loop].header == b;
    LIST_EACH(from, block->predecessors) {
        const struct block *before = &function->blocks.items[*from];
        if (before->rank == NONE ||
            (heads_loop && !function_loop_holds(function, block->loop, *from)))
            continue;
        found = before->count ? before->first + before->count - 1 : NONE;
        count++;
    }
    return count == 1 && (heads_loop || b != function->entry) ? found : NONE;
}

/* The load whose result `use` is the first to need. Of several through one pointer it is the
 * earliest, which brings the line for the others. */
static struct stall load_used_by(const struct function *function, int32_t use, uint64_t later) {
    const struct instruction *all = function->instructions.items;
    struct stall stall = {NONE, true, false, 0};
    uint64_t awaited = instruction_inputs(&all[use]), arrived = 0;
    int32_t at = instruction_before(function, use);
    for (int steps = 0; at != NONE && at != use && awaited && steps < LOOK_BACK; steps++) {
        uint64_t results = instruction_results(&all[at]);
        if (results & awaited && !(results & arrived) && all[at].memory.access & ACCESS_READ) {
            stall.is_undecided |=
                stall.access != NONE && all[stall.access].memory.base != all[at].memory.base;
            stall.access = at;
            stall.later = later;
        }
        awaited &= ~all[at].writes;
        arrived = (arrived & ~all[at].writes) | instruction_inputs(&all[at]);
        later |= all[at].writes;
        at = instruction_before(function, at);
    }
    return stall;
}

struct stall stall_at(const struct function *function, enum landing landing, int32_t stalled) {
    const struct instruction *instruction = &function->instructions.items[stalled];
    bool has_run = lands_after(landing);
    if (landing != LANDS_AT_USE && landing != LANDS_AFTER_USE)
        return (struct stall){has_run                      ? access_ending(function, stalled)
                              : instruction->memory.access ? stalled
                                                           : NONE,
                              has_run, false, 0};
    struct stall stall = load_used_by(function, stalled, has_run ? instruction->writes : 0);
    /* A write has no use to wait in its place. */
    bool is_own = instruction->memory.access & ACCESS_ATOMIC ||
                  (stall.access == NONE && instruction->memory.access & ACCESS_WRITE);
    return is_own ? (struct stall){stalled, has_run, false, 0} : stall;
}
