/* Reads a record's members, as each compiler and DWARF version spells them. */
#include "analyzer/debug/data_type.h"

enum { MEMBERS_MAX = 1 << 16 };

/* False if the offset is computed at run time, as a virtual base's is. */
static bool read_offset(Dwarf_Die *die, uint64_t *offset) {
    Dwarf_Attribute location;
    Dwarf_Op *ops;
    size_t count;
    *offset = 0;
    if (!dwarf_attr(die, DW_AT_data_member_location, &location) ||
        dwarf_formudata(&location, offset) == 0)
        return true;
    if (dwarf_getlocation(&location, &ops, &count) != 0 || count != 1)
        return false;
    *offset = ops[0].number;
    return true;
}

static void read_bits(Dwarf_Die *die, struct data_member *member) {
    member->bit_size = (uint16_t)die_number(die, DW_AT_bit_size, 0);
    uint64_t first = die_number(die, DW_AT_data_bit_offset, member->offset * 8);
    if (dwarf_hasattr(die, DW_AT_bit_offset)) /* DWARF 4 counts from the unit's other end */
        first += die_number(die, DW_AT_byte_size, member->size) * 8 -
                 (int32_t)die_number(die, DW_AT_bit_offset, 0) - member->bit_size;
    member->offset = first / 8;
    member->bit_offset = first % 8;
    if (member->bit_size)
        member->size = (member->bit_offset + member->bit_size + 7) / 8;
}

static void add_member(const struct data_type *record, Dwarf_Die *die, bool is_variant,
                       GArray *members) {
    struct data_member member = {.name = dwarf_diename(die), .die = *die, .is_variant = is_variant};
    if (dwarf_hasattr(die, DW_AT_declaration) || members->len >= MEMBERS_MAX)
        return; /* a static member */
    member.type = data_type_of(record->info, die);
    member.size = member.type->size;
    member.is_atomic = die_type_marks(die, 0).atomic;
    if (!read_offset(die, &member.offset) || die_number(die, DW_AT_virtuality, 0)) {
        member.kind = MEMBER_VIRTUAL_BASE;
        member.offset = record->size - MIN(member.size, record->size);
    } else if (dwarf_tag(die) == DW_TAG_inheritance) {
        member.kind = MEMBER_BASE;
    } else if (member.name && g_str_has_prefix(member.name, "_vptr")) {
        member.kind = MEMBER_VPTR;
        member.name = "<vptr>";
    } else if (member.type->kind == DATA_ARRAY && !member.type->count) {
        member.kind = MEMBER_FLEXIBLE;
    }
    read_bits(die, &member);
    if (member.offset <= record->size)
        g_array_append_val(members, member);
}

static void add_variants(const struct data_type *record, Dwarf_Die *part, GArray *members) {
    CHILD_EACH(child, part) {
        if (dwarf_tag(&child) == DW_TAG_member) {
            guint index = members->len;
            add_member(record, &child, false, members);
            if (index < members->len)
                g_array_index(members, struct data_member, index).name = "<tag>";
        }
        CHILD_EACH(variant, &child)
            if (dwarf_tag(&variant) == DW_TAG_member)
                add_member(record, &variant, true, members);
    }
}

static int by_offset(const void *a, const void *b) {
    const struct data_member *left = a, *right = b;
    return COMPARE(left->offset * 8 + left->bit_offset, right->offset * 8 + right->bit_offset);
}

/* clang leaves some library classes undefined, so their size has to be read off the gap. */
static void size_undefined_members(const struct data_type *record, GArray *members) {
    uint64_t next = record->size;
    for (guint i = members->len; i-- > 0;) {
        struct data_member *member = &g_array_index(members, struct data_member, i);
        const struct data_type *type = member->type;
        while (type->kind == DATA_ARRAY)
            type = type->element;
        if (type->incomplete && member->kind != MEMBER_FLEXIBLE)
            member->size = next - member->offset;
        next = record->is_union ? next : member->offset;
    }
}

const struct data_type *data_type_opened(const struct data_type *record) {
    if (record->members_read || record->kind != DATA_RECORD)
        return record;
    struct data_type *cache = (struct data_type *)record;
    GArray *members = g_array_new(false, false, sizeof(struct data_member));
    CHILD_EACH(child, &cache->die) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_member || tag == DW_TAG_inheritance)
            add_member(record, &child, false, members);
        else if (tag == DW_TAG_variant_part)
            add_variants(record, &child, members);
    }
    g_array_sort(members, by_offset);
    size_undefined_members(record, members);
    cache->members_read = true;
    cache->members.count = members->len;
    cache->members.items = (void *)g_array_free(members, false);
    return record;
}
