#include "kernels/replay/aarch64/assembler.h"
#include "kernels/replay/generator.h"

#include <sys/auxv.h>

/* The first three are the function's arguments. A caller keeps nothing in any of them. */
enum {
    MEMORY,
    ITERATIONS,
    STATE,
    VALUE, /* what the iteration has loaded so far */
    INDEX,
    SCALED,
    /* Always 0, but the processor knows so only when the last link has been loaded. No address
     * depends on what the memory holds in any other way. */
    LINK,
    CARRIED_LATENCY,
    SPARE,
    BASE,
    STATUS,
    FIRST_CURSOR,
};
G_STATIC_ASSERT(FIRST_CURSOR + PATTERN_MAX_CURSORS <= 18);

enum { HAS_ATOMICS = 1 << 8, NUMBER_LIMIT = 4096 };

#define EMIT(...) assemble(writer->bytes, __VA_ARGS__)
#define STATE_OF(opcode, cursor, member)                                                           \
    state_at(opcode, (cursor) * sizeof(struct cursor_state) + offsetof(struct cursor_state, member))

struct writer {
    const struct pattern *pattern;
    const struct pattern_loop *loop;
    const uint64_t *places;
    GByteArray *bytes;
    /* Where each cursor jumps when it runs out, and where it comes back to. */
    size_t wraps[PATTERN_MAX_CURSORS], returns[PATTERN_MAX_CURSORS];
    bool loaded;        /* VALUE is of this iteration */
    uint64_t scaled_by; /* SCALED is the current index times this; 0 if it is not */
};

static uint32_t state_at(uint32_t opcode, size_t offset) {
    return with_number(sized(opcode, sizeof(uint64_t)), offset / sizeof(uint64_t));
}

static void write_sum(struct writer *writer, unsigned result, unsigned from, uint64_t number) {
    if (number < NUMBER_LIMIT)
        return EMIT(with_number(ADD_NUMBER, number), result, from, 0);
    assemble_constant(writer->bytes, SPARE, number);
    EMIT(ADD, result, from, SPARE);
}

/* Leaves the array's part of the address in BASE, and returns the register with the rest. */
static unsigned write_address(struct writer *writer, const struct pattern_access *access,
                              unsigned index) {
    write_sum(writer, BASE, MEMORY, writer->places[access->array] + access->offset);
    if (access->cursor == NONE)
        return ZERO;
    uint64_t scale = writer->pattern->arrays[access->array].element_size /
                     cursor_unit(writer->pattern, writer->loop, access->cursor);
    if (scale == 1)
        return index;
    if (writer->scaled_by != scale) {
        assemble_constant(writer->bytes, SCALED, scale);
        EMIT(MUL, SCALED, SCALED, index);
    }
    writer->scaled_by = scale;
    return SCALED;
}

static void write_load(struct writer *writer, unsigned size, unsigned offset) {
    if (size == VECTOR)
        return EMIT(LOAD_VECTOR, 0, BASE, offset);
    EMIT(sized(LOAD, size), writer->loaded ? SPARE : VALUE, BASE, offset);
    if (writer->loaded && size >= 4)
        EMIT(ADD, VALUE, VALUE, SPARE);
    writer->loaded = true;
}

/* An atomic access that is not aligned would fault. */
static void write_atomic(struct writer *writer, unsigned size, unsigned offset) {
    EMIT(ADD, BASE, BASE, offset);
    assemble_constant(writer->bytes, SPARE, size - 1);
    EMIT(AND, SPARE, SPARE, BASE);
    EMIT(SUBS, BASE, BASE, SPARE);
    if (getauxval(AT_HWCAP) & HAS_ATOMICS) {
        assemble_constant(writer->bytes, SPARE, 1);
        return EMIT(sized(LDADDAL, size), SPARE, BASE, SPARE);
    }
    size_t again = writer->bytes->len;
    EMIT(sized(LDAXR, size), SPARE, BASE, 0);
    write_sum(writer, SPARE, SPARE, 1);
    EMIT(sized(STLXR, size), SPARE, BASE, STATUS);
    assemble_jump(writer->bytes, CBNZ | STATUS, again);
}

static void write_access(struct writer *writer, const struct pattern_access *access,
                         unsigned offset) {
    unsigned word = MIN(access->size, 8);
    if (access->is_link) {
        EMIT(sized(LOAD, 1), SPARE, BASE, offset);
        EMIT(AND, LINK, LINK, SPARE);
    } else if (!(access->access & ACCESS_WRITE)) {
        write_load(writer, access->size, offset);
    } else if (access->access & ACCESS_ATOMIC) {
        write_atomic(writer, word, offset);
    } else if (access->size == VECTOR) {
        if (access->access & ACCESS_READ)
            write_load(writer, VECTOR, offset);
        EMIT(STORE_VECTOR, 0, BASE, offset);
    } else if (access->access & ACCESS_READ) {
        EMIT(sized(LOAD, word), SPARE, BASE, offset);
        EMIT(ADD, SPARE, SPARE, VALUE);
        EMIT(sized(STORE, word), SPARE, BASE, offset);
    } else {
        EMIT(sized(STORE, word), VALUE, BASE, offset);
    }
}

static void write_prefetches(struct writer *writer, int32_t cursor) {
    const struct pattern_loop *loop = writer->loop;
    write_sum(writer, INDEX, FIRST_CURSOR + cursor,
              loop->cursors[cursor].prefetch * sizeof(uint32_t));
    EMIT(sized(LOAD_AT, sizeof(uint32_t)), INDEX, INDEX, 0);
    writer->scaled_by = 0;
    for (const struct pattern_access *access = NULL; (access = next_line(loop, cursor, access));)
        EMIT(PREFETCH, 0, BASE, write_address(writer, access, INDEX));
}

/* Returns the register that then holds this iteration's index. */
static unsigned write_index(struct writer *writer, int32_t number) {
    const struct pattern_cursor *cursor = &writer->loop->cursors[number];
    unsigned position = FIRST_CURSOR + number;
    if (cursor->kind == CURSOR_RANDOM) {
        EMIT(state_at(LOAD_AT, offsetof(struct loop_state, multiplier)), SPARE, STATE, 0);
        EMIT(MUL, position, position, SPARE);
        write_sum(writer, position, position, 1);
        EMIT(HIGH_HALF, INDEX, position, 0);
        assemble_constant(writer->bytes, SPARE, cursor->slots);
        EMIT(MUL, INDEX, INDEX, SPARE);
        EMIT(HIGH_HALF, INDEX, INDEX, 0);
    } else if (cursor->kind == CURSOR_LISTED) {
        if (cursor->prefetch)
            write_prefetches(writer, number);
        EMIT(sized(LOAD_AT, sizeof(uint32_t)), INDEX, position, 0);
    }
    return cursor->kind == CURSOR_STRIDED ? position : INDEX;
}

/* Returns the register that holds the same index once the last link has been loaded. */
static unsigned write_wait(struct writer *writer, unsigned index) {
    EMIT(ADD, INDEX, index, LINK);
    writer->scaled_by = 0;
    return INDEX;
}

static void write_accesses(struct writer *writer, int32_t cursor) {
    unsigned index = cursor == NONE ? ZERO : write_index(writer, cursor);
    writer->scaled_by = 0;
    if (cursor != NONE && cursor_is_linked(writer->loop, cursor))
        index = write_wait(writer, index);
    for (size_t i = 0; i < writer->loop->access_count; i++) {
        const struct pattern_access *access = &writer->loop->accesses[i];
        if (access->cursor != cursor)
            continue;
        if (is_later_link(writer->loop, access))
            index = write_wait(writer, index);
        write_access(writer, access, write_address(writer, access, index));
    }
}

/* Cores differ in what a multiplication takes, but an addition takes one cycle on all. */
static void write_work(struct writer *writer, struct pattern_work work) {
    for (uint32_t i = 0; i < work.carried_latency; i++)
        EMIT(ADD, CARRIED_LATENCY, CARRIED_LATENCY, VALUE);
    for (uint32_t i = 0; i < work.arithmetic; i++)
        EMIT(ADD, SPARE, VALUE, VALUE);
    for (uint32_t i = 0; i < work.other; i++)
        EMIT(ADD, SPARE, MEMORY, MEMORY);
}

static void write_advance(struct writer *writer, int32_t cursor) {
    enum cursor_kind kind = writer->loop->cursors[cursor].kind;
    if (kind == CURSOR_RANDOM)
        return;
    unsigned position = FIRST_CURSOR + cursor;
    bool listed = kind == CURSOR_LISTED;
    write_sum(writer, position, position,
              listed ? sizeof(uint32_t) : cursor_step(writer->pattern, writer->loop, cursor));
    EMIT(listed ? STATE_OF(LOAD_AT, cursor, table_end) : STATE_OF(LOAD_AT, cursor, run_end), SPARE,
         STATE, 0);
    EMIT(SUBS, ZERO, position, SPARE);
    assemble_jump(writer->bytes, B_HS, writer->wraps[cursor]);
    writer->returns[cursor] = writer->bytes->len;
}

static void write_wrap(struct writer *writer, int32_t number) {
    const struct pattern_cursor *cursor = &writer->loop->cursors[number];
    unsigned position = FIRST_CURSOR + number;
    writer->wraps[number] = writer->bytes->len;
    if (cursor->kind == CURSOR_RANDOM)
        return;
    EMIT(STATE_OF(LOAD_AT, number, table), position, STATE, 0);
    if (cursor->kind == CURSOR_STRIDED) {
        EMIT(STATE_OF(LOAD_AT, number, next_run), INDEX, STATE, 0);
        EMIT(STATE_OF(LOAD_AT, number, table_end), SPARE, STATE, 0);
        EMIT(SUBS, ZERO, INDEX, SPARE);
        EMIT(CSEL_HS, INDEX, position, INDEX);
        EMIT(sized(LOAD_AT, sizeof(uint32_t)), position, INDEX, 0);
        write_sum(writer, INDEX, INDEX, sizeof(uint32_t));
        EMIT(STATE_OF(STORE_AT, number, next_run), INDEX, STATE, 0);
        write_sum(writer, INDEX, position,
                  cursor->levels[0].count * cursor_step(writer->pattern, writer->loop, number));
        EMIT(STATE_OF(STORE_AT, number, run_end), INDEX, STATE, 0);
        /* An inner loop starts its sums afresh, so the processor overlaps it with the last. */
        assemble_constant(writer->bytes, CARRIED_LATENCY, 1);
    }
    assemble_jump(writer->bytes, B_ALWAYS, writer->returns[number]);
}

static void write_function(struct writer *writer) {
    int32_t cursors = writer->loop->cursor_count;
    g_byte_array_set_size(writer->bytes, 0);
    writer->loaded = false;
    EMIT(BTI_C, 0, 0, 0);
    for (int32_t i = 0; i < cursors; i++)
        EMIT(STATE_OF(LOAD_AT, i, position), FIRST_CURSOR + i, STATE, 0);
    assemble_constant(writer->bytes, LINK, 0);
    assemble_constant(writer->bytes, VALUE, 1);

    size_t top = writer->bytes->len;
    for (int32_t i = NONE; i < cursors; i++)
        write_accesses(writer, i);
    write_work(writer, writer->loop->work);
    for (int32_t i = 0; i < cursors; i++)
        write_advance(writer, i);
    EMIT(with_number(SUBS_NUMBER, 1), ITERATIONS, ITERATIONS, 0);
    assemble_jump(writer->bytes, B_NE, top);

    for (int32_t i = 0; i < cursors; i++)
        EMIT(STATE_OF(STORE_AT, i, position), FIRST_CURSOR + i, STATE, 0);
    EMIT(RET, 0, 0, 0);
    for (int32_t i = 0; i < cursors; i++)
        write_wrap(writer, i);
}

void aarch64_write_loop(const struct pattern *pattern, const struct pattern_loop *loop,
                        const uint64_t *places, GByteArray *bytes) {
    struct writer writer = {.pattern = pattern, .loop = loop, .places = places, .bytes = bytes};
    write_function(&writer);
    write_function(&writer); /* only now is it known where forward jumps go */
}
