#include "rewrite/clang/split/parallel.h"
#include "rewrite/clang/uses/effects.h"

#define KEPT_SPECIFIERS                                                                            \
    "static extern inline constexpr mutable thread_local _Thread_local __thread volatile"

const char *companion_name(const struct parallel *parallel, const char *name, uint32_t part) {
    return *name ? new_name(parallel->split->program, name, split_suffix(parallel->split, part))
                 : "";
}

void companion_demand(struct parallel *parallel, const struct symbol *symbol) {
    if (g_hash_table_add(parallel->companions, (void *)symbol))
        g_ptr_array_add(parallel->demanded, (void *)symbol);
}

static const char *specifiers_of(const struct node *declaration, bool is_object) {
    const struct tokens *tokens = declaration->span.source->tokens;
    g_autoptr(GString) text = g_string_new(NULL);
    const struct node *first = declaration->parent && declaration->parent->kind == NODE_DECLARATIONS
                                   ? declaration->parent
                                   : declaration;
    for (int32_t at = statement_start(first);
         at < declaration->spot.index && !token_among(tokens, at, "* & , = <");
         at = tokens_skip(tokens, at)) {
        g_autofree char *word = token_text(tokens, at);
        if (word_among(word, KEPT_SPECIFIERS) || (is_object && g_str_equal(word, "const")))
            g_string_append_printf(text, "%s ", word);
    }
    return g_intern_string(text->str);
}

/* Without its initialiser. */
static const char *declare(const struct parallel *parallel, const struct node *declaration,
                           uint32_t part) {
    const struct split *split = parallel->split;
    const struct ctype *type = declaration->type, *pointee = pointee_of(type),
                       *content = pointee ?: type;
    struct file *source = declaration->span.source;
    const struct tokens *tokens = source->tokens;
    g_autofree char *own = token_is_word(tokens, declaration->spot.index) &&
                                   !token_is(tokens, declaration->spot.index + 1, "*")
                               ? token_text(tokens, declaration->spot.index)
                               : g_strdup("");
    const char *name = companion_name(parallel, own, part), *cold = split_type_name(split, part);
    int32_t last = declaration->spot.index - !*own;
    while (token_is(tokens, last + 1, "["))
        last = tokens_skip(tokens, last + 1) - 1;
    bool has_brackets = token_is(tokens, last, "]");
    if (declaration->spot.source != source || is_std(content, "__normal_iterator") ||
        (pointee && pointee->shape == SHAPE_ARRAY && !has_brackets) ||
        (type->shape == SHAPE_ARRAY &&
         (!has_brackets || (declaration->kind == NODE_FIELD && type->size <= 0))))
        refuse(split->edits, declaration,
               "%s cannot be given a parallel array, because of the way that it is declared",
               declaration->symbol->name);
    const char *mark = !pointee || has_brackets                              ? ""
                       : type->shape == SHAPE_POINTER                        ? "*"
                       : token_is(tokens, declaration->spot.index - 1, "&&") ? "&&"
                                                                             : "&";
    bool hugs_type = *mark && token_at(tokens, declaration->spot.index - 1)->start ==
                                  token_at(tokens, declaration->spot.index - 2)->end;
    return phrase(
        "%s%s%s%s%s%s%s", specifiers_of(declaration, !*mark),
        *mark && type->to_const ? "const " : "",
        is_vector_of_target(split->target, content) ? phrase("std::vector<%s>", cold) : cold,
        hugs_type ? mark : " ", hugs_type ? " " : mark, name,
        has_brackets ? quote(span_of_tokens(source, declaration->spot.index + (*own != '\0'), last))
                     : "");
}

/* A pointer that is found with a side effect is followed by its index. */
static const char *mirror_store(const struct mirror *mirror, const struct node *value,
                                const struct node *declaration) {
    const struct split *split = mirror->parallel->split;
    const struct node *root = root_of(split, value);
    if (!declaration || declaration->type->shape != SHAPE_POINTER || !root || root->type->record ||
        side_effect_of(split->program, value) == SIDE_EFFECT_NONE ||
        side_effect_of(split->program, root) != SIDE_EFFECT_NONE || is_modified(root))
        return mirror_value(mirror, value);
    return phrase("%s + (%s - %s)", mirror_value(mirror, root), declaration->symbol->name,
                  quote_operand(split->edits, root));
}

/* What follows the name: " = x", "(n)", "{...}" or nothing. */
static const char *mirror_initialiser(const struct mirror *mirror, const struct node *value,
                                      const struct node *declaration, int32_t after_name) {
    const struct tokens *tokens = value->span.source ? value->span.source->tokens : NULL;
    const struct node *inner = bare(value);
    bool constructs = inner->kind == NODE_CALL && inner->symbol && inner->symbol->is_constructor;
    if (!tokens || token_is(tokens, after_name, "="))
        return tokens ? phrase(" = %s", mirror_store(mirror, value, declaration)) : "";
    if (constructs)
        g_hash_table_add(mirror->parallel->done, (void *)inner);
    if (constructs && !token_among(tokens, after_name, "( {"))
        return "";
    if (inner->kind == NODE_LIST ||
        (constructs && argument(inner, 0) && bare(argument(inner, 0))->kind == NODE_LIST &&
         first_token(bare(argument(inner, 0))) == after_name))
        return mirror_value(mirror, inner->kind == NODE_LIST ? inner : argument(inner, 0));
    return phrase(token_is(tokens, after_name, "{") ? "{%s}" : "(%s)",
                  constructs ? mirror_arguments(mirror, inner) : mirror_value(mirror, value));
}

static void add_variable(struct parallel *parallel, const struct node *declaration) {
    const struct split *split = parallel->split;
    const struct node *value = declaration->kind == NODE_FIELD ? default_initialiser(declaration)
                                                               : initialiser_of(declaration);
    const struct node *statement = declaration->parent;
    if (statement && statement->kind >= NODE_BLOCK &&
        (statement->kind != NODE_DECLARATIONS || statement->parent->kind != NODE_BLOCK)) {
        refuse(split->edits, declaration,
               "%s is declared where no parallel array can stand beside it",
               declaration->symbol->name);
        return;
    }
    int32_t after_name = declaration->spot.index + 1;
    while (token_is(declaration->span.source->tokens, after_name, "["))
        after_name = tokens_skip(declaration->span.source->tokens, after_name);
    for (uint32_t part = 1; part < split->arrangement->part_count; part++) {
        struct mirror mirror = {parallel, part, AFTER, declaration};
        add_after(split->edits, declaration,
                  phrase("%s%s;", declare(parallel, declaration, part),
                         value ? mirror_initialiser(&mirror, value, declaration, after_name) : ""));
    }
    /* The companion comes after the whole statement, whose other variables may have effects. */
    for (const struct node *later = declaration->next;
         value && later && statement && statement->kind == NODE_DECLARATIONS; later = later->next)
        if (side_effect_of(split->program, later) == SIDE_EFFECT_VISIBLE)
            refuse(split->edits, later,
                   "this declaration has a side effect, and shares its statement with %s",
                   declaration->symbol->name);
}

static void add_parameter(struct parallel *parallel, const struct symbol *parameter) {
    const struct split *split = parallel->split;
    const struct node *body = parameter->declarations->parent;
    const struct symbol *function = body->symbol;
    if (!function || is_address_taken(function) || function->is_virtual || function->is_provided ||
        body->is_instance || g_str_has_prefix(function->name, "operator") ||
        function->is_constructor) {
        refuse(split->edits, body,
               "the parameters of this function are fixed, so it cannot be given a parallel array");
        return;
    }
    for (uint32_t part = split->arrangement->part_count - 1; part > 0; part--) {
        DECLARATIONS(declaration, function) {
            const struct node *own = parameter_of(declaration, parameter->index);
            if (own && own->span.source && !own->starts_in_macro)
                edit_node(split->edits, own, "%s, %s", quote(own->span),
                          declare(parallel, own, split->arrangement->part_count - part));
        }
        USES(call, function) {
            const struct node *value = argument(call, parameter->index);
            struct mirror mirror = {parallel, split->arrangement->part_count - part, AFTER, call};
            /* The order in which arguments are evaluated is open. */
            DESCENDANTS(node, value) {
                if (is_unary(node, STEPS) || is_binary(node, ASSIGNMENTS))
                    refuse(split->edits, node,
                           "this argument has a side effect, so a parallel array cannot be kept in "
                           "step with it");
            }
            if (value && value->span.source)
                edit_node(split->edits, value, "%s, %s", quote(value->span),
                          mirror_value(&mirror, value));
        }
    }
}

/* A field's value in a list of its struct, or in a constructor's. */
static void add_element(struct parallel *parallel, const struct symbol *field,
                        const struct node *value) {
    const struct split *split = parallel->split;
    const struct node *parent = value->parent;
    for (uint32_t part = 1; part < split->arrangement->part_count; part++) {
        struct mirror mirror = {parallel, part, AFTER, value};
        const char *name = companion_name(parallel, field->name, part);
        struct span entry =
            parent->kind == NODE_FUNCTION
                ? constructor_entry(&(struct element){.node = sibling_before(value)})
                : (struct span){0};
        if (entry.source)
            edit(split->edits, entry, "%s, %s%s", quote(entry), name,
                 mirror_initialiser(&mirror, value, NULL, sibling_before(value)->spot.index + 1));
        else if (parent->kind == NODE_LIST)
            edit_node(split->edits, value, "%s, %s", quote(value->span),
                      mirror_value(&mirror, value));
        else if (parent->kind == NODE_DESIGNATED && parent->first->next == value)
            edit_node(split->edits, parent, "%s, .%s = %s", quote(parent->span), name,
                      mirror_value(&mirror, value));
        else
            refuse(split->edits, value, "%s is initialised where no parallel array can follow",
                   field->name);
    }
}

/* The struct that holds the field changes too. */
static void check_holder(const struct split *split, const struct symbol *field) {
    if (!field->owner || field->owner->is_union || field->owner->arguments->len ||
        !definition_of(split->program, field->owner) ||
        target_is(split->target, field->owner->type) || field->owner->fields.count > MEMBERS_MAX) {
        refuse(split->edits, field->declarations ?: split->target->definition,
               "%s lies in a struct that cannot hold a parallel array", field->name);
        return;
    }
    SCOPED(target) holder = target_new(split->program, field->owner, field->owner->type->name);
    SCOPED(pins) pins = pins_find(holder);
    lists_pin(pins);
    const char *reason = pins->hazards->len ? pins->hazards->pdata[0] : pins->glued[field->index + 1] ?: pins->keeps_size ?: pins->cannot_grow ?: pins->cannot_split;
    if (reason)
        refuse_for(split->edits, reason);
}

/* A block's test for failure must cover its companion. */
static void widen_tests(struct parallel *parallel, const struct symbol *pointer,
                        const struct node *allocation) {
    const struct split *split = parallel->split;
    USES(use, pointer) {
        const struct node *test = dressed(use)->parent;
        bool is_test =
            is_unary(test, "!") || (is_binary(test, "==") && is_zero(other_operand(dressed(use))));
        if (!is_test || function_of(use) != function_of(allocation) || !is_written_out(test) ||
            use->span.start < allocation->span.start ||
            side_effect_of(split->program, use) != SIDE_EFFECT_NONE ||
            !g_hash_table_add(parallel->done, (void *)test))
            continue;
        const char *text = quote(test->span);
        for (uint32_t part = 1; part < split->arrangement->part_count; part++) {
            const char *own = mirror_value(&(struct mirror){parallel, part, AFTER, test}, use);
            text = test->kind == NODE_UNARY
                       ? phrase("%s || !%s", text, own)
                       : phrase("%s || %s == %s", text, own,
                                quote_node(split->edits, other_operand(dressed(use))));
        }
        bool is_free = test->parent->kind == NODE_BRANCH ||
                       test->parent->kind == NODE_PARENTHESES || is_binary(test->parent, "||");
        edit(split->edits, test->span, is_free ? "%s" : "(%s)", text);
    }
}

/* If only some of the blocks could be resized, the old pointers to those are dead. */
static void keep_resized(struct parallel *parallel, const struct symbol *pointer,
                         const struct node *value) {
    const struct split *split = parallel->split;
    const struct node *old =
        calls(uncast(value), "realloc reallocarray") ? uncast(argument(uncast(value), 0)) : NULL;
    const struct node *store = value->parent, *now = is_binary(store, "=") ? store->first : NULL;
    if (!named_by(old) || named_by(old) == pointer || !pointer->declarations)
        return;
    const char *test = "", *repairs = "";
    for (uint32_t part = 0; part < split->arrangement->part_count; part++) {
        struct mirror mirror = {parallel, part, AFTER, store};
        const char *from = part ? mirror_value(&mirror, old) : quote_node(split->edits, old);
        const char *to = now    ? part ? mirror_value(&mirror, now) : quote_node(split->edits, now)
                            : part ? companion_name(parallel, pointer->name, part)
                                : pointer->name;
        test = phrase("%s%s!%s", test, part ? " || " : "", to);
        repairs = phrase("%1$s\t%2$s = %3$s ? %3$s : %2$s;\n", repairs, from, to);
    }
    if (named_by(old)->kind == SYMBOL_PARAMETER || (now && store->parent->kind != NODE_BLOCK))
        refuse(split->edits, value,
               "if this fails for one of two parallel arrays, the other is lost");
    add_after(split->edits, store, phrase("if (%s) {\n%s}", test, repairs));
}

/* Its result must be only tested, since it becomes 1 for any failure. */
static void mirror_aligned_allocation(struct parallel *parallel, const struct node *call) {
    const struct split *split = parallel->split;
    const struct node *user = dressed(call)->parent;
    const char *text = quote_node(split->edits, call);
    bool stands_alone = user->kind == NODE_BRANCH || is_discarded(with_casts(call));
    if (!stands_alone && !is_unary(user, "!") && !is_binary(user, "&& ||") &&
        !(is_binary(user, "== !=") && is_zero(other_operand(dressed(call)))))
        refuse(split->edits, call,
               "the value of this is used, so a parallel array cannot be kept in step with it");
    for (uint32_t part = 1; part < split->arrangement->part_count; part++) {
        struct mirror mirror = {parallel, part, AFTER, call};
        text = phrase("%s%sposix_memalign((void **)&%s, %s, %s)", text,
                      is_discarded(with_casts(call)) ? ", " : " || ",
                      mirror_value(&mirror, uncast(argument(call, 0))->first),
                      mirror_again(&mirror, argument(call, 1)), mirror_size(&mirror, call->last));
    }
    edit_node(split->edits, call, stands_alone && call == with_casts(call) ? "%s" : "(%s)", text);
}

static void mirror_changes(struct parallel *parallel, const struct symbol *symbol) {
    const struct split *split = parallel->split;
    POINTERS(const struct node, value, stores_of(split->program, symbol)) {
        if (is_binary(value->parent, "=") && symbol->type->shape == SHAPE_POINTER)
            mirror_statement(parallel, value->parent);
        else if (symbol->kind == SYMBOL_FIELD && value->parent->kind != NODE_BINARY &&
                 value->parent->kind != NODE_FIELD)
            add_element(parallel, symbol, value);
        if (symbol->type->shape == SHAPE_POINTER && uncast(value)->kind == NODE_CALL &&
            is_untyped(uncast(value)->type))
            widen_tests(parallel, symbol, value);
        keep_resized(parallel, symbol, value);
    }
    for (const struct node *use = symbol->type->shape == SHAPE_POINTER ? symbol->uses : NULL; use;
         use = use->next_of_symbol) {
        const struct node *parent = dressed(use)->parent;
        bool is_bound = use->kind != NODE_DESIGNATOR && !use->is_read && use == dressed(use) &&
                        is_evaluated(use) && !is_modified(use) &&
                        (is_unary(parent, "&") || parent->kind == NODE_CALL ||
                         parent->kind == NODE_VARIABLE || parent->kind == NODE_RETURN);
        if ((is_modified(use) && !is_binary(parent, "=")) || (is_bound && calls(parent, "swap")))
            mirror_statement(parallel, parent);
        else if (is_bound && allocates_in_place(split->target, with_casts(parent)->parent))
            mirror_aligned_allocation(parallel, with_casts(parent)->parent);
        else if (is_bound && !symbol->is_const)
            refuse(split->edits, use,
                   "%s may be changed through its address, so a parallel array cannot be kept in "
                   "step with it",
                   symbol->name);
    }
}

void companion_add(struct parallel *parallel, const struct symbol *symbol) {
    const struct split *split = parallel->split;
    if (!symbol->declarations || !symbol->declarations->span.source) {
        refuse(split->edits, symbol->uses,
               "%s belongs to a template or a library, so it cannot be given a parallel array",
               symbol->name);
        return;
    }
    refuse_if_in_pragma(split->edits, symbol);
    if (symbol->kind == SYMBOL_FIELD)
        check_holder(split, symbol);
    DECLARATIONS(declaration, symbol) {
        if (symbol->kind != SYMBOL_PARAMETER)
            add_variable(parallel, declaration);
    }
    if (symbol->kind == SYMBOL_PARAMETER)
        add_parameter(parallel, symbol);
    mirror_changes(parallel, symbol);
}

static bool is_still_read(const struct parallel *parallel, const struct symbol *symbol) {
    USES(use, symbol) {
        if (!g_hash_table_contains(parallel->done, use) && is_carrier_read(use))
            return true;
    }
    return false;
}

void companion_silence(struct parallel *parallel, const struct symbol *symbol) {
    const struct split *split = parallel->split;
    const struct node *declaration = symbol->declarations;
    if (symbol->kind == SYMBOL_FIELD || !declaration || !function_of(declaration))
        return;
    for (uint32_t part = 0; part < split->arrangement->part_count; part++) {
        const char *name = part ? companion_name(parallel, symbol->name, part) : symbol->name;
        if (part ? g_hash_table_contains(parallel->read, name_in(symbol, part))
                 : is_still_read(parallel, symbol))
            continue;
        const struct node *block = declaration->parent->last;
        if (symbol->kind != SYMBOL_PARAMETER)
            add_after(split->edits, declaration, phrase("(void)%s;", name));
        else if (block->kind == NODE_BLOCK)
            add_at_top(split->edits, block, phrase("(void)%s;", name));
    }
}
