#include "rewrite/clang/uses/effects.h"

#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/tree/query.h"

enum { DEPTH_MAX = 8 };

#define PURE_FUNCTIONS                                                                             \
    "abs labs llabs fabs fabsf sqrt sqrtf sin sinf cos cosf tan tanf exp expf log logf log2 pow "  \
    "powf floor floorf ceil ceilf round roundf fmin fminf fmax fmaxf fmod fmodf atan2 atan2f inf " \
    "inff nan nanf huge_val strlen strcmp strncmp memcmp strchr expect popcount popcountll ctz "   \
    "ctzll clz clzll min max clamp lowest forward move get size ssize begin end cbegin cend "      \
    "rbegin "                                                                                      \
    "rend data front back at operator[] operator* operator-> operator+ operator- operator== "      \
    "operator!= operator< operator> operator<= operator>= next prev distance omp_get_thread_num"
#define ALLOCATING_FUNCTIONS                                                                       \
    "malloc calloc aligned_alloc strdup strndup free to_string make_unique make_shared make_pair " \
    "make_tuple"

static enum side_effect effect_within(const struct program *program, const struct node *node,
                                      const struct node *function, int depth);
static bool type_effects(const struct program *program, const struct ctype *type, int depth);

/* Whether the object is the function's own: a local, or a member of what it constructs. */
static bool is_own_object(const struct node *object, const struct node *function) {
    while (function && (object = bare(object))) {
        bool is_part = (object->kind == NODE_MEMBER || object->kind == NODE_INDEX) &&
                       bare(object->first)->type->shape != SHAPE_POINTER;
        if (object->kind == NODE_MEMBER && bare(object->first)->kind == NODE_THIS)
            return function->symbol &&
                   (function->symbol->is_constructor || *function->symbol->name == '~' ||
                    word_among(function->symbol->name, "operator="));
        if (!is_part)
            return object->kind == NODE_NAME && is_local(object->symbol) &&
                   object->symbol->type->shape != SHAPE_REFERENCE;
        object = object->first;
    }
    return false;
}

static enum side_effect effect_of_bodies(const struct program *program,
                                         const struct symbol *function, int depth) {
    enum side_effect effect = SIDE_EFFECT_NONE;
    POINTERS(const struct node, body, function->bodies) {
        enum side_effect own = effect_within(program, body, body, depth + 1);
        effect = MAX(effect, own);
    }
    return effect;
}

static enum side_effect effect_of_call(const struct program *program, const struct node *call,
                                       const struct node *function, int depth) {
    const struct symbol *callee = call->symbol;
    if (!callee || depth > DEPTH_MAX ||
        (callee->is_constructor && type_effects(program, call->type, depth + 1)))
        return SIDE_EFFECT_VISIBLE;
    bool changes_own = is_own_object(call->first, function);
    if (callee->bodies)
        return *callee->name != 'o' || !word_among(callee->name, "operator=") || changes_own
                   ? effect_of_bodies(program, callee, depth)
                   : SIDE_EFFECT_VISIBLE;
    if (callee->is_constructor)
        return call->type->record &&
                       (call->type->record->is_pod || is_std(call->type, "__normal_iterator"))
                   ? SIDE_EFFECT_NONE
                   : SIDE_EFFECT_ALLOCATES;
    if (calls(call, PURE_FUNCTIONS) ||
        (callee->is_std && callee->is_const && !word_among(callee->name, "operator()")))
        return SIDE_EFFECT_NONE;
    if (calls(call, ALLOCATING_FUNCTIONS))
        return type_effects(program, call->type, depth + 1) ? SIDE_EFFECT_VISIBLE
                                                            : SIDE_EFFECT_ALLOCATES;
    return changes_own && (callee->is_std || callee->is_defaulted) ? SIDE_EFFECT_ALLOCATES
                                                                   : SIDE_EFFECT_VISIBLE;
}

static enum side_effect effect_within(const struct program *program, const struct node *top,
                                      const struct node *function, int depth) {
    enum side_effect effect = SIDE_EFFECT_NONE;
    DESCENDANTS(node, top) {
        enum side_effect own = SIDE_EFFECT_NONE;
        if (is_unary(node, STEPS) || is_binary(node, ASSIGNMENTS))
            own = is_own_object(node->first, function) ? SIDE_EFFECT_NONE : SIDE_EFFECT_VISIBLE;
        else if (node->kind == NODE_CALL)
            own = effect_of_call(program, node, function, depth);
        else if (node->kind == NODE_NEW)
            own = SIDE_EFFECT_ALLOCATES;
        else if (node->kind == NODE_DELETE)
            own = type_effects(program, pointee_of(node->last->type), depth + 1)
                      ? SIDE_EFFECT_VISIBLE
                      : SIDE_EFFECT_ALLOCATES;
        else if (node->kind == NODE_ASM || (node->kind == NODE_EXPRESSION && node->first) ||
                 (node->kind == NODE_JUMP && node->type->shape == SHAPE_VOID))
            own = SIDE_EFFECT_VISIBLE;
        if (own > effect && is_evaluated(node) && (effect = own) == SIDE_EFFECT_VISIBLE)
            break;
    }
    return effect;
}

enum side_effect side_effect_of(const struct program *program, const struct node *node) {
    return effect_within(program, node, NULL, 0);
}

/* Whether `reader` looks at something that `writer`, which has effects, may change. */
static bool may_see(const struct node *reader, const struct node *writer) {
    DESCENDANTS(node, reader) {
        const struct symbol *symbol = node->kind == NODE_NAME ? named_by(node) : NULL;
        if (symbol && !symbol->is_const &&
            (symbol->is_static || pointee_of(symbol->type) || mentions(writer, symbol)))
            return true;
        if (node->kind == NODE_CALL && node->symbol && node->symbol->bodies &&
            !node->symbol->is_constructor)
            return true;
    }
    return false;
}

static bool moves_from(const struct node *mover, const struct node *other) {
    DESCENDANTS(node, mover) {
        if (!calls(node, "move forward") || !argument(node, 0))
            continue;
        const struct node *moved = bare(argument(node, 0));
        const struct symbol *whole = named_by(moved->kind == NODE_MEMBER ? moved->first : moved);
        DESCENDANTS(use, other) {
            bool is_other_part = moved->kind == NODE_MEMBER && dressed(use)->parent &&
                                 dressed(use)->parent->kind == NODE_MEMBER &&
                                 dressed(use)->parent->symbol != moved->symbol;
            if (whole && use->symbol == whole && !is_other_part)
                return true;
        }
    }
    return false;
}

bool order_shows(const struct program *program, const struct node *a, const struct node *b) {
    bool a_acts = side_effect_of(program, a) == SIDE_EFFECT_VISIBLE;
    bool b_acts = side_effect_of(program, b) == SIDE_EFFECT_VISIBLE;
    return (a_acts && (b_acts || may_see(b, a))) || (b_acts && may_see(a, b)) || moves_from(a, b) ||
           moves_from(b, a);
}

static bool is_special(const struct symbol *method) {
    return method->is_constructor || *method->name == '~' || word_among(method->name, "operator=");
}

static bool members_have_effects(const struct program *program, const struct node *definition,
                                 int depth) {
    CHILDREN(member, definition) {
        const struct node *value = member->kind == NODE_FIELD ? default_initialiser(member) : NULL;
        if (value && effect_within(program, value, NULL, depth) == SIDE_EFFECT_VISIBLE)
            return true;
        if (member->kind != NODE_FUNCTION || !is_special(member->symbol))
            continue;
        bool is_deleted = member->span.source &&
                          token_is(member->span.source->tokens, last_token(member), "delete");
        if (member->symbol->bodies
                ? effect_of_bodies(program, member->symbol, depth) == SIDE_EFFECT_VISIBLE
                : !member->symbol->is_defaulted && !is_deleted)
            return true;
    }
    return false;
}

static bool type_effects(const struct program *program, const struct ctype *type, int depth) {
    const struct composite *record = type ? element_of(type)->record : NULL;
    /* What lies deeper is most likely a type that holds itself. */
    if (!record || record->is_pod || depth > DEPTH_MAX / 2)
        return false;
    if (record->is_std) {
        bool has_deleter = is_std(record->type, "unique_ptr") && record->arguments->len == 2 &&
                           !is_std(record->arguments->pdata[1], "default_delete");
        POINTERS(const struct ctype, argument, record->arguments) {
            if (type_effects(program, argument, depth + 1))
                return true;
        }
        return has_deleter ||
               is_std(record->type, "thread jthread future shared_future promise lock_guard "
                                    "unique_lock scoped_lock shared_lock basic_fstream "
                                    "basic_ifstream basic_ofstream");
    }
    POINTERS(const struct ctype, base, record->bases) {
        if (type_effects(program, base, depth + 1))
            return true;
    }
    LIST_EACH(field, record->fields) {
        if (type_effects(program, (*field)->type, depth + 1))
            return true;
    }
    const struct node *definition = definition_of(program, record);
    return !definition || members_have_effects(program, definition, depth);
}

bool type_has_effects(const struct program *program, const struct ctype *type) {
    return type_effects(program, type, 0);
}

static bool assigns_within(const struct node *scope, const struct symbol *symbol,
                           GHashTable *seen) {
    DESCENDANTS(node, scope) {
        if (node->symbol == symbol && node->kind >= NODE_EXPRESSION && is_modified(node))
            return true;
        if (is_local(symbol))
            continue;
        /* A whole struct is assigned with its fields. */
        if (is_binary(node, "=") && node->type->record && symbol->owner == node->type->record)
            return true;
        if (node->kind == NODE_CALL && !node->symbol)
            return true;
        POINTERS(const struct node, body, node->kind == NODE_CALL ? node->symbol->bodies : NULL) {
            if (g_hash_table_add(seen, (void *)body) && assigns_within(body, symbol, seen))
                return true;
        }
    }
    return false;
}

bool may_assign(const struct node *scope, const struct symbol *symbol) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return assigns_within(scope, symbol, seen);
}

bool may_not_return(const struct node *scope) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    g_ptr_array_add(bodies, (void *)scope);
    POINTERS(const struct node, body, bodies) {
        DESCENDANTS(node, body) {
            if (calls(node,
                      "exit _exit _Exit quick_exit pthread_exit thrd_exit longjmp siglongjmp") ||
                (node->kind == NODE_JUMP && node->spot.source &&
                 token_is(node->spot.source->tokens, node->spot.index, "throw")))
                return true;
            POINTERS(struct node, callee,
                     node->kind == NODE_CALL && node->symbol ? node->symbol->bodies : NULL) {
                if (g_hash_table_add(seen, callee))
                    g_ptr_array_add(bodies, callee);
            }
        }
    }
    return false;
}
