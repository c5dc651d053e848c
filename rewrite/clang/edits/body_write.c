/* Members take each other's places, so that blank lines, methods and other text stay as they are.
 */
#include "rewrite/clang/edits/body.h"
#include "rewrite/clang/edits/style.h"

/* Members of one statement that stay side by side. */
struct piece {
    const struct statement *statement;
    int32_t member, count;
};

static const struct statement *statement_of(const struct body *body, int32_t member) {
    ARRAY_EACH(const struct statement, statement, body->statements) {
        if (member < statement->member + statement->count)
            return statement;
    }
    g_assert_not_reached();
}

/* An alignment holds for every declarator of its statement, so it needs one of its own. */
static GArray *pieces_of(const struct body *body, const struct arrangement *arrangement,
                         uint32_t part) {
    GArray *pieces = g_array_new(false, false, sizeof(struct piece));
    for (size_t i = 0; i < arrangement->count; i++) {
        int32_t member = arrangement->order[i];
        struct piece piece = {statement_of(body, member), member, 1};
        struct piece *last =
            pieces->len ? &g_array_index(pieces, struct piece, pieces->len - 1) : NULL;
        if (arrangement->parts[member] != part)
            continue;
        if (last && last->statement == piece.statement && last->member + last->count == member &&
            (!(arrangement->aligns[member] || arrangement->aligns[last->member]) ||
             body_declarator_end(body, piece.statement, member) == NONE))
            last->count++;
        else
            g_array_append_val(pieces, piece);
    }
    return pieces;
}

/* Where "*const p" starts in "int *const p, q;". */
static int32_t first_declarator(const struct body *body, const struct statement *statement) {
    const struct tokens *tokens = body->source->tokens;
    int32_t first = target_declaration(body->target, statement->member)->spot.index;
    for (int32_t at = first - 1;
         at > statement->first &&
         token_among(tokens, at, "* & && ( const volatile restrict __restrict __restrict__");
         at--)
        if (!token_is_word(tokens, at))
            first = at;
    return first;
}

struct text {
    const char *text;
    bool needs_line_end;
};

static const char *between(const struct body *body, uint32_t start, uint32_t end) {
    return quote((struct span){body->source, start, end});
}

static struct text part_of_statement(const struct body *body, const struct piece *piece,
                                     const char *alignment) {
    const struct tokens *tokens = body->source->tokens;
    const struct statement *statement = piece->statement;
    int32_t type_end = first_declarator(body, statement);
    int32_t before = piece->member == statement->member
                         ? NONE
                         : body_declarator_end(body, statement, piece->member - 1);
    int32_t first = before == NONE ? type_end : before + 1,
            end = body_declarator_end(body, statement, piece->member + piece->count - 1);
    struct passage trailing = tokens_passage(tokens, end, end, 0);
    uint32_t leading =
        before == NONE ? statement->passage.start : tokens_passage(tokens, before, before, 0).end;
    uint32_t leading_end = token_at(tokens, before == NONE ? statement->first : first)->start;
    while (leading < leading_end && g_ascii_isspace(tokens->text[leading]))
        leading++;
    uint32_t gap_end = token_at(tokens, type_end)->start, gap = token_at(tokens, type_end - 1)->end;
    return (struct text){
        phrase("%s%s%s%s%s;%s", between(body, leading, leading_end), alignment,
               between(body, token_at(tokens, statement->first)->start, gap),
               gap < gap_end && before == NONE ? between(body, gap, gap_end) : " ",
               between(body, token_at(tokens, first)->start, token_at(tokens, end)->start),
               between(body, token_at(tokens, end)->end, trailing.end)),
        trailing.ends_in_line_comment};
}

static struct text text_of(const struct body *body, const struct arrangement *arrangement,
                           const struct piece *piece, struct edits *edits) {
    const struct statement *statement = piece->statement;
    const struct node *declaration = target_declaration(body->target, piece->member);
    uint32_t align = arrangement->aligns[piece->member];
    bool is_bitfield = target_field(body->target, piece->member)->is_bitfield,
         is_anonymous = declaration->kind == NODE_RECORD;
    if (piece->count < statement->count)
        return part_of_statement(
            body, piece,
            align ? phrase("%s ", alignment_specifier(body->source, align, is_bitfield)) : "");
    int32_t first = statement->has_directive || is_anonymous
                        ? first_token(declaration) + is_anonymous
                        : statement->first;
    first += token_is(body->source->tokens, first, "__extension__");
    if (align)
        align_at(edits, (struct spot){body->source, first}, align, is_bitfield || is_anonymous);
    return (struct text){between(body, statement->passage.start, statement->passage.end),
                         statement->passage.ends_in_line_comment || statement->has_directive};
}

const char *body_members(const struct body *body, const struct arrangement *arrangement,
                         uint32_t part, const char *blanks, struct edits *edits) {
    g_autoptr(GArray) pieces = pieces_of(body, arrangement, part);
    g_autoptr(GString) text = g_string_new(NULL);
    ARRAY_EACH(const struct piece, piece, pieces) {
        g_string_append_printf(text, "\n%s%s", blanks,
                               text_of(body, arrangement, piece, edits).text);
    }
    return g_intern_string(text->str);
}

static const char *const LABELS[] = {"public", "protected", "private"};

struct writer {
    const struct body *body;
    GString *text;
    const char *blanks, *gap; /* the indentation of members, and what parts two of them */
    enum visibility visibility;
    bool needs_line_end;
};

static void start_line(struct writer *writer, const char *blanks) {
    g_string_append_printf(writer->text, "\n%s", blanks);
    writer->needs_line_end = false;
}

static void write_label(struct writer *writer, enum visibility visibility) {
    const struct body *body = writer->body;
    int32_t like = body->keyword;
    ARRAY_EACH(const struct statement, statement, body->statements) {
        like = statement->is_label ? statement->first : like;
    }
    start_line(writer, indentation(body->source, token_at(body->source->tokens, like)->start));
    g_string_append_printf(writer->text, "%s:", LABELS[writer->visibility = visibility]);
    writer->needs_line_end = true;
}

/* `gap` is the white space that stood before the place. */
static void write_text(struct writer *writer, struct text text, const struct statement *like,
                       const char *gap) {
    const struct tokens *tokens = writer->body->source->tokens;
    bool starts_with_directive = tokens->text[like->passage.start] == '#';
    bool relabels = writer->visibility != like->visibility &&
                    !like->has_directive + token_is_word(tokens, like->first);
    if (relabels)
        write_label(writer, like->visibility);
    if (starts_with_directive)
        start_line(writer, indentation(writer->body->source, like->passage.start));
    else if (gap && !relabels)
        g_string_append(writer->text, gap);
    else if (writer->needs_line_end || *writer->gap == '\n')
        start_line(writer, writer->blanks);
    else
        g_string_append_c(writer->text, ' ');
    g_string_append(writer->text, text.text);
    writer->needs_line_end = text.needs_line_end;
    writer->visibility = like->visibility;
}

static uint32_t blanks_before(const struct tokens *tokens, uint32_t offset) {
    while (offset && g_ascii_isspace(tokens->text[offset - 1]))
        offset--;
    return offset;
}

const char *body_indentation(const struct body *body) {
    ARRAY_EACH(const struct statement, statement, body->statements) {
        uint32_t start = token_at(body->source->tokens, statement->first)->start;
        if (statement->count && body->source->tokens->text[start] != '#' &&
            starts_line(body->source->tokens, start))
            return indentation(body->source, start);
    }
    return phrase("%s%s", indentation(body->source, body->target->definition->span.start),
                  indentation_step(body->source));
}

/* The members of the other structs are reached through the addition, so it is as open as any. */
static struct statement addition_like(const struct body *body,
                                      const struct arrangement *arrangement) {
    struct statement like = {.first = body->keyword,
                             .passage.start = token_at(body->source->tokens, body->keyword)->start,
                             .visibility = VISIBILITY_PRIVATE};
    for (size_t i = 0; i < arrangement->count; i++)
        if (arrangement->parts[i])
            like.visibility = MIN(like.visibility, statement_of(body, (int32_t)i)->visibility);
    return like;
}

/* A label right before a place serves the member that goes there, or it would be left empty. */
static enum visibility relabel(const struct body *body, const struct statement *label,
                               const struct statement *newcomer, struct edits *edits) {
    if (newcomer->visibility == label->visibility || newcomer->has_directive ||
        label[1].has_directive ||
        !token_among(body->source->tokens, label->first, "public protected private"))
        return label->visibility;
    edit(edits, span_of_tokens(body->source, label->first, label->first), "%s",
         LABELS[newcomer->visibility]);
    return newcomer->visibility;
}

static bool keeps_members(const struct arrangement *arrangement,
                          const struct statement *statement) {
    for (int32_t i = 0; i < statement->count; i++)
        if (!arrangement->parts[statement->member + i])
            return true;
    return false;
}

void body_write(const struct body *body, const struct arrangement *arrangement,
                const char *addition, struct edits *edits) {
    const struct tokens *tokens = body->source->tokens;
    g_autoptr(GArray) pieces = pieces_of(body, arrangement, 0);
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_one_line = token_at(tokens, body->open)->line == token_at(tokens, body->close)->line;
    struct writer writer = {
        body, text, body_indentation(body), is_one_line ? " " : "\n", body->visibility, false};
    const struct piece *next = (const struct piece *)(void *)pieces->data;
    const struct statement *end =
        &g_array_index(body->statements, struct statement, body->statements->len);
    ARRAY_EACH(const struct statement, place, body->statements) {
        if (!place->count) {
            writer.visibility =
                place->is_label && place + 1 < end && keeps_members(arrangement, place + 1)
                    ? relabel(body, place, next->statement, edits)
                    : place->visibility;
            continue;
        }
        struct span gap = {body->source, blanks_before(tokens, place->passage.start),
                           place->passage.start};
        bool is_plain = tokens->text[gap.end] != '#' &&
                        !(writer.needs_line_end && !starts_line(tokens, gap.end));
        const char *own_gap = is_plain ? quote(gap) : NULL;
        writer.needs_line_end |= !is_plain;
        g_string_truncate(text, 0);
        ARRAY_EACH(const struct piece, own, pieces) {
            if (own->statement != place)
                continue;
            write_text(&writer, text_of(body, arrangement, next, edits), next->statement,
                       text->len ? NULL : own_gap);
            next++;
        }
        if (addition && (size_t)place->member + place->count == arrangement->count) {
            struct statement like = addition_like(body, arrangement);
            write_text(&writer, (struct text){addition, false}, &like, NULL);
        }
        bool next_is_place = place + 1 < end && place[1].count;
        if (writer.visibility != place->visibility && place + 1 < end && !place[1].is_label &&
            !next_is_place)
            write_label(&writer, place->visibility);
        /* What was removed may have started the line that the rest is on. */
        writer.needs_line_end |= !text->len && starts_line(tokens, gap.end);
        if (writer.needs_line_end && !next_is_place && !ends_line(tokens, place->passage.end))
            start_line(&writer, writer.blanks);
        writer.needs_line_end &= next_is_place;
        edit(edits, (struct span){body->source, gap.start, place->passage.end}, "%s", text->str);
    }
    if (arrangement->align)
        align_at(edits, (struct spot){body->source, body->keyword + 1}, arrangement->align,
                 body->source->in_c);
}
