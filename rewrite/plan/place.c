#include "rewrite/plan/place.h"

#include "rewrite/files/sources.h"
#include "rewrite/lexer/definition.h"

#include <stdlib.h>

/* What speaks for a definition being the type's. Each outweighs all that come before it. */
enum { FIT_NAME = 1, FIT_USED_THERE = 2, FIT_MODULE = 4, FIT_MEMBERS = 8 };

/* rustc records no place for a type, so its definition is looked for. */
struct search {
    const struct type *type;
    GHashTable *seen; /* paths */
    char *best;       /* NULL while two fit equally well */
    uint32_t line;
    int fit;
};

/* Whether the file is the one that Rust's rules give the type's module: book.rs or book/mod.rs for
 * app::book::Order. */
static bool is_module_of(const struct type *type, const char *path) {
    g_autofree char *name = g_strndup(type->name, strcspn(type->name, "<"));
    g_auto(GStrv) parts = g_strsplit(name, "::", 0);
    guint count = g_strv_length(parts);
    if (count < 3)
        return g_str_has_suffix(path, "/main.rs") || g_str_has_suffix(path, "/lib.rs");
    g_clear_pointer(&parts[count - 1], g_free);
    g_autofree char *module = g_strjoinv("/", parts + 1);
    g_autofree char *file = g_strconcat("/", module, ".rs", NULL);
    g_autofree char *in_folder = g_strconcat("/", module, "/mod.rs", NULL);
    return g_str_has_suffix(path, file) || g_str_has_suffix(path, in_folder);
}

static void consider(struct search *search, const char *path, int fit) {
    const struct type *type = search->type;
    if (!path || !g_hash_table_add(search->seen, g_strdup(path)))
        return;
    g_autoptr(GBytes) content = source_read(path, NULL);
    g_autofree char *name = definition_name(type);
    if (!content || !strstr(g_bytes_get_data(content, NULL), name))
        return;
    SCOPED(tokens)
    tokens = tokens_new(g_bytes_get_data(content, NULL), g_bytes_get_size(content), type->language);
    int32_t keyword;
    if (!definition_locate(tokens, type, &keyword, NULL))
        return;
    SCOPED(definition) definition = definition_parse(tokens, type, keyword);
    fit |= FIT_NAME | (is_module_of(type, path) ? FIT_MODULE : 0) |
           (definition_bind(definition, false, NULL) ? FIT_MEMBERS : 0);
    if (fit < search->fit)
        return;
    g_free(search->best);
    search->best = fit > search->fit ? g_strdup(path) : NULL;
    search->line = token_at(tokens, keyword)->line;
    search->fit = fit;
}

static struct change_place find_definition(const struct profile *profile,
                                           const struct change *change, const struct type *type) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct search search = {.type = type, .seen = seen};
    LIST_EACH(field, change->fields) {
        LIST_EACH(site, profile->fields.items[*field].sites) {
            g_autofree char *path =
                source_find(profile->sites.items[*site].source.file, type->build_folder);
            consider(&search, path, FIT_USED_THERE);
        }
    }
    g_autofree char *root = realpath(type->build_folder, NULL) ?: realpath(".", NULL);
    bool complete;
    g_autoptr(GPtrArray) paths =
        root && type->language == LANGUAGE_RUST ? source_list(root, &complete) : g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++)
        if (g_str_has_suffix(paths->pdata[i], ".rs"))
            consider(&search, paths->pdata[i], 0);
    return (struct change_place){search.best, search.line, type->build_folder, ""};
}

static void try_place(struct change_place *place, struct source_line source) {
    if (!place->path && (place->path = source_find(source.file, place->build_folder)))
        place->line = source.line;
}

struct change_place change_place_of(const struct profile *profile, const struct change *change) {
    struct change_place place = {.build_folder = "", .unit_file = ""};
    if (change->type != NONE) {
        const struct type *type = &profile->types.items[change->type];
        if (!*type->declared.file)
            return find_definition(profile, change, type);
        place.build_folder = type->build_folder;
        place.unit_file = type->unit_file;
        try_place(&place, type->declared);
        return place;
    }
    for (size_t i = 0; i < change->fields.count && !place.path; i++) {
        const struct field *field = &profile->fields.items[change->fields.items[i]];
        place.build_folder = field->build_folder;
        place.unit_file = field->unit_file;
        try_place(&place, field->declared);
        LIST_EACH(site, field->sites) {
            try_place(&place, profile->sites.items[*site].source);
        }
    }
    return place;
}
