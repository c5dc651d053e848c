#include "analyzer/debug/alignment.h"

enum { SCALAR_ALIGN_MAX = 16, UNKNOWN_ALIGN = 8, ALIGN_MAX = 1 << 28, TYPES_VISITED_MAX = 20000 };

static uint32_t valid_align(uint64_t align) {
    return align <= ALIGN_MAX && !(align & (align - 1)) ? (uint32_t)align : 0;
}

uint32_t alignment_stated(Dwarf_Die die) {
    for (int i = 0; i < NESTING_MAX; i++) {
        uint32_t align = valid_align(die_number(&die, DW_AT_alignment, 0));
        if (align || !die_follow(&die, DW_AT_type, &die) || dwarf_tag(&die) != DW_TAG_typedef)
            return align;
    }
    return 0;
}

static uint32_t type_align(const struct data_type *type, int depth, int *budget);

static uint32_t member_natural_align(const struct data_member *member, int depth, int *budget) {
    uint32_t align = type_align(member->type, depth + 1, budget);
    return member->is_atomic && member->size <= SCALAR_ALIGN_MAX
               ? MAX(align, valid_align(member->size))
               : align;
}

/* DWARF does not record packing; it shows as a member or a size that is out of line. */
static struct alignment record_align(const struct data_type *record, int depth, int *budget) {
    struct alignment result = {1, false};
    LIST_EACH(member, data_type_opened(record)->members) {
        uint32_t align =
            MAX(member_natural_align(member, depth, budget), alignment_stated(member->die));
        uint64_t unit = MAX(member->type->size, 1) * 8;
        result.natural = MAX(result.natural, align);
        if (member->bit_size)
            result.packed |=
                (member->offset * 8 + member->bit_offset) % unit + member->bit_size > unit;
        else if (member->kind != MEMBER_VIRTUAL_BASE)
            result.packed |= (member->offset & (align - 1)) != 0;
    }
    result.packed |= record->size % result.natural != 0;
    return result;
}

static uint32_t type_align(const struct data_type *type, int depth, int *budget) {
    Dwarf_Die die = type->die;
    if (type->kind == DATA_VOID || depth > NESTING_MAX || --*budget < 0)
        return 1;
    if (type->kind == DATA_ARRAY)
        return dwarf_hasattr(&die, DW_AT_GNU_vector) ? MAX(valid_align(type->size), 1)
                                                     : type_align(type->element, depth + 1, budget);
    if (type->kind != DATA_RECORD) {
        bool pair = die_number(&die, DW_AT_encoding, 0) == DW_ATE_complex_float ||
                    (dwarf_tag(&die) == DW_TAG_ptr_to_member_type && type->size > UNKNOWN_ALIGN);
        return CLAMP(valid_align(pair ? type->size / 2 : type->size), 1, SCALAR_ALIGN_MAX);
    }
    if (type->incomplete)
        return UNKNOWN_ALIGN;
    struct alignment found = record_align(type, depth, budget);
    return MAX(found.packed ? 1 : found.natural, alignment_stated(die));
}

uint32_t alignment_of(const struct data_type *type) {
    return type_align(type, 0, &(int){TYPES_VISITED_MAX});
}

uint32_t alignment_of_member(const struct data_member *member) {
    return member_natural_align(member, 0, &(int){TYPES_VISITED_MAX});
}

struct alignment alignment_of_record(const struct data_type *record) {
    return record_align(record, 0, &(int){TYPES_VISITED_MAX});
}
