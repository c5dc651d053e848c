/* The cheap parts of reading.h, which run for every sample. */
#include "analyzer/naming/reading.h"

struct access_shape access_shape_of(const struct instruction *instruction) {
    struct access_shape shape = {.size = MAX(instruction->memory.size, 1)};
    for (int k = 0; instruction->dealt_in_vain &&
                    k < __builtin_popcountll(instruction->writes >> GENERAL_REGISTERS);
         k++) {
        if (instruction->dealt_in_vain >> k & 1)
            shape.unused |= ((1U << instruction->dealt_bytes) - 1) << shape.period;
        shape.period += instruction->dealt_bytes;
    }
    if (instruction->operation != OP_MOVE && shape.size <= WORD_SIZE)
        shape.class = instruction->floating ? CLASS_FLOAT : CLASS_INTEGER;
    if (instruction->source != OPERAND_IMMEDIATE)
        return shape;
    if (instruction->operation == OP_AND)
        shape.bits = ~(uint64_t)instruction->immediate;
    else if (instruction->operation == OP_OR || instruction->operation == OP_TEST)
        shape.bits = (uint64_t)instruction->immediate;
    if (shape.size < WORD_SIZE)
        shape.bits &= ((uint64_t)1 << shape.size * 8) - 1;
    return shape;
}

static const struct data_member *member_holding(const struct data_type *record, uint64_t offset) {
    const struct data_member *found = NULL;
    LIST_EACH(member, data_type_opened(record)->members) {
        if (member->offset > offset || member->is_variant)
            break;
        if (offset - member->offset < member->size || member->kind == MEMBER_FLEXIBLE)
            found = member;
    }
    return found;
}

uint64_t offset_without_indices(const struct data_type *type, uint64_t offset) {
    uint64_t start = 0;
    for (int depth = 0; depth < NESTING_MAX; depth++) {
        const struct data_member *member =
            type->kind == DATA_RECORD && !type->is_union ? member_holding(type, offset) : NULL;
        if (type->kind == DATA_ARRAY && type->element->size) {
            type = type->element;
            offset %= type->size;
        } else if (member) {
            type = member->type;
            start += member->offset;
            offset -= member->offset;
        } else {
            break;
        }
    }
    return start + offset;
}
