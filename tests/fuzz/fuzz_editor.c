/* The first byte picks the language and the second a change; the rest is source with a struct S.
 * The type is made to agree with the source, or else nearly every input would be refused. */
#include "rewrite/plan/hazards.h"
#include "tests/fuzz/input.h"

static GArray *members_in(const struct tokens *tokens, const struct type *type,
                          GStringChunk *names) {
    GArray *members = g_array_new(false, false, sizeof(struct member));
    int32_t keyword;
    if (!definition_locate(tokens, type, &keyword, NULL))
        return members;
    SCOPED(definition) definition = definition_parse(tokens, type, keyword);
    ARRAY_EACH(struct declarator, declarator, definition->declarators) {
        g_autofree char *name = token_text(tokens, declarator->name);
        struct member member = {
            .name = g_string_chunk_insert(names, name), .offset = members->len, .size = 1};
        member.declaration = member.name;
        g_array_append_val(members, member);
    }
    return members;
}

static void edit(const struct tokens *tokens, const struct type *type, GRand *random) {
    size_t count = type->members.count;
    g_autofree int32_t *order = g_new0(int32_t, count + 1);
    g_autofree uint32_t *aligns = g_new0(uint32_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        int32_t other = g_rand_int_range(random, 0, (int32_t)i + 1);
        order[i] = order[other];
        order[other] = (int32_t)i;
        aligns[i] = type->language != LANGUAGE_RUST && g_rand_int(random) % 4 == 0 ? 64 : 0;
    }
    struct layout_change change = {type, order, aligns, g_rand_boolean(random) ? 128 : 0};
    struct edit_options options = {g_rand_boolean(random), g_rand_int(random) % 16 == 0};
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = edit_struct(tokens, &change, options, &error);
    g_assert(!text != !error);
    if (text) {
        SCOPED(tokens) edited = tokens_new(text->str, text->len, type->language);
        g_assert(edited->comments->len >= tokens->comments->len);
    }
    g_autoptr(GString) aligned G_GNUC_UNUSED =
        edit_variable_alignment(tokens, "v", 1, 64, options, NULL);

    SCOPED(hazard_search) search = hazard_search_new(&change, 64);
    g_autoptr(GArray) hazards = hazards_new();
    hazard_search_file(search, "file", tokens->text, tokens->size);
    hazard_search_report(search, hazards);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    struct type type = {
        .name = "S", .short_name = "S", .language = data[0] % 3, .typedef_only = data[0] / 3 % 2};
    SCOPED(tokens) tokens = tokens_new((const char *)data + 2, size - 2, type.language);
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    g_autoptr(GArray) members = members_in(tokens, &type, names);
    type.members.items = (struct member *)(void *)members->data;
    type.members.count = members->len;
    g_autoptr(GRand) random = g_rand_new_with_seed(data[1]);
    edit(tokens, &type, random);
    return 0;
}
