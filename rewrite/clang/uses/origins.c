#include "rewrite/clang/uses/origins.h"

#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/tree/query.h"

const struct allocator *allocator_of(const struct node *call) {
    static const struct allocator allocators[] = {
        {"malloc valloc alloca", NONE, 0, NONE, NONE},
        {"calloc", 0, 1, NONE, NONE},
        {"realloc", NONE, 1, NONE, 0},
        {"reallocarray", 1, 2, NONE, 0},
        {"aligned_alloc memalign", NONE, 1, 0, NONE},
        {"posix_memalign", NONE, 2, 1, NONE},
        {"_mm_malloc", NONE, 0, 1, NONE},
        {"mmap mmap64", NONE, 1, NONE, NONE},
        {"mremap", NONE, 2, NONE, 0},
    };
    static const struct allocator operator_new = {"", NONE, 0, NONE, NONE};
    for (size_t i = 0; i < G_N_ELEMENTS(allocators); i++)
        if (calls(call, allocators[i].names) &&
            argument(call, MAX(allocators[i].size, allocators[i].align)))
            return &allocators[i];
    bool is_new = call->kind == NODE_CALL && call->symbol && !call->symbol->bodies &&
                  g_str_has_prefix(call->symbol->name, "operator new");
    return is_new && argument(call, 0) ? &operator_new : NULL;
}

bool calls_allocator_hook(const struct node *call) {
    const struct node *pointer =
        is_unary(bare(call->first), "*") ? bare(call->first)->first : call->first;
    const struct symbol *hook = call->symbol ? NULL : named_by(pointer);
    g_autofree char *name = g_ascii_strdown(hook ? hook->name : "", -1);
    return (strstr(name, "free") || strstr(name, "alloc")) &&
           (pointee_of(call->type) ?: call->type)->shape == SHAPE_VOID;
}

struct search {
    const struct program *program;
    struct origin_clues clues;
    struct origins *origins;
    GHashTable *seen;
};

static void search_from(struct search *search, const struct node *node, struct origin way);

static void found(struct search *search, enum origin_kind kind, const struct node *node,
                  struct origin way) {
    way.kind = kind;
    way.node = node;
    g_array_append_val(search->origins->found, way);
}

static bool is_first_visit(struct search *search, const void *thing, const struct origin *way) {
    const void *context =
        way->wrapper_count && !way->is_stored ? way->wrappers[way->wrapper_count - 1] : NULL;
    return g_hash_table_add(
        search->seen,
        g_strdup_printf("%p %p %d %d", thing, context, way->is_doubtful, way->arithmetic != NULL));
}

static bool is_size(const struct search *search, const struct node *node) {
    return search->clues.sizes && flow_reaches(search->clues.sizes, node);
}

static void note_arithmetic(const struct search *search, const struct node *node,
                            const struct node *amount, struct origin *way) {
    bool by_objects = is_size(search, amount) && !is_binary(node, ASSIGNMENTS) &&
                      (is_binary(uncast(amount), "*") || uncast(amount)->kind == NODE_SIZEOF);
    if (!by_objects && !is_zero(amount))
        way->arithmetic = way->arithmetic ?: node;
    /* Only the target's own memory is cut up by its size. */
    way->is_doubtful &= !is_size(search, amount);
}

static void search_symbol(struct search *search, const struct symbol *symbol, struct origin way) {
    const struct node *call =
        way.wrapper_count && !way.is_stored ? way.wrappers[way.wrapper_count - 1] : NULL;
    bool is_argument = symbol->kind == SYMBOL_PARAMETER && call && symbol->declarations &&
                       call->symbol->bodies &&
                       g_ptr_array_find(call->symbol->bodies, symbol->declarations->parent, NULL);
    way.is_stored |= !is_local(symbol);
    way.is_doubtful |= search->clues.pointers && flow_reaches(search->clues.pointers, symbol) &&
                       !is_argument && (symbol->kind != SYMBOL_VARIABLE || symbol->is_static);
    if (!is_first_visit(search, symbol, &way))
        return;
    if (!way.is_doubtful)
        g_ptr_array_add(search->origins->symbols, (void *)symbol);
    USES(use, symbol) {
        const struct node *parent = dressed(use)->parent;
        if (is_modified(use) && !is_binary(parent, "="))
            note_arithmetic(search, parent, parent->kind == NODE_BINARY ? parent->last : parent,
                            &way);
        else if (is_unary(parent, "&") && calls(with_casts(parent)->parent, "posix_memalign"))
            found(search, ORIGIN_CALL, with_casts(parent)->parent, way);
        else if (is_unary(parent, "&") && is_local(symbol))
            found(search, ORIGIN_UNKNOWN, parent, way);
    }
    POINTERS(const struct node, value, stores_of(search->program, symbol)) {
        struct origin onward = way;
        if (is_argument && value->parent->kind == NODE_CALL) {
            if (value->parent != call)
                continue;
            onward.wrapper_count--;
        }
        search_from(search, value, onward);
    }
}

static void search_call(struct search *search, const struct node *call, struct origin way) {
    const struct allocator *allocator = allocator_of(call);
    if (calls(call, "memset memcpy memmove launder assume_aligned move forward") &&
        argument(call, 0)) {
        search_from(search, argument(call, 0), way);
    } else if (calls(call, "bsearch") && argument(call, 1)) {
        search_from(search, argument(call, 1), way);
    } else if (allocator || !call->symbol || !call->symbol->bodies) {
        found(search, ORIGIN_CALL, call, way);
    } else if (way.wrapper_count == WRAPPERS_MAX) {
        found(search, ORIGIN_UNKNOWN, call, way);
    } else {
        if (!way.is_stored)
            way.wrappers[way.wrapper_count++] = call;
        POINTERS(const struct node, body,
                 is_first_visit(search, call->symbol, &way) ? call->symbol->bodies : NULL) {
            DESCENDANTS(node, body) {
                if (node->kind == NODE_RETURN && node->last && function_of(node) == body)
                    search_from(search, node->last, way);
            }
        }
    }
}

static void search_arithmetic(struct search *search, const struct node *node, struct origin way) {
    bool is_second = pointee_of(node->last->type) && !pointee_of(node->first->type);
    note_arithmetic(search, node, is_second ? node->first : node->last, &way);
    search_from(search, is_second ? node->last : node->first, way);
}

static void search_address(struct search *search, const struct node *object, struct origin way) {
    object = bare(object);
    if (object->kind == NODE_INDEX) {
        search_arithmetic(search, object, way);
    } else if (search->clues.target && object->kind == NODE_MEMBER &&
               target_member(search->clues.target, object->symbol) != NONE) {
        return;
    } else if (is_unary(object, "*") ||
               (object->kind == NODE_MEMBER && object->type->record && object->symbol &&
                object->symbol->owner && object->symbol->owner->is_union &&
                pointee_of(object->first->type))) {
        search_from(search, object->first, way);
    } else {
        if (!way.is_doubtful && named_by(object))
            g_ptr_array_add(search->origins->symbols, (void *)named_by(object));
        found(search, ORIGIN_STORAGE, object, way);
    }
}

static void search_from(struct search *search, const struct node *node, struct origin way) {
    const struct target *target = search->clues.target;
    if (is_zero(node) || (target && (target_is_pointed_at(target, node->type) ||
                                     target_lies_in(target, node->type))))
        return;
    if (node->type->shape == SHAPE_ARRAY || is_unary(node, "&")) {
        search_address(search, is_unary(node, "&") ? node->first : node, way);
    } else if (node->kind == NODE_CAST || node->kind == NODE_PARENTHESES ||
               node->kind == NODE_LIST || is_binary(node, "= ,") || node->kind == NODE_STATEMENTS ||
               node->kind == NODE_BLOCK) {
        if (node->last)
            search_from(search, node->last, way);
    } else if (node->kind == NODE_CHOICE) {
        search_from(search, node->first->next, way);
        search_from(search, node->last, way);
    } else if (node->kind == NODE_BINARY) {
        search_arithmetic(search, node, way);
    } else if (is_unary(node, STEPS)) {
        search_from(search, node->first, way);
    } else if (named_by(node)) {
        search_symbol(search, named_by(node), way);
    } else if (node->kind == NODE_CALL) {
        search_call(search, node, way);
    } else {
        /* A pointer that is loaded from memory was put there for an object that existed. */
        way.is_doubtful |= node->kind == NODE_INDEX || is_unary(node, "*");
        found(search, node->kind == NODE_NEW ? ORIGIN_NEW : ORIGIN_UNKNOWN, node, way);
    }
}

struct origins *origins_of(const struct program *program, const struct node *pointer,
                           struct origin_clues clues) {
    struct origins *origins = g_new(struct origins, 1);
    *origins =
        (struct origins){g_array_new(false, false, sizeof(struct origin)), g_ptr_array_new()};
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    search_from(&(struct search){program, clues, origins, seen}, pointer, (struct origin){0});
    return origins;
}

void origins_free(struct origins *origins) {
    g_array_unref(origins->found);
    g_ptr_array_unref(origins->symbols);
    g_free(origins);
}
