#include "rewrite/clang/uses/flow.h"

#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/tree/query.h"

/* A node, or a symbol, or a function that returns the value, with how the value got there. */
struct state {
    const void *thing;
    struct trace trace;
};

struct flow {
    const struct program *program;
    flow_visitor *visit;
    void *context;
    GQueue waiting[2]; /* by is_shared: the plainest way to a place is found first */
    GHashTable *states, *reached;
    GHashTable *callers, *returns; /* by function: struct state */
    GHashTable *callees, *loads;   /* by type */
};

static guint hash_state(const void *item) {
    const struct state *state = item;
    return g_direct_hash(state->thing) * 31 + (guint)state->trace.offset * 7 + state->trace.member;
}

static gboolean equal_states(const void *left, const void *right) {
    const struct state *a = left, *b = right;
    return a->thing == b->thing && a->trace.object == b->trace.object &&
           a->trace.offset == b->trace.offset && a->trace.member == b->trace.member &&
           a->trace.is_shared == b->trace.is_shared && a->trace.is_argument == b->trace.is_argument;
}

static GHashTable *table_of_lists(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void list_add(GHashTable *table, const void *key, const void *item) {
    GPtrArray *list = g_hash_table_lookup(table, key);
    if (!list)
        g_hash_table_insert(table, (void *)key, list = g_ptr_array_new());
    g_ptr_array_add(list, (void *)item);
}

struct flow *flow_new(const struct program *program, flow_visitor *visit, void *context) {
    struct flow *flow = g_new(struct flow, 1);
    *flow = (struct flow){.program = program,
                          .visit = visit,
                          .context = context,
                          .states = g_hash_table_new_full(hash_state, equal_states, g_free, NULL),
                          .reached = g_hash_table_new(NULL, NULL),
                          .callers = table_of_lists(),
                          .returns = table_of_lists()};
    return flow;
}

void flow_free(struct flow *flow) {
    g_queue_clear(&flow->waiting[0]);
    g_queue_clear(&flow->waiting[1]);
    g_hash_table_unref(flow->states);
    g_hash_table_unref(flow->reached);
    g_hash_table_unref(flow->callers);
    g_hash_table_unref(flow->returns);
    g_clear_pointer(&flow->callees, g_hash_table_unref);
    g_clear_pointer(&flow->loads, g_hash_table_unref);
    g_free(flow);
}

/* NULL if it was there before. */
static struct state *note(struct flow *flow, const void *thing, struct trace trace) {
    struct state state = {thing, trace};
    if (g_hash_table_contains(flow->states, &state))
        return NULL;
    struct state *kept = g_memdup2(&state, sizeof state);
    g_hash_table_add(flow->states, kept);
    g_hash_table_add(flow->reached, (void *)thing);
    return kept;
}

bool flow_reaches(const struct flow *flow, const void *thing) {
    return g_hash_table_contains(flow->reached, thing);
}

void flow_add(struct flow *flow, const struct node *node, struct trace trace) {
    struct state *state = note(flow, node, trace);
    if (state)
        g_queue_push_tail(&flow->waiting[trace.is_shared], state);
}

static bool is_overwritten(const struct node *node) {
    return is_modified(node) && is_binary(dressed(node)->parent, "=");
}

void flow_add_symbol(struct flow *flow, const struct symbol *symbol, struct trace trace) {
    if (!note(flow, symbol, trace))
        return;
    USES(use, symbol) {
        if (use->kind != NODE_DESIGNATOR && !is_overwritten(use))
            flow_add(flow, use, trace);
    }
}

static struct trace shared(struct trace trace) {
    trace.is_shared = true;
    trace.is_argument = false;
    return trace;
}

/* Memory behind pointers is told apart only by its type, and numbers in it not at all. */
static void store_in_memory(struct flow *flow, const struct ctype *type, struct trace trace) {
    if (type->shape != SHAPE_POINTER || !note(flow, type, trace = shared(trace)))
        return;
    if (!flow->loads) {
        flow->loads = table_of_lists();
        POINTERS(const struct node, node, flow->program->nodes) {
            if ((node->kind == NODE_INDEX || is_unary(node, "*")) &&
                node->type->shape == SHAPE_POINTER && !is_overwritten(node))
                list_add(flow->loads, node->type, node);
        }
    }
    POINTERS(const struct node, load, g_hash_table_lookup(flow->loads, type)) {
        flow_add(flow, load, trace);
    }
}

const GPtrArray *flow_callees(struct flow *flow, const struct node *call) {
    if (!flow->callees) {
        flow->callees = table_of_lists();
        POINTERS(const struct symbol, symbol, flow->program->symbols) {
            POINTERS(const struct node, body,
                     symbol->bodies && is_address_taken(symbol) ? symbol->bodies : NULL) {
                list_add(flow->callees, symbol->type, body);
            }
        }
    }
    return g_hash_table_lookup(flow->callees, pointee_of(call->first->type) ?: call->first->type);
}

static void hand_back(struct flow *flow, const struct state *caller, const struct state *result) {
    struct trace trace = result->trace;
    if (trace.object != caller->trace.object || trace.member != caller->trace.member ||
        trace.is_shared < caller->trace.is_shared)
        return;
    trace.origin = caller->trace.origin;
    trace.is_argument = caller->trace.is_argument;
    flow_add(flow, ((const struct node *)caller->thing)->parent, trace);
}

static void pass(struct flow *flow, const struct state *state, struct trace trace) {
    const struct node *node = state->thing, *call = node->parent;
    trace.is_shared |= !call->symbol;
    trace.is_argument = true;
    POINTERS(const struct node, body,
             call->symbol ? call->symbol->bodies : flow_callees(flow, call)) {
        const struct node *parameter = parameter_of(body, argument_index(node));
        if (!parameter)
            continue;
        flow_add_symbol(flow, parameter->symbol, trace);
        list_add(flow->callers, body, state);
        POINTERS(const struct state, result, g_hash_table_lookup(flow->returns, body)) {
            hand_back(flow, state, result);
        }
    }
}

static void give_back(struct flow *flow, const struct state *state, struct trace trace) {
    const struct node *function = function_of(state->thing);
    const struct state *result = function && function->symbol ? note(flow, function, trace) : NULL;
    if (result && trace.is_argument) {
        list_add(flow->returns, function, result);
        POINTERS(const struct state, caller, g_hash_table_lookup(flow->callers, function)) {
            hand_back(flow, caller, result);
        }
    } else if (result) {
        USES(use, function->symbol) {
            if (use->kind == NODE_CALL)
                flow_add(flow, use, trace);
        }
    }
}

static bool has_value_of_child(const struct node *node) {
    const struct node *parent = node->parent;
    switch (parent->kind) {
    case NODE_PARENTHESES:
    case NODE_CAST:
        return parent->last == node;
    case NODE_CHOICE:
        return parent->first != node;
    case NODE_BINARY:
        return parent->last == node && word_among(parent->op, "= ,");
    case NODE_LIST:
        return parent->type == node->type;
    case NODE_CALL:
        return calls(parent, "move forward launder assume_aligned expect min max") &&
               node != parent->first;
    default:
        return false;
    }
}

static void follow_copies(struct flow *flow, const struct state *state, struct trace trace) {
    const struct node *node = state->thing, *parent = node->parent;
    const struct symbol *destination = destination_of(node);
    if (has_value_of_child(node))
        flow_add(flow, parent, trace);
    if (destination) {
        trace.is_argument &= is_local(destination);
        flow_add_symbol(flow, destination,
                        destination->kind == SYMBOL_FIELD ? shared(trace) : trace);
    } else if ((is_binary(parent, "=") && parent->last == node) || parent->kind == NODE_LIST ||
               parent->kind == NODE_DESIGNATED) {
        store_in_memory(flow, node->type, trace);
    } else if (parent->kind == NODE_RETURN) {
        give_back(flow, state, trace);
    } else if (argument_index(node) != NONE) {
        pass(flow, state, trace);
    } else if (parent->last == node && parent->parent && parent->parent->kind == NODE_STATEMENTS) {
        flow_add(flow, parent->parent, trace);
    }
}

void flow_run(struct flow *flow) {
    for (const struct state *state;
         (state = g_queue_pop_head(&flow->waiting[0]) ?: g_queue_pop_head(&flow->waiting[1]));) {
        const struct node *node = state->thing;
        struct trace trace = state->trace;
        if (node->parent && is_evaluated(node) && flow->visit(flow, node, &trace, flow->context))
            follow_copies(flow, state, trace);
    }
}
