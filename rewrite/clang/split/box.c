#include "rewrite/clang/split/split.h"
#include "rewrite/clang/uses/effects.h"

/* A moved-from object keeps a value of its own, as its members did. */
static const char BOX[] =
    "// Keeps a value on the heap, and copies, moves and destroys it with its owner.\n"
    "template <class T> class $B {\n"
    "public:\n"
    "\t$B() : value(new T()) {}\n"
    "\t$B(T &&from) : value(new T(static_cast<T &&>(from))) {}\n"
    "\t$B(const $B &other) : value(new T(*other.value)) {}\n"
    "\t$B($B &&other) noexcept : value(new T(static_cast<T &&>(*other.value))) {}\n"
    "\t$B &operator=(const $B &other) {\n\t\t*value = *other.value;\n\t\treturn *this;\n\t}\n"
    "\t$B &operator=($B &&other) noexcept {\n\t\t*value = static_cast<T "
    "&&>(*other.value);\n\t\treturn *this;\n\t}\n"
    "\t~$B() { delete value; }\n"
    "\tT &operator*() { return *value; }\n"
    "\tconst T &operator*() const { return *value; }\n"
    "\tT *operator->() { return value; }\n"
    "\tconst T *operator->() const { return value; }\n"
    "\n"
    "private:\n"
    "\tT *value;\n"
    "};";

/* An entry of a constructor's list, as an element of the cold struct's. */
static const char *as_element(const struct split *split, const struct element *element) {
    struct span entry = constructor_entry(element);
    const struct tokens *tokens = entry.source->tokens;
    int32_t open = element->node->spot.index + 1, close = token_at(tokens, open)->partner;
    const struct node *value = bare(element->value);
    bool constructs = value->kind == NODE_CALL && value->symbol && value->symbol->is_constructor;
    const struct node *only =
        !constructs ? value
        : argument(value, 0) && !(argument(value, 1) && argument(value, 1)->span.source)
            ? bare(argument(value, 0))
            : NULL;
    if (close == open + 1)
        return "{}";
    if (only && only->kind != NODE_LIST &&
        (only->type == element->field->type || only->kind == NODE_STRING) &&
        !(constructs && only->kind == NODE_STRING && !is_std(value->type, "basic_string")))
        return quote(span_of_tokens(entry.source, open + 1, close - 1));
    const char *brackets = quote(span_of_tokens(entry.source, open, close));
    return element->field->type->shape == SHAPE_ARRAY
               ? brackets
               : phrase("decltype(%s::%s)%s", split->arrangement->names[1], element->field->name,
                        brackets);
}

static void rewrite_constructor(const struct split *split, const struct node *constructor,
                                const char *member) {
    g_autoptr(GArray) elements = constructor_elements(constructor);
    g_autoptr(GString) text = g_string_new(NULL);
    gsize given = 0;
    for (size_t rank = 0; rank < split->arrangement->count; rank++) {
        int32_t cold = split->arrangement->order[rank];
        const char *value = NULL;
        ARRAY_EACH(const struct element, element, elements) {
            if (target_member(split->target, element->field) == cold &&
                split->arrangement->parts[cold] && constructor_entry(element).source)
                value = as_element(split, element);
        }
        if (split->arrangement->parts[cold] && elements->len && constructor->span.source)
            g_string_append_printf(
                text, "%s%s", text->len ? ", " : "",
                value ?: list_default(split->target, cold, constructor->span.source, split->edits));
        given = value ? text->len : given;
    }
    constructor_write(split->target, split->arrangement, constructor,
                      given ? phrase("%s(%s{%s})", member, split->arrangement->names[1], text->str)
                            : NULL,
                      split->edits);
}

static void rewrite_list(const struct split *split, const struct node *list, const char *member) {
    const char *cold =
        list_of_part(split->target, split->arrangement, list, 1, NULL, NULL, split->edits);
    const char *type = split->target->record->arguments->len
                           ? phrase("typename %s", list->type->name)
                           : split_type_name(split, 0);
    list_replace(split->target, list,
                 list_of_part(split->target, split->arrangement, list, 0, member,
                              phrase("%s::%s%s", type, split->arrangement->names[1], cold),
                              split->edits),
                 split->edits);
}

/* The cold members get a binding of their own. */
static void rewrite_bindings(const struct split *split, const struct node *node) {
    const char *cold = bindings_of_part(split->arrangement, node, 1);
    const char *box =
        new_name(split->program, phrase("%.*s", (int)strcspn(cold, ","), cold), "box");
    const char *code = phrase("[[maybe_unused]] auto &[%s] = *%s;", cold, box);
    const struct node *parent = node->parent, *body = parent ? parent->last : NULL;
    bindings_write(split->arrangement, node, box, split->edits);
    if (parent && parent->kind == NODE_RANGE_FOR)
        add_at_top(split->edits, body, code);
    else if (parent && parent->kind == NODE_DECLARATIONS && parent->parent->kind == NODE_BLOCK)
        add_after(split->edits, node, code);
    else
        refuse(split->edits, node, "this binding stands where a second cannot follow it");
}

/* A global that was plain data is now made and destroyed at run time, in an order among the others.
 */
static void check_globals(const struct split *split) {
    const struct node *global = NULL, *rival = NULL;
    POINTERS(const struct node, node,
             split->target->record->is_pod ? split->program->nodes : NULL) {
        if (node->kind == NODE_VARIABLE && node->symbol->is_static &&
            target_lies_in(split->target, node->type))
            global = node;
        else if (calls(node, "atexit detach pthread_detach") ||
                 (node->kind == NODE_VARIABLE && node->symbol->is_static &&
                  (type_has_effects(split->program, node->type) ||
                   (!function_of(node) &&
                    side_effect_of(split->program, node) == SIDE_EFFECT_VISIBLE))))
            rival = node;
    }
    if (global && rival)
        refuse(split->edits, rival,
               "this may run before %s is made or after it is destroyed, once %s owns memory",
               global->symbol->name, split->target->name);
}

void split_into_box(const struct split *split) {
    const struct body *body = split->body;
    const char *member = split_member_name(split), *name = split->arrangement->names[1];
    const char *box = new_name(split->program, "", "Boxed"), *blanks = body_indentation(body);
    g_autoptr(GString) code = g_string_new(BOX);
    g_string_replace(code, "$B", box, 0);
    box_blocks(split);
    check_globals(split);
    add_definition(split->edits, split->target->definition, code->str);
    body_write(
        body, split->arrangement,
        phrase("struct %s {%s\n%s};\n%s%s<%s> %s;", name,
               body_members(body, split->arrangement, 1,
                            phrase("%s%s", blanks, indentation_step(body->source)), split->edits),
               blanks, blanks, box, name, member),
        split->edits);
    POINTERS(const struct node, node, split->program->nodes) {
        if (split_part_of(split, node))
            edit(split->edits, span_of_spot(node->spot), "%s->%s", member,
                 quote(span_of_spot(node->spot)));
        else if (is_target_list(split->target, node) && node->first)
            rewrite_list(split, node, member);
        else if (is_target_binding(split->target, node))
            rewrite_bindings(split, node);
        else if (node->kind == NODE_FUNCTION)
            rewrite_constructor(split, node, member);
    }
}
