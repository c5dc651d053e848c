#include "probe/import/features.h"

enum { BUILD_ID_HAS_SIZE = 1 << 15 };

/* Before 5.11, perf padded the shorter kinds of id with zeros: lld's 8 bytes and MD5's 16. */
static size_t unpadded_size(const uint8_t *id) {
    static const uint8_t zeros[BUILD_ID_BYTES_MAX];
    static const size_t sizes[] = {8, 16};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (memcmp(id + sizes[i], zeros, BUILD_ID_BYTES_MAX - sizes[i]) == 0)
            return sizes[i];
    return BUILD_ID_BYTES_MAX;
}

GHashTable *perf_features_build_ids(const struct perf_file *file) {
    GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct cursor table = file->features[PERF_FEATURE_BUILD_IDS];
    struct perf_bytes record;
    while (perf_file_next(&table, &record)) {
        struct cursor body = {.at = record.data, .left = record.size};
        struct {
            struct perf_event_header header;
            int32_t machine;
            uint8_t id[BUILD_ID_BYTES_MAX], size, reserved[3];
        } entry;
        cursor_copy(&body, &entry, sizeof entry);
        const char *path = cursor_string(&body, body.left);
        if ((entry.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
            continue;
        char text[BUILD_ID_TEXT_SIZE];
        bool has_size = entry.header.misc & BUILD_ID_HAS_SIZE;
        perf_build_id_text(entry.id, has_size ? entry.size : unpadded_size(entry.id), text);
        g_hash_table_insert(ids, g_strdup(path), g_strdup(text));
    }
    return ids;
}

char **perf_features_command(const struct perf_file *file) {
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add(command, "perf");
    struct cursor words = file->features[PERF_FEATURE_COMMAND_LINE];
    uint32_t count = cursor_u32(&words);
    perf_feature_string(&words); /* perf's own path */
    for (uint32_t i = 1; i < count && words.left; i++)
        g_strv_builder_add(command, perf_feature_string(&words));
    return g_strv_builder_end(command);
}

bool perf_features_caches(const struct perf_file *file, struct geometry *geometry) {
    enum { VERSION_KNOWN = 1, DEEPEST = 3 };
    struct cursor caches = file->features[PERF_FEATURE_CACHES];
    if (cursor_u32(&caches) != VERSION_KNOWN)
        return false;
    struct geometry found = *geometry;
    struct cache_shape shapes[DEEPEST + 1] = {0};
    for (uint32_t count = cursor_u32(&caches); count && caches.left; count--) {
        struct {
            uint32_t level, line_size, sets, ways;
        } cache;
        cursor_copy(&caches, &cache, sizeof cache);
        bool holds_data = !g_str_equal(perf_feature_string(&caches), "Instruction");
        perf_feature_string(&caches); /* its size */
        perf_feature_string(&caches); /* its CPUs */
        /* The first CPU's caches stand for all. */
        if (!holds_data || cache.level > DEEPEST || shapes[cache.level].size)
            continue;
        uint64_t size = (uint64_t)cache.line_size * cache.sets * cache.ways;
        shapes[cache.level] = (struct cache_shape){size, cache.ways};
        if (cache.level == 1)
            found.line_size = cache.line_size;
    }
    found.l1 = shapes[1];
    found.l2 = shapes[2];
    found.llc = shapes[DEEPEST].size ? shapes[DEEPEST] : shapes[2];
    if (!geometry_check(&found, NULL))
        return false;
    *geometry = found;
    return true;
}
