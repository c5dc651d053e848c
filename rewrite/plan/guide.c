/* What to change by hand, where no diff can be given. */
#include "core/base/text.h"
#include "core/change/proposal.h"
#include "rewrite/files/sources.h"
#include "rewrite/lexer/definition.h"
#include "rewrite/plan/plan.h"
#include "rewrite/plan/project.h"

#include <stdio.h>

enum { LINES_SHOWN = 60, COLUMNS_SHOWN = 120 };
static const double HOT_SHARE = 0.01;

struct guide {
    char *root;
    char *type_name;   /* NULL if no type changes */
    GHashTable *moved; /* members that go to another struct */
    GHashTable *hot;   /* "path:line" of the sampled accesses */
    GPtrArray *paths;
    unsigned lines;
};

static void add_path(struct guide *guide, const char *path) {
    if (!g_ptr_array_find_with_equal_func(guide->paths, path, g_str_equal, NULL))
        g_ptr_array_add(guide->paths, g_strdup(path));
}

static void note_hot_lines(struct guide *guide, const struct profile *profile,
                           const struct change *change, const char *build_folder) {
    LIST_EACH(field, change->fields) {
        LIST_EACH(site, profile->fields.items[*field].sites) {
            struct source_line source = profile->sites.items[*site].source;
            g_autofree char *path = source_find(source.file, build_folder);
            if (!path || source_relative(path, guide->root) == path)
                continue;
            add_path(guide, path);
            if (profile->sites.items[*site].share >= HOT_SHARE)
                g_hash_table_add(guide->hot, g_strdup_printf("%s:%u", path, source.line));
        }
    }
}

static void note_moved_members(struct guide *guide, const struct type *type,
                               const struct change *change) {
    for (size_t part = 1; part < change->structs.count; part++) {
        LIST_EACH(placement, change->structs.items[part].placements) {
            if ((size_t)placement->member < type->members.count)
                g_hash_table_add(guide->moved, (char *)type->members.items[placement->member].name);
        }
    }
}

/* Uses of a member that moves, and places that make an object of the type. */
static bool must_change(const struct guide *guide, const struct tokens *tokens, int32_t at) {
    if (!token_is_word(tokens, at) || !guide->type_name)
        return false;
    g_autofree char *word = token_text(tokens, at);
    if (g_hash_table_contains(guide->moved, word))
        return token_among(tokens, at - 1, ". ->") ||
               (tokens->language != LANGUAGE_C && token_among(tokens, at + 1, "= ."));
    int32_t before = at - 1 - token_is(tokens, at - 1, "struct");
    return g_str_equal(word, guide->type_name) &&
           (token_among(tokens, before, "( < new") ? token_among(tokens, at + 1, ") > , [ ( {")
                                                   : token_is(tokens, at + 2, "["));
}

static void print_line(struct guide *guide, const char *path, const struct tokens *tokens,
                       const struct token *first, bool hot) {
    if (guide->lines++ == 0)
        printf("\n%s\n", guide->type_name ? "Lines to change (* marks any that take time):"
                                          : "Lines where the time goes:");
    if (guide->lines > LINES_SHOWN)
        return;
    const char *start = tokens->text + first->start;
    g_autofree char *text = g_strndup(start, MIN(strcspn(start, "\r\n"), COLUMNS_SHOWN));
    g_autofree char *line = g_strdup_printf("%s:%u: %s", source_relative(path, guide->root),
                                            first->line, g_strdelimit(text, "\t", ' '));
    g_autofree char *safe = text_printable(line);
    printf("%s %s\n", hot && guide->type_name ? "*" : " ", safe);
}

static void print_lines_of(struct guide *guide, const char *path, enum language language,
                           bool must_mention_type) {
    g_autoptr(GBytes) content = source_read(path, NULL);
    const char *text = content ? g_bytes_get_data(content, NULL) : NULL;
    if (!text || (must_mention_type && !strstr(text, guide->type_name)))
        return;
    SCOPED(tokens) tokens = tokens_new(text, g_bytes_get_size(content), language);
    for (int32_t at = 0; at < tokens->count;) {
        const struct token *first = token_at(tokens, at);
        g_autofree char *place = g_strdup_printf("%s:%u", path, first->line);
        bool hot = g_hash_table_contains(guide->hot, place), listed = hot && !guide->type_name;
        for (; token_at(tokens, at)->line == first->line; at++)
            listed = listed || must_change(guide, tokens, at);
        if (listed)
            print_line(guide, path, tokens, first, hot);
    }
}

static void print_lines(const struct profile *profile, const struct change *change,
                        const struct change_place *place) {
    const struct type *type = change->type == NONE ? NULL : &profile->types.items[change->type];
    g_autofree char *root = project_patch_root(place);
    g_autofree char *type_name = type && change->structs.count > 1 ? definition_name(type) : NULL;
    g_autoptr(GHashTable) moved = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) hot = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    struct guide guide = {root, type_name, moved, hot, paths, 0};
    add_path(&guide, place->path);
    note_hot_lines(&guide, profile, change, place->build_folder);

    if (type_name)
        note_moved_members(&guide, type, change);

    enum language language = type ? type->language : LANGUAGE_CXX;
    for (guint i = 0; i < paths->len; i++)
        print_lines_of(&guide, paths->pdata[i], language, false);
    if (type_name && source_is_header(place->path)) {
        bool complete;
        g_autoptr(GPtrArray) others = source_list(root, &complete);
        for (guint i = 0; i < others->len; i++)
            if (!g_ptr_array_find_with_equal_func(paths, others->pdata[i], g_str_equal, NULL))
                print_lines_of(&guide, others->pdata[i], language, true);
    }
    if (guide.lines > LINES_SHOWN)
        printf("  and %u more\n", guide.lines - LINES_SHOWN);
}

void guide_print(const struct profile *profile, const struct advice *advice) {
    g_autofree char *code = advice_code_abridged(profile, advice);
    fputs(code, stdout);
    struct change_place place = change_place_of(profile, &advice->change);
    if (place.path)
        print_lines(profile, &advice->change, &place);
    g_free(place.path);
}
