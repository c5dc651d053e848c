#include "rewrite/plan/place.h"

#include "core/base/paths.h"
#include "rewrite/files/sources.h"
#include "rewrite/lexer/rust_struct.h"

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
    g_autofree char *name = rust_name(type);
    if (!content || !strstr(g_bytes_get_data(content, NULL), name))
        return;
    SCOPED(tokens) tokens = rust_tokens(content);
    SCOPED(rust_struct) found = rust_struct_find(tokens, type, NULL);
    if (!found)
        return;
    fit |= FIT_NAME | (is_module_of(type, path) ? FIT_MODULE : 0) |
           (rust_struct_bind(found, NULL) ? FIT_MEMBERS : 0);
    if (fit < search->fit)
        return;
    g_free(search->best);
    search->best = fit > search->fit ? g_strdup(path) : NULL;
    search->line = token_at(tokens, found->keyword)->line;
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
    g_autofree char *build = path_from_text(type->build_folder);
    g_autofree char *root = realpath(build, NULL) ?: realpath(".", NULL);
    bool complete;
    g_autoptr(GPtrArray) paths = root ? source_list(root, &complete) : g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++)
        if (g_str_has_suffix(paths->pdata[i], ".rs"))
            consider(&search, paths->pdata[i], 0);
    return (struct change_place){.path = search.best,
                                 .line = search.line,
                                 .build_folder = g_intern_string(build),
                                 .unit_file = ""};
}

char *change_place_resolve(const struct change_place *place, const char *file,
                           const char *build_folder) {
    g_auto(GStrv) spellings = source_spellings(file, build_folder);
    char *path = NULL;
    for (char **spelling = spellings; *spelling && !path; spelling++) {
        const char *top = place->recorded_top;
        if (top && (g_str_equal(*spelling, top) || path_is_within(*spelling, top))) {
            g_autofree char *moved =
                g_build_filename(place->real_top, *spelling + strlen(top), NULL);
            path = realpath(moved, NULL);
        }
        path = path ?: realpath(*spelling, NULL);
    }
    return path;
}

/* What is left of the two paths without the end that they share. */
static void note_tops(struct change_place *place, const char *file, const char *build_folder) {
    g_auto(GStrv) spellings = source_spellings(file, build_folder);
    size_t longest = 0;
    for (char **spelling = spellings; *spelling; spelling++) {
        if (g_file_test(*spelling, G_FILE_TEST_EXISTS))
            return;
        g_autofree char *real = g_strdup(place->path);
        for (char *a, *b;
             (a = strrchr(*spelling, '/')) && (b = strrchr(real, '/')) && g_str_equal(a, b);)
            *a = *b = '\0';
        if (strlen(place->path) - strlen(real) > longest) {
            longest = strlen(place->path) - strlen(real);
            place->recorded_top = g_intern_string(**spelling ? *spelling : "/");
            place->real_top = g_intern_string(*real ? real : "/");
        }
    }
}

/* A place's strings are interned, as only its path is the caller's to free. */
static void resolve_build(struct change_place *place, const char *binary_folder) {
    g_autofree char *unit = *place->unit_file
                                ? change_place_resolve(place, place->unit_file, place->build_folder)
                                : NULL;
    g_autofree char *build =
        *place->build_folder ? change_place_resolve(place, place->build_folder, "") : NULL;
    const char *guess =
        binary_folder && place->real_top && path_is_within(binary_folder, place->real_top)
            ? binary_folder
            : place->real_top;
    place->unit_file = g_intern_string(unit ?: "");
    place->build_folder = g_intern_string(build ?: guess ?: "");
}

static void try_place(struct change_place *place, struct source_line source,
                      struct source_clues clues) {
    g_autoptr(GError) error = NULL;
    if (place->path || !*source.file)
        return;
    if (!(place->path = source_search(source.file, place->build_folder, clues, &error))) {
        place->problem = place->problem ?: g_intern_string(error->message);
        return;
    }
    place->line = source.line;
    place->problem = NULL;
    note_tops(place, source.file, place->build_folder);
    resolve_build(place, clues.near);
}

/* Of the costliest binary that is not the system's, among those that use the change's fields. */
static char *binary_folder_of(const struct profile *profile, const struct change *change) {
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    LIST_EACH(field, change->fields) {
        LIST_EACH(site, profile->fields.items[*field].sites) {
            g_ptr_array_add(modules, (void *)profile->sites.items[*site].module);
        }
    }
    LIST_EACH(site, profile->sites) {
        g_ptr_array_add(modules, (void *)site->module);
    }
    for (guint i = 0; i < modules->len; i++) {
        g_autofree char *path = path_from_text(modules->pdata[i]);
        if (g_path_is_absolute(path) && !path_is_system_binary(path))
            return g_path_get_dirname(path);
    }
    return NULL;
}

struct change_place change_place_of(const struct profile *profile, const struct change *change) {
    struct change_place place = {.build_folder = "", .unit_file = ""};
    g_autofree char *near = binary_folder_of(profile, change);
    LIST_EACH(index, change->allocations) {
        try_place(&place, profile->allocations.items[*index].source,
                  (struct source_clues){near, NULL});
        if (place.path)
            return place;
    }
    if (change->type != NONE &&
        (change->structs.count || !change->fields.count || change->kind == ADVICE_SHRINK)) {
        const struct type *type = &profile->types.items[change->type];
        if (!*type->declared.file && type->language == LANGUAGE_RUST)
            return find_definition(profile, change, type);
        g_autofree char *name = g_strndup(type->short_name, strcspn(type->short_name, "<"));
        place.build_folder = type->build_folder;
        place.unit_file = type->unit_file;
        try_place(&place, type->declared, (struct source_clues){near, name});
        return place;
    }
    for (size_t i = 0; i < change->fields.count && !place.path; i++) {
        const struct field *field = &profile->fields.items[change->fields.items[i]];
        const char *scope_end = strrchr(field->target, ':');
        struct source_clues clues = {near, scope_end ? scope_end + 1 : field->target};
        const struct type *type = field->type == NONE ? NULL : &profile->types.items[field->type];
        place.build_folder = type ? type->build_folder : field->build_folder;
        place.unit_file = type ? type->unit_file : field->unit_file;
        try_place(&place, field->declared, clues);
        LIST_EACH(site, field->sites) {
            try_place(&place, profile->sites.items[*site].source,
                      (struct source_clues){near, NULL});
        }
    }
    return place;
}
