#include "rewrite/plan/debug_file.h"

#include "core/code/find.h"

#include <dwarf.h>

struct debug_file *debug_file_open(const char *binary) {
    SCOPED(debug_file) file = g_new0(struct debug_file, 1);
    if (!(file->code = binary_open(binary, NULL)))
        return NULL;
    struct module module = {.path = binary, .build_id = binary_build_id(file->code)};
    if (!binary_has_debug_info(file->code))
        file->separate = find_debug_file(&module, file->code, NULL, NULL);
    if (!binary_inflate(file->separate ?: file->code, NULL))
        return NULL;
    file->dwarf = dwarf_begin_elf(binary_elf(file->separate ?: file->code), DWARF_C_READ, NULL);
    return file->dwarf ? g_steal_pointer(&file) : NULL;
}

void debug_file_free(struct debug_file *file) {
    dwarf_end(file->dwarf);
    binary_free(file->separate);
    binary_free(file->code);
    g_free(file);
}

const char *debug_string(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found)) ?: "";
}

bool debug_file_next(const struct debug_file *file, struct debug_unit *unit) {
    uint8_t type;
    Dwarf_Die split;
    do {
        if (dwarf_get_units(file->dwarf, unit->position, &unit->position, NULL, &type,
                            &unit->skeleton, &split) != 0)
            return false;
    } while (!unit->skeleton.addr);
    unit->die = type == DW_UT_skeleton && split.addr ? split : unit->skeleton;
    unit->name = debug_string(&unit->die, DW_AT_name);
    unit->folder = debug_string(&unit->skeleton, DW_AT_comp_dir);
    return true;
}
