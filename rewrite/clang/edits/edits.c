#include "rewrite/clang/edits/edits.h"

#include "rewrite/files/sources.h"

#include <stdio.h>

/* A quotation is its span between these two, which no new text has otherwise. */
enum { QUOTE_OPEN = '\1', QUOTE_CLOSE = '\2' };

struct edit {
    uint32_t start, end, order;
    const char *text;
    bool is_active; /* it is being rendered */
};

struct edits *edits_new(const struct program *program) {
    struct edits *edits = g_new(struct edits, 1);
    *edits = (struct edits){program,
                            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                            g_hash_table_new(NULL, NULL), NULL, g_ptr_array_new()};
    return edits;
}

void edits_free(struct edits *edits) {
    g_hash_table_unref(edits->by_source);
    g_hash_table_unref(edits->made);
    g_ptr_array_unref(edits->notes);
    g_free(edits);
}

#define FORMATTED(text, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    g_autofree char *(text) = g_strdup_vprintf(format, arguments);                                 \
    va_end(arguments)

bool refuse_for(struct edits *edits, const char *reason) {
    edits->refusal = edits->refusal ?: reason;
    return false;
}

bool refuse(struct edits *edits, const struct node *where, const char *format, ...) {
    FORMATTED(text, format);
    return refuse_for(edits, reason_at(edits->program, where, "%s", text));
}

bool source_is_editable(const struct program *program, const struct file *source) {
    return source && !source->is_system && path_is_within(source->path, program->project);
}

const char *quote(struct span span) {
    return phrase("%c%p:%u:%u%c", QUOTE_OPEN, (void *)span.source, span.start, span.end,
                  QUOTE_CLOSE);
}

static bool check_written_out(struct edits *edits, const struct node *node) {
    return is_written_out(node) || refuse(edits, node, "the code to change lies in a macro");
}

const char *quote_node(struct edits *edits, const struct node *node) {
    return check_written_out(edits, node) ? quote(node->span) : "";
}

static const char *quote_unless_tight(struct edits *edits, const struct node *node, bool is_term) {
    const struct node *top = node;
    while (top->kind == NODE_CAST && top->is_implicit)
        top = top->last;
    bool is_operator = top->kind == NODE_CALL && top->symbol &&
                       g_str_has_prefix(top->symbol->name, "operator") &&
                       !word_among(top->symbol->name, "operator[] operator()");
    bool is_prefix = (top->kind == NODE_UNARY && !is_unary(top, "x++ x--")) ||
                     top->kind == NODE_CAST || top->kind == NODE_SIZEOF;
    bool is_loose = top->kind == NODE_CHOICE || is_operator || top->kind == NODE_NEW ||
                    (top->kind == NODE_BINARY && !(is_term && is_binary(top, "* / %"))) ||
                    (is_prefix && !is_term);
    return phrase(is_loose ? "(%s)" : "%s", quote_node(edits, node));
}

const char *quote_operand(struct edits *edits, const struct node *node) {
    return quote_unless_tight(edits, node, false);
}

const char *quote_term(struct edits *edits, const struct node *node) {
    return quote_unless_tight(edits, node, true);
}

static void substitute_below(struct edits *edits, const struct node *node,
                             substitute_function *substitute, void *context, GString *text,
                             struct span *rest) {
    const char *own = substitute(node, context);
    if (!own) {
        CHILDREN(child, node) {
            substitute_below(edits, child, substitute, context, text, rest);
        }
    } else if (check_written_out(edits, node) && node->span.start >= rest->start) {
        g_string_append_printf(
            text, "%s%s", quote((struct span){rest->source, rest->start, node->span.start}), own);
        rest->start = node->span.end;
    }
}

const char *quote_with(struct edits *edits, const struct node *node,
                       substitute_function *substitute, void *context) {
    g_autoptr(GString) text = g_string_new(NULL);
    struct span rest = node->span;
    if (!check_written_out(edits, node))
        return "";
    substitute_below(edits, node, substitute, context, text, &rest);
    return phrase("%s%s", text->str, quote(rest));
}

static void add(struct edits *edits, struct span span, const char *text) {
    if (!source_is_editable(edits->program, span.source)) {
        refuse_for(edits, phrase("%s: this code would have to change too, and is not the project's",
                                 place_of_span(edits->program, span)));
        return;
    }
    if (!g_hash_table_add(edits->made, (void *)phrase("%s%s", quote(span), text)))
        return;
    GArray *list = g_hash_table_lookup(edits->by_source, span.source);
    if (!list)
        g_hash_table_insert(edits->by_source, span.source,
                            list = g_array_new(false, false, sizeof(struct edit)));
    struct edit made = {span.start, span.end, list->len, g_intern_string(text), false};
    g_array_append_val(list, made);
}

void edit(struct edits *edits, struct span span, const char *format, ...) {
    FORMATTED(text, format);
    add(edits, span, text);
}

void edit_node(struct edits *edits, const struct node *node, const char *format, ...) {
    FORMATTED(text, format);
    if (check_written_out(edits, node))
        add(edits, node->span, text);
}

/* Insertions as they were made; then the outer before the inner. */
static int compare_edits(const void *left, const void *right) {
    const struct edit *a = left, *b = right;
    bool a_inserts = a->start == a->end, b_inserts = b->start == b->end;
    return COMPARE(a->start, b->start) ?: COMPARE(b_inserts, a_inserts) ?: COMPARE(b->end, a->end) ?:
           a_inserts ? COMPARE(a->order, b->order) : COMPARE(b->order, a->order);
}

static guint first_edit_from(const GArray *list, uint32_t offset) {
    guint low = 0, high = list ? list->len : 0;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(list, struct edit, middle).start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct rendering {
    struct edits *edits;
    GString *text;
    const char *line_ending;
};

static void render_span(struct rendering *rendering, struct span span, bool is_whole);

static void render_text(struct rendering *rendering, const char *text) {
    for (; *text; text++) {
        struct span span;
        if (*text == '\n') {
            g_string_append(rendering->text, rendering->line_ending);
        } else if (*text != QUOTE_OPEN) {
            g_string_append_c(rendering->text, *text);
        } else if (sscanf(text + 1, "%p:%u:%u", (void **)&span.source, &span.start, &span.end) ==
                   3) {
            render_span(rendering, span, false);
            text = strchr(text, QUOTE_CLOSE);
        }
    }
}

static void render_span(struct rendering *rendering, struct span span, bool is_whole) {
    const char *text = span.source->tokens->text;
    GArray *list = g_hash_table_lookup(rendering->edits->by_source, span.source);
    uint32_t done = span.start;
    for (guint i = first_edit_from(list, span.start); list && i < list->len; i++) {
        struct edit *edit = &g_array_index(list, struct edit, i);
        bool is_at_edge =
            edit->start == edit->end && (edit->start == span.start || edit->start == span.end);
        if (edit->start > span.end)
            break;
        if (edit->is_active || edit->end > span.end || (is_at_edge && !is_whole))
            continue;
        if (edit->start < done) {
            if (edit->end > done)
                refuse_for(
                    rendering->edits,
                    phrase("%s: two edits of this code would overlap",
                           place_of_span(rendering->edits->program,
                                         (struct span){span.source, edit->start, edit->end})));
            continue;
        }
        g_string_append_len(rendering->text, text + done, edit->start - done);
        edit->is_active = true;
        render_text(rendering, edit->text);
        edit->is_active = false;
        done = edit->end;
    }
    g_string_append_len(rendering->text, text + done, span.end > done ? span.end - done : 0);
}

/* A macro's argument, made a string and printed whatever happens, unlike an assertion's. */
static bool is_printed_source(const struct node *node) {
    return node->kind == NODE_STRING && node->starts_in_macro && node->span.source &&
           (!node->spot.source ||
            token_at(node->spot.source->tokens, node->spot.index)->kind != TOKEN_LITERAL) &&
           calls(dressed(node)->parent, "printf fprintf puts fputs operator<<") &&
           !is_conditional(node);
}

static void refuse_if_edited(struct edits *edits, const struct node *node) {
    const GArray *list = g_hash_table_lookup(edits->by_source, node->span.source);
    guint first = first_edit_from(list, node->span.start + 1);
    if (list && first < list->len && g_array_index(list, struct edit, first).start < node->span.end)
        refuse(edits, node, "this macro prints the text of an argument that would have to change");
}

bool edits_render(struct edits *edits, struct patch *patch) {
    POINTERS(struct file, source, edits->program->sources) {
        GArray *list = g_hash_table_lookup(edits->by_source, source);
        if (list)
            g_array_sort(list, compare_edits);
    }
    POINTERS(const struct node, node, edits->program->nodes) {
        if (is_printed_source(node))
            refuse_if_edited(edits, node);
    }
    POINTERS(struct file, source, edits->refusal ? NULL : edits->program->sources) {
        if (!g_hash_table_contains(edits->by_source, source))
            continue;
        struct rendering rendering = {edits, g_string_new(NULL), line_ending_of(source->tokens)};
        render_span(&rendering, (struct span){source, 0, source->tokens->size}, true);
        g_autoptr(GBytes) after = g_string_free_to_bytes(rendering.text);
        if (!g_bytes_equal(after, source->content))
            file_changes_add(patch->changes, source->path, source->content, after);
    }
    return !edits->refusal;
}
