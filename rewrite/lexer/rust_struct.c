#include "rewrite/lexer/rust_struct.h"

#include "core/change/proposal.h"

char *rust_name(const struct type *type) {
    return g_strndup(type->short_name, strcspn(type->short_name, "<"));
}

/* The next of these tokens outside brackets and type arguments, or else `end`. */
static int32_t find_outside(const struct tokens *tokens, int32_t at, int32_t end,
                            const char *texts) {
    for (int depth = 0; at < end && (depth > 0 || !token_among(tokens, at, texts));
         at = tokens_skip(tokens, at))
        depth += token_is(tokens, at, "<") - token_is(tokens, at, ">");
    return MIN(at, end);
}

static void read_fields(struct rust_struct *found, int32_t open) {
    const struct tokens *tokens = found->tokens;
    int32_t close = token_at(tokens, open)->partner;
    for (int32_t at = open + 1; at < close;) {
        int32_t end = find_outside(tokens, at, close, ",");
        struct rust_field field = {at, MIN(end, close - 1), find_outside(tokens, at, end, ":") - 1,
                                   NONE};
        g_array_append_val(found->fields, field);
        at = end + 1;
    }
}

struct rust_struct *rust_struct_find(const struct tokens *tokens, const struct type *type,
                                     GError **error) {
    enum { HEAD_TOKENS_MAX = 1024 };
    g_autofree char *name = rust_name(type);
    int32_t keyword = NONE, open = NONE, matches = 0;
    for (int32_t at = 0; at < tokens->count && matches < 2; at++) {
        if (!token_is(tokens, at, "struct") || !token_is(tokens, at + 1, name))
            continue;
        int32_t end = find_outside(tokens, at, MIN(at + HEAD_TOKENS_MAX, tokens->count), "{ ;");
        if (token_is(tokens, end, "{") && token_at(tokens, end)->partner != NONE)
            keyword = at, open = end, matches++;
    }
    if (matches != 1) {
        (void)fail(error,
                   matches ? "several definitions could be %s"
                           : "no definition of %s with named fields is written out there",
                   name);
        return NULL;
    }
    struct rust_struct *found = g_new(struct rust_struct, 1);
    *found = (struct rust_struct){tokens, type, keyword,
                                  g_array_new(false, false, sizeof(struct rust_field))};
    read_fields(found, open);
    return found;
}

void rust_struct_free(struct rust_struct *found) {
    g_array_unref(found->fields);
    g_free(found);
}

static bool has_token(const struct tokens *tokens, int32_t first, int32_t end, const char *texts) {
    while (first < end && !token_among(tokens, first, texts))
        first++;
    return first < end;
}

bool rust_struct_bind(struct rust_struct *found, GError **error) {
    const struct type *type = found->type;
    g_autoptr(GHashTable) unbound = g_hash_table_new(g_str_hash, g_str_equal);
    LIST_EACH(member, type->members) {
        if (!g_hash_table_insert(unbound, (char *)member->name, member))
            return fail(error, "two members have one name");
    }
    ARRAY_EACH(struct rust_field, field, found->fields) {
        g_autofree char *name = token_text(found->tokens, field->name);
        const struct member *member = g_hash_table_lookup(unbound, name);
        if (!member && !has_token(found->tokens, field->first, field->name, "cfg"))
            return fail(
                error,
                "line %u declares %s, which the built type does not have: " CHANGED_SINCE_BUILD,
                token_at(found->tokens, field->first)->line, name);
        field->member = member ? (int32_t)(member - type->members.items) : NONE;
        g_hash_table_remove(unbound, name);
    }
    return !g_hash_table_size(unbound) ||
           fail(error, "a field of %s is gone: " CHANGED_SINCE_BUILD, type->name);
}

/* Its "pub", if it has one. `*attributes` gets the first token of those above it. */
static int32_t item_start(const struct rust_struct *found, int32_t *attributes) {
    const struct tokens *tokens = found->tokens;
    int32_t first = found->keyword;
    if (token_is(tokens, first - 1, ")") &&
        token_is(tokens, token_at(tokens, first - 1)->partner - 1, "pub"))
        first = token_at(tokens, first - 1)->partner;
    *attributes = first -= token_is(tokens, first - 1, "pub");
    while (token_is(tokens, *attributes - 1, "]") &&
           token_is(tokens, token_at(tokens, *attributes - 1)->partner - 1, "#"))
        *attributes = token_at(tokens, *attributes - 1)->partner - 1;
    return first;
}

static void add_hazards(const struct rust_struct *found, bool moves, const char *name,
                        struct patch *patch) {
    const struct tokens *tokens = found->tokens;
    const char *type = found->type->name;
    int32_t attributes, first = item_start(found, &attributes);
    uint32_t line = token_at(tokens, attributes)->line;
    if (moves &&
        has_token(
            tokens, attributes, first,
            "PartialOrd Ord Serialize Deserialize Encode Decode BorshSerialize BorshDeserialize"))
        patch_add_hazard(patch, true,
                         "%s:%u: the code derived here goes by the order of the fields, so %s will "
                         "sort or serialise differently; write that code out first",
                         name, line, type);
    if (found->type->packed ||
        has_token(tokens, attributes, first, "Pod FromBytes AsBytes IntoBytes"))
        patch_add_hazard(patch, true,
                         "%s:%u: %s is packed or used as raw bytes, so its layout may be a file "
                         "format, a protocol or an ABI",
                         name, line, type);
    if (moves)
        patch_add_hazard(
            patch, false,
            "fields are dropped in the new order, and foreign code that shares %s must follow it",
            type);
    if (strchr(found->type->short_name, '<'))
        patch_add_hazard(patch, false, "%s is generic, so all of its instances change", type);
}

static void append_text(GString *text, const struct tokens *tokens, uint32_t start, uint32_t end) {
    g_string_append_len(text, tokens->text + start, end - start);
}

static void append_line_break(GString *text, const struct tokens *tokens, uint32_t like) {
    g_autofree char *blanks = indentation_at(tokens, like);
    g_string_append_printf(text, "%s%s", line_ending_of(tokens), blanks);
}

/* Fields take each other's places. Those that were compiled out stay where they are. */
static uint32_t append_fields(GString *text, const struct rust_struct *found,
                              const struct proposed_struct *proposed, uint32_t done) {
    const struct tokens *tokens = found->tokens;
    g_autofree struct passage *passages = g_new0(struct passage, found->type->members.count + 1);
    g_autofree int32_t *lasts = g_new0(int32_t, found->type->members.count + 1);
    uint32_t taken = 0;
    ARRAY_EACH(const struct rust_field, field, found->fields) {
        struct passage passage = tokens_passage(tokens, field->first, field->last, taken);
        taken = passage.end;
        if (field->member != NONE)
            passages[field->member] = passage, lasts[field->member] = field->last;
    }
    const struct placement *next = proposed->placements.items;
    ARRAY_EACH(const struct rust_field, field, found->fields) {
        if (field->member == NONE)
            continue;
        struct passage place = passages[field->member], own = passages[next->member];
        int32_t last = lasts[next++->member];
        append_text(text, tokens, done, place.start);
        append_text(text, tokens, own.start, token_at(tokens, last)->end);
        g_string_append(text, token_is(tokens, last, ",") ? "" : ",");
        append_text(text, tokens, token_at(tokens, last)->end, own.end);
        if (own.ends_in_line_comment && !ends_line(tokens, place.end))
            append_line_break(text, tokens, place.start);
        done = place.end;
    }
    return done;
}

GString *rust_struct_edit(const struct rust_struct *found, const struct proposal *proposal,
                          const char *name, struct patch *patch, GError **error) {
    const struct tokens *tokens = found->tokens;
    bool moves = false;
    LIST_EACH(placement, proposal->items->placements) {
        moves |= placement->member != placement - proposal->items->placements.items;
        if (placement->added_align) {
            (void)fail(
                error,
                "Rust aligns types, not fields, so every place that builds a %s must change too",
                found->type->name);
            return NULL;
        }
    }
    int32_t attributes, first = item_start(found, &attributes);
    uint32_t align = proposal_added_align(proposal, found->type),
             done = token_at(tokens, first)->start;
    bool needs_c = moves && !(has_token(tokens, attributes, first, "repr") &&
                              has_token(tokens, attributes, first, "C"));
    GString *text = g_string_new_len(tokens->text, done);
    if (needs_c || align) {
        g_string_append_printf(text, "#[repr(%s%s", needs_c ? "C" : "",
                               needs_c && align ? ", " : "");
        if (align)
            g_string_append_printf(text, "align(%u)", align);
        g_string_append(text, ")]");
        append_line_break(text, tokens, done);
    }
    append_text(text, tokens, moves ? append_fields(text, found, proposal->items, done) : done,
                tokens->size);
    add_hazards(found, moves, name, patch);
    return text;
}
