/* An object from a pool must never reach the allocator, so each pointer to one is followed. */
#include "rewrite/clang/access/pool.h"
#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/uses/origins.h"

/* Of the C library's functions, those that neither free a pointer nor keep it. */
#define ONLY_LOOKS                                                                                 \
    "memset memcpy memmove memcmp bzero printf fprintf snprintf sprintf fwrite fread read write "  \
    "strlen strcmp strncmp strcpy strncpy puts fputs prefetch expect qsort"

struct search {
    const struct target *target;
    struct edits *edits;
    bool by_new, has_virtual_destructor;
};

static bool points_to_it(const struct search *search, const struct ctype *type) {
    return type->shape == SHAPE_POINTER && target_is(search->target, type->inner);
}

static void lose_track(const struct search *search, const struct node *node) {
    refuse(search->edits, node, "a %s from a pool may go from here to the allocator",
           search->target->name);
}

static bool is_safe_argument(const struct search *search, const struct node *node) {
    const struct node *call = node->parent;
    if (calls(call, "free"))
        return !search->by_new && points_to_it(search, uncast(node)->type);
    const struct symbol *callee = call->symbol;
    /* What va_arg takes is not followed. */
    if (callee && callee->bodies && !parameter_of(callee->bodies->pdata[0], argument_index(node)))
        return false;
    return !callee || callee->bodies || calls(call, ONLY_LOOKS) ||
           (callee->is_std && !is_untyped(node->type)) ||
           (callee->is_constructor && !callee->is_system);
}

static bool is_safe_delete(const struct search *search, const struct node *node) {
    const struct ctype *type = pointee_of(uncast(node)->type);
    return search->by_new && type && type->record &&
           (target_is(search->target, type) || search->has_virtual_destructor);
}

static bool visit(struct flow *flow, const struct node *node, struct trace *trace, void *context) {
    const struct search *search = context;
    const struct node *parent = node->parent;
    const struct symbol *destination = destination_of(node);
    if (node->type->shape == SHAPE_INTEGER && node->type->size < (int64_t)sizeof(void *))
        return false;
    if (node->type->shape == SHAPE_INTEGER ||
        (argument_index(node) != NONE && !is_safe_argument(search, node)) ||
        (parent->kind == NODE_DELETE && !is_safe_delete(search, node)) ||
        (destination && destination->owner && destination->owner->is_union))
        lose_track(search, node);
    if ((is_binary(parent, "+ -") && parent->type->shape == SHAPE_POINTER) ||
        (calls(parent, "memset memcpy memmove strcpy strncpy") && argument_index(node) == 0))
        flow_add(flow, parent, *trace);
    return true;
}

/* The expression that is the address of the object's first member, or NULL. */
static const struct node *address_of_start(const struct search *search, const struct node *node) {
    if (node->kind != NODE_MEMBER || target_member(search->target, node->symbol) != 0)
        return NULL;
    while (node->parent->kind == NODE_PARENTHESES ||
           (node->parent->kind == NODE_MEMBER && node->type->shape == SHAPE_RECORD))
        node = node->parent;
    return is_unary(node->parent, "&") ||
                   (node->type->shape == SHAPE_ARRAY && node->parent->kind == NODE_CAST)
               ? node->parent
               : NULL;
}

static bool has_cleanup(const struct node *variable) {
    if (!variable->span.source)
        return false;
    const struct tokens *tokens = variable->span.source->tokens;
    for (int32_t at = statement_start(variable);
         at < tokens->count && !token_among(tokens, at, "= ; {"); at++) {
        g_autofree char *word = token_text(tokens, at);
        if (at != variable->spot.index && (strstr(word, "cleanup") || strstr(word, "autofree")))
            return true;
    }
    return false;
}

/* A delete that cannot see the class calls the global operator. */
static bool sees_definition(const struct search *search, const struct node *node) {
    const GArray *knowing = search->target->definition->span.source->units;
    ARRAY_EACH(const guint, unit, node->span.source->units) {
        bool knows = false;
        ARRAY_EACH(const guint, other, knowing)
            knows |= *other == *unit;
        if (!knows)
            return false;
    }
    return true;
}

/* A pointer to a pointer to it, or to a function that takes or returns one. */
static bool leads_to_it(const struct search *search, const struct ctype *type) {
    const struct ctype *inner = type->shape == SHAPE_POINTER ? type->inner : type;
    if (inner->shape != SHAPE_FUNCTION)
        return inner != type && points_to_it(search, inner);
    bool found = points_to_it(search, inner->inner) || leads_to_it(search, inner->inner);
    LIST_EACH(parameter, inner->parameters)
        found |= points_to_it(search, *parameter) || leads_to_it(search, *parameter);
    return found;
}

/* After such a cast, a pointer is stored as one type and loaded as another. */
static bool is_pun(const struct search *search, const struct node *cast) {
    const struct ctype *from = cast->last->type, *to = cast->type;
    if (from->shape != SHAPE_POINTER || to->shape != SHAPE_POINTER || from->inner == to->inner)
        return false;
    if (leads_to_it(search, from))
        return !calls(with_casts(cast)->parent, "memset memcpy memmove qsort free realloc") &&
               (from->inner->shape == SHAPE_FUNCTION || !leads_to_it(search, to));
    return leads_to_it(search, to) && from->inner->shape != SHAPE_VOID;
}

static bool is_behind_void(const struct ctype *type) {
    while (pointee_of(type))
        type = pointee_of(type);
    return type->shape == SHAPE_VOID;
}

/* A plain void pointer may have come by any way, so its own origins must be known. */
static bool frees_the_unknown(const struct search *search, const struct node *call) {
    const struct node *freed = uncast(argument(call, 0));
    if (search->by_new || !pointee_of(freed->type) || pointee_of(freed->type)->shape != SHAPE_VOID)
        return false;
    SCOPED(origins) origins = origins_of(search->target->program, freed, (struct origin_clues){0});
    ARRAY_EACH(const struct origin, origin, origins->found)
        if (origin->kind == ORIGIN_UNKNOWN && is_behind_void(origin->node->type))
            return true;
    return !origins->found->len;
}

/* Ways to the allocator that following the value would miss. */
static bool is_hidden_release(const struct search *search, const struct node *node) {
    if (node->kind == NODE_VARIABLE)
        return points_to_it(search, node->type) && node->symbol->kind == SYMBOL_VARIABLE &&
               has_cleanup(node);
    if (node->kind == NODE_DELETE && node->span.source)
        return token_is(node->span.source->tokens, first_token(node), "::") ||
               (points_to_it(search, node->last->type) && !sees_definition(search, node));
    if (calls(node, "free realloc reallocarray") && argument(node, 0))
        return is_binary(uncast(argument(node, 0)), "-") || frees_the_unknown(search, node);
    if (node->kind == NODE_NAME && node->symbol && node->symbol->is_system)
        return node->symbol->kind == SYMBOL_FUNCTION && g_str_equal(node->symbol->name, "free");
    return node->kind == NODE_CAST && node->last && is_pun(search, node);
}

static bool has_virtual_destructor(const struct target *target) {
    POINTERS(const struct symbol, symbol, target->program->symbols) {
        if (symbol->is_virtual && *symbol->name == '~' && symbol->owner &&
            (symbol->owner == target->record ||
             derives_from(target->record->type, symbol->owner->type)))
            return true;
    }
    return false;
}

void check_releases(const struct target *target, const GPtrArray *makers, bool by_new,
                    struct edits *edits) {
    struct search search = {target, edits, by_new, has_virtual_destructor(target)};
    if (by_new && target->record->bases->len && !search.has_virtual_destructor)
        refuse(edits, target->definition, "%s has a base and no virtual destructor", target->name);
    SCOPED(flow) flow = flow_new(target->program, visit, &search);
    POINTERS(const struct node, maker, makers) {
        flow_add(flow, maker, (struct trace){.origin = maker});
    }
    POINTERS(const struct node, node, target->program->nodes) {
        if (is_hidden_release(&search, node))
            lose_track(&search, node);
        if (is_expression(node) && points_to_it(&search, node->type))
            flow_add(flow, node, (struct trace){.origin = node});
        const struct node *start = node->parent ? address_of_start(&search, node) : NULL;
        if (start)
            flow_add(flow, start, (struct trace){.origin = start});
    }
    flow_run(flow);
}
