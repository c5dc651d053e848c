#include "probe/import/runs.h"

#include <zstd.h>

enum {
    RECORD_EVENT = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_AUX_TRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_PACKED = 81,
    RECORD_PACKED_AND_PADDED = 83,
};
enum { UPDATE_OF_NAME = 2 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DStream, ZSTD_freeDStream)

struct unpacker {
    ZSTD_DStream *stream; /* one goes through all the packed records, and a record may span two */
    size_t most;
    bool has_failed;
};

static void unpack(struct perf_file *file, struct unpacker *unpacker, struct cursor packed) {
    ZSTD_inBuffer in = {packed.at, packed.left, 0};
    GString *all = file->unpacked;
    for (bool is_full = true;
         (is_full || in.pos < in.size) && !unpacker->has_failed && all->len <= unpacker->most;) {
        size_t before = all->len, room = ZSTD_DStreamOutSize();
        ZSTD_outBuffer out = {g_string_set_size(all, before + room)->str + before, room, 0};
        unpacker->has_failed = ZSTD_isError(ZSTD_decompressStream(unpacker->stream, &out, &in));
        g_string_truncate(all, before + out.pos);
        is_full = out.pos == room;
    }
    file->damaged_bytes += unpacker->has_failed ? packed.left : 0;
}

static void take_event(struct perf_file *file, struct cursor body) {
    struct cursor ids = body;
    cursor_u32(&body); /* its type */
    size_t size = cursor_u32(&body) ?: PERF_ATTR_SIZE_VER0;
    struct cursor attr = {.at = cursor_take(&ids, 1, size), .left = size};
    if (attr.at)
        perf_file_add_event(file, attr, ids);
}

static void take_update(const struct perf_file *file, struct cursor body) {
    bool is_of_name = cursor_u64(&body) == UPDATE_OF_NAME;
    struct perf_file_event *event = perf_file_event(file, cursor_u64(&body));
    if (event && is_of_name)
        event->name = cursor_string(&body, body.left);
}

static void take_feature(struct perf_file *file, struct cursor body) {
    uint64_t feature = cursor_u64(&body);
    if (feature < PERF_FEATURE_COUNT && !body.overrun)
        file->features[feature] = body;
}

static void add_run(struct perf_file *file, const uint8_t *from, const uint8_t *to) {
    g_array_append_val(file->runs, ((struct cursor){.at = from, .left = to - from}));
}

static void add_unpacked(struct perf_file *file) {
    const uint8_t *start = (const uint8_t *)file->unpacked->str;
    struct cursor records = {.at = start, .left = file->unpacked->len};
    for (struct perf_bytes record; perf_file_next(&records, &record);)
        continue;
    add_run(file, start, records.at);
    file->damaged_bytes += records.left;
}

/* By the records and not the features, since perf leaves some set in files that it has decoded. */
enum runs_outcome perf_runs_find(struct perf_file *file, struct cursor records) {
    g_autoptr(ZSTD_DStream) stream = ZSTD_createDStream();
    struct unpacker unpacker = {stream, records.left * PERF_EXPANSION_MAX, !stream};
    const uint8_t *start = records.at;
    for (struct perf_bytes record; perf_file_next(&records, &record);) {
        struct cursor body = {.at = record.data, .left = record.size};
        struct perf_event_header header;
        cursor_copy(&body, &header, sizeof header);
        switch (header.type) {
        case RECORD_AUX_TRACE:
            return RUNS_HOLD_A_TRACE;
        case RECORD_EVENT:
            take_event(file, body);
            break;
        case RECORD_EVENT_UPDATE:
            take_update(file, body);
            break;
        case RECORD_FEATURE:
            take_feature(file, body);
            break;
        case RECORD_BUILD_ID:
            g_string_append_len(file->build_ids, (const char *)record.data, (gssize)record.size);
            break;
        case RECORD_TRACING_DATA: /* which follows the record */
            add_run(file, start, records.at);
            cursor_take(&records, 1, cursor_u32(&body));
            start = records.at;
            break;
        case RECORD_PACKED_AND_PADDED: {
            uint64_t size = cursor_u64(&body);
            body.left = MIN(body.left, size);
        }
            G_GNUC_FALLTHROUGH;
        case RECORD_PACKED:
            unpack(file, &unpacker, body);
            break;
        default:
            break;
        }
    }
    add_run(file, start, records.at);
    file->damaged_bytes += records.left;
    add_unpacked(file);
    if (file->build_ids->len)
        file->features[PERF_FEATURE_BUILD_IDS] = (struct cursor){
            .at = (const uint8_t *)file->build_ids->str, .left = file->build_ids->len};
    return file->unpacked->len > unpacker.most ? RUNS_TOO_LARGE : RUNS_FOUND;
}
