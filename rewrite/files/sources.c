#include "rewrite/files/sources.h"

#include "core/base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LISTED_ENTRIES_MAX = 50000, LISTED_BYTES_MAX = 128 << 20 };

bool path_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return g_str_equal(folder, "/") ||
           (length && !strncmp(path, folder, length) && path[length] == '/');
}

const char *source_relative(const char *path, const char *root) {
    if (!path_is_within(path, root))
        return path;
    return path + strlen(root) + !g_str_equal(root, "/");
}

char *path_from_text(const char *text) {
    char *path = g_strdup(text), *end = path;
    if (!strstr(text, "\\x") || g_file_test(text, G_FILE_TEST_EXISTS))
        return path;
    while (*text) {
        int byte =
            g_str_has_prefix(text, "\\x") && g_ascii_isxdigit(text[2]) && g_ascii_isxdigit(text[3])
                ? g_ascii_xdigit_value(text[2]) * 16 + g_ascii_xdigit_value(text[3])
                : 0;
        bool is_escape = byte && !g_ascii_isprint(byte);
        *end++ = (char)(is_escape ? byte : *text);
        text += is_escape ? 4 : 1;
    }
    *end = '\0';
    return path;
}

char *path_from(const char *folder, const char *name) {
    return g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_has_entry(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

size_t path_shared_length(const char *a, const char *b) {
    size_t length = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        if (a[i] == '/')
            length = i + 1;
    return length;
}

bool path_holds_many_projects(const char *folder) {
    static const char *const usual[] = {"/", "/home", "/opt", "/srv", "/usr", "/var", NULL};
    g_autofree char *home = realpath(g_get_home_dir(), NULL), *above = g_path_get_dirname(folder);
    struct stat status;
    return g_strv_contains(usual, folder) || g_str_equal(above, "/home") ||
           !g_strcmp0(folder, home) || (stat(folder, &status) == 0 && status.st_mode & S_ISVTX);
}

void path_add_upwards(GPtrArray *folders, const char *folder) {
    char *at = folder ? realpath(folder, NULL) : NULL;
    for (bool first = true; at && (first || !path_holds_many_projects(at)) &&
                            !g_ptr_array_find_with_equal_func(folders, at, g_str_equal, NULL);
         first = false) {
        g_ptr_array_add(folders, at);
        at = g_path_get_dirname(at);
    }
    g_free(at);
}

GBytes *source_read(const char *path, GError **error) {
    struct stat status;
    char *text = NULL;
    size_t size = 0;
    if (stat(path, &status) != 0)
        (void)fail(error, "cannot read %s: %s", path, g_strerror(errno));
    else if (!S_ISREG(status.st_mode) || status.st_size > SOURCE_BYTES_MAX)
        (void)fail(error, "%s is not a source file of at most %s", path,
                   text_bytes(SOURCE_BYTES_MAX).text);
    else if (!status.st_size) /* files under /proc claim this, and some never end */
        text = g_strdup("");
    else
        g_file_get_contents(path, &text, &size, error);
    return text ? g_bytes_new_take(text, size) : NULL;
}

static bool has_extension(const char *path, const char *const *extensions) {
    const char *dot = strrchr(path, '.');
    return dot && g_strv_contains(extensions, dot + 1);
}

static bool is_unit(const char *path) {
    return has_extension(path,
                         (const char *[]){"c", "cc", "cpp", "cxx", "c++", "C", "cp", "CPP", NULL});
}

bool source_is_header(const char *path) {
    return !is_unit(path);
}

static bool is_source(const char *path) {
    return is_unit(path) ||
           has_extension(path, (const char *[]){"h", "hh", "hpp", "hxx", "h++", "H", "inl", "ipp",
                                                "inc", "tcc", "tpp", "def", "rs", NULL});
}

GPtrArray *source_list(const char *root, bool *complete) {
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(root));
    uint64_t entries = 0, bytes = 0;
    *complete = true;
    for (guint i = 0; i < folders->len && *complete; i++) {
        g_autoptr(GDir) folder = g_dir_open(folders->pdata[i], 0, NULL);
        for (const char *name; folder && *complete && (name = g_dir_read_name(folder));) {
            g_autofree char *path = g_build_filename(folders->pdata[i], name, NULL);
            struct stat status;
            if (*name == '.' || lstat(path, &status) != 0)
                continue;
            if (S_ISDIR(status.st_mode)) {
                g_ptr_array_add(folders, g_steal_pointer(&path));
            } else if (S_ISREG(status.st_mode) && is_source(name) &&
                       status.st_size <= SOURCE_BYTES_MAX) {
                bytes += status.st_size;
                g_ptr_array_add(files, g_steal_pointer(&path));
            }
            *complete = ++entries < LISTED_ENTRIES_MAX && bytes < LISTED_BYTES_MAX;
        }
    }
    return files;
}

static double modified_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtim.tv_sec + status.st_mtim.tv_nsec / 1e9 : 0;
}

bool source_is_newer(const char *path, const struct profile *profile, const struct change *change) {
    /* A binary that is gone, or was rebuilt after the run, tells less than the run's start does. */
    double built_by = (double)profile->run.started_at + 1, linked = 0;
    LIST_EACH(field, change->fields) {
        LIST_EACH(site, profile->fields.items[*field].sites) {
            g_autofree char *module = path_from_text(profile->sites.items[*site].module);
            double modified = modified_at(module);
            linked = MAX(linked, modified);
        }
    }
    return modified_at(path) > (linked ? MIN(linked, built_by) : built_by);
}
