#include "core/recording/codec.h"

#include <stddef.h>

enum coding {
    PLAIN,
    SIGNED,
    FLAG,
    DELTA,    /* from the same field in the previous record of this kind */
    RELATIVE, /* from the field before it */
    TEXT,
};

struct column {
    uint16_t offset;
    uint8_t size; /* 0 ends a list */
    uint8_t coding;
};

#define COLUMN(member, coding)                                                                     \
    { offsetof(struct record, member), sizeof(((struct record *)0)->member), coding }
#define SHAPE_COLUMNS(shape)                                                                       \
    COLUMN(run.geometry.shape.size, PLAIN), COLUMN(run.geometry.shape.ways, PLAIN)
#define MAPPING_COLUMNS                                                                            \
    COLUMN(mapping.time, DELTA), COLUMN(mapping.pid, PLAIN), COLUMN(mapping.module, PLAIN),        \
        COLUMN(mapping.start, PLAIN), COLUMN(mapping.end, RELATIVE),                               \
        COLUMN(mapping.file_offset, PLAIN)
/* What an instruction decides lies side by side, so that zstd finds it as one match. */
#define SAMPLE_COLUMNS                                                                             \
    COLUMN(sample.time, DELTA), COLUMN(sample.address, DELTA), COLUMN(sample.weight, PLAIN),       \
        COLUMN(sample.cpu, PLAIN), COLUMN(sample.pid, PLAIN), COLUMN(sample.tid, RELATIVE),        \
        COLUMN(sample.ip, PLAIN), COLUMN(sample.raw_ip, RELATIVE), COLUMN(sample.size, PLAIN),     \
        COLUMN(sample.access, PLAIN), COLUMN(sample.flags, PLAIN), COLUMN(sample.stride, SIGNED),  \
        COLUMN(sample.callers, PLAIN), COLUMN(sample.data_source, PLAIN),                          \
        COLUMN(sample.latency, PLAIN), COLUMN(sample.store_address, PLAIN),                        \
        COLUMN(sample.period, PLAIN)
#define SIZE_COLUMNS(i)                                                                            \
    COLUMN(speeds.at[i].of_walk[WALK_SERIAL], PLAIN),                                              \
        COLUMN(speeds.at[i].of_walk[WALK_DENSE], PLAIN),                                           \
        COLUMN(speeds.at[i].of_walk[WALK_SKIPPING], PLAIN),                                        \
        COLUMN(speeds.at[i].of_walk[WALK_SCATTERED], PLAIN),                                       \
        COLUMN(speeds.at[i].scattered_page, PLAIN), COLUMN(speeds.at[i].serial_page, PLAIN)

enum { COLUMNS_MAX = 56, VARINT_MAX = 10, TEXTS_MAX = 2 };

/* This table is the file format: add columns and kinds at the end, and change none. */
static const struct column columns[RECORD_KIND_COUNT][COLUMNS_MAX] = {
    [RECORD_RUN] = {COLUMN(run.source, PLAIN), COLUMN(run.transport, PLAIN),
                    COLUMN(run.abilities, PLAIN), COLUMN(run.frequency, PLAIN),
                    COLUMN(run.attached, FLAG), COLUMN(run.started_at, SIGNED),
                    COLUMN(run.geometry.line_size, PLAIN), COLUMN(run.geometry.page_size, PLAIN),
                    SHAPE_COLUMNS(l1), SHAPE_COLUMNS(l2), SHAPE_COLUMNS(llc), SHAPE_COLUMNS(tlb),
                    COLUMN(run.command, TEXT), COLUMN(run.command_is_public, FLAG),
                    COLUMN(run.elf_machine, PLAIN), COLUMN(run.frame_function, TEXT)},
    [RECORD_RUN_END] = {COLUMN(run_end.time, PLAIN), COLUMN(run_end.wait_status, SIGNED),
                        COLUMN(run_end.instructions, PLAIN), COLUMN(run_end.cycles, PLAIN)},
    [RECORD_MODULE] = {COLUMN(module.path, TEXT), COLUMN(module.build_id, TEXT),
                       COLUMN(module.size, PLAIN), COLUMN(module.modified_at, SIGNED)},
    [RECORD_MAPPING] = {MAPPING_COLUMNS},
    [RECORD_FORK] = {COLUMN(fork.time, DELTA), COLUMN(fork.pid, PLAIN), COLUMN(fork.parent, PLAIN)},
    [RECORD_EXEC] = {COLUMN(exec.time, DELTA), COLUMN(exec.pid, PLAIN)},
    [RECORD_THREAD] = {COLUMN(thread.time, DELTA), COLUMN(thread.pid, PLAIN),
                       COLUMN(thread.tid, RELATIVE), COLUMN(thread.tls_base, PLAIN),
                       COLUMN(thread.name, TEXT)},
    [RECORD_CALLERS] = {COLUMN(callers.count, PLAIN), COLUMN(callers.addresses[0], PLAIN),
                        COLUMN(callers.addresses[1], PLAIN), COLUMN(callers.addresses[2], PLAIN),
                        COLUMN(callers.addresses[3], PLAIN), COLUMN(callers.addresses[4], PLAIN),
                        COLUMN(callers.addresses[5], PLAIN)},
    [RECORD_SAMPLE] = {SAMPLE_COLUMNS},
    [RECORD_COUNTER_SET] =
        {COLUMN(counter_set.time, DELTA), COLUMN(counter_set.ip, DELTA),
         COLUMN(counter_set.pid, PLAIN), COLUMN(counter_set.tid, RELATIVE),
         COLUMN(counter_set.callers, PLAIN), COLUMN(counter_set.size, PLAIN),
         COLUMN(counter_set.access, PLAIN), COLUMN(counter_set.accesses, PLAIN),
         COLUMN(counter_set.l1_misses, PLAIN), COLUMN(counter_set.l2_misses, PLAIN),
         COLUMN(counter_set.llc_misses, PLAIN), COLUMN(counter_set.tlb_misses, PLAIN),
         COLUMN(counter_set.conflict_misses, PLAIN), COLUMN(counter_set.transfers, PLAIN),
         COLUMN(counter_set.bytes_fetched, PLAIN), COLUMN(counter_set.bytes_used, PLAIN),
         COLUMN(counter_set.cycles, PLAIN)},
    [RECORD_BURST] = {COLUMN(burst.time, DELTA), COLUMN(burst.duration, PLAIN),
                      COLUMN(burst.pid, PLAIN), COLUMN(burst.line, DELTA),
                      COLUMN(burst.transfers, PLAIN)},
    [RECORD_TOUCH] = {COLUMN(touch.burst, DELTA), COLUMN(touch.tid, PLAIN),
                      COLUMN(touch.callers, PLAIN), COLUMN(touch.ip, PLAIN),
                      COLUMN(touch.address, DELTA), COLUMN(touch.size, PLAIN),
                      COLUMN(touch.access, PLAIN), COLUMN(touch.count, PLAIN),
                      COLUMN(touch.transfers, PLAIN), COLUMN(touch.avoidable, PLAIN),
                      COLUMN(touch.pid, PLAIN)},
    [RECORD_LOST] = {COLUMN(lost.time, DELTA), COLUMN(lost.count, PLAIN)},
    [RECORD_NOTE] = {COLUMN(note.text, TEXT), COLUMN(note.blind_spots, PLAIN),
                     COLUMN(note.module, PLAIN)},
    [RECORD_DATA_MAPPING] = {MAPPING_COLUMNS},
    [RECORD_HIT] = {COLUMN(hit.time, DELTA), COLUMN(hit.address, DELTA),
                    COLUMN(hit.position, DELTA), COLUMN(hit.pid, PLAIN), COLUMN(hit.tid, RELATIVE),
                    COLUMN(hit.ip, PLAIN), COLUMN(hit.callers, PLAIN), COLUMN(hit.loop, PLAIN),
                    COLUMN(hit.advance, PLAIN), COLUMN(hit.flags, PLAIN), COLUMN(hit.vtable, PLAIN),
                    COLUMN(hit.left, PLAIN), COLUMN(hit.rest, PLAIN)},
    [RECORD_PATH] = {COLUMN(path.time, DELTA), COLUMN(path.pid, PLAIN), COLUMN(path.block, PLAIN),
                     COLUMN(path.hits, PLAIN), COLUMN(path.runs, PLAIN)},
    [RECORD_PACE] = {COLUMN(pace.time, DELTA), COLUMN(pace.pid, PLAIN), COLUMN(pace.loop, PLAIN),
                     COLUMN(pace.outer, PLAIN), COLUMN(pace.samples, PLAIN),
                     COLUMN(pace.bounded, PLAIN), COLUMN(pace.left, PLAIN),
                     COLUMN(pace.timed.onward, PLAIN), COLUMN(pace.timed.again, PLAIN),
                     COLUMN(pace.iterations, PLAIN), COLUMN(pace.nanoseconds, PLAIN),
                     COLUMN(pace.uneven.onward, PLAIN), COLUMN(pace.uneven.again, PLAIN)},
    [RECORD_FAULT] = {SAMPLE_COLUMNS},
    [RECORD_SPEEDS] = {COLUMN(speeds.cycle, PLAIN), COLUMN(speeds.fault, PLAIN), SIZE_COLUMNS(0),
                       SIZE_COLUMNS(1), SIZE_COLUMNS(2), SIZE_COLUMNS(3), SIZE_COLUMNS(4),
                       SIZE_COLUMNS(5), SIZE_COLUMNS(6), SIZE_COLUMNS(7),
                       COLUMN(speeds.transfer, PLAIN), COLUMN(speeds.window, PLAIN),
                       COLUMN(speeds.huge_fault, PLAIN), COLUMN(speeds.atomic, PLAIN)},
    [RECORD_JIT_SYMBOL] = {COLUMN(jit_symbol.pid, PLAIN), COLUMN(jit_symbol.start, DELTA),
                           COLUMN(jit_symbol.end, RELATIVE), COLUMN(jit_symbol.name, TEXT)},
    [RECORD_DEEP_SAMPLE] = {COLUMN(deep_sample.time, DELTA), COLUMN(deep_sample.pid, PLAIN),
                            COLUMN(deep_sample.tid, RELATIVE), COLUMN(deep_sample.raw_ip, PLAIN),
                            COLUMN(deep_sample.is_cut, FLAG), COLUMN(deep_sample.callers, TEXT),
                            COLUMN(deep_sample.address, PLAIN)},
    [RECORD_FRAME_START] = {COLUMN(frame_start.time, DELTA), COLUMN(frame_start.pid, PLAIN),
                            COLUMN(frame_start.tid, RELATIVE), COLUMN(frame_start.earlier, PLAIN)},
};
G_STATIC_ASSERT(CALLERS_MAX == 6 && SPEED_SIZES == 8);

static uint64_t load(const struct record *record, const struct column *column) {
    const void *member = (const char *)record + column->offset;
    switch (column->size) {
    case 1:
        return *(const uint8_t *)member;
    case 2:
        return *(const uint16_t *)member;
    case 4:
        return column->coding == SIGNED ? (uint64_t) * (const int32_t *)member
                                        : *(const uint32_t *)member;
    default:
        return *(const uint64_t *)member;
    }
}

static void store(struct record *record, const struct column *column, uint64_t value) {
    void *member = (char *)record + column->offset;
    switch (column->size) {
    case 1:
        *(uint8_t *)member = column->coding == FLAG ? value != 0 : value;
        break;
    case 2:
        *(uint16_t *)member = value;
        break;
    case 4:
        *(uint32_t *)member = value;
        break;
    default:
        *(uint64_t *)member = value;
    }
}

static bool is_zigzag(const struct column *column) {
    return column->coding != PLAIN && column->coding != FLAG;
}

/* What the stored number is added to. */
static uint64_t base_of(const struct column *column, const struct record *previous,
                        uint64_t field_before) {
    return column->coding == DELTA      ? load(previous, column)
           : column->coding == RELATIVE ? field_before
                                        : 0;
}

static uint8_t *put_varint(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = value | 0x80;
    *at++ = value;
    return at;
}

static bool take_varint(const uint8_t **cursor, const uint8_t *end, uint64_t *value) {
    uint64_t sum = 0;
    for (unsigned shift = 0; *cursor < end && shift < 64; shift += 7) {
        uint8_t byte = *(*cursor)++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = sum;
            return true;
        }
    }
    return false;
}

static uint8_t *put_text(uint8_t *at, const char *text) {
    if (text)
        at = mempcpy(at, text, strnlen(text, RECORD_TEXT_MAX));
    *at++ = '\0';
    return at;
}

void codec_encode(struct codec *codec, const struct record *record, GByteArray *bytes) {
    struct record *previous = &codec->previous[record->kind];
    uint8_t body[COLUMNS_MAX * VARINT_MAX + TEXTS_MAX * RECORD_TEXT_MAX];
    uint8_t *at = body;
    uint64_t value = 0;
    for (const struct column *column = columns[record->kind]; column->size; column++) {
        if (column->coding == TEXT) {
            at = put_text(at, *(const char *const *)((const char *)record + column->offset));
            continue;
        }
        uint64_t base = base_of(column, previous, value);
        value = load(record, column);
        store(previous, column, value);
        uint64_t stored = value - base;
        at = put_varint(at, is_zigzag(column) ? stored << 1 ^ -(stored >> 63) : stored);
    }
    uint8_t head[2 * VARINT_MAX];
    g_byte_array_append(bytes, head, put_varint(put_varint(head, record->kind), at - body) - head);
    g_byte_array_append(bytes, body, at - body);
}

static bool take_text(const uint8_t **cursor, const uint8_t *end, const char **text) {
    *text = "";
    if (*cursor == end)
        return true;
    const uint8_t *terminator = memchr(*cursor, '\0', MIN(end - *cursor, RECORD_TEXT_MAX + 1));
    if (!terminator)
        return false;
    *text = (const char *)*cursor;
    *cursor = terminator + 1;
    return true;
}

/* `record` comes in as the previous one of its kind. */
static bool decode_fields(struct record *record, const uint8_t *at, const uint8_t *end) {
    uint64_t value = 0;
    for (const struct column *column = columns[record->kind]; column->size; column++) {
        if (column->coding == TEXT) {
            if (!take_text(&at, end, (const char **)((char *)record + column->offset)))
                return false;
            continue;
        }
        uint64_t stored = 0;
        if (at < end && !take_varint(&at, end, &stored))
            return false;
        value = base_of(column, record, value) +
                (is_zigzag(column) ? stored >> 1 ^ -(stored & 1) : stored);
        store(record, column, value);
    }
    return true;
}

bool codec_decode(struct codec *codec, const uint8_t **cursor, const uint8_t *end,
                  const struct record **record) {
    uint64_t kind, length;
    if (!take_varint(cursor, end, &kind) || !take_varint(cursor, end, &length) ||
        length > (uint64_t)(end - *cursor))
        return false;
    const uint8_t *body = *cursor;
    *cursor += length;
    *record = NULL;
    if (kind >= RECORD_KIND_COUNT)
        return true;
    codec->previous[kind].kind = kind;
    *record = &codec->previous[kind];
    return decode_fields(&codec->previous[kind], body, *cursor);
}
