#include "analyzer/debug/dwo.h"

#include "core/code/debug_sections.h"

#include <dwarf.h>

const char *dwo_part_kind(enum dwo_part part) {
    static const char *const kinds[DWO_PARTS] = {"info.dwo",     "types.dwo",       "abbrev.dwo",
                                                 "line.dwo",     "loc.dwo",         "loclists.dwo",
                                                 "rnglists.dwo", "str_offsets.dwo", "str.dwo"};
    return kinds[part];
}

void dwo_clear(struct dwo *dwo) {
    for (int part = 0; part < DWO_PARTS; part++)
        g_clear_pointer(&dwo->parts[part], g_bytes_unref);
}

/* DWARF 5 keeps type units among the others. A damaged header is left for libdw to refuse. */
static void sort_units(const Elf_Data *data, GString *units, GString *types) {
    for (const char *at = data->d_buf, *end = at + data->d_size; at < end;) {
        struct __attribute__((packed)) {
            uint32_t length;
            uint64_t long_length;
        } start = {0};
        struct __attribute__((packed)) {
            uint16_t version;
            uint8_t type;
        } header = {0};
        size_t left = end - at;
        memcpy(&start, at, MIN(sizeof start, left));
        bool is_long = start.length == UINT32_MAX;
        size_t skipped = MIN(is_long ? sizeof start : sizeof start.length, left);
        size_t length = MIN(is_long ? start.long_length : start.length, left - skipped);
        memcpy(&header, at + skipped, MIN(sizeof header, length));
        bool is_type = header.version >= 5 && header.type == DW_UT_split_type;
        g_string_append_len(is_type ? types : units, at, (gssize)(skipped + length));
        at += skipped + length;
    }
}

static GBytes *bytes_unless_empty(GString *text) {
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    return g_bytes_get_size(bytes) ? g_steal_pointer(&bytes) : NULL;
}

bool dwo_read(struct binary *file, struct dwo *unit, struct dwo *types, GError **error) {
    if (!binary_inflate(file, error))
        return false;
    Elf *elf = binary_elf(file);
    GString *units = g_string_new(NULL), *new_types = g_string_new(NULL);
    GString *old_types = g_string_new(NULL);
    /* Each type unit may have a section of its own. */
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *kind = debug_section_kind(elf, section);
        const Elf_Data *data = kind ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf && g_str_equal(kind, dwo_part_kind(DWO_INFO)))
            sort_units(data, units, new_types);
        else if (data && data->d_buf && g_str_equal(kind, dwo_part_kind(DWO_TYPES)))
            sort_units(data, old_types, old_types);
    }
    unit->parts[DWO_INFO] = bytes_unless_empty(units);
    types->parts[DWO_INFO] = bytes_unless_empty(new_types);
    types->parts[DWO_TYPES] = bytes_unless_empty(old_types);
    for (int part = DWO_ABBREV; part < DWO_PARTS; part++) {
        const Elf_Data *data = debug_section_data(elf, dwo_part_kind(part));
        if (data) {
            unit->parts[part] = g_bytes_new(data->d_buf, data->d_size);
            types->parts[part] = g_bytes_ref(unit->parts[part]);
        }
    }
    return true;
}
