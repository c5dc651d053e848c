#include "rewrite/plan/includes.h"

#include "rewrite/files/compiler.h"
#include "rewrite/files/sources.h"

#include <glob.h>
#include <stdlib.h>

struct includes {
    char *root, *build_folder;
    GRegex *directive;
    GHashTable *names; /* path: what it includes, each with its opening quote or bracket */
    GPtrArray *files;
    GHashTable *by_base; /* base name: GPtrArray of `files` */
    bool complete;
    GPtrArray *around_seen; /* as a walk's, but for all units */
};

static GHashTable *lists_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void lists_add(GHashTable *lists, const char *key, const char *item) {
    if (!g_hash_table_contains(lists, key))
        g_hash_table_insert(lists, (void *)key, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(lists, key), (void *)item);
}

struct includes *includes_new(const char *root, const char *build_folder) {
    struct includes *includes = g_new(struct includes, 1);
    *includes = (struct includes){
        .root = g_strdup(root),
        .build_folder = g_strdup(build_folder),
        .directive =
            g_regex_new("#[ \\t]*(?:include|include_next|import)[ \\t]*([<\"][^>\"\\n]+)[>\"]",
                        G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL),
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev),
        .by_base = lists_new(),
        .around_seen = g_ptr_array_new_with_free_func(g_free)};
    return includes;
}

void includes_free(struct includes *includes) {
    g_free(includes->root);
    g_free(includes->build_folder);
    g_regex_unref(includes->directive);
    g_hash_table_unref(includes->names);
    g_hash_table_unref(includes->by_base);
    g_clear_pointer(&includes->files, g_ptr_array_unref);
    g_ptr_array_unref(includes->around_seen);
    g_free(includes);
}

/* Unlike one in a comment or a string. A byte order mark may come first. */
static bool starts_line(const char *text, int at) {
    while (at && (text[at - 1] == ' ' || text[at - 1] == '\t'))
        at--;
    return !at || text[at - 1] == '\n' || text[at - 1] == '\r' || (at == 3 && *text == '\xef');
}

static char **names_in(struct includes *includes, const char *path) {
    char **names = g_hash_table_lookup(includes->names, path);
    if (names)
        return names;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autoptr(GBytes) content = source_read(path, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *text = content ? g_bytes_get_data(content, NULL) : "";
    g_regex_match(includes->directive, text, 0, &match);
    for (int at; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (g_match_info_fetch_pos(match, 0, &at, NULL) && starts_line(text, at))
            g_strv_builder_add(found, name);
    }
    names = g_strv_builder_end(found);
    g_hash_table_insert(includes->names, g_strdup(path), names);
    return names;
}

static void list_files(struct includes *includes) {
    if (includes->files)
        return;
    const char *root = includes->root, *build = includes->build_folder;
    includes->files = source_list(root, &includes->complete);
    if (!g_str_equal(build, root) && !path_is_within(build, root) && !path_is_within(root, build) &&
        !path_holds_many_projects(build))
        g_ptr_array_extend_and_steal(includes->files, source_list(build, &(bool){0}));
    for (guint i = 0; i < includes->files->len; i++)
        lists_add(includes->by_base, path_base(includes->files->pdata[i]),
                  includes->files->pdata[i]);
}

GPtrArray *includes_users(struct includes *includes, const char *path, GError **error) {
    list_files(includes);
    if (!includes->complete && source_is_header(path)) {
        (void)fail(error,
                   "%s has too many files to search for those that include %s; move build products "
                   "and data out of it, or make the change by hand",
                   includes->root, path_base(path));
        return NULL;
    }
    g_autoptr(GHashTable) includers = lists_new();
    for (guint i = 0; i < includes->files->len; i++)
        for (char **name = names_in(includes, includes->files->pdata[i]); *name; name++)
            lists_add(includers, path_base(*name + 1), includes->files->pdata[i]);

    GPtrArray *users = g_ptr_array_new();
    g_autoptr(GHashTable) reached = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, (void *)path);
    g_hash_table_add(reached, (void *)path);
    for (guint i = 0; i < queue->len; i++) {
        const GPtrArray *next = g_hash_table_lookup(includers, path_base(queue->pdata[i]));
        if (!next && !source_is_header(queue->pdata[i]))
            g_ptr_array_add(users, queue->pdata[i]);
        for (guint j = 0; next && j < next->len; j++)
            if (g_hash_table_add(reached, next->pdata[j]))
                g_ptr_array_add(queue, next->pdata[j]);
    }
    return users;
}

/* Following one unit's #include lines. */
struct walk {
    struct includes *includes;
    struct unit *unit;
    const GPtrArray *seen;
    GPtrArray *folders;     /* that it searches so far */
    GPtrArray *around_seen; /* the folders that hold `seen`, and those above them */
    GHashTable *settled;    /* names that were looked for in all of those */
};

static char *file_in(const char *folder, const char *name) {
    g_autofree char *path = path_from(folder, name);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
}

static const char *first_with(const GPtrArray *folders, const char *name) {
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *path = file_in(folders->pdata[i], name);
        if (path)
            return folders->pdata[i];
    }
    return NULL;
}

static bool is_systems(const char *path) {
    return g_str_has_prefix(path, "/usr/include") || g_str_has_prefix(path, "/usr/lib") ||
           g_str_has_prefix(path, "/usr/local/include");
}

static bool is_compilers(const char *path) {
    return strstr(path, "/c++/") || strstr(path, "/gcc/") || strstr(path, "/clang/");
}

static void add_around(GPtrArray *folders, const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (!(is_systems(path) && is_compilers(path)) &&
        !g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL))
        path_add_upwards(folders, folder);
}

void includes_note_seen(struct includes *includes, const char *path) {
    add_around(includes->around_seen, path);
}

/* The one folder that fits a pattern and has the file; else NULL. */
static char *only_folder_with(const char *pattern, const char *name) {
    g_autofree char *whole = g_build_filename(pattern, name, NULL);
    glob_t found = {0};
    glob(whole, 0, NULL, &found);
    char *folder = found.gl_pathc == 1 && g_str_has_suffix(*found.gl_pathv, name)
                       ? g_strndup(*found.gl_pathv, strlen(*found.gl_pathv) - strlen(name) - 1)
                       : NULL;
    globfree(&found);
    return folder;
}

static bool is_found_anyway(const char *name) {
    g_autofree char *for_this_machine = only_folder_with("/usr/include/*-linux-*", name);
    return for_this_machine || path_has_entry("/usr/include", name) ||
           path_has_entry("/usr/local/include", name) ||
           (compiler_gcc_headers() && path_has_entry(compiler_gcc_headers(), name));
}

/* The folder in which the name leads to the file nearest the unit; NULL if two are as near. */
static char *folder_among(const GPtrArray *files, const char *name, const struct unit *unit) {
    g_autofree char *ending = g_strconcat("/", name, NULL);
    const char *best = NULL;
    size_t nearest = 0;
    for (guint i = 0; files && i < files->len; i++) {
        const char *file = files->pdata[i];
        size_t shared = path_shared_length(file, unit->path);
        if (!g_str_has_suffix(file, ending) || is_systems(file) || shared < nearest)
            continue;
        best = shared > nearest || !g_strcmp0(best, file) ? file : NULL;
        nearest = shared;
    }
    return best ? g_strndup(best, strlen(best) - strlen(ending)) : NULL;
}

static char *folder_in_project(struct includes *includes, const char *name,
                               const struct unit *unit) {
    list_files(includes);
    return folder_among(g_hash_table_lookup(includes->by_base, path_base(name)), name, unit);
}

/* A header with only macros in it leaves no trace in the debug information. */
static char *guess_folder(const struct walk *walk, const char *name) {
    char *folder = folder_among(walk->seen, name, walk->unit);
    if (folder || is_found_anyway(name))
        return folder;
    if ((folder = g_strdup(first_with(walk->around_seen, name))))
        return folder;
    return folder_in_project(walk->includes, name, walk->unit)
        ?: g_strdup(first_with(walk->includes->around_seen, name))
        ?: only_folder_with("/usr/include/*-[0-9]*", name) /* a package with a version */
        ?: only_folder_with("/usr/lib/*/*-[0-9]*/include", name);
}

/* The file, or NULL if it is the system's, is missing, or was returned before. */
static char *follow(struct walk *walk, const char *includer, const char *quoted) {
    const char *name = quoted + 1;
    g_autofree char *beside = g_path_get_dirname(includer);
    char *path = *quoted == '"' ? file_in(beside, name) : NULL;
    if (path || !g_hash_table_add(walk->settled, (void *)name))
        return path;
    const char *known = first_with(walk->folders, name);
    if (known)
        return file_in(known, name);
    char *folder = guess_folder(walk, name);
    if (!folder)
        return NULL;
    g_autofree char *flag = g_strconcat(is_systems(folder) ? "-idirafter" : "-I", folder, NULL);
    unit_add_flag(walk->unit, flag);
    g_ptr_array_add(walk->folders, folder);
    return file_in(folder, name);
}

static GPtrArray *folders_of(const struct unit *unit) {
    static const char *const options[] = {"-I", "-isystem", "-iquote", "-idirafter", NULL};
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    for (char **flag = unit->flags; *flag; flag++) {
        for (const char *const *option = options; *option; option++) {
            const char *joined = g_str_has_prefix(*flag, *option) ? *flag + strlen(*option) : NULL;
            if (joined && (*joined || flag[1]))
                g_ptr_array_add(folders, path_from(unit->folder, *joined ? joined : flag[1]));
        }
    }
    return folders;
}

void includes_find_forced(struct includes *includes, struct unit *unit) {
    for (char **flag = unit->flags; *flag; flag++) {
        if (!g_str_equal(*flag, "-include"))
            continue;
        char **name = flag + 2; /* past -Xclang */
        g_autoptr(GPtrArray) folders = folders_of(unit);
        g_ptr_array_add(folders, g_strdup(unit->folder));
        g_autofree char *folder = first_with(folders, *name) || is_found_anyway(*name)
                                      ? NULL
                                      : folder_in_project(includes, *name, unit);
        if (folder) {
            g_autofree char *bare = *name;
            *name = path_from(folder, bare);
        }
    }
}

void includes_add_folders(struct includes *includes, struct unit *unit, const GPtrArray *seen) {
    g_autoptr(GPtrArray) folders = folders_of(unit);
    g_autoptr(GPtrArray) around = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; seen && i < seen->len; i++)
        add_around(around, seen->pdata[i]);
    path_add_upwards(around, unit->folder);
    g_autoptr(GHashTable) settled = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) reached = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct walk walk = {includes, unit, seen, folders, around, settled};
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, unit->path);
    for (guint i = 0; i < queue->len; i++) {
        for (char **name = names_in(includes, queue->pdata[i]); *name; name++) {
            g_autofree char *path = follow(&walk, queue->pdata[i], *name);
            if (path && !g_hash_table_contains(reached, path)) {
                g_ptr_array_add(queue, path);
                g_hash_table_add(reached, g_steal_pointer(&path));
            }
        }
    }
}
