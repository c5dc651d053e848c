/* Follows a value forwards through variables, fields, calls and returns, in all units, without
 * regard to the order of statements. */
#pragma once
#include "rewrite/clang/tree/tree.h"

#define OFFSET_UNKNOWN INT64_MIN

struct trace {
    const struct node *origin;
    const struct ctype *object; /* for a pointer: what it leads into */
    int64_t offset;             /* where in that, in bytes */
    int32_t member;             /* the visitor's own */
    uint8_t steps;              /* of arithmetic so far */
    /* It has passed through a field, memory or an indirect call, where other values mix with it. */
    bool is_shared;
    bool is_argument; /* it came into this function by a known call, and so returns only there */
};

struct flow;
/* Called once for each expression that may have the value. It follows arithmetic itself, and
 * returns whether plain copies are to be followed. */
typedef bool flow_visitor(struct flow *flow, const struct node *node, struct trace *trace,
                          void *context);

struct flow *flow_new(const struct program *program, flow_visitor *visit, void *context);
void flow_free(struct flow *flow);
DEFINE_SCOPED(flow, flow_free)

void flow_add(struct flow *flow, const struct node *node, struct trace trace);
/* Adds each use of the variable or field. */
void flow_add_symbol(struct flow *flow, const struct symbol *symbol, struct trace trace);
/* Runs until all that was added is followed. More may be added afterwards. */
void flow_run(struct flow *flow);
/* For a node or a symbol. */
bool flow_reaches(const struct flow *flow, const void *thing);
/* The functions that an indirect call may run, by their type; NULL if there is none. */
const GPtrArray *flow_callees(struct flow *flow, const struct node *call);
