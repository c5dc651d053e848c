/* Members are initialised, destroyed and compared in the order of their declaration. */
#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/tree/query.h"
#include "rewrite/clang/uses/effects.h"
#include "rewrite/clang/uses/pins.h"

static void check_uses_of_this(struct pins *pins, int32_t member, const struct node *value,
                               bool is_default) {
    const struct target *target = pins->target;
    const char *name = target_member_name(target, member);
    DESCENDANTS(node, value) {
        if (node->kind != NODE_THIS || !is_evaluated(node))
            continue;
        const struct node *user = dressed(node)->parent;
        bool is_field = user->kind == NODE_MEMBER;
        int32_t other = is_field ? target_member(target, user->symbol) : NONE;
        const char *reason =
            reason_at(target->program, user, "%s is initialised from %s", name,
                      other == NONE ? "the object that is being made" : user->symbol->name);
        for (int32_t i = 0; i < (int32_t)target->count; i++)
            if (i == other || (!is_field && user->kind == NODE_CALL))
                pins_order(pins, i, member, reason);
        pins->stays[member] = pins->stays[member] ?: reason;
        if (other != NONE && is_default)
            pins->stays[other] = pins->stays[other] ?: reason;
    }
}

static const struct node *default_of(const struct target *target, int32_t member) {
    const struct node *declaration = target_declaration(target, member);
    return declaration && declaration->kind == NODE_FIELD ? default_initialiser(declaration) : NULL;
}

/* `elements` may be NULL, for the defaults alone. */
static void check_initialisers(struct pins *pins, const struct node **defaults,
                               const GArray *elements, bool is_list) {
    const struct target *target = pins->target;
    g_autofree const struct node **values = g_memdup2(defaults, target->count * sizeof *values);
    for (guint i = 0; elements && i < elements->len; i++) {
        const struct element *element = &g_array_index(elements, struct element, i);
        int32_t member = target_member(target, element->field);
        if (member == NONE)
            continue;
        values[member] = element->value;
        if (!is_list)
            check_uses_of_this(pins, member, element->value, false);
    }
    for (int32_t b = 0; b < (int32_t)target->count; b++) {
        bool acts = values[b] && side_effect_of(target->program, values[b]) != SIDE_EFFECT_NONE;
        DESCENDANTS(node, values[b]) {
            acts |= calls(node, "move forward");
        }
        for (int32_t a = 0; acts && a < (int32_t)target->count; a++) {
            if (a == b || !values[a] || !order_shows(target->program, values[a], values[b]))
                continue;
            const char *reason = reason_at(
                target->program, values[b],
                "the order in which %s and %s are initialised has an effect",
                target_member_name(target, MIN(a, b)), target_member_name(target, MAX(a, b)));
            pins_order(pins, a, b, reason);
            pins->stays[a] = pins->stays[a] ?: reason;
            pins->stays[b] = pins->stays[b] ?: reason;
        }
    }
}

/* One that has effects may use any other that is not plain data, as a thread or a guard does. */
static void check_member_types(struct pins *pins, const struct node **defaults) {
    const struct target *target = pins->target;
    for (int32_t a = 0; a < (int32_t)target->count; a++) {
        if (!type_has_effects(target->program, target_field(target, a)->type))
            continue;
        const char *reason =
            reason_at(target->program, target_declaration(target, a) ?: target->definition,
                      "making or destroying %s has an effect, so its order shows",
                      target_member_name(target, a));
        pins->stays[a] = pins->stays[a] ?: reason;
        for (int32_t b = 0; b < (int32_t)target->count; b++) {
            const struct ctype *type = element_of(target_field(target, b)->type);
            bool may_be_used = type->record && !type->record->is_pod;
            if (may_be_used || type_has_effects(target->program, type) ||
                (defaults[b] &&
                 side_effect_of(target->program, defaults[b]) == SIDE_EFFECT_VISIBLE))
                pins_order(pins, a, b, reason);
        }
    }
}

static void check_comparison(struct pins *pins, const struct node *function) {
    const struct target *target = pins->target;
    const struct node *parameter = parameter_of(function, 0);
    if (!parameter || !word_among(function->symbol->name, "operator<=> operator==") ||
        !function->span.source ||
        !(target_is(target, pointee_of(parameter->type) ?: parameter->type) ||
          lies_within(function, target->definition)))
        return;
    const struct tokens *tokens = function->span.source->tokens;
    int32_t last = last_token(function);
    if (!function->symbol->is_defaulted && !token_is(tokens, last, "default") &&
        !token_is(tokens, last + 2, "default"))
        return;
    const char *reason =
        reason_at(target->program, function, "the defaulted %s compares the members in their order",
                  function->symbol->name);
    pins->cannot_split = pins->cannot_split ?: reason;
    for (int32_t i = 0;
         word_among(function->symbol->name, "operator<=>") && i < (int32_t)target->count; i++)
        pins_fence(pins, i, reason);
}

void find_visible_orders(struct pins *pins) {
    const struct target *target = pins->target;
    g_autofree const struct node **defaults = g_new0(const struct node *, target->count);
    for (int32_t i = 0; i < (int32_t)target->count; i++)
        if ((defaults[i] = default_of(target, i)))
            check_uses_of_this(pins, i, defaults[i], true);
    check_initialisers(pins, defaults, NULL, false);
    check_member_types(pins, defaults);
    POINTERS(const struct node, node, target->program->nodes) {
        bool is_list = node->kind == NODE_LIST && target_is(target, node->type);
        if (node->kind == NODE_FUNCTION)
            check_comparison(pins, node);
        if (!is_list && node->kind != NODE_FUNCTION)
            continue;
        g_autoptr(GArray) elements = is_list ? list_elements(node) : constructor_elements(node);
        if (elements->len &&
            (is_list ||
             target_member(target, g_array_index(elements, struct element, 0).field) != NONE))
            check_initialisers(pins, defaults, elements, is_list);
    }
}
