#include "probe/perf/parse.h"

#include "probe/perf/cursor.h"

#include <stdio.h>
#include <sys/mman.h>

enum { WORD = sizeof(uint64_t) };

/* One word each, at the end of every record but a sample when sample_id_all is set. */
#define TRAILER_FIELDS                                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |                 \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct perf_layout perf_layout_of(const struct perf_event_attr *attr) {
    return (struct perf_layout){.sample_type = attr->sample_type,
                                .read_format = attr->read_format,
                                .branch_sample_type = attr->branch_sample_type,
                                .user_registers = attr->sample_regs_user,
                                .sample_id_all = attr->sample_id_all};
}

static unsigned count_bits(uint64_t bits) {
    return __builtin_popcountll(bits);
}

static uint64_t word_if(struct cursor *body, uint64_t present) {
    return present ? cursor_u64(body) : 0;
}

static struct perf_bytes take_bytes(struct cursor *body, uint64_t count, uint64_t size) {
    const uint8_t *data = cursor_take(body, count, size);
    return (struct perf_bytes){data, data ? count * size : 0};
}

static void read_thread(struct cursor *body, struct perf_item *item) {
    item->pid = cursor_u32(body);
    item->tid = cursor_u32(body);
}

static void read_id_and_cpu(struct cursor *body, uint64_t fields, struct perf_item *item) {
    if (fields & PERF_SAMPLE_ID)
        item->id = cursor_u64(body);
    word_if(body, fields & PERF_SAMPLE_STREAM_ID);
    if (fields & PERF_SAMPLE_CPU) {
        item->cpu = cursor_u32(body);
        cursor_u32(body);
    }
}

static void skip_counter_values(struct cursor *body, uint64_t format) {
    uint64_t counters = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;
    uint64_t times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    cursor_take(body, count_bits(times), WORD);
    uint64_t words_each = 1 + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
    cursor_take(body, counters, words_each * WORD);
}

static void skip_branches(struct cursor *body, uint64_t branch_type) {
    uint64_t branches = cursor_u64(body);
    word_if(body, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    cursor_take(body, branches, sizeof(struct perf_branch_entry));
    if (branch_type & PERF_SAMPLE_BRANCH_COUNTERS)
        cursor_take(body, branches, WORD);
}

static struct perf_registers read_registers(struct cursor *body, uint64_t mask) {
    uint64_t abi = cursor_u64(body);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return (struct perf_registers){0};
    struct perf_bytes values = take_bytes(body, count_bits(mask), WORD);
    return (struct perf_registers){abi == PERF_SAMPLE_REGS_ABI_64 ? mask : 0, values};
}

static struct perf_bytes read_stack(struct cursor *body) {
    struct perf_bytes stack = take_bytes(body, cursor_u64(body), 1);
    uint64_t copied = word_if(body, stack.size);
    stack.size = MIN(stack.size, copied);
    return stack;
}

static void read_sample_head(struct cursor *body, uint64_t fields, struct perf_item *item) {
    item->id = word_if(body, fields & PERF_SAMPLE_IDENTIFIER);
    item->sample.ip = word_if(body, fields & PERF_SAMPLE_IP);
    if (fields & PERF_SAMPLE_TID)
        read_thread(body, item);
    item->time = word_if(body, fields & PERF_SAMPLE_TIME);
    item->sample.address = word_if(body, fields & PERF_SAMPLE_ADDR);
    read_id_and_cpu(body, fields, item);
}

/* Stops at the last field that we use, so fields that later kernels append do no harm. */
static void read_sample(struct cursor *body, const struct perf_layout *layout,
                        struct perf_item *item) {
    uint64_t fields = layout->sample_type;
    struct perf_sample *sample = &item->sample;
    read_sample_head(body, fields, item);
    sample->period = word_if(body, fields & PERF_SAMPLE_PERIOD);
    if (fields & PERF_SAMPLE_READ)
        skip_counter_values(body, layout->read_format);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        cursor_take(body, cursor_u64(body), WORD);
    if (fields & PERF_SAMPLE_RAW)
        cursor_take(body, cursor_u32(body), 1);
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(body, layout->branch_sample_type);
    if (fields & PERF_SAMPLE_REGS_USER)
        sample->user_registers = read_registers(body, layout->user_registers);
    if (fields & PERF_SAMPLE_STACK_USER)
        sample->stack = read_stack(body);
    uint64_t weight = word_if(body, fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
    sample->latency = fields & PERF_SAMPLE_WEIGHT_STRUCT ? (uint32_t)weight : weight;
    sample->data_source = word_if(body, fields & PERF_SAMPLE_DATA_SRC);
}

/* Reads the trailer, and cuts it off the body. */
static void read_trailer(struct cursor *body, const struct perf_layout *layout,
                         struct perf_item *item) {
    uint64_t fields = layout->sample_id_all ? layout->sample_type & TRAILER_FIELDS : 0;
    size_t size = count_bits(fields) * WORD;
    if (size > body->left) {
        body->overrun = true;
        return;
    }
    body->left -= size;
    struct cursor trailer = {.at = body->at + body->left, .left = size};
    if (fields & PERF_SAMPLE_TID)
        read_thread(&trailer, item);
    item->time = word_if(&trailer, fields & PERF_SAMPLE_TIME);
    read_id_and_cpu(&trailer, fields, item);
    if (fields & PERF_SAMPLE_IDENTIFIER)
        item->id = cursor_u64(&trailer);
}

void perf_build_id_text(const uint8_t *bytes, size_t size, char text[BUILD_ID_TEXT_SIZE]) {
    text[0] = '\0';
    for (size_t i = 0; i < MIN(size, BUILD_ID_BYTES_MAX); i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}

static void read_file_identity(struct cursor *body, uint16_t misc, struct perf_mmap *mmap) {
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        struct {
            uint8_t size, reserved[3], bytes[BUILD_ID_BYTES_MAX];
        } id;
        cursor_copy(body, &id, sizeof id);
        perf_build_id_text(id.bytes, id.size, mmap->build_id);
        return;
    }
    mmap->major = cursor_u32(body);
    mmap->minor = cursor_u32(body);
    mmap->inode = cursor_u64(body);
    cursor_u64(body); /* the inode's generation */
}

static void read_mmap(struct cursor *body, struct perf_item *item) {
    struct perf_mmap *mmap = &item->mmap;
    read_thread(body, item);
    mmap->start = cursor_u64(body);
    mmap->size = cursor_u64(body);
    mmap->file_offset = cursor_u64(body);
    mmap->executable = !(item->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (item->type == PERF_RECORD_MMAP2) {
        read_file_identity(body, item->misc, mmap);
        uint32_t protection = cursor_u32(body);
        mmap->shared = cursor_u32(body) & MAP_SHARED;
        /* Kernels before 3.16 leave the protection 0. */
        if (protection)
            mmap->executable = protection & PROT_EXEC;
    }
    mmap->path = cursor_string(body, body->left);
    item->type = PERF_RECORD_MMAP;
}

static void read_comm(struct cursor *body, struct perf_item *item) {
    read_thread(body, item);
    item->name = cursor_string(body, body->left);
}

static void read_task(struct cursor *body, struct perf_item *item) {
    item->pid = cursor_u32(body);
    item->parent_pid = cursor_u32(body);
    item->tid = cursor_u32(body);
    cursor_u32(body); /* the parent thread */
    item->time = cursor_u64(body);
}

static void read_lost(struct cursor *body, struct perf_item *item) {
    if (item->type == PERF_RECORD_LOST)
        item->id = cursor_u64(body);
    item->lost = cursor_u64(body);
}

static struct cursor read_header(const void *record, size_t available, struct perf_item *item) {
    struct cursor whole = {.at = record, .left = available};
    struct perf_event_header header;
    cursor_copy(&whole, &header, sizeof header);
    memset(item, 0, sizeof *item);
    item->type = header.type;
    item->misc = header.misc;
    if (header.size < sizeof header || header.size > available)
        return (struct cursor){.overrun = true};
    return (struct cursor){.at = whole.at, .left = header.size - sizeof header};
}

bool perf_parse(const struct perf_layout *layout, const void *record, size_t available,
                struct perf_item *item) {
    static void (*const readers[])(struct cursor *, struct perf_item *) = {
        [PERF_RECORD_MMAP] = read_mmap,         [PERF_RECORD_MMAP2] = read_mmap,
        [PERF_RECORD_COMM] = read_comm,         [PERF_RECORD_FORK] = read_task,
        [PERF_RECORD_EXIT] = read_task,         [PERF_RECORD_LOST] = read_lost,
        [PERF_RECORD_LOST_SAMPLES] = read_lost,
    };
    struct cursor body = read_header(record, available, item);
    if (body.overrun)
        return false;
    if (item->type == PERF_RECORD_SAMPLE) {
        read_sample(&body, layout, item);
    } else if (item->type < G_N_ELEMENTS(readers) && readers[item->type]) {
        read_trailer(&body, layout, item);
        readers[item->type](&body, item);
    }
    return !body.overrun;
}

bool perf_in_kernel(const struct perf_item *item) {
    uint16_t mode = item->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    bool in_user = mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    /* A precise sample's mode can be that of the interrupt that came after it. */
    return !in_user || (int64_t)item->sample.ip < 0;
}

uint64_t perf_period(const struct perf_event_attr *attr, const struct perf_item *item) {
    uint64_t period = item->sample.period;
    if (!period && !attr->freq)
        period = attr->sample_period;
    return CLAMP(period, 1, UINT32_MAX);
}

uint64_t perf_parse_id(const struct perf_layout *layout, const void *record, size_t available) {
    struct perf_item item;
    struct cursor body = read_header(record, available, &item);
    if (body.overrun)
        return 0;
    if (item.type != PERF_RECORD_SAMPLE)
        read_trailer(&body, layout, &item);
    else if (layout->sample_type & PERF_SAMPLE_IDENTIFIER)
        return cursor_u64(&body);
    else
        read_sample_head(&body, layout->sample_type, &item);
    return item.id;
}

static uint64_t register_value(const struct perf_registers *sampled, unsigned number) {
    uint64_t value;
    size_t place = count_bits(sampled->mask & ((1ULL << number) - 1));
    memcpy(&value, sampled->values.data + place * WORD, WORD);
    return value;
}

bool perf_registers_get(const struct perf_registers *sampled, struct registers *registers,
                        uint64_t *ip) {
    const struct architecture *const *arch = architectures;
    while (*arch &&
           (sampled->mask & ((*arch)->perf.needed | (*arch)->perf.foreign)) != (*arch)->perf.needed)
        arch++;
    if (!*arch)
        return false;
    const struct perf_numbering *numbers = &(*arch)->perf;
    *registers = (struct registers){.arch = *arch};
    for (int i = 0; i < (*arch)->general_registers; i++)
        registers->values[i] = register_value(sampled, numbers->general[i]);
    if (sampled->mask & register_bit(numbers->flags))
        registers->flags = register_value(sampled, (unsigned)numbers->flags);
    *ip = register_value(sampled, numbers->ip);
    return true;
}
