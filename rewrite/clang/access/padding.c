/* Gives variables, blocks, or the elements of an array of scalars, lines of their own. */
#include "rewrite/clang/access/access.h"
#include "rewrite/clang/edits/alignment.h"
#include "rewrite/clang/tree/elements.h"

static void align_variable(const struct task *task, const struct symbol *symbol) {
    DECLARATIONS(declaration, symbol) {
        const struct node *statement =
            declaration->parent && declaration->parent->kind == NODE_DECLARATIONS
                ? declaration->parent
                : declaration;
        struct spot first = {declaration->span.source, statement_start(statement)};
        const struct tokens *tokens = first.source->tokens;
        if (token_is(tokens, first.index, "extern") && !initialiser_of(declaration))
            continue;
        /* A macro before it may be an attribute, beside which C++ takes no alignas. */
        if (declaration->spot.source != first.source || declaration->spot.index < first.index ||
            token_is(tokens, first.index + 1, "(") >
                token_among(tokens, first.index, "alignas _Alignas __attribute__ _Atomic decltype"))
            refuse(task->edits, declaration, "%s is declared by a macro", symbol->name);
        else
            align_at(task->edits, first, task->change->amount,
                     declaration->starts_in_macro && first.source->in_cxx);
    }
}

static void align_blocks(const struct task *task, const struct symbol *pointer) {
    bool is_found = false;
    POINTERS(const struct node, value, stores_of(task->program, pointer)) {
        SCOPED(origins) origins = origins_of(task->program, value, (struct origin_clues){0});
        ARRAY_EACH(const struct origin, origin, origins->found) {
            align_origin(origin, task->change->amount, false, pointer->name, task->edits);
            is_found = true;
        }
    }
    if (!is_found)
        refuse(task->edits, pointer->declarations,
               "it is not known where the memory behind %s comes from", pointer->name);
}

static const struct ctype *element_type(const struct ctype *type) {
    return type->record && is_std(type, "vector array") ? type->record->arguments->pdata[0]
           : type->shape == SHAPE_ARRAY || type->shape == SHAPE_POINTER ? type->inner
                                                                        : type;
}

struct wrapping {
    const struct task *task;
    const struct ctype *element;
    const char *name;
    const GPtrArray *aliases;
};

/* The tokens that name the element's type in a declaration that declares nothing else. */
static struct span type_tokens(const struct wrapping *wrapping, const struct node *declaration) {
    struct file *source = declaration->span.source;
    int32_t first = statement_start(declaration), last = declaration->spot.index - 1;
    while (token_among(source->tokens, first,
                       "static extern inline mutable thread_local _Thread_local const alignas "
                       "_Alignas __attribute__"))
        first = token_is(source->tokens, first + 1, "(") ? tokens_skip(source->tokens, first + 1)
                                                         : first + 1;
    while (token_among(source->tokens, last, "* & const restrict __restrict") && last > first)
        last--;
    if (is_std(declaration->type, "vector array")) {
        while (first < last && !token_is(source->tokens, first++, "<"))
            continue;
        int32_t end = first;
        for (int depth = 0; end < last && !(depth == 0 && token_is(source->tokens, end, ","));
             end++)
            depth += token_is(source->tokens, end, "<") - token_is(source->tokens, end, ">");
        last = token_is(source->tokens, end, ">>") ? end : end - 1;
    }
    bool is_shared = declaration->symbol->kind != SYMBOL_PARAMETER &&
                     token_is(source->tokens, last_token(declaration) + 1, ",");
    for (int32_t at = first; at <= last; at++)
        is_shared |= token_among(source->tokens, at, ", auto {");
    if (declaration->spot.source != source || last < first || is_shared) {
        refuse(wrapping->task->edits, declaration,
               "%s is declared by a macro, or together with something else",
               declaration->symbol->name);
        return span_of_tokens(source, first, first);
    }
    struct span span = span_of_tokens(source, first, last);
    span.end -= token_is(source->tokens, last, ">>");
    return span;
}

/* Its neighbours are no longer where a pointer to one element would look for them. */
static bool visit_element_pointer(struct flow *flow G_GNUC_UNUSED, const struct node *node,
                                  struct trace *trace, void *context) {
    const struct wrapping *wrapping = context;
    const struct node *parent = node->parent;
    int64_t size;
    bool walks = pointee_of(node->type) == wrapping->element &&
                 (is_unary(parent, STEPS) || is_binary(parent, "+ - += -=") ||
                  (parent->kind == NODE_INDEX && !is_zero(parent->last)));
    if (walks ||
        (calls(parent, "memset memcpy memmove memcmp write read fwrite fread") &&
         !trace->is_shared && !(value_of(parent->last, &size) && size <= wrapping->element->size)))
        refuse(wrapping->task->edits, node, "this may go from one element to the next");
    return pointee_of(node->type) != NULL;
}

/* libclang does not show a built-in type in a sizeof, only its size. */
static bool is_size_of_element(const struct wrapping *wrapping, const struct node *node) {
    if (node->kind != NODE_SIZEOF)
        return false;
    return node->first ? element_of(node->operand) == wrapping->element
                       : node->value == wrapping->element->size &&
                             (node->operand == wrapping->element || node->operand == node->type);
}

static const char *substitute_size(const struct node *node, void *context) {
    const struct wrapping *wrapping = context;
    return is_size_of_element(wrapping, node) && !node->first ? phrase("sizeof(%s)", wrapping->name)
                                                              : NULL;
}

static bool measures_element(const struct wrapping *wrapping, const struct node *top) {
    DESCENDANTS(node, top) {
        if (is_size_of_element(wrapping, node))
            return true;
    }
    return false;
}

static void wrap_store(const struct wrapping *wrapping, const struct node *value) {
    struct edits *edits = wrapping->task->edits;
    const struct node *call = uncast(value), *first = call->kind == NODE_LIST ? call->first : NULL;
    if (is_zero(value) && pointee_of(value->type))
        return;
    if (allocator_of(call) && measures_element(wrapping, call)) {
        const char *text = quote_with(edits, call, substitute_size, (void *)wrapping);
        edit_node(edits, bare(value), "%s%s",
                  bare(value) == call ? "" : phrase("(%s *)", wrapping->name), text);
    } else if (value->type == wrapping->element && value->is_initialiser &&
               token_is(value->span.source->tokens, first_token(value) - 1, "=")) {
        edit_node(edits, value, "{%s}", quote(value->span));
    } else if (call->kind == NODE_LIST ? first && (first != call->last || !is_zero(first))
               : call->kind == NODE_CALL && call->symbol && call->symbol->is_constructor
                   ? argument(call, 1) && argument(call, 1)->span.source &&
                         !is_zero(argument(call, 1))
                   : value->type != wrapping->element &&
                         !g_ptr_array_find((GPtrArray *)wrapping->aliases, named_by(value), NULL)) {
        refuse(edits, value, "this value cannot be given to padded elements");
    } else if (call->kind == NODE_CALL && argument(call, 1) && argument(call, 1)->span.source &&
               is_std(call->type, "vector")) {
        edit_node(edits, argument(call, 1), "%s{}", wrapping->name);
    }
}

/* It grows with the elements, which is right only for counting and for clearing them. */
static void wrap_array_size(const struct wrapping *wrapping, const struct node *use,
                            const struct node *size) {
    const struct node *user = with_casts(size)->parent,
                      *divisor = is_binary(user, "/") ? uncast(user->last) : NULL;
    if (divisor && substitute_size(divisor, (void *)wrapping))
        edit_node(wrapping->task->edits, divisor, "sizeof(%s)", wrapping->name);
    else if (divisor ? divisor == size || !mentions(divisor, use->symbol)
                     : !calls(user, "memset") || named_by(argument(user, 0)) != use->symbol)
        refuse(wrapping->task->edits, size, "padded elements would change this size");
}

static void wrap_use(const struct wrapping *wrapping, const struct node *use, struct flow *flow) {
    struct edits *edits = wrapping->task->edits;
    const struct node *element = use->type == wrapping->element ? use : subscript_of(use),
                      *parent = with_casts(use)->parent;
    if (parent->kind == NODE_SIZEOF && use->type->shape == SHAPE_ARRAY)
        wrap_array_size(wrapping, use, parent);
    if (!is_evaluated(use) && (!element || element != use))
        return;
    if (element && use->kind != NODE_DESIGNATOR) {
        edit_node(edits, element, "%s.value", quote(element->span));
        if (is_unary(dressed(element)->parent, "&"))
            flow_add(flow, dressed(element)->parent, (struct trace){.origin = use});
    } else if (calls(parent, "memset") && is_zero(argument(parent, 1)) &&
               measures_element(wrapping, parent->last)) {
        edit_node(edits, parent->last, "%s",
                  quote_with(edits, parent->last, substitute_size, (void *)wrapping));
    } else if (parent->kind == NODE_RANGE_FOR && parent->first->kind == NODE_VARIABLE &&
               token_among(
                   parent->span.source->tokens,
                   parent->first->spot.index - 1 -
                       token_is(parent->span.source->tokens, parent->first->spot.index - 1, "&"),
                   "auto")) {
        USES(each, parent->first->symbol) {
            edit_node(edits, each, "%s.value", quote(each->span));
        }
    } else if (!is_plain_pointer_use(use, wrapping->aliases) &&
               !calls(parent, "size empty reserve clear") &&
               !(calls(parent, "resize") && !argument(parent, 1))) {
        refuse(edits, use, "this uses %s as a whole, which padded elements would change",
               use->symbol->name);
    }
}

static const struct node *first_declaration(const GPtrArray *aliases) {
    const struct node *first = NULL;
    POINTERS(const struct symbol, symbol, aliases) {
        DECLARATIONS(node, symbol->kind == SYMBOL_PARAMETER && symbol->declarations->parent->symbol
                               ? symbol->declarations->parent->symbol
                               : symbol) {
            const struct file *own = node->span.source;
            if (!first ||
                (own == first->span.source ? node->span.start < first->span.start
                                           : own->units->len > first->span.source->units->len))
                first = node;
        }
    }
    return first;
}

/* Padding needs no aligned memory: values that lie a line apart never share one. */
static void wrap_elements(const struct task *task, const struct symbol *symbol) {
    const struct ctype *element = element_type(symbol->type);
    g_autoptr(GPtrArray) aliases = aliases_of(task, symbol);
    const char *name = new_name(task->program, symbol->name, "slot");
    bool is_c = symbol->declarations->span.source->in_c, is_alone = element == symbol->type;
    struct wrapping wrapping = {task, element, phrase("%s%s", is_c ? "struct " : "", name),
                                aliases};
    if (element->size <= 0 || element->size >= (int64_t)task->change->amount || element->inner ||
        (symbol->kind == SYMBOL_FIELD && is_alone)) {
        refuse(task->edits, symbol->declarations, "%s is not a scalar, or an array of them",
               symbol->name);
        return;
    }
    struct span type = type_tokens(&wrapping, symbol->declarations);
    const char *text =
        phrase("%.*s", (int)(type.end - type.start), type.source->tokens->text + type.start);
    add_definition(task->edits, first_declaration(aliases),
                   is_alone
                       ? phrase("struct %s {\n\t%s %s value;\n};", name,
                                alignment_specifier(type.source, task->change->amount, false), text)
                       : phrase("struct %s {\n\t%s value;\n\tchar padding[%" G_GUINT64_FORMAT
                                " - sizeof(%s)];\n};",
                                name, text, task->change->amount, text));
    SCOPED(flow) flow = flow_new(task->program, visit_element_pointer, &wrapping);
    POINTERS(const struct symbol, alias, aliases) {
        if (element_type(alias->type) != element || !alias->declarations)
            refuse(task->edits, alias->uses, "%s is used as another type here", symbol->name);
        refuse_if_in_pragma(task->edits, alias);
        if (alias->type->shape != SHAPE_POINTER)
            check_owner_may_grow(task, alias);
        bool is_parameter = alias->kind == SYMBOL_PARAMETER && alias->declarations &&
                            alias->declarations->parent->symbol;
        DECLARATIONS(node, is_parameter ? alias->declarations->parent->symbol : alias) {
            edit(task->edits,
                 type_tokens(&wrapping,
                             is_parameter ? parameter_of(node, alias->index) ?: alias->declarations
                                          : node),
                 "%s", wrapping.name);
        }
        POINTERS(const struct node, value, stores_of(task->program, alias)) {
            wrap_store(&wrapping, value);
        }
        USES(use, alias) {
            wrap_use(&wrapping, use, flow);
        }
    }
    flow_run(flow);
}

void pad_variables(const struct task *task) {
    const struct change *change = task->change;
    enum neighbours neighbours = change->sharing == NONE
                                     ? NEIGHBOURS_GLOBALS
                                     : task->profile->sharing.items[change->sharing].neighbours;
    LIST_EACH(index, change->fields) {
        const struct field *field = &task->profile->fields.items[*index];
        const struct symbol *symbol = symbol_of_field(task, field);
        if (!symbol)
            return;
        bool is_behind =
            symbol->type->shape == SHAPE_POINTER && g_str_has_suffix(field->name, "[]");
        /* Alignment keeps a variable from what comes before it, but not from an unnamed follower.
         */
        bool has_follower = change->kind == ADVICE_PAD && change->fields.count == 1 &&
                            element_type(symbol->type) == symbol->type;
        if (neighbours == NEIGHBOURS_ELEMENTS ||
            (has_follower && symbol->kind == SYMBOL_VARIABLE &&
             (!symbol->type->record || is_std(symbol->type, "atomic"))))
            wrap_elements(task, symbol);
        else if (is_behind)
            align_blocks(task, symbol);
        else if (symbol->kind == SYMBOL_VARIABLE)
            align_variable(task, symbol);
        else
            refuse(task->edits, symbol->declarations,
                   "%s lies within a member of its struct, which no order or alignment of that "
                   "one's members parts",
                   field->name);
    }
}
