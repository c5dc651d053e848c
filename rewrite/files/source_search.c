/* Finds a file whose folders the debug information does not name as this machine does. */
#include "rewrite/files/sources.h"

#include <stdlib.h>

/* Deep enough for the ".." that a relative path starts with. */
#define NAMELESS_TOP "/\1/\2/\3/\4/\5/\6"

static char *absolute_folder(const char *build_folder) {
    g_autofree char *folder = path_from_text(build_folder);
    return g_canonicalize_filename(folder, NAMELESS_TOP);
}

char **source_spellings(const char *file, const char *build_folder) {
    g_autofree char *name = path_from_text(file), *build = absolute_folder(build_folder);
    char **spellings = g_new0(char *, 3);
    bool from_top = g_str_has_prefix(name, "./");
    spellings[0] = g_canonicalize_filename(name, from_top ? NAMELESS_TOP : build);
    if (!g_path_is_absolute(name))
        spellings[1] = g_canonicalize_filename(name, from_top ? build : NAMELESS_TOP);
    return spellings;
}

struct search {
    const char *mentions;
    const char *build; /* absolute */
    GPtrArray *tops;   /* where the recorded path's end may start */
    char *best, *rival;
    size_t fit;
};

static bool can_be_it(const struct search *search, const char *path) {
    if (!search->mentions)
        return g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autoptr(GBytes) text = source_read(path, NULL);
    return text && strstr(g_bytes_get_data(text, NULL), search->mentions);
}

/* Supposes that the first `cut` bytes of the recorded path stand for `top`. */
static void consider(struct search *search, const char *recorded, size_t cut, const char *top) {
    g_autofree char *joined = g_build_filename(top, recorded + cut, NULL);
    g_autofree char *path = realpath(joined, NULL);
    if (!path || !can_be_it(search, path))
        return;
    bool has_build_too = !strncmp(search->build, recorded, cut) && search->build[cut] &&
                         path_has_entry(top, search->build + cut);
    size_t fit = 2 * strlen(recorded + cut) + has_build_too;
    if (fit > search->fit) {
        g_clear_pointer(&search->rival, g_free);
        g_free(search->best);
        search->best = g_steal_pointer(&path);
        search->fit = fit;
    } else if (fit == search->fit && !search->rival && g_strcmp0(path, search->best) != 0) {
        search->rival = g_steal_pointer(&path);
    }
}

/* The most of a path's start that can have been renamed. What it shares with the build folder was
 * renamed with that. If it shares none of it, or the build folder kept its name, any part may. */
static size_t longest_cut(const char *recorded, const char *build) {
    g_autofree char *inside = g_strconcat(build, "/", NULL), *folder = g_path_get_dirname(recorded);
    size_t shared = path_shared_length(recorded, inside);
    if (path_is_within(recorded, build))
        return shared;
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        return 0; /* it was deleted */
    return shared <= 1 || g_file_test(build, G_FILE_TEST_IS_DIR) ? strlen(recorded) : shared;
}

static void try_ends(struct search *search, const char *recorded) {
    size_t longest = longest_cut(recorded, search->build);
    for (size_t cut = 1; cut <= longest; cut++)
        for (guint i = 0; recorded[cut - 1] == '/' && i < search->tops->len; i++)
            consider(search, recorded, cut, search->tops->pdata[i]);
}

char *source_search(const char *file, const char *build_folder, struct source_clues clues,
                    GError **error) {
    g_auto(GStrv) spellings = source_spellings(file, build_folder);
    char *exact = *file ? realpath(*spellings, NULL) : NULL;
    if (exact)
        return exact;
    g_autofree char *build = absolute_folder(build_folder);
    g_autoptr(GPtrArray) tops = g_ptr_array_new_with_free_func(g_free);
    path_add_upwards(tops, ".");
    path_add_upwards(tops, build);
    path_add_upwards(tops, clues.near);
    struct search search = {.mentions = clues.mentions, .build = build, .tops = tops};
    for (char **spelling = spellings; *file && *spelling && !search.best; spelling++)
        try_ends(&search, *spelling);
    g_autofree char *best = search.best, *rival = search.rival;
    if (rival)
        (void)fail(error,
                   "%s may be %s or %s, as the project has moved or was built with a prefix map; "
                   "build it here without -ffile-prefix-map and -fdebug-prefix-map",
                   file, best, rival);
    else if (!best)
        (void)fail(error,
                   "%s is not on this machine; run this where the program was built or, if "
                   "-ffile-prefix-map or -fdebug-prefix-map renamed its folders, in the source's "
                   "top folder",
                   file);
    return rival ? NULL : g_steal_pointer(&best);
}

char *source_find(const char *file, const char *build_folder) {
    return source_search(file, build_folder, (struct source_clues){0}, NULL);
}
