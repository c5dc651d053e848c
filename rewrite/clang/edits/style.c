#include "rewrite/clang/edits/style.h"

#include "rewrite/files/sources.h"

#include <stdlib.h>

const char *indentation(struct file *source, uint32_t offset) {
    g_autofree char *blanks = indentation_at(source->tokens, offset);
    return g_intern_string(blanks);
}

const char *indentation_step(struct file *source) {
    const struct tokens *tokens = source->tokens;
    for (int32_t at = 0; at + 1 < tokens->count; at++) {
        uint32_t next = token_at(tokens, at + 1)->start;
        if (!token_is(tokens, at, "{") || !starts_line(tokens, next) ||
            token_is(tokens, at + 2, ":"))
            continue;
        const char *outer = indentation(source, token_at(tokens, at)->start),
                   *inner = indentation(source, next);
        if (!*outer && *inner)
            return inner;
    }
    return "    ";
}

const char *separator_after(struct span span) {
    const struct tokens *tokens = span.source->tokens;
    const struct token *next = token_at(tokens, tokens_from(tokens, span.end));
    bool is_last = next->kind == TOKEN_END ||
                   next->line > token_at(tokens, tokens_from(tokens, span.end) - 1)->line;
    return is_last ? phrase("\n%s", indentation(span.source, span.start)) : " ";
}

const char *new_name(const struct program *program, const char *stem, const char *suffix) {
    size_t length = strlen(stem), tail = length > 1 && stem[length - 1] == '_';
    bool has_upper = false, has_lower = false;
    for (const char *at = stem; *at; at++) {
        has_upper |= g_ascii_isupper(*at);
        has_lower |= g_ascii_islower(*at);
    }
    bool is_camel = has_upper && (has_lower || length == 1) && !memchr(stem, '_', length - tail);
    g_autofree char *ending =
        has_upper && !has_lower && !is_camel ? g_ascii_strup(suffix, -1) : g_strdup(suffix);
    if (is_camel)
        *ending = g_ascii_toupper(*ending);
    for (unsigned number = 1;; number++) {
        const char *name =
            phrase("%.*s%s%s%s%s", (int)(length - tail), stem, is_camel || !*stem ? "" : "_",
                   ending, number > 1 ? phrase("%u", number) : "", tail ? "_" : "");
        if (!g_hash_table_contains(program->names, name))
            return name;
    }
}

const char *alignment_specifier(const struct file *source, uint32_t align, bool as_attribute) {
    /* A C header may be included from C++, which has no _Alignas. */
    if (as_attribute || source->in_old_c ||
        (source->in_c && (source->in_cxx || source_is_header(source->path))))
        return phrase("__attribute__((aligned(%u)))", align);
    return phrase("%s(%u)", source->in_c ? "_Alignas" : "alignas", align);
}

void align_at(struct edits *edits, struct spot spot, uint32_t align, bool as_attribute) {
    const struct tokens *tokens = spot.source->tokens;
    const struct token *number = token_at(tokens, spot.index + 2);
    if (token_among(tokens, spot.index, "alignas _Alignas") && number->kind == TOKEN_LITERAL &&
        token_is(tokens, spot.index + 3, ")")) {
        if (strtoul(tokens->text + number->start, NULL, 0) < align)
            edit(edits, span_of_tokens(spot.source, spot.index + 2, spot.index + 2), "%u", align);
        return;
    }
    /* Some compilers refuse alignas before an attribute of the other kind. */
    as_attribute |= spot.source->in_cxx && token_is(tokens, spot.index, "__attribute__");
    edit(edits, span_of_spot(spot), "%s %s", alignment_specifier(spot.source, align, as_attribute),
         quote(span_of_spot(spot)));
}

static bool ends_directive(const struct tokens *tokens, int32_t index) {
    int32_t first = index;
    while (first > 0 && !(token_is(tokens, first, "#") && directive_end(tokens, first) != NONE) &&
           (token_at(tokens, first - 1)->line == token_at(tokens, first)->line ||
            memchr(tokens->text + token_at(tokens, first - 1)->end, '\\',
                   token_at(tokens, first)->start - token_at(tokens, first - 1)->end)))
        first--;
    return directive_end(tokens, first) >= index;
}

/* The extent of a declaration may lack a typedef, attributes, and macros that expand to nothing. */
int32_t statement_start(const struct node *declaration) {
    const struct tokens *tokens = declaration->span.source->tokens;
    int32_t at = first_token(declaration);
    while (at > 0 && !token_among(tokens, at - 1, "; { } : ( ,") &&
           !ends_directive(tokens, at - 1)) {
        int32_t partner = token_at(tokens, at - 1)->partner;
        bool is_macro_use = partner != NONE &&
                            token_at(tokens, at - 1)->line < token_at(tokens, at)->line &&
                            !token_among(tokens, partner - 1, "__attribute__ alignas _Alignas") &&
                            token_is(tokens, at - 1, ")");
        if (is_macro_use)
            break;
        at = partner != NONE && partner < at ? partner : at - 1;
    }
    return at;
}

int32_t statement_end(const struct node *node) {
    const struct tokens *tokens = node->span.source->tokens;
    int32_t at = last_token(node) + 1;
    while (at < tokens->count && !token_among(tokens, at, "; ) ] } #"))
        at = tokens_skip(tokens, at);
    return token_is(tokens, at, ";") ? at : NONE;
}

static const char *indented(struct file *source, const char *code, const char *blanks) {
    g_autoptr(GString) text = g_string_new(NULL);
    const char *step = indentation_step(source);
    for (const char *at = code; *at; at++) {
        if (*at == '\t')
            g_string_append(text, step);
        else
            g_string_append_c(text, *at);
        if (*at == '\n' && at[1] != '\n')
            g_string_append(text, blanks);
    }
    return g_intern_string(text->str);
}

void add_after(struct edits *edits, const struct node *node, const char *code) {
    struct file *source = node->span.source;
    int32_t end =
        source && !(node->starts_in_macro && node->spot.source &&
                    !spots_equal(node->spot,
                                 (struct spot){source, CLAMP(node->spot.index, first_token(node),
                                                             last_token(node))}) &&
                    node->kind < NODE_BLOCK)
            ? statement_end(node)
            : NONE;
    if (end == NONE) {
        refuse(edits, node, "the code to change lies in a macro");
        return;
    }
    struct passage passage = tokens_passage(source->tokens, end, end, 0);
    const char *blanks = indentation(source, node->span.start);
    bool is_alone = ends_line(source->tokens, passage.end);
    uint32_t offset = is_alone ? passage.end : token_at(source->tokens, end)->end;
    edit(edits, (struct span){source, offset, offset}, "%s",
         indented(source, phrase("%s%s", is_alone ? "\n" : " ", code), blanks));
}

void add_at_top(struct edits *edits, const struct node *body, const char *code) {
    struct file *source = body->span.source;
    const struct node *first = body->kind == NODE_BLOCK ? body->first : body;
    if (!first || !is_written_out(body) || (body->kind == NODE_BLOCK && body->starts_in_macro)) {
        refuse(edits, body, "the code to change is empty, or lies in a macro");
        return;
    }
    int32_t open = first_token(body) - (body->kind != NODE_BLOCK);
    uint32_t start = tokens_passage(source->tokens, open + 1, open + 1, 0).start;
    bool has_own_line = starts_line(source->tokens, start);
    const char *blanks = indentation(source, first->span.start);
    g_autoptr(GString) line = g_string_new(code);
    g_string_replace(line, "\n\t", " ", 0);
    code = has_own_line
               ? phrase("%s\n%s", indented(source, code, blanks), indentation(source, start))
               : phrase("%s ", line->str);
    if (body->kind == NODE_BLOCK) {
        edit(edits, (struct span){source, start, start}, "%s", code);
        return;
    }
    int32_t last = last_token(body) + token_is(source->tokens, last_token(body) + 1, ";");
    uint32_t head_end = token_at(source->tokens, open)->end;
    uint32_t end = has_own_line ? tokens_passage(source->tokens, last, last, 0).end
                                : token_at(source->tokens, last)->end;
    edit(edits, (struct span){source, head_end, end}, " {%s%s%s%s}",
         quote((struct span){source, head_end, start}), code,
         quote((struct span){source, start, end}),
         has_own_line ? phrase("\n%s", indentation(source, body->parent->span.start)) : " ");
}

void add_at_end_of_class(struct edits *edits, const struct node *definition, const char *code) {
    struct file *source = definition->span.source;
    bool may_be_private = token_is(source->tokens, first_token(definition), "class");
    CHILDREN(child, definition)
        may_be_private |= child->kind == NODE_LABEL;
    const char *outer = indentation(source, definition->span.start),
               *inner = phrase("%s%s", outer, indentation_step(source));
    uint32_t brace = token_at(source->tokens, last_token(definition))->start, start = brace;
    while (strchr(" \t", source->tokens->text[start - 1]))
        start--;
    edit(edits, (struct span){source, start, brace}, "\n%s%s%s\n%s",
         may_be_private ? phrase("%spublic:\n", outer) : "", inner, indented(source, code, inner),
         outer);
}

static const struct node *outermost(const struct node *node) {
    while (node->parent)
        node = node->parent;
    return node;
}

/* Where a macro's body has the node, the definition must come before the macro. */
static uint32_t offset_before(const struct node *user) {
    const struct node *top = outermost(user);
    int32_t first = statement_start(top);
    /* An instance's extent lacks the template's head, and a lambda's all that is around it. */
    return tokens_passage(top->span.source->tokens, first, first, 0).start;
}

void add_definition(struct edits *edits, const struct node *user, const char *code) {
    struct file *source = outermost(user)->span.source;
    const char *key = phrase("definition %p %s", (void *)source, code);
    if (!source || !g_hash_table_add(edits->made, (void *)key))
        return;
    uint32_t offset = offset_before(user);
    edit(edits, (struct span){source, offset, offset}, "%s",
         indented(source, phrase("%s\n\n", code), indentation(source, offset)));
}

static bool includes(const struct tokens *tokens, int32_t first, int32_t last, const char *header) {
    const char *text = tokens->text + token_at(tokens, first + 2)->start;
    int length = (int)(token_at(tokens, last)->end - token_at(tokens, first + 2)->start);
    return last >= first + 2 && phrase("%.*s", length, text) == phrase("<%s>", header);
}

void add_include(struct edits *edits, const struct node *user, const char *header) {
    struct file *source = outermost(user)->span.source;
    if (!source ||
        !g_hash_table_add(edits->made, (void *)phrase("include %p %s", (void *)source, header)))
        return;
    const struct tokens *tokens = source->tokens;
    /* For each open #if: the line after which it would go, and whether that is a system header's.
     */
    struct candidate {
        int32_t last;
        bool is_system, is_include, has_it, has_code;
    } now = {.last = NONE};
    g_autoptr(GArray) outer = g_array_new(false, false, sizeof now);
    for (int32_t at = 0;
         token_at(tokens, at)->start < outermost(user)->span.start && at < tokens->count; at++) {
        int32_t last = directive_end(tokens, at);
        bool is_system = token_is(tokens, at + 2, "<");
        if (last == NONE) {
            now.has_code = true;
            continue;
        }
        if (token_among(tokens, at + 1, "if ifdef ifndef"))
            g_array_append_val(outer, now);
        else if (token_among(tokens, at + 1, "endif else elif") && outer->len)
            now = g_array_index(outer, struct candidate, outer->len - 1);
        if (token_is(tokens, at + 1, "endif") && outer->len)
            g_array_set_size(outer, outer->len - 1);
        if (token_is(tokens, at + 1, "include") && (is_system || !now.is_system) &&
            !(now.has_code && now.is_include))
            now = (struct candidate){last, is_system, true, now.has_it, now.has_code};
        else if (!now.is_include && !now.has_code)
            now.last = last;
        now.has_it |= includes(tokens, at, last, header);
        at = last;
    }
    uint32_t offset = now.last == NONE ? tokens_passage(tokens, 0, 0, 0).start
                                       : tokens_passage(tokens, now.last, now.last, 0).end;
    if (!now.has_it)
        edit(edits, (struct span){source, offset, offset},
             now.last == NONE ? "#include <%s>\n" : "\n#include <%s>", header);
}

const char *helper_prefix(const struct file *source) {
    return source->in_c89 ? "static __inline__" : "static inline";
}

bool is_discarded(const struct node *node) {
    const struct node *parent = node->parent;
    if (!parent)
        return false;
    if (is_binary(parent, ","))
        return parent->first == node || is_discarded(parent);
    if (parent->kind == NODE_BLOCK)
        return !(parent->last == node && parent->parent && parent->parent->kind == NODE_STATEMENTS);
    if (parent->kind < NODE_FOR || parent->kind > NODE_CASE || !node->span.source)
        return false;
    /* A condition follows a parenthesis, or ends in the second semicolon of a for. */
    const struct tokens *tokens = node->span.source->tokens;
    bool ends_statement = token_is(tokens, last_token(node) + 1, ";");
    return parent->kind == NODE_FOR
               ? !(ends_statement && token_is(tokens, first_token(node) - 1, ";"))
               : ends_statement;
}

void refuse_if_in_pragma(struct edits *edits, const struct symbol *variable) {
    const struct node *function =
        variable->declarations ? function_of(variable->declarations) : NULL;
    POINTERS(struct file, source, edits->program->sources) {
        const struct tokens *tokens = source->tokens;
        for (int32_t at = 0; !source->is_system && at < tokens->count &&
                             (!function || function->span.source == source);
             at++) {
            bool is_in_scope =
                !function || (at > first_token(function) && at < last_token(function));
            int32_t last = token_is(tokens, at + 1, "pragma") && is_in_scope
                               ? directive_end(tokens, at)
                               : NONE;
            for (int32_t word = at + 3; word <= last; word++)
                if (token_is(tokens, word, variable->name) &&
                    token_among(tokens, word - 1, "( , : ."))
                    refuse_for(edits,
                               phrase("%s: this directive names %s",
                                      place_of_span(edits->program, span_of_tokens(source, at, at)),
                                      variable->name));
        }
    }
}
