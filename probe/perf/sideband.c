#include "probe/perf/sideband.h"

#include <inttypes.h>
#include <string.h>

struct sideband {
    struct sideband_options options;
    GHashTable *modules, *backings; /* a file's identity to its number */
    uint32_t module_count;
    struct address_spaces *data;
};

struct sideband *sideband_new(const struct sideband_options *options) {
    struct sideband *sideband = g_new0(struct sideband, 1);
    sideband->options = *options;
    sideband->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    sideband->backings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    sideband->data = address_spaces_new();
    return sideband;
}

void sideband_free(struct sideband *sideband) {
    if (!sideband)
        return;
    g_hash_table_unref(sideband->modules);
    g_hash_table_unref(sideband->backings);
    address_spaces_free(sideband->data);
    g_free(sideband);
}

struct address_spaces *sideband_data(const struct sideband *sideband) {
    return sideband->data;
}

uint64_t sideband_time(const struct sideband *sideband, uint64_t perf_time) {
    return perf_time > sideband->options.origin ? perf_time - sideband->options.origin : 0;
}

static void put(const struct sideband *sideband, struct record record) {
    if (record.kind == RECORD_FORK || record.kind == RECORD_EXEC)
        address_spaces_add(sideband->data, &record);
    sideband->options.sink.put(sideband->options.sink.context, &record);
}

bool sideband_is_anonymous(const char *path) {
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage",
                                           "[anon",  "[heap]",    "[stack"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(path, prefixes[i]))
            return true;
    return !*path;
}

char *sideband_module_path(const char *mapped) {
    static const char deleted[] = " (deleted)";
    if (sideband_is_anonymous(mapped))
        return g_strdup("[jit]");
    size_t cut = g_str_has_suffix(mapped, deleted) ? strlen(deleted) : 0;
    return g_strndup(mapped, strlen(mapped) - cut);
}

static uint32_t module_number(struct sideband *sideband, const struct perf_item *item) {
    const struct perf_mmap *mmap = &item->mmap;
    g_autofree char *path = sideband_module_path(mmap->path);
    g_autofree char *identity = path[0] == '['
                                    ? g_strdup(path)
                                    : g_strdup_printf("%s %x:%x %" PRIu64 " %s", mmap->build_id,
                                                      mmap->major, mmap->minor, mmap->inode, path);
    void *known;
    if (g_hash_table_lookup_extended(sideband->modules, identity, NULL, &known) &&
        (!sideband->options.is_current ||
         sideband->options.is_current(sideband->options.context, GPOINTER_TO_UINT(known))))
        return GPOINTER_TO_UINT(known);

    uint32_t number = sideband->module_count++;
    g_hash_table_insert(sideband->modules, g_steal_pointer(&identity), GUINT_TO_POINTER(number));
    struct module module = {.path = path, .build_id = mmap->build_id};
    if (sideband->options.describe)
        sideband->options.describe(sideband->options.context, number, item, &module);
    put(sideband, (struct record){RECORD_MODULE, .module = module});
    return number;
}

static uint32_t backing_number(struct sideband *sideband, const struct perf_mmap *mmap) {
    /* System V segments number their inodes apart from other memory on the same device. */
    g_autofree char *identity = g_strdup_printf("%x:%x %" PRIu64 " %d", mmap->major, mmap->minor,
                                                mmap->inode, g_str_has_prefix(mmap->path, "/SYSV"));
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(sideband->backings, identity));
    if (!number) {
        number = g_hash_table_size(sideband->backings) + 1;
        g_hash_table_insert(sideband->backings, g_steal_pointer(&identity),
                            GUINT_TO_POINTER(number));
    }
    return number;
}

static void add_data_mapping(struct sideband *sideband, const struct perf_mmap *mmap,
                             struct mapping mapping) {
    if (mmap->shared && !*mmap->build_id) {
        mapping.module = backing_number(sideband, mmap);
        mapping.file_offset = mmap->file_offset;
    } else if (!overlaps_shared_memory(sideband->data, &mapping)) {
        return;
    }
    address_spaces_add(sideband->data, &(struct record){RECORD_MAPPING, .mapping = mapping});
    put(sideband, (struct record){RECORD_DATA_MAPPING, .mapping = mapping});
}

static void add_mapping(struct sideband *sideband, const struct perf_item *item, uint64_t time) {
    const struct perf_mmap *mmap = &item->mmap;
    uint16_t mode = item->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    bool in_user = mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    uint64_t end = mmap->start + mmap->size;
    if (!in_user || end <= mmap->start)
        return;
    struct mapping mapping = {.time = time, .pid = item->pid, .start = mmap->start, .end = end};
    add_data_mapping(sideband, mmap, mapping);
    if (!mmap->executable)
        return;
    mapping.module = module_number(sideband, item);
    /* JIT code goes by its address, since all its mappings are of one module. */
    mapping.file_offset = sideband_is_anonymous(mmap->path) ? mmap->start : mmap->file_offset;
    put(sideband, (struct record){RECORD_MAPPING, .mapping = mapping});
}

static void add_thread(const struct sideband *sideband, const struct perf_item *item, uint64_t time,
                       const char *name) {
    struct thread thread = {.time = time, .pid = item->pid, .tid = item->tid, .name = name};
    put(sideband, (struct record){RECORD_THREAD, .thread = thread});
}

static bool starts_process(const struct perf_item *fork) {
    /* perf marks the forks that it makes up for processes that were running already. */
    return fork->pid != fork->parent_pid && !(fork->misc & PERF_RECORD_MISC_FORK_EXEC);
}

void sideband_add(struct sideband *sideband, const struct perf_item *item) {
    uint64_t time = sideband_time(sideband, item->time);
    switch (item->type) {
    case PERF_RECORD_MMAP:
        add_mapping(sideband, item, time);
        break;
    case PERF_RECORD_COMM:
        if (item->misc & PERF_RECORD_MISC_COMM_EXEC)
            put(sideband, (struct record){RECORD_EXEC, .exec = {time, item->pid}});
        add_thread(sideband, item, time, item->name);
        break;
    case PERF_RECORD_FORK:
        if (starts_process(item))
            put(sideband,
                (struct record){RECORD_FORK, .fork = {time, item->pid, item->parent_pid}});
        add_thread(sideband, item, time, "");
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        put(sideband, (struct record){RECORD_LOST, .lost = {time, item->lost}});
        break;
    default:
        break;
    }
}
