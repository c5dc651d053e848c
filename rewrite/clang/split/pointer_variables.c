#include "rewrite/clang/split/pointer.h"

static unsigned count_objects(const struct target *target, const struct node *list) {
    unsigned count = 0;
    CHILDREN(child, list) {
        const struct node *value = child->kind == NODE_DESIGNATED ? child->last : child;
        count += target_is(target, value->type) && !value->is_implicit ? 1
                 : value->kind == NODE_LIST ? count_objects(target, value)
                                            : 0;
    }
    return count;
}

static const struct node *statement_of(const struct node *variable) {
    return variable->parent && variable->parent->kind == NODE_DECLARATIONS ? variable->parent
                                                                           : variable;
}

/* The token among the declaration's specifiers, or NONE. */
static int32_t specifier(const struct node *variable, const char *words) {
    const struct tokens *tokens = variable->span.source->tokens;
    for (int32_t at = statement_start(statement_of(variable));
         at < variable->spot.index && !token_among(tokens, at, "* , = [");
         at = tokens_skip(tokens, at))
        if (token_among(tokens, at, words))
            return at;
    return NONE;
}

/* Its objects are pointed at their cold members once it exists. */
static void make_writable(struct pointing *pointing, const struct node *variable) {
    DECLARATIONS(node, variable->symbol) {
        int32_t at = specifier(node, "const");
        if (at != NONE)
            edit(pointing->edits,
                 (struct span){node->span.source, token_at(node->span.source->tokens, at)->start,
                               token_at(node->span.source->tokens, at + 1)->start},
                 "%s", "");
    }
}

static bool is_only_of_its_name(const struct program *program, const struct symbol *variable) {
    POINTERS(const struct symbol, symbol, program->symbols) {
        bool is_wide =
            symbol->kind > SYMBOL_FIELD || (symbol->kind == SYMBOL_VARIABLE && symbol->is_static);
        if (symbol != variable && symbol->name == variable->name && is_wide &&
            !spots_equal(symbol->declared, variable->declared))
            return false;
    }
    return true;
}

/* Only at file scope is a compound literal static, and can a constructor see the variable. */
static const char *name_at_file_scope(struct pointing *pointing, const struct node *variable) {
    const struct program *program = pointing->split->program;
    const struct symbol *symbol = variable->symbol;
    if (!function_of(variable) || is_only_of_its_name(program, symbol))
        return symbol->name;
    const char *name = new_name(program, function_of(variable)->symbol->name, symbol->name);
    edit(pointing->edits, span_of_spot(variable->spot), "%s", name);
    USES(use, symbol) {
        edit(pointing->edits, span_of_spot(use->spot), "%s", name);
    }
    return name;
}

static void hoist(struct pointing *pointing, const struct node *variable, const char *more) {
    const struct node *statement = variable->parent;
    struct file *source = statement->span.source;
    struct passage passage =
        tokens_passage(source->tokens, first_token(statement), last_token(statement), 0);
    struct span span = {source, passage.start, passage.end};
    if (statement->first != statement->last || !is_written_out(statement) ||
        statement->starts_in_macro)
        refuse(pointing->edits, variable,
               "%s is static, and is declared by a macro or together with something else",
               variable->symbol->name);
    add_definition(pointing->edits, variable,
                   phrase("%s%s%s", quote(span), *more ? "\n" : "", more));
    while (span.start && g_ascii_isspace(source->tokens->text[span.start - 1]))
        span.start--;
    edit(pointing->edits, span, "%s", "");
}

/* The cold members of an array, and the call that links them, or those within a holder. */
static const char *linking(struct pointing *pointing, const struct node *variable,
                           const char *name) {
    const struct split *split = pointing->split;
    const struct node *value = initialiser_of(variable);
    bool is_static = variable->symbol->is_static;
    const char *parts = new_name(split->program, name, pointing->member);
    const char *call = link_object(pointing, variable->type, name, parts,
                                   value && bare(value)->kind == NODE_LIST ? "1" : "0");
    make_writable(pointing, variable);
    return phrase("%s%s",
                  !target_is(split->target, element_of(variable->type))
                      ? ""
                      : phrase("%s%s %s[sizeof %s / sizeof(%s)];\n", is_static ? "static " : "",
                               pointing->cold, parts, name, split_type_name(split, 0)),
                  is_static
                      ? phrase("__attribute__((constructor(101))) static void %s(void) {\n\t%s;\n}",
                               new_name(split->program, name, "setup"), call)
                      : phrase("%s;", call));
}

static void point_parameter(struct pointing *pointing, const struct node *parameter) {
    const struct node *block = parameter->parent->last;
    if (block->kind != NODE_BLOCK || !block->first || !parameter->symbol->uses ||
        target_is(pointing->split->target, parameter->type))
        return;
    add_at_top(pointing->edits, block, linking(pointing, parameter, parameter->symbol->name));
}

static void point_object(struct pointing *pointing, const struct node *variable) {
    const struct node *value = initialiser_of(variable);
    if (value)
        clone_value(pointing, value, pointing->room);
    else
        edit(pointing->edits, span_of_spot(variable->spot), "%s = {.%s = %s}",
             quote(span_of_spot(variable->spot)), pointing->member, pointing->room);
}

/* A jump past the declaration would leave the pointer unset. */
static bool may_be_jumped_over(const struct node *variable) {
    for (const struct node *later = statement_of(variable)->next; later; later = later->next)
        DESCENDANTS(use, later->kind == NODE_CASE ? later->parent : NULL)
            if (use->symbol == variable->symbol && use->span.start > later->span.start &&
                use->kind == NODE_NAME)
                return true;
    return false;
}

/* A later variable of the same statement would use it before it is linked. */
static bool is_used_at_once(const struct node *variable) {
    for (const struct node *later = variable->next; variable->parent && later; later = later->next)
        DESCENDANTS(use, later)
            if (use->symbol == variable->symbol && !pointee_of(later->type))
                return true;
    return false;
}

void point_variable(struct pointing *pointing, const struct node *variable) {
    const struct split *split = pointing->split;
    const struct symbol *symbol = variable->symbol;
    const struct node *value = initialiser_of(variable);
    if (!variable->span.source || (specifier(variable, "extern") != NONE && !value))
        return;
    refuse_if_in_pragma(pointing->edits, symbol);
    if (symbol->kind == SYMBOL_PARAMETER) {
        point_parameter(pointing, variable);
        return;
    }
    bool is_object = target_is(split->target, variable->type);
    bool is_constant = value && specifier(variable, "const") != NONE &&
                       count_objects(split->target, value) * split->target->record->type->size ==
                           variable->type->size;
    if (specifier(variable, "_Thread_local __thread") != NONE ||
        (!symbol->is_static && (may_be_jumped_over(variable) ||
                                (!is_object && (variable->parent->parent->kind != NODE_BLOCK ||
                                                is_used_at_once(variable))))))
        refuse(pointing->edits, variable,
               "%s is declared where it cannot be pointed at its cold members", symbol->name);
    const char *name = symbol->is_static ? name_at_file_scope(pointing, variable) : symbol->name;
    const char *more = is_object || is_constant ? "" : linking(pointing, variable, name);
    if (is_object)
        point_object(pointing, variable);
    if (symbol->is_static && function_of(variable))
        hoist(pointing, variable, more);
    else if (*more)
        add_after(pointing->edits, variable, more);
}
