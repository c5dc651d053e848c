#include "probe/import/file.h"

#include "core/base/installed.h"
#include "probe/import/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define PLUGIN "dodprof-perf.so"
#define MAGIC "PERFILE2"
#define MAGIC_BIG_ENDIAN "2ELIFREP"
#define MAGIC_FIRST_VERSION "PERFFILE"

/* perf's own records, which have no trailer. */
enum { RECORD_PERFS_OWN = 64 };

struct section {
    uint64_t offset, size;
};

struct file_header {
    char magic[sizeof MAGIC - 1];
    uint64_t size; /* a stream's header ends here */
    uint64_t event_size;
    struct section events, records, unused;
    uint64_t features[4];
};

static bool has_magic(const char *start, const char *magic) {
    return memcmp(start, magic, strlen(magic)) == 0;
}

static bool starts_like_perf(const char *path) {
    char start[sizeof MAGIC] = "";
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool got = pread(fd, start, sizeof start, 0) > 0;
    close(fd);
    return got && (has_magic(start, MAGIC) || has_magic(start, MAGIC_BIG_ENDIAN) ||
                   has_magic(start, MAGIC_FIRST_VERSION));
}

bool perf_is_file(const char *path) {
    g_autofree char *inner = g_build_filename(path, "data", NULL);
    return starts_like_perf(path) || starts_like_perf(inner);
}

static bool refuse_for_plugin(const struct perf_file *file, const char *kind, const char *flags,
                              GError **error) {
    g_autofree char *input = g_shell_quote(file->path);
    g_autofree char *installed = installed_file(PLUGIN);
    g_autofree char *plugin = g_shell_quote(installed ? installed : PLUGIN);
    return fail(error,
                "%s is %s, which only perf can decode; convert it with `perf script -i %s %s"
                "--dlfilter %s`, then run `dodprof report`",
                file->path, kind, input, flags, plugin);
}

static bool refuse_damaged(const struct perf_file *file, const char *part, GError **error) {
    return fail(error, "%s is a perf.data with a damaged %s; copy or record it again", file->path,
                part);
}

static struct cursor whole_file(const struct perf_file *file) {
    return (struct cursor){.at = (const uint8_t *)g_mapped_file_get_contents(file->mapped),
                           .left = g_mapped_file_get_length(file->mapped)};
}

static struct cursor section_bytes(const struct perf_file *file, struct section section) {
    struct cursor whole = whole_file(file);
    cursor_take(&whole, 1, section.offset);
    const uint8_t *start = cursor_take(&whole, 1, section.size);
    return (struct cursor){start, start ? section.size : 0, whole.overrun};
}

static bool map_file(struct perf_file *file, GError **error) {
    GStatBuf status;
    if (g_stat(file->path, &status) != 0)
        return fail(error, "cannot read %s: %s; check the path", file->path, g_strerror(errno));
    if (S_ISDIR(status.st_mode))
        return refuse_for_plugin(file, "a folder from `perf record --threads`", "", error);
    file->modified_at = status.st_mtime;
    file->mapped = g_mapped_file_new(file->path, false, error);
    return file->mapped;
}

static bool has_feature(const struct file_header *header, unsigned feature) {
    return header->features[0] >> feature & 1;
}

/* What `perf record -o -` writes. Its events and features come as records. */
static bool is_stream(const struct file_header *header) {
    return header->size == offsetof(struct file_header, event_size);
}

static bool check_kind(const struct perf_file *file, const struct file_header *header,
                       GError **error) {
    if (has_magic(header->magic, MAGIC_BIG_ENDIAN))
        return refuse_for_plugin(file, "a perf.data from a big-endian machine", "", error);
    if (has_magic(header->magic, MAGIC_FIRST_VERSION))
        return refuse_for_plugin(file, "a perf.data of format version 1", "", error);
    if (!has_magic(header->magic, MAGIC))
        return fail(error, "%s is not a perf.data; check the path", file->path);
    if (is_stream(header))
        return true;
    if (header->size < sizeof *header || !header->event_size)
        return refuse_damaged(file, "header", error);
    return !has_feature(header, PERF_FEATURE_DIRECTORY) ||
           fail(error, "%s is one part of a folder from `perf record --threads`; name the folder",
                file->path);
}

void perf_file_add_event(struct perf_file *file, struct cursor attr, struct cursor ids) {
    if (file->event_count++ >= PERF_EVENTS_MAX)
        return;
    file->events = g_renew(struct perf_file_event, file->events, file->event_count);
    struct perf_file_event *event = &file->events[file->event_count - 1];
    *event = (struct perf_file_event){.name = ""};
    /* Attributes grow with the kernel: a shorter one ends in zeros, and a longer one is cut. */
    cursor_copy(&attr, &event->attr, MIN(attr.left, sizeof event->attr));
    event->layout = perf_layout_of(&event->attr);
    while (ids.left >= sizeof(uint64_t))
        g_hash_table_insert(file->events_by_id, GSIZE_TO_POINTER(cursor_u64(&ids)),
                            GSIZE_TO_POINTER(file->event_count));
}

struct perf_file_event *perf_file_event(const struct perf_file *file, uint64_t id) {
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(file->events_by_id, GSIZE_TO_POINTER(id)));
    return number ? &file->events[number - 1] : NULL;
}

static bool read_events(struct perf_file *file, const struct file_header *header, GError **error) {
    struct cursor table = section_bytes(file, header->events);
    if (header->event_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section))
        return refuse_damaged(file, "table of events", error);
    for (size_t id_bytes = 0; table.left >= header->event_size;) {
        struct section section;
        size_t attr_size = header->event_size - sizeof section;
        struct cursor attr = {.at = cursor_take(&table, 1, attr_size), .left = attr_size};
        cursor_copy(&table, &section, sizeof section);
        struct cursor ids = section_bytes(file, section);
        if (ids.overrun || (id_bytes += ids.left) > whole_file(file).left)
            return refuse_damaged(file, "table of events", error);
        perf_file_add_event(file, attr, ids);
    }
    return true;
}

/* Returns the records. perf writes their size, and the features after them, only when it ends. */
static struct cursor read_sections(struct perf_file *file, const struct file_header *header) {
    struct cursor rest = whole_file(file);
    cursor_take(&rest, 1, is_stream(header) ? header->size : header->records.offset);
    struct cursor records = rest;
    file->cut_short =
        !is_stream(header) && (!header->records.size || header->records.size > rest.left);
    if (file->cut_short || is_stream(header))
        return records;
    records.left = header->records.size;
    cursor_take(&rest, 1, header->records.size);
    for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
        if (!has_feature(header, feature))
            continue;
        struct section section;
        cursor_copy(&rest, &section, sizeof section);
        file->features[feature] = section_bytes(file, section);
    }
    return records;
}

const char *perf_feature_string(struct cursor *feature) {
    return cursor_string(feature, cursor_u32(feature));
}

static void read_event_names(struct perf_file *file) {
    struct cursor names = file->features[PERF_FEATURE_EVENT_NAMES];
    uint32_t count = cursor_u32(&names);
    uint32_t attr_size = cursor_u32(&names);
    for (size_t i = 0; count == file->event_count && i < count; i++) {
        cursor_take(&names, 1, attr_size);
        uint32_t ids = cursor_u32(&names);
        file->events[i].name = perf_feature_string(&names);
        cursor_take(&names, ids, sizeof(uint64_t));
    }
}

bool perf_file_next(struct cursor *records, struct perf_bytes *record) {
    struct cursor ahead = *records;
    struct perf_event_header header;
    cursor_copy(&ahead, &header, sizeof header);
    if (header.size < sizeof header || header.size > records->left)
        return false;
    *record = (struct perf_bytes){cursor_take(records, 1, header.size), header.size};
    return true;
}

static uint32_t record_type(struct perf_bytes record) {
    return cursor_u32(&(struct cursor){.at = record.data, .left = record.size});
}

static bool read_records(struct perf_file *file, const struct file_header *header, GError **error) {
    enum runs_outcome outcome = perf_runs_find(file, read_sections(file, header));
    if (outcome == RUNS_HOLD_A_TRACE)
        return refuse_for_plugin(file, "a hardware trace such as Arm SPE", "--itrace=M ", error);
    if (outcome == RUNS_TOO_LARGE)
        return fail(error,
                    "%s unpacks to over %d times its size, which is the limit; record without -z",
                    file->path, PERF_EXPANSION_MAX);
    if (file->features[PERF_FEATURE_STAT].at)
        return fail(error,
                    "%s is from `perf stat record`, and holds counts but no samples; use "
                    "`perf mem record` or `perf record`",
                    file->path);
    if (file->event_count > PERF_EVENTS_MAX)
        return fail(error, "%s has %zu events, and the limit is %d; record the memory events alone",
                    file->path, file->event_count, PERF_EVENTS_MAX);
    return file->event_count || refuse_damaged(file, "table of events", error);
}

struct perf_file *perf_file_open(const char *path, GError **error) {
    SCOPED(perf_file) file = g_new0(struct perf_file, 1);
    file->path = path;
    file->events_by_id = g_hash_table_new(NULL, NULL);
    file->runs = g_array_new(false, false, sizeof(struct cursor));
    file->unpacked = g_string_new(NULL);
    file->build_ids = g_string_new(NULL);
    if (!map_file(file, error))
        return NULL;
    struct cursor whole = whole_file(file);
    struct file_header header = {0};
    if (whole.left)
        memcpy(&header, whole.at, MIN(whole.left, sizeof header));
    if (!check_kind(file, &header, error) ||
        (!is_stream(&header) && !read_events(file, &header, error)) ||
        !read_records(file, &header, error))
        return NULL;
    read_event_names(file);
    return g_steal_pointer(&file);
}

void perf_file_free(struct perf_file *file) {
    if (!file)
        return;
    g_clear_pointer(&file->mapped, g_mapped_file_unref);
    g_hash_table_unref(file->events_by_id);
    g_array_unref(file->runs);
    g_string_free(file->unpacked, true);
    g_string_free(file->build_ids, true);
    g_free(file->events);
    g_free(file);
}

const struct perf_file_event *perf_file_parse(const struct perf_file *file,
                                              struct perf_bytes record, struct perf_item *item) {
    const struct perf_file_event *event = file->events;
    if (file->event_count > 1 && record_type(record) < RECORD_PERFS_OWN) {
        uint64_t id = perf_parse_id(&event->layout, record.data, record.size);
        const struct perf_file_event *found = perf_file_event(file, id);
        /* The records that perf makes up for running processes are laid out as the first's. */
        if (found || record_type(record) == PERF_RECORD_SAMPLE)
            event = found;
    }
    return event && perf_parse(&event->layout, record.data, record.size, item) ? event : NULL;
}
