#include "kernels/replay/generator.h"
#include "kernels/replay/x86_64/assembler.h"

/* The first three are the function's arguments. */
#define MEMORY ZYDIS_REGISTER_RDI
#define ITERATIONS ZYDIS_REGISTER_RSI
#define STATE ZYDIS_REGISTER_RDX
#define VALUE ZYDIS_REGISTER_RAX /* what the iteration has loaded so far */
#define INDEX ZYDIS_REGISTER_RCX
#define SCALED ZYDIS_REGISTER_R8
/* Always 0, but the processor knows so only when the last link has been loaded. No address depends
 * on what the memory holds in any other way. */
#define LINK ZYDIS_REGISTER_R9
#define CARRIED_LATENCY ZYDIS_REGISTER_R10
#define SPARE ZYDIS_REGISTER_R11

static const ZydisRegister CURSORS[PATTERN_MAX_CURSORS] = {
    ZYDIS_REGISTER_RBX, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_R12,
    ZYDIS_REGISTER_R13, ZYDIS_REGISTER_R14, ZYDIS_REGISTER_R15,
};

enum { FETCH_BLOCK = 32 };

#define EMIT(...) ASSEMBLE(writer->bytes, __VA_ARGS__)
#define STATE_OF(cursor, member)                                                                   \
    in_memory(STATE, (cursor) * sizeof(struct cursor_state) + offsetof(struct cursor_state, member))

struct writer {
    const struct pattern *pattern;
    const struct pattern_loop *loop;
    const uint64_t *places;
    GByteArray *bytes;
    /* Where each cursor jumps when it runs out, and where it comes back to. */
    size_t wraps[PATTERN_MAX_CURSORS], returns[PATTERN_MAX_CURSORS];
    size_t lead;        /* bytes from the start of a fetch block to the top of the loop */
    bool straddles;     /* one of its branches reaches the end of such a block */
    bool loaded;        /* VALUE is of this iteration */
    uint64_t scaled_by; /* SCALED is the current index times this; 0 if it is not */
};

static ZydisEncoderOperand address_of(struct writer *writer, const struct pattern_access *access,
                                      ZydisRegister index) {
    ZydisEncoderOperand place =
        resized(in_memory(MEMORY, writer->places[access->array] + access->offset), access->size);
    if (access->cursor == NONE)
        return place;
    uint64_t scale = writer->pattern->arrays[access->array].element_size /
                     cursor_unit(writer->pattern, writer->loop, access->cursor);
    if (scale == 1 || scale == 2 || scale == 4 || scale == 8)
        return indexed(place, index, scale);
    if (writer->scaled_by != scale)
        EMIT(IMUL, in_register(SCALED), in_register(index), immediate(scale));
    writer->scaled_by = scale;
    return indexed(place, SCALED, 1);
}

static void write_load(struct writer *writer, ZydisEncoderOperand place) {
    unsigned size = place.mem.size;
    if (size == VECTOR)
        EMIT(MOVUPS, in_register(ZYDIS_REGISTER_XMM0), place);
    else if (size < 4)
        EMIT(MOVZX, in_low_bytes(writer->loaded ? SPARE : VALUE, 4), place);
    else if (writer->loaded)
        EMIT(ADD, in_low_bytes(VALUE, size), place);
    else
        EMIT(MOV, in_low_bytes(VALUE, size), place);
    writer->loaded |= size != VECTOR;
}

static void write_access(struct writer *writer, const struct pattern_access *access,
                         ZydisEncoderOperand place) {
    unsigned word = MIN(access->size, 8);
    if (access->is_link) {
        EMIT(MOVZX, in_low_bytes(SPARE, 4), resized(place, 1));
        EMIT(AND, in_register(LINK), in_register(SPARE));
    } else if (!(access->access & ACCESS_WRITE)) {
        write_load(writer, place);
    } else if (access->access & ACCESS_ATOMIC) {
        assemble(writer->bytes,
                 (ZydisEncoderRequest){.mnemonic = ZYDIS_MNEMONIC_ADD,
                                       .prefixes = ZYDIS_ATTRIB_HAS_LOCK,
                                       .operands = {resized(place, word), immediate(1)}});
    } else if (access->size == VECTOR) {
        if (access->access & ACCESS_READ)
            write_load(writer, place);
        EMIT(MOVUPS, place, in_register(ZYDIS_REGISTER_XMM0));
    } else if (access->access & ACCESS_READ) {
        EMIT(ADD, place, in_low_bytes(VALUE, word));
    } else {
        EMIT(MOV, place, in_low_bytes(VALUE, word));
    }
}

static void write_prefetches(struct writer *writer, int32_t cursor) {
    const struct pattern_loop *loop = writer->loop;
    int64_t ahead = loop->cursors[cursor].prefetch * sizeof(uint32_t);
    EMIT(MOV, in_low_bytes(INDEX, 4), resized(in_memory(CURSORS[cursor], ahead), 4));
    writer->scaled_by = 0;
    for (const struct pattern_access *access = NULL; (access = next_line(loop, cursor, access));) {
        ZydisEncoderOperand place = address_of(writer, access, INDEX);
        EMIT(PREFETCHT0, resized(place, 1));
    }
}

/* Returns the register that then holds this iteration's index. */
static ZydisRegister write_index(struct writer *writer, int32_t number) {
    const struct pattern_cursor *cursor = &writer->loop->cursors[number];
    ZydisRegister position = CURSORS[number];
    if (cursor->kind == CURSOR_RANDOM) {
        EMIT(IMUL, in_register(position),
             in_memory(STATE, offsetof(struct loop_state, multiplier)));
        EMIT(INC, in_register(position));
        EMIT(MOV, in_register(INDEX), in_register(position));
        EMIT(SHR, in_register(INDEX), immediate(32));
        EMIT(IMUL, in_register(INDEX), in_register(INDEX), immediate(cursor->slots));
        EMIT(SHR, in_register(INDEX), immediate(32));
    } else if (cursor->kind == CURSOR_LISTED) {
        if (cursor->prefetch)
            write_prefetches(writer, number);
        EMIT(MOV, in_low_bytes(INDEX, 4), resized(in_memory(position, 0), 4));
    }
    return cursor->kind == CURSOR_STRIDED ? position : INDEX;
}

/* Returns the register that holds the same index once the last link has been loaded. */
static ZydisRegister write_wait(struct writer *writer, ZydisRegister index) {
    EMIT(LEA, in_register(INDEX), indexed(in_memory(index, 0), LINK, 1));
    writer->scaled_by = 0;
    return INDEX;
}

static void write_accesses(struct writer *writer, int32_t cursor) {
    ZydisRegister index = cursor == NONE ? ZYDIS_REGISTER_NONE : write_index(writer, cursor);
    writer->scaled_by = 0;
    if (cursor != NONE && cursor_is_linked(writer->loop, cursor))
        index = write_wait(writer, index);
    for (size_t i = 0; i < writer->loop->access_count; i++) {
        const struct pattern_access *access = &writer->loop->accesses[i];
        if (access->cursor != cursor)
            continue;
        if (is_later_link(writer->loop, access))
            index = write_wait(writer, index);
        write_access(writer, access, address_of(writer, access, index));
    }
}

static void write_work(struct writer *writer, struct pattern_work work) {
    for (uint32_t i = 0; i < work.carried_latency / MULTIPLY_CYCLES; i++)
        EMIT(IMUL, in_register(CARRIED_LATENCY), in_register(VALUE));
    for (uint32_t i = 0; i < work.carried_latency % MULTIPLY_CYCLES; i++)
        EMIT(ADD, in_register(CARRIED_LATENCY), in_register(VALUE));
    for (uint32_t i = 0; i < work.arithmetic; i++)
        EMIT(LEA, in_register(SPARE), indexed(in_memory(VALUE, 0), VALUE, 1));
    for (uint32_t i = 0; i < work.other; i++)
        EMIT(MOV, in_low_bytes(SPARE, 4), immediate(1));
}

/* The test, written from `start` on, and the jump are fused into one operation. */
static void write_branch(struct writer *writer, size_t start, ZydisMnemonic jump, size_t target) {
    assemble_jump(writer->bytes, jump, target);
    writer->straddles |= start / FETCH_BLOCK != writer->bytes->len / FETCH_BLOCK;
}

static void write_advance(struct writer *writer, int32_t cursor) {
    enum cursor_kind kind = writer->loop->cursors[cursor].kind;
    if (kind == CURSOR_RANDOM)
        return;
    ZydisEncoderOperand position = in_register(CURSORS[cursor]);
    bool listed = kind == CURSOR_LISTED;
    EMIT(ADD, position,
         immediate(listed ? sizeof(uint32_t) : cursor_step(writer->pattern, writer->loop, cursor)));
    size_t start = writer->bytes->len;
    EMIT(CMP, position, listed ? STATE_OF(cursor, table_end) : STATE_OF(cursor, run_end));
    write_branch(writer, start, ZYDIS_MNEMONIC_JNB, writer->wraps[cursor]);
    writer->returns[cursor] = writer->bytes->len;
}

static void write_wrap(struct writer *writer, int32_t number) {
    const struct pattern_cursor *cursor = &writer->loop->cursors[number];
    ZydisRegister position = CURSORS[number];
    writer->wraps[number] = writer->bytes->len;
    if (cursor->kind == CURSOR_RANDOM)
        return;
    if (cursor->kind == CURSOR_LISTED) {
        EMIT(MOV, in_register(position), STATE_OF(number, table));
    } else {
        EMIT(MOV, in_register(INDEX), STATE_OF(number, next_run));
        EMIT(CMP, in_register(INDEX), STATE_OF(number, table_end));
        EMIT(CMOVNB, in_register(INDEX), STATE_OF(number, table));
        EMIT(MOV, in_low_bytes(position, 4), resized(in_memory(INDEX, 0), 4));
        EMIT(ADD, in_register(INDEX), immediate(sizeof(uint32_t)));
        EMIT(MOV, STATE_OF(number, next_run), in_register(INDEX));
        EMIT(LEA, in_register(INDEX),
             in_memory(position, cursor->levels[0].count *
                                     cursor_step(writer->pattern, writer->loop, number)));
        EMIT(MOV, STATE_OF(number, run_end), in_register(INDEX));
        /* An inner loop starts its sums afresh, so the processor overlaps it with the last. */
        EMIT(MOV, in_low_bytes(CARRIED_LATENCY, 4), immediate(1));
    }
    assemble_jump(writer->bytes, ZYDIS_MNEMONIC_JMP, writer->returns[number]);
}

static void write_function(struct writer *writer) {
    int32_t cursors = writer->loop->cursor_count;
    g_byte_array_set_size(writer->bytes, 0);
    writer->loaded = writer->straddles = false;
    EMIT(ENDBR64, {0});
    for (int32_t i = 0; i < cursors; i++) {
        EMIT(PUSH, in_register(CURSORS[i]));
        EMIT(MOV, in_register(CURSORS[i]), STATE_OF(i, position));
    }
    EMIT(MOV, in_register(LINK), immediate(0));
    EMIT(MOV, in_register(VALUE), immediate(1));
    while (writer->bytes->len % FETCH_BLOCK != writer->lead)
        EMIT(NOP, {0});

    size_t top = writer->bytes->len;
    for (int32_t i = NONE; i < cursors; i++)
        write_accesses(writer, i);
    write_work(writer, writer->loop->work);
    for (int32_t i = 0; i < cursors; i++)
        write_advance(writer, i);
    size_t start = writer->bytes->len;
    EMIT(DEC, in_register(ITERATIONS));
    write_branch(writer, start, ZYDIS_MNEMONIC_JNZ, top);

    for (int32_t i = cursors - 1; i >= 0; i--) {
        EMIT(MOV, STATE_OF(i, position), in_register(CURSORS[i]));
        EMIT(POP, in_register(CURSORS[i]));
    }
    EMIT(RET, {0});
    for (int32_t i = 0; i < cursors; i++)
        write_wrap(writer, i);
}

void x86_64_write_loop(const struct pattern *pattern, const struct pattern_loop *loop,
                       const uint64_t *places, GByteArray *bytes) {
    struct writer writer = {.pattern = pattern, .loop = loop, .places = places, .bytes = bytes};
    write_function(&writer);
    /* Skylake and its kin decode such a branch anew each iteration, which would slow one layout's
     * loop and not the other's by mere chance. */
    while (writer.straddles && writer.lead < FETCH_BLOCK - 1) {
        writer.lead++;
        write_function(&writer);
    }
    write_function(&writer); /* only now is it known where forward jumps go */
}
