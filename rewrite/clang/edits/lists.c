#include "rewrite/clang/edits/lists.h"

#include "rewrite/clang/edits/listing.h"
#include "rewrite/clang/edits/style.h"

bool is_target_list(const struct target *target, const struct node *node) {
    /* In C++, braces may also hold another object to copy. */
    return node->kind == NODE_LIST && target_is(target, node->type) &&
           !(node->first && node->first == node->last && bare(node->first)->type == node->type &&
             node->first->kind != NODE_LIST);
}

const char *list_default(const struct target *target, int32_t member, const struct file *source,
                         struct edits *edits) {
    const struct node *declaration = target_declaration(target, member);
    const struct node *value =
        declaration->kind == NODE_FIELD ? default_initialiser(declaration) : NULL;
    const struct ctype *type = target_field(target, member)->type;
    if (!value)
        return !source->in_c ? "{}" : type->record || type->shape == SHAPE_ARRAY ? "{0}" : "0";
    /* The extent of a constructor's call may start at the member's name. */
    const struct tokens *tokens = declaration->span.source->tokens;
    int32_t first = declaration->spot.index, last = last_token(declaration);
    while (first < last && !token_among(tokens, first, "= {"))
        first = tokens_skip(tokens, first);
    if (first >= last || declaration->spot.source != declaration->span.source)
        refuse(edits, declaration, "the code to change lies in a macro");
    first += token_is(tokens, first, "=");
    bool is_braced_scalar = token_is(tokens, first, "{") && last > first + 1 && !type->record &&
                            type->shape != SHAPE_ARRAY;
    return quote(span_of_tokens(declaration->span.source, first + is_braced_scalar,
                                last - is_braced_scalar));
}

struct writer {
    struct file *source;
    GString *text;
    const char *separator;
    bool has_own_lines;
};

static void write_value(struct writer *writer, const char *before, const char *value,
                        const char *after) {
    if (writer->has_own_lines)
        g_string_append_printf(writer->text, "%s%s%s,%s", writer->separator, before, value, after);
    else
        g_string_append_printf(writer->text, "%s%s%s%s", writer->text->len ? writer->separator : "",
                               before, value, after);
}

static bool lacks_braces(const struct entry *entry) {
    return entry->element.node->kind == NODE_LIST && entry->element.node->is_implicit &&
           entry->count == 1;
}

/* With the comments around it, and with braces if it lacked them. */
static void write_entry(struct writer *writer, const struct entry *entry, const char *designator) {
    const struct tokens *tokens = writer->source->tokens;
    struct span value = span_of_tokens(writer->source, entry->first, entry->last), before = value,
                after;
    int32_t end = entry->last + token_is(tokens, entry->last + 1, ",");
    before.end = value.start;
    if (writer->has_own_lines) {
        struct passage passage =
            tokens_passage(tokens, entry->first, end,
                           tokens_passage(tokens, entry->first - 1, entry->first - 1, 0).end);
        before.start = passage.start;
        after = (struct span){writer->source, token_at(tokens, end)->end, passage.end};
    } else {
        before.start = token_at(tokens, entry->first - 1)->end;
        while (before.start < before.end &&
               (g_ascii_isspace(tokens->text[before.start]) || tokens->text[before.start] == '\\'))
            before.start++;
        struct passage passage = tokens_passage(tokens, entry->last, entry->last, 0);
        after = (struct span){writer->source, value.end, passage.end};
        if (passage.ends_in_line_comment)
            after.end = token_at(tokens, entry->last + 1)->start;
    }
    write_value(writer, quote(before),
                phrase(lacks_braces(entry) ? "%s{%s}" : "%s%s", designator, quote(value)),
                quote(after));
}

static struct writer writer_for(const struct listing *listing, const struct node *list,
                                GString *text) {
    struct writer writer = {listing->source, text, ", ",
                            listing->entries->len && listing->has_braces && !list->starts_in_macro};
    const struct tokens *tokens = writer.source->tokens;
    ARRAY_EACH(const struct entry, entry, listing->entries) {
        writer.has_own_lines &=
            token_at(tokens, entry->first)->line > token_at(tokens, entry->first - 1)->line;
    }
    writer.has_own_lines &= starts_line(tokens, token_at(tokens, listing->close)->start);
    if (writer.has_own_lines)
        writer.separator =
            phrase("\n%s", indentation(writer.source, token_at(tokens, listing->open + 1)->start));
    return writer;
}

static const char *close_list(const struct writer *writer, const struct listing *listing) {
    const struct tokens *tokens = writer->source->tokens;
    const struct token *open = token_at(tokens, listing->open);
    if (!writer->text->len)
        return writer->source->in_c ? "{0}" : "{}";
    if (writer->has_own_lines)
        return phrase(
            "{%s%s\n%s}",
            quote((struct span){writer->source, open->end,
                                tokens_passage(tokens, listing->open, listing->open, 0).end}),
            writer->text->str,
            indentation(writer->source, token_at(tokens, listing->close)->start));
    return phrase(listing->has_braces && tokens->text[open->end] == ' ' ? "{ %s }" : "{%s}",
                  writer->text->str);
}

static bool can_designate(const struct file *source) {
    return source->in_c && !source->in_cxx && !source->in_c89;
}

static const char *designator_of(const struct target *target, const struct entry *entry) {
    const struct symbol *field = target_field(target, entry->member);
    return entry->element.is_designated ? "" : phrase(".%s = ", field->name);
}

/* Whether each value would still land in its member. */
static bool keeps_positions(const struct target *target, const struct arrangement *arrangement,
                            const GArray *entries, uint32_t part, bool is_c) {
    size_t rank = 0;
    while (rank < arrangement->count && arrangement->parts[arrangement->order[rank]] < part)
        rank++;
    ARRAY_EACH(const struct entry, entry, entries) {
        if (entry->member == NONE || arrangement->parts[entry->member] != part)
            continue;
        while (rank < arrangement->count &&
               !*target_field(target, arrangement->order[rank])->name &&
               target_field(target, arrangement->order[rank])->is_bitfield)
            rank++;
        size_t own = arrangement->ranks[entry->member];
        if (entry->element.is_designated ? !is_c && own + 1 < rank : own != rank)
            return false;
        rank = own + entry->count;
    }
    return true;
}

/* By name where C allows that, in the order that was written. */
static bool write_designated(const struct target *target, const struct arrangement *arrangement,
                             const GArray *entries, uint32_t part, bool must_name,
                             struct writer *writer) {
    bool needs_names = must_name || !keeps_positions(target, arrangement, entries, part, true);
    ARRAY_EACH(const struct entry, entry, entries) {
        if (needs_names && !entry->element.is_designated &&
            !*target_field(target, entry->member)->name)
            return false;
    }
    ARRAY_EACH(const struct entry, entry, entries) {
        if (arrangement->parts[entry->member] == part)
            write_entry(writer, entry, needs_names ? designator_of(target, entry) : "");
    }
    return true;
}

static bool write_in_order(const struct target *target, const struct arrangement *arrangement,
                           const GArray *entries, uint32_t part, bool fills_up,
                           struct writer *writer, struct edits *edits) {
    bool is_designated = false;
    size_t end = 0;
    ARRAY_EACH(const struct entry, entry, entries) {
        is_designated |= entry->element.is_designated;
        if (entry->member == NONE && !part)
            write_entry(writer, entry, "");
        else if (entry->member != NONE && arrangement->parts[entry->member] == part)
            end = MAX(end, arrangement->ranks[entry->member] + 1);
    }
    for (size_t rank = 0; rank < (fills_up ? arrangement->count : end); rank++) {
        int32_t member = arrangement->order[rank];
        const struct symbol *field = target_field(target, member);
        bool is_given = arrangement->parts[member] != part || (!*field->name && field->is_bitfield);
        ARRAY_EACH(const struct entry, entry, entries) {
            if (entry->member == member && arrangement->parts[member] == part)
                write_entry(writer, entry,
                            is_designated && *field->name ? designator_of(target, entry) : "");
            is_given |= entry->member != NONE && member >= entry->member &&
                        member < entry->member + entry->count;
        }
        if (!is_given && !is_designated)
            write_value(writer, "", list_default(target, member, writer->source, edits), "");
    }
    return is_designated;
}

bool list_fills_other_part(const struct target *target, const struct arrangement *arrangement,
                           const struct node *list) {
    g_autoptr(GArray) elements = list_elements(list);
    ARRAY_EACH(const struct element, element, elements) {
        int32_t member = target_member(target, element->field);
        if (member != NONE && arrangement->parts[member] && !list_is_all_zero(list))
            return true;
    }
    return false;
}

const char *list_of_part(const struct target *target, const struct arrangement *arrangement,
                         const struct node *list, uint32_t part, const char *added_name,
                         const char *addition, struct edits *edits) {
    SCOPED(listing) listing = listing_of(target, list);
    if (!listing) {
        refuse(edits, list, "a macro or an #if hides the elements of this list");
        return "";
    }
    GArray *entries = listing->entries;
    if (list_is_all_zero(list))
        g_array_set_size(entries, 0);
    g_autoptr(GString) text = g_string_new(NULL);
    struct writer writer = writer_for(listing, list, text);
    writer.has_own_lines &= !addition || !part;
    bool is_named = can_designate(writer.source) &&
                    write_designated(target, arrangement, entries, part, addition != NULL, &writer);
    if (!is_named)
        is_named =
            write_in_order(target, arrangement, entries, part, addition != NULL, &writer, edits);
    if (addition)
        write_value(&writer, "", is_named ? phrase(".%s = %s", added_name, addition) : addition,
                    "");
    return close_list(&writer, listing);
}

void list_replace(const struct target *target, const struct node *list, const char *text,
                  struct edits *edits) {
    SCOPED(listing) listing = listing_of(target, list);
    if (!listing || !*text)
        return;
    struct span span = span_of_tokens(listing->source, listing->open + !listing->has_braces,
                                      listing->close - !listing->has_braces);
    if (listing->has_braces || list->is_implicit)
        edit(edits, span, "%s", text);
    else
        edit(edits, span, "%.*s", (int)strlen(text) - 2, text + 1);
    /* Its new braces would be taken for those of what is around it. An empty quotation tells apart
     * the edits of lists that have the same text. */
    for (uint32_t depth = 0; list->is_implicit && list->parent->is_implicit; depth++) {
        list = list->parent;
        edit(edits, list->span, "{%s}%s", quote(list->span),
             quote((struct span){list->span.source, depth, depth}));
    }
}

/* Each value keeps its line, so a long list stays folded as it was. */
static bool name_in_place(const struct target *target, const struct listing *listing,
                          struct edits *edits) {
    ARRAY_EACH(const struct entry, entry, listing->entries) {
        if (!can_designate(listing->source) ||
            (!entry->element.is_designated && !*target_field(target, entry->member)->name))
            return false;
    }
    ARRAY_EACH(const struct entry, entry, listing->entries) {
        struct span value = span_of_tokens(listing->source, entry->first, entry->last);
        if (!entry->element.is_designated)
            edit(edits, value, lacks_braces(entry) ? "%s{%s}" : "%s%s",
                 designator_of(target, entry), quote(value));
    }
    return true;
}

static void reorder_list(const struct target *target, const struct arrangement *arrangement,
                         const struct node *list, struct edits *edits) {
    SCOPED(listing) listing = list_is_all_zero(list) ? NULL : listing_of(target, list);
    if (!listing ||
        (!list->is_implicit &&
         keeps_positions(target, arrangement, listing->entries, 0, !listing->source->in_cxx) &&
         !list_fills_other_part(target, arrangement, list)))
        return;
    if (list->is_implicit || arrangement->part_count > 1 || !name_in_place(target, listing, edits))
        list_replace(target, list, list_of_part(target, arrangement, list, 0, NULL, NULL, edits),
                     edits);
}

void lists_reorder(const struct target *target, const struct arrangement *arrangement,
                   struct edits *edits) {
    POINTERS(const struct node, node,
             arrangement_moves(arrangement) ? target->program->nodes : NULL) {
        if (is_target_list(target, node))
            reorder_list(target, arrangement, node, edits);
        else if (is_target_binding(target, node))
            bindings_write(arrangement, node, NULL, edits);
        else if (node->kind == NODE_FUNCTION)
            constructor_write(target, arrangement, node, NULL, edits);
    }
}
