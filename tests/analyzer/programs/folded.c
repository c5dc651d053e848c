/* Pairs of functions with the same code, of which only the second ever runs for long. */
#include "phases.h"

#include <stdlib.h>

#ifdef __clang__
#define TWIN __attribute__((noinline))
#else
#define TWIN __attribute__((noipa))
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators
#define STRUCT(tag, member, length)                                                                \
    struct tag {                                                                                   \
        struct tag *next;                                                                          \
        long member;                                                                               \
        char rest[length];                                                                         \
    }

STRUCT(idle_row, idle, 112);
STRUCT(busy_row, busy, 112);
STRUCT(idle_node, idle, 48);
STRUCT(busy_node, busy, 48);
STRUCT(idle_task, idle, 80);
STRUCT(busy_task, busy, 80);
STRUCT(common, both, 144);
STRUCT(aliased, only, 176);

#define BUMP(function, parameter, tag, member)                                                     \
    TWIN void function(parameter *argument) {                                                      \
        struct tag *all = argument;                                                                \
        for (unsigned i = 0; i < COUNT; i++)                                                       \
            all[scattered(i)].member++;                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define WALK(function, tag, member)                                                                \
    TWIN void function(struct tag *node) {                                                         \
        for (; node; node = node->next)                                                            \
            node->member++;                                                                        \
    }

BUMP(bump_idle, struct idle_row, idle_row, idle)
BUMP(bump_busy, struct busy_row, busy_row, busy)
WALK(walk_idle, idle_node, idle)
WALK(walk_busy, busy_node, busy)
BUMP(run_idle, void, idle_task, idle)
BUMP(run_busy, void, busy_task, busy)
BUMP(one_way, struct common, common, both)
BUMP(other_way, struct common, common, both)
BUMP(original, void, aliased, only)
void other_name(void *) __attribute__((alias("original")));

/* Neither the callee nor its argument's type shows here. */
TWIN void blindly(void (*volatile function)(void *), void *argument){PHASE(function(argument))}

TWIN void *block(void) {
    return calloc(COUNT, sizeof(struct aliased));
}

int main(void) {
    struct busy_row *rows = block();
    struct busy_node *nodes = block();
    for (unsigned i = 1; i < COUNT; i++)
        nodes[scattered(i - 1)].next = &nodes[scattered(i)];
    walk_idle(NULL);
    PHASE(bump_busy(rows))
    PHASE(walk_busy(&nodes[scattered(0)]))
    blindly(run_busy, block());
    blindly((void (*)(void *))other_way, block());
    blindly(other_name, block());
}
