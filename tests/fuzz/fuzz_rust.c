/* The first byte picks a change; the rest is Rust source with a struct S. The type is made to agree
 * with the source, or else nearly every input would be refused. */
#include "rewrite/lexer/rust_struct.h"
#include "tests/fuzz/input.h"

static void check_tokens(const struct tokens *tokens) {
    for (int32_t at = 0; at < tokens->count; at++) {
        const struct token *token = token_at(tokens, at);
        g_assert(token->start < token->end && token->end <= tokens->size);
        g_assert(at == 0 || token_at(tokens, at - 1)->end <= token->start);
        g_assert(token->partner == NONE || token_at(tokens, token->partner)->partner == at);
    }
}

/* Now and then one is missing, as under #[cfg]. */
static GArray *members_in(const struct rust_struct *found, GStringChunk *names, GRand *random) {
    GArray *members = g_array_new(false, false, sizeof(struct member));
    ARRAY_EACH(const struct rust_field, field, found->fields) {
        g_autofree char *name = token_text(found->tokens, field->name);
        struct member member = {.name = g_string_chunk_insert(names, name),
                                .offset = members->len,
                                .size = 1,
                                .align = 1};
        if (g_rand_int(random) % 16)
            g_array_append_val(members, member);
    }
    return members;
}

static void edit(const struct rust_struct *found, GRand *random) {
    size_t count = found->type->members.count;
    g_autofree struct placement *placements = g_new0(struct placement, count + 1);
    for (int32_t i = 0; i < (int32_t)count; i++) {
        int32_t other = g_rand_int_range(random, 0, i + 1);
        placements[i] = placements[other];
        placements[other] =
            (struct placement){.member = i, .added_align = g_rand_int(random) % 32 ? 0 : 64};
    }
    struct proposed_struct proposed = {
        "S", count, g_rand_boolean(random) ? 128 : 1, {placements, count}};
    SCOPED(patch) patch = patch_new("/");
    g_autoptr(GError) error = NULL;
    GString *text = rust_struct_edit(found, &(struct proposal){&proposed, 1}, "f", patch, &error);
    g_assert(!text != !error);
    if (!text)
        return;
    /* An edit only moves text and adds to it. */
    g_assert(text->len >= found->tokens->size);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    SCOPED(tokens) edited = rust_tokens(bytes);
    check_tokens(edited);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    g_autoptr(GBytes) source = g_bytes_new_static(data + 1, size - 1);
    SCOPED(tokens) tokens = rust_tokens(source);
    check_tokens(tokens);
    struct type type = {.name = "S", .short_name = "S", .language = LANGUAGE_RUST, .align = 1};
    SCOPED(rust_struct) found = rust_struct_find(tokens, &type, NULL);
    if (!found)
        return 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(data[0]);
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    g_autoptr(GArray) members = members_in(found, names, random);
    type.members.items = (struct member *)(void *)members->data;
    type.members.count = members->len;
    if (rust_struct_bind(found, NULL))
        edit(found, random);
    return 0;
}
