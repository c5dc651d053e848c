#include "core/arch/aarch64/decode.h"

#include <inttypes.h>

enum { LENGTH = 4 };

void forget_registers(struct decoding *d) {
    d->out->operation = OP_OTHER;
    d->out->sets_flags = true;
    d->out->writes |= register_bit(vector(d, RD));
    static const enum place places[] = {RD, RN, RT2, RS};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        writing(d, general_or_zero(d, places[i]));
}

void take_access(struct decoding *d, unsigned access, unsigned size, int64_t displacement) {
    d->out->memory = (struct memory_operand){.displacement = displacement,
                                             .base = general_or_stack(d, RN),
                                             .index = NONE,
                                             .access = access,
                                             .size = size};
    d->out->write_kind = !(access & ACCESS_WRITE) ? WRITE_NONE
                         : access & ACCESS_READ   ? WRITE_UPDATE
                                                  : WRITE_STORE;
}

void step_base(struct decoding *d, int64_t bytes) {
    d->out->memory.write_back = (int16_t)bytes;
    if (bytes)
        writing(d, d->out->memory.base);
}

static void say_name(const struct decoding *d, int operand, unsigned bytes) {
    if (operand >= V0)
        SAY(d, "%c%d", "bhsdq"[g_bit_nth_lsf(bytes, -1)], operand - V0);
    else if (operand == SP)
        SAY(d, "sp");
    else if (operand >= 0)
        SAY(d, "%c%d", bytes < WORD_SIZE ? 'w' : 'x', operand);
    else
        SAY(d, "%czr", bytes < WORD_SIZE ? 'w' : 'x');
}

void say_register(const struct decoding *d, int operand, unsigned bytes) {
    say_name(d, operand, bytes);
    SAY(d, ", ");
}

void say_list(const struct decoding *d, char kind, unsigned count, const char *lanes) {
    for (unsigned i = 0; i < count; i++)
        SAY(d, "%s%c%u.%s", i ? ", " : "{", kind, (field(d, 4, 0) + i) % 32, lanes);
    SAY(d, "}");
}

static void say_index(const struct decoding *d, const struct memory_operand *memory) {
    static const char *const widenings[] = {"lsl", "uxtw", "sxtw"};
    SAY(d, memory->base == NONE ? "" : ", ");
    if (memory->index >= V0)
        SAY(d, "z%d", memory->index - V0);
    else
        say_name(d, memory->index, memory->widening ? 4 : WORD_SIZE);
    if (memory->widening || memory->scale > 1)
        SAY(d, ", %s", widenings[memory->widening]);
    if (memory->scale > 1)
        SAY(d, " #%d", g_bit_nth_lsf(memory->scale, -1));
}

void say_address(const struct decoding *d) {
    const struct memory_operand *memory = &d->out->memory;
    if (!d->text || memory->in_image) {
        SAY(d, "0x%" PRIx64, (uint64_t)memory->displacement);
        return;
    }
    SAY(d, "[");
    if (memory->base != NONE)
        say_name(d, memory->base, WORD_SIZE);
    if (memory->index != NONE)
        say_index(d, memory);
    if (memory->displacement)
        SAY(d, memory->is_scalable ? ", #%" PRId64 "*vl/16" : ", #%" PRId64, memory->displacement);
    SAY(d, memory->write_back && memory->displacement ? "]!" : "]");
    if (memory->write_back && !memory->displacement)
        SAY(d, ", #%d", memory->write_back);
}

static bool decode(const uint8_t *bytes, size_t available, uint64_t address,
                   struct instruction *out, GString *text) {
    if (available < LENGTH || address % LENGTH)
        return false;
    *out = (struct instruction){.address = address,
                                .length = LENGTH,
                                .destination = OPERAND_NONE,
                                .left = OPERAND_NONE,
                                .source = OPERAND_NONE,
                                .second = OPERAND_NONE,
                                .memory = {.base = NONE, .index = NONE}};
    struct decoding d = {0, out, text};
    memcpy(&d.word, bytes, LENGTH);
    if (matches(&d, 0x1c000000, 0x10000000))
        decode_immediate_arithmetic(&d);
    else if (matches(&d, 0x0e000000, 0x0a000000))
        decode_register_arithmetic(&d);
    else if (matches(&d, 0x0e000000, 0x0e000000))
        decode_vector_arithmetic(&d);
    else if (matches(&d, 0x0a000000, 0x08000000))
        decode_memory(&d);
    else if (matches(&d, 0x1c000000, 0x14000000))
        decode_control(&d);
    else if (matches(&d, 0x1e000000, 0x04000000))
        decode_scalable(&d);
    else if (matches(&d, 0xffff0000, 0)) /* udf */
        out->operation = OP_HALT;
    else
        forget_registers(&d);
    if (text && !text->len)
        SAY(&d, ".inst 0x%08x", d.word);
    return true;
}

bool aarch64_decode(const uint8_t *bytes, size_t available, uint64_t address,
                    struct instruction *instruction) {
    return decode(bytes, available, address, instruction, NULL);
}

char *aarch64_text(const uint8_t *bytes, size_t available, uint64_t address) {
    GString *text = g_string_new(NULL);
    decode(bytes, available, address, &(struct instruction){0}, text);
    return g_string_free(text, false);
}
