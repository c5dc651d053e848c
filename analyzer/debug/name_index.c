#include "analyzer/debug/name_index.h"

#include "core/base/cache.h"
#include "core/code/symbols.h"

#include <gelf.h>
#include <zlib.h>

/* Raise the first when the keys change. */
enum { LAYOUT_VERSION = 1, CACHED_FROM_BYTES = 16 << 20, PROBED_BYTES = 64 << 10 };

struct name_index {
    GBytes *entries;
};

/* NULL unless it is worth keeping. dwz and its like rewrite the units, and keep the build id. */
static char *cache_name(Dwarf *dwarf, const char *build_id) {
    Elf_Scn *section = section_named(dwarf_getelf(dwarf), ".debug_info");
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    if (!*build_id || !data || !data->d_buf || data->d_size < CACHED_FROM_BYTES)
        return NULL;
    const uint8_t *bytes = data->d_buf;
    return g_strdup_printf("names-%d-%s-%zx-%lx", LAYOUT_VERSION, build_id, data->d_size,
                           crc32(crc32(!!dwarf_getalt(dwarf), bytes, PROBED_BYTES),
                                 bytes + data->d_size - PROBED_BYTES, PROBED_BYTES));
}

struct name_index *name_index_new(Dwarf *dwarf, const char *build_id) {
    g_autofree char *name = cache_name(dwarf, build_id);
    struct name_index index = {name ? cache_read(name) : NULL};
    if (!index.entries) {
        GArray *entries = name_scan(dwarf);
        size_t size = entries->len * sizeof(struct name_entry);
        if (name)
            cache_write(name, entries->data, size);
        index.entries = g_bytes_new_take(g_array_free(entries, false), size);
    }
    return g_memdup2(&index, sizeof index);
}

void name_index_free(struct name_index *index) {
    if (index)
        g_bytes_unref(index->entries);
    g_free(index);
}

const struct name_entry *name_index_find(const struct name_index *index, uint64_t key,
                                         const struct name_entry **end) {
    size_t size;
    const struct name_entry *all = g_bytes_get_data(index->entries, &size);
    size_t count = size / sizeof *all, low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (all[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < count && all[high].key == key)
        high++;
    *end = count ? all + high : NULL;
    return count ? all + low : NULL;
}
