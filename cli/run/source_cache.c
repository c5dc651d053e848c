#include "cli/run/source_cache.h"

#include "core/base/text.h"

#include <sys/stat.h>

enum { LARGEST_FILE = 32 << 20, MAX_FILES = 64, LONGEST_LINE = 400 };

struct source_cache {
    int64_t since;
    GHashTable *files; /* path to struct source_file */
    char *last;
};

struct source_file {
    char *text;
    GPtrArray *lines;
};

static void file_free(void *data) {
    struct source_file *file = data;
    g_free(file->text);
    g_ptr_array_unref(file->lines);
    g_free(file);
}

/* A recording may name any path, so devices, pipes and the empty-looking files of /proc are out. */
static struct source_file *file_read(const char *path, int64_t since) {
    struct source_file *file = g_new(struct source_file, 1);
    *file = (struct source_file){NULL, g_ptr_array_new()};
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
        status.st_size <= LARGEST_FILE && (!since || status.st_mtime <= since))
        g_file_get_contents(path, &file->text, NULL, NULL);
    for (char *rest = file->text; rest;)
        g_ptr_array_add(file->lines, strsep(&rest, "\n"));
    return file;
}

struct source_cache *source_cache_new(int64_t since) {
    struct source_cache *cache = g_new0(struct source_cache, 1);
    cache->since = since;
    cache->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, file_free);
    return cache;
}

void source_cache_free(struct source_cache *cache) {
    g_hash_table_unref(cache->files);
    g_free(cache->last);
    g_free(cache);
}

const char *source_cache_line(struct source_cache *cache, struct source_line line) {
    struct source_file *file = g_hash_table_lookup(cache->files, line.file);
    if (!file) {
        if (g_hash_table_size(cache->files) == MAX_FILES)
            g_hash_table_remove_all(cache->files);
        file = file_read(line.file, cache->since);
        g_hash_table_insert(cache->files, g_strdup(line.file), file);
    }
    if (!line.line || line.line > file->lines->len)
        return NULL;
    g_autofree char *raw = g_strndup(file->lines->pdata[line.line - 1], LONGEST_LINE);
    g_free(cache->last);
    cache->last = text_printable_lines(g_strchomp(raw));
    return cache->last;
}
