#include "rewrite/clang/access/access.h"

#include "rewrite/clang/access/pool.h"
#include "rewrite/clang/edits/left_out.h"
#include "rewrite/clang/edits/lists.h"
#include "rewrite/clang/edits/verify.h"
#include "rewrite/files/sources.h"

static bool is_file(const struct file *source, const char *recorded) {
    g_autofree char *path = path_from_text(recorded);
    return source && g_str_equal(path_base(source->path), path_base(path));
}

bool covers_line(const struct node *node, struct source_line line) {
    const struct tokens *tokens = node->span.source ? node->span.source->tokens : NULL;
    return tokens && token_at(tokens, first_token(node))->line <= line.line &&
           line.line <= token_at(tokens, last_token(node))->line &&
           is_file(node->span.source, line.file);
}

static bool is_used_at_a_site(const struct task *task, const struct field *field,
                              const struct symbol *symbol) {
    const struct node *function = symbol->declarations ? function_of(symbol->declarations) : NULL;
    LIST_EACH(site, field->sites) {
        if (function && covers_line(function, task->profile->sites.items[*site].source))
            return true;
    }
    return false;
}

const struct symbol *symbol_of_field(const struct task *task, const struct field *field) {
    g_autofree char *path =
        g_strndup(field->name, strlen(field->name) - (g_str_has_suffix(field->name, "[]") ? 2 : 0));
    const char *name = path + strlen(path);
    while (name > path && !strchr(".:>", name[-1]))
        name--;
    const struct type *type = field->type == NONE ? NULL : &task->profile->types.items[field->type];
    const struct symbol *found = NULL;
    unsigned best = 0, rivals = 0;
    POINTERS(const struct symbol, symbol, task->program->symbols) {
        if (!symbol->declarations || !symbol->uses || symbol->kind > SYMBOL_FIELD ||
            !g_str_equal(symbol->name, name) || (symbol->kind == SYMBOL_FIELD) != (type != NULL))
            continue;
        unsigned fit = 1 + (type ? symbol->owner &&
                                       g_str_has_suffix(symbol->owner->type->name, type->short_name)
                                 : is_used_at_a_site(task, field, symbol));
        DECLARATIONS(declaration, symbol) {
            fit = covers_line(declaration, field->declared) ? fit | 4 : fit;
        }
        rivals = fit > best ? 1 : rivals + (fit == best);
        found = fit > best ? symbol : found;
        best = MAX(best, fit);
    }
    if (rivals != 1)
        refuse_for(task->edits, phrase(rivals ? "several variables could be %s"
                                              : "no unit of the build declares %s",
                                       field->name));
    return rivals == 1 ? found : NULL;
}

static void add_alias(GPtrArray *aliases, const struct symbol *symbol) {
    if (symbol && symbol->type->inner && !g_ptr_array_find(aliases, symbol, NULL))
        g_ptr_array_add(aliases, (void *)symbol);
}

GPtrArray *aliases_of(const struct task *task, const struct symbol *start) {
    GPtrArray *aliases = g_ptr_array_new();
    g_ptr_array_add(aliases, (void *)start);
    POINTERS(const struct symbol, symbol, aliases) {
        POINTERS(const struct node, value, stores_of(task->program, symbol)) {
            add_alias(aliases, bare(value)->kind == NODE_CAST ? NULL : named_by(value));
        }
        USES(use, symbol) {
            const struct node *value = dressed(use);
            int32_t index = argument_index(value);
            if (is_untyped(value->type) && value->type != symbol->type)
                continue;
            add_alias(aliases, destination_of(value));
            POINTERS(const struct node, body,
                     index != NONE && value->parent->symbol ? value->parent->symbol->bodies
                                                            : NULL) {
                add_alias(aliases,
                          parameter_of(body, index) && !is_address_taken(value->parent->symbol)
                              ? parameter_of(body, index)->symbol
                              : NULL);
            }
        }
    }
    return aliases;
}

bool is_plain_pointer_use(const struct node *use, const GPtrArray *aliases) {
    const struct node *value = dressed(use), *parent = value->parent;
    const struct symbol *callee = argument_index(value) != NONE ? parent->symbol : NULL;
    const struct node *parameter =
        callee && callee->bodies ? parameter_of(callee->bodies->pdata[0], argument_index(value))
                                 : NULL;
    return use->kind == NODE_DESIGNATOR ||
           g_ptr_array_find((GPtrArray *)aliases,
                            parameter ? parameter->symbol : destination_of(value), NULL) ||
           (is_binary(parent, "=") && parent->first == value) || is_unary(parent, "!") ||
           is_binary(parent, "&& ||") ||
           (is_binary(parent, "== !=") && is_zero(other_operand(value))) ||
           parent->kind == NODE_BRANCH || calls(with_casts(use)->parent, "free") ||
           parent->kind == NODE_DELETE;
}

const struct node *subscript_of(const struct node *use) {
    const struct node *parent = dressed(use)->parent;
    return parent && parent->first == dressed(use) &&
                   (parent->kind == NODE_INDEX || calls(parent, "operator[] at"))
               ? parent
               : NULL;
}

void check_owner_may_grow(const struct task *task, const struct symbol *field) {
    if (field->kind != SYMBOL_FIELD)
        return;
    if (!field->owner || field->owner->is_union || !definition_of(task->program, field->owner) ||
        field->owner->fields.count > MEMBERS_MAX) {
        refuse(task->edits, field->declarations, "%s lies in a struct that cannot grow",
               field->name);
        return;
    }
    SCOPED(target) owner = target_new(task->program, field->owner, field->owner->type->name);
    SCOPED(pins) pins = pins_find(owner);
    const char *reason = pins->hazards->len ? pins->hazards->pdata[0] : pins->glued[field->index + 1] ?: pins->glued[field->index] ?: pins->keeps_size ?: pins->cannot_grow;
    if (reason)
        refuse_for(task->edits, reason);
}

static void add_pool(const struct task *task) {
    const struct change *change = task->change;
    if (change->type != NONE && !task->profile->types.items[change->type].library)
        pool_objects(task, &task->profile->types.items[change->type]);
    else if (change->allocations.count)
        pool_container(task, &task->profile->allocations.items[change->allocations.items[0]]);
}

void apply_to_accesses(const struct program *program, const struct profile *profile,
                       const struct change *change, struct patch *patch) {
    SCOPED(edits) edits = edits_new(program);
    struct task task = {program, profile, change, edits};
    bool is_pool = change->kind == ADVICE_POOL;
    bool changes_uses = change->kind == ADVICE_STRIDE || change->kind == ADVICE_PAD || is_pool;
    LIST_EACH(unit, program->units) {
        if (changes_uses && unit->error && !unit->is_left_out)
            refuse_for(edits,
                       phrase("%s, so libclang may not see every use; if the flags of the build "
                              "are not known, give --build or write compile_commands.json",
                              unit->error));
    }
    (change->kind == ADVICE_STRIDE      ? lengthen_pitch
     : change->kind == ADVICE_PREFETCH  ? add_prefetch
     : change->kind == ADVICE_HUGEPAGES ? advise_huge_pages
     : change->kind == ADVICE_REUSE     ? keep_freed_memory
     : is_pool                          ? add_pool
                                        : pad_variables)(&task);
    patch->refusal = g_strdup(verify_edits(edits, NULL, patch));
    if (is_pool && !patch->refusal && change->type != NONE)
        report_left_out_word(program, "free",
                             task.profile->types.items[change->type].language == LANGUAGE_C, patch);
    for (size_t i = 0; changes_uses && !is_pool && !patch->refusal && i < change->fields.count;
         i++) {
        const struct symbol *symbol =
            symbol_of_field(&task, &profile->fields.items[change->fields.items[i]]);
        if (symbol)
            report_left_out_word(program, symbol->name, false, patch);
    }
}
