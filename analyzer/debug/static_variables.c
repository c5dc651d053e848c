#include "analyzer/debug/static_variables.h"

static bool operand_value(Dwarf_Attribute *location, Dwarf_Op *op, uint64_t *value) {
    Dwarf_Attribute indexed;
    *value = op->number;
    if (op->atom != DW_OP_addrx && op->atom != DW_OP_GNU_addr_index && op->atom != DW_OP_constx &&
        op->atom != DW_OP_GNU_const_index)
        return true;
    return dwarf_getlocation_attr(location, op, &indexed) == 0 &&
           (dwarf_formaddr(&indexed, value) == 0 || dwarf_formudata(&indexed, value) == 0);
}

static bool place_piece(Dwarf_Attribute *location, Dwarf_Op *ops, size_t count,
                        struct static_variable *piece) {
    piece->is_thread_local = count == 2 && (ops[1].atom == DW_OP_form_tls_address ||
                                            ops[1].atom == DW_OP_GNU_push_tls_address);
    bool in_image = count == 1 && (ops[0].atom == DW_OP_addr || ops[0].atom == DW_OP_addrx ||
                                   ops[0].atom == DW_OP_GNU_addr_index);
    return (piece->is_thread_local || in_image) && operand_value(location, ops, &piece->address) &&
           (piece->address || !in_image);
}

void static_variable_each(Dwarf_Die *die,
                          void (*take)(void *context, struct static_variable *piece),
                          void *context) {
    Dwarf_Attribute location;
    Dwarf_Op *ops;
    size_t count, first = 0;
    if (!dwarf_attr(die, DW_AT_location, &location) ||
        dwarf_whatform(&location) == DW_FORM_sec_offset ||
        dwarf_whatform(&location) == DW_FORM_loclistx ||
        dwarf_getlocation(&location, &ops, &count) != 0)
        return;
    struct static_variable piece = {.die = *die};
    for (size_t i = 0; i < count; i++) {
        if (ops[i].atom != DW_OP_piece)
            continue;
        piece.size = ops[i].number;
        if (place_piece(&location, ops + first, i - first, &piece))
            take(context, &piece);
        piece.offset += piece.size;
        first = i + 1;
    }
    if (!first && place_piece(&location, ops, count, &piece))
        take(context, &piece);
}
