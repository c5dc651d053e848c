#include "rewrite/clang/tree/elements.h"

#include "rewrite/clang/tree/query.h"

static bool leaves_out_braces(const struct ctype *type, const struct node *value) {
    bool is_aggregate =
        type->shape == SHAPE_ARRAY || (type->record && !type->record->has_constructor);
    value = value->kind == NODE_CAST && value->type == type ? value : bare(value);
    if (!is_aggregate || value->kind == NODE_LIST || value->type == type ||
        value->type->shape == SHAPE_DEPENDENT || derives_from(value->type, type))
        return false;
    return !(value->kind == NODE_STRING && type->shape == SHAPE_ARRAY && !type->inner->record &&
             type->inner->shape != SHAPE_ARRAY && type->inner->shape != SHAPE_POINTER);
}

static const struct symbol *field_from(const struct composite *record, size_t *next) {
    while (*next < record->fields.count) {
        const struct symbol *field = record->fields.items[(*next)++];
        if (*field->name || !field->is_bitfield)
            return field;
    }
    return NULL;
}

/* Goes through the members or elements of an aggregate, as its list does. */
struct slots {
    const struct ctype *type;
    size_t next, bases;
    bool is_deep; /* the last designator reached into a member */
};

static void designate(struct slots *slots, const struct node *child, struct element *element) {
    const struct composite *record = slots->type->record;
    element->value = child->last;
    element->field = record ? child->first->symbol : NULL;
    while (element->field && element->field->owner != record && element->field->owner &&
           element->field->owner->anonymous_in)
        element->field = element->field->owner->anonymous_in;
    slots->next = element->field ? (size_t)element->field->index + 1 : 0;
    slots->bases = G_MAXUINT;
    slots->is_deep = record && element->field != child->first->symbol;
    for (const struct node *step = child->first->next; step != child->last; step = step->next)
        slots->is_deep |=
            record || step->kind == NODE_DESIGNATOR || slots->type->inner->shape == SHAPE_ARRAY;
}

/* Returns the type that the child fills, or NULL if that is not known, or none is left. */
static const struct ctype *advance(struct slots *slots, const struct node *child,
                                   struct element *element) {
    const struct composite *record = slots->type->record;
    *element = (struct element){child, child, .is_designated = child->kind == NODE_DESIGNATED};
    if (element->is_designated)
        designate(slots, child, element);
    else if (!(element->is_lost = slots->is_deep) && record && slots->bases < record->bases->len)
        return record->bases->pdata[slots->bases++];
    else if (!slots->is_deep && record && !(record->is_union && slots->next))
        element->field = field_from(record, &slots->next);
    if (slots->is_deep || slots->type->shape != SHAPE_ARRAY)
        return element->field && !slots->is_deep ? element->field->type : NULL;
    return slots->type->size <= 0 ||
                   (int64_t)slots->next++ * slots->type->inner->size < slots->type->size
               ? slots->type->inner
               : NULL;
}

GArray *list_elements(const struct node *list) {
    GArray *elements = g_array_new(false, false, sizeof(struct element));
    struct slots slots = {.type = list->type};
    CHILDREN(child, list) {
        struct element element;
        advance(&slots, child, &element);
        g_array_append_val(elements, element);
    }
    return elements;
}

static void append_child(struct node *parent, struct node *child) {
    child->parent = parent;
    child->next = NULL;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    parent->span.end = MAX(parent->span.end, child->span.end);
}

/* Takes the values of one object off the chain. */
static struct node *take_object(struct program *program, const struct ctype *type,
                                struct node **chain) {
    struct node *first = *chain;
    struct element element;
    struct slots slots = {.type = type};
    const struct ctype *part =
        type && leaves_out_braces(type, first) ? advance(&slots, first, &element) : NULL;
    if (!part) {
        *chain = first->next;
        return first;
    }
    struct node *list = g_new(struct node, 1);
    *list = (struct node){NODE_LIST, .is_implicit = true, .starts_in_macro = first->starts_in_macro,
                          .span = first->span, .type = type};
    g_ptr_array_add(program->nodes, list);
    do
        append_child(list, take_object(program, part, chain));
    while (*chain && (*chain)->kind != NODE_DESIGNATED &&
           (part = advance(&slots, *chain, &element)));
    return list;
}

void add_missing_lists(struct program *program, struct node *list) {
    struct slots slots = {.type = list->type};
    struct node *chain = list->first;
    if (!chain || (!list->type->record && list->type->shape != SHAPE_ARRAY) ||
        (list->type->record && list->type->record->has_constructor) ||
        bare(chain)->type == list->type)
        return;
    for (list->first = list->last = NULL; chain;) {
        struct element element;
        struct node *child = chain;
        const struct ctype *type = advance(&slots, child, &element);
        if (!element.is_designated) {
            append_child(list, take_object(program, type, &chain));
            continue;
        }
        chain = child->last;
        child->last = (struct node *)sibling_before(chain);
        chain->next = child->next;
        append_child(child, take_object(program, type, &chain));
        append_child(list, child);
    }
}

GArray *constructor_elements(const struct node *constructor) {
    GArray *elements = g_array_new(false, false, sizeof(struct element));
    CHILDREN(child, constructor) {
        struct element element = {child, child->next, child->symbol, true, false};
        if (child->kind == NODE_DESIGNATOR && child->next)
            g_array_append_val(elements, element);
    }
    return elements;
}

const struct node *default_initialiser(const struct node *field) {
    const struct node *value = field->last;
    if (!is_expression(value) || !value->span.source)
        return NULL;
    const struct tokens *tokens = value->span.source->tokens;
    int32_t first = first_token(value);
    bool follows = token_is(tokens, first - 1, "=") || token_among(tokens, first, "{ =") ||
                   bare(value)->kind == NODE_CALL || bare(value)->kind == NODE_LIST;
    return follows ? value : NULL;
}

static const struct symbol *field_filled_by(const struct node *value) {
    if (!value->parent->type->record)
        return NULL;
    g_autoptr(GArray) elements = list_elements(value->parent);
    ARRAY_EACH(struct element, element, elements) {
        if (element->node == value)
            return element->field;
    }
    return NULL;
}

const struct symbol *destination_of(const struct node *value) {
    const struct node *parent = value->parent, *before;
    if (!parent || !is_expression(value) || value->kind == NODE_DESIGNATOR)
        return NULL;
    switch (parent->kind) {
    case NODE_VARIABLE:
        return value->is_initialiser ? parent->symbol : NULL;
    case NODE_FIELD:
        return default_initialiser(parent) == value ? parent->symbol : NULL;
    case NODE_BINARY:
        return is_binary(parent, "=") && parent->last == value ? named_by(parent->first) : NULL;
    case NODE_LIST:
        return value->kind == NODE_DESIGNATED ? NULL : field_filled_by(value);
    case NODE_DESIGNATED:
    case NODE_FUNCTION:
        before = sibling_before(value);
        return before && before->kind == NODE_DESIGNATOR ? before->symbol : NULL;
    default:
        return NULL;
    }
}

static void add_store(const struct program *program, const struct symbol *symbol,
                      const struct node *value) {
    GPtrArray *stores = g_hash_table_lookup(program->stores, symbol);
    if (!stores)
        g_hash_table_insert(program->stores, (void *)symbol, stores = g_ptr_array_new());
    g_ptr_array_add(stores, (void *)value);
}

static void index_stores(const struct program *program) {
    add_store(program, NULL, NULL);
    POINTERS(const struct node, node, program->nodes) {
        const struct symbol *destination = destination_of(node);
        if (destination)
            add_store(program, destination, node);
        if (node->kind != NODE_CALL || !node->symbol)
            continue;
        POINTERS(const struct node, body, node->symbol->bodies) {
            const struct node *parameter, *value = node->first->next;
            for (int32_t i = 0; value && (parameter = parameter_of(body, i));
                 i++, value = value->next)
                add_store(program, parameter->symbol, value);
        }
    }
}

const GPtrArray *stores_of(const struct program *program, const struct symbol *symbol) {
    if (!g_hash_table_size(program->stores))
        index_stores(program);
    return g_hash_table_lookup(program->stores, symbol);
}

bool is_changed_otherwise(const struct symbol *symbol) {
    USES(use, symbol) {
        const struct node *outer = dressed(use), *parent = outer->parent;
        if (use->kind == NODE_DESIGNATOR || symbol->is_const)
            continue;
        bool is_bound = !use->is_read && use == outer && use->type->shape != SHAPE_ARRAY &&
                        !use->type->record && parent &&
                        (parent->kind == NODE_CALL || parent->kind == NODE_VARIABLE);
        if ((is_modified(use) && !is_binary(parent, "=")) || is_unary(parent, "&") || is_bound)
            return true;
    }
    return false;
}

const struct node *only_value_of(const struct program *program, const struct symbol *symbol) {
    const GPtrArray *stores = symbol ? stores_of(program, symbol) : NULL;
    return stores && stores->len == 1 && symbol->kind == SYMBOL_VARIABLE &&
                   !is_changed_otherwise(symbol)
               ? stores->pdata[0]
               : NULL;
}

bool is_address_taken(const struct symbol *function) {
    USES(use, function) {
        if (use->kind != NODE_CALL)
            return true;
    }
    return false;
}
