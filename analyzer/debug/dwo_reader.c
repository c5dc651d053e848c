/* A split unit takes its addresses, ranges and file names from its skeleton, and libdw joins the
 * two only by opening the path that the skeleton names. So the unit is written to a file in memory,
 * and libdw gets a copy of the skeleton that names that file. */
#include "analyzer/debug/dwo_reader.h"

#include "analyzer/debug/die.h"
#include "core/code/debug_sections.h"

#include <sys/mman.h>

enum { SECTIONS_MAX = 12 };

struct dwo_reader {
    GPtrArray *kept; /* the GBytes that `elf` points into */
    GString *image;
    Elf *elf;
    Dwarf *dwarf, *split;
};

struct sections {
    int count;
    struct section {
        const char *kind;
        const void *data;
        size_t size;
    } items[SECTIONS_MAX];
};

/* Holds the place of contents that are lent later, as libdw passes over an empty section. */
static const char placeholder[1];

static void add_section(struct sections *sections, const char *kind, const void *data,
                        size_t size) {
    if (size)
        sections->items[sections->count++] = (struct section){kind, data, size};
}

static void add_part(struct sections *sections, const struct dwo *dwo, enum dwo_part part) {
    if (dwo->parts[part])
        add_section(sections, dwo_part_kind(part), g_bytes_get_data(dwo->parts[part], NULL),
                    g_bytes_get_size(dwo->parts[part]));
}

static GString *write_elf(const struct sections *sections) {
    Elf64_Shdr headers[SECTIONS_MAX + 2] = {0};
    GString *image = g_string_set_size(g_string_new(NULL), sizeof(Elf64_Ehdr));
    g_autoptr(GString) names = g_string_new_len("", 1);
    for (int i = 0; i < sections->count; i++) {
        const struct section *section = &sections->items[i];
        headers[i + 1] = (Elf64_Shdr){.sh_name = names->len,
                                      .sh_type = SHT_PROGBITS,
                                      .sh_offset = image->len,
                                      .sh_size = section->size};
        g_string_append_printf(names, ".debug_%s", section->kind);
        g_string_append_c(names, '\0');
        g_string_append_len(image, section->data, (gssize)section->size);
    }
    int last = sections->count + 1;
    headers[last] =
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = image->len, .sh_size = names->len};
    g_string_append_len(image, names->str, (gssize)names->len);
    while (image->len % _Alignof(Elf64_Shdr))
        g_string_append_c(image, '\0');
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_version = EV_CURRENT,
        .e_shoff = image->len,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof *headers,
        .e_shnum = last + 1,
        .e_shstrndx = last};
    memcpy(image->str, &header, sizeof header);
    return g_string_append_len(image, (char *)headers, (gssize)((last + 1) * sizeof *headers));
}

static void lend(Elf *elf, struct section section) {
    Elf_Data *data = debug_section_data(elf, section.kind);
    if (data) {
        data->d_buf = (void *)section.data;
        data->d_size = section.size;
    }
}

static struct dwo_reader *reader_new(void) {
    struct dwo_reader *reader = g_new0(struct dwo_reader, 1);
    reader->kept = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    return reader;
}

void dwo_reader_free(struct dwo_reader *reader) {
    dwarf_end(reader->dwarf);
    elf_end(reader->elf);
    if (reader->image)
        g_string_free(reader->image, true);
    g_ptr_array_unref(reader->kept);
    g_free(reader);
}

DEFINE_SCOPED(dwo_reader, dwo_reader_free)

/* Copies nothing, since all units share the large sections. */
static bool open_in_place(struct dwo_reader *reader, const struct sections *sections) {
    struct sections empty = {0};
    for (int i = 0; i < sections->count; i++)
        add_section(&empty, sections->items[i].kind, placeholder, sizeof placeholder);
    reader->image = write_elf(&empty);
    reader->elf = elf_memory(reader->image->str, reader->image->len);
    for (int i = 0; i < sections->count; i++)
        lend(reader->elf, sections->items[i]);
    reader->dwarf = dwarf_begin_elf(reader->elf, DWARF_C_READ, NULL);
    return reader->dwarf;
}

/* libdw trusts the last string to end. */
static bool has_sound_strings(const struct dwo *dwo) {
    size_t size = 0;
    const char *strings = dwo->parts[DWO_STR] ? g_bytes_get_data(dwo->parts[DWO_STR], &size) : NULL;
    return !size || !strings[size - 1];
}

struct dwo_reader *dwo_reader_of_types(const struct dwo *dwo) {
    if ((!dwo->parts[DWO_INFO] && !dwo->parts[DWO_TYPES]) || !has_sound_strings(dwo))
        return NULL;
    SCOPED(dwo_reader) reader = reader_new();
    struct sections sections = {0};
    /* libdw expects every file to have it. */
    if (!dwo->parts[DWO_INFO])
        add_section(&sections, dwo_part_kind(DWO_INFO), placeholder, sizeof placeholder);
    static const enum dwo_part parts[] = {DWO_INFO, DWO_TYPES,       DWO_ABBREV,
                                          DWO_LINE, DWO_STR_OFFSETS, DWO_STR};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        add_part(&sections, dwo, parts[i]);
        if (dwo->parts[parts[i]])
            g_ptr_array_add(reader->kept, g_bytes_ref(dwo->parts[parts[i]]));
    }
    return open_in_place(reader, &sections) ? g_steal_pointer(&reader) : NULL;
}

/* Without the .dwo's table of files, which is for its type units alone. -1 on failure. */
static int write_unit(const struct dwo *dwo) {
    struct sections sections = {0};
    for (int part = 0; part < DWO_STR; part++)
        if (part != DWO_LINE)
            add_part(&sections, dwo, part);
    add_section(&sections, dwo_part_kind(DWO_STR), placeholder, sizeof placeholder);
    g_autoptr(GString) image = write_elf(&sections);
    int fd = memfd_create("dwo", MFD_CLOEXEC);
    if (fd < 0 || write(fd, image->str, image->len) == (ssize_t)image->len)
        return fd;
    close(fd);
    return -1;
}

struct unit_writer {
    GString *info, *abbrev;
};

static void put_number(GString *text, uint64_t number, size_t size) {
    g_string_append_len(text, (const char *)&number, (gssize)size);
}

static void put_attribute(struct unit_writer *writer, unsigned attribute, uint8_t form) {
    enum { LEB128_BITS = 7, LEB128_MORE = 1 << LEB128_BITS };
    for (; attribute >= LEB128_MORE; attribute >>= LEB128_BITS)
        put_number(writer->abbrev, attribute | LEB128_MORE, 1);
    put_number(writer->abbrev, attribute, 1);
    put_number(writer->abbrev, form, 1);
}

static void put_string(struct unit_writer *writer, unsigned attribute, const char *text) {
    if (!text)
        return;
    put_attribute(writer, attribute, DW_FORM_string);
    g_string_append_len(writer->info, text, (gssize)strlen(text) + 1);
}

static void write_skeleton(struct unit_writer *writer, Dwarf_Die *skeleton, const char *path) {
    enum { ABBREVIATION = 1, ADDRESS_SIZE = 8, OFFSET_SIZE = 4 };
    Dwarf_Half version = 0;
    uint64_t id = 0;
    dwarf_cu_info(skeleton->cu, &version, NULL, NULL, NULL, &id, NULL, NULL);
    GString *info = writer->info;
    put_number(info, 0, OFFSET_SIZE);
    put_number(info, version, sizeof version);
    if (version >= 5) {
        put_number(info, DW_UT_skeleton, 1);
        put_number(info, ADDRESS_SIZE, 1);
        put_number(info, 0, OFFSET_SIZE);
        put_number(info, id, sizeof id);
    } else {
        put_number(info, 0, OFFSET_SIZE);
        put_number(info, ADDRESS_SIZE, 1);
    }
    put_number(info, ABBREVIATION, 1);
    put_number(writer->abbrev, ABBREVIATION, 1);
    put_number(writer->abbrev, version >= 5 ? DW_TAG_skeleton_unit : DW_TAG_compile_unit, 1);
    put_number(writer->abbrev, DW_CHILDREN_no, 1);

    put_attribute(writer, DW_AT_GNU_dwo_id, DW_FORM_data8);
    put_number(info, id, sizeof id);
    Dwarf_Addr base;
    if (dwarf_lowpc(skeleton, &base) == 0) {
        put_attribute(writer, DW_AT_low_pc, DW_FORM_addr);
        put_number(info, base, ADDRESS_SIZE);
    }
    static const unsigned offsets[] = {DW_AT_stmt_list, DW_AT_addr_base, DW_AT_GNU_addr_base,
                                       DW_AT_rnglists_base, DW_AT_GNU_ranges_base};
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
        uint64_t offset = die_number(skeleton, offsets[i], UINT64_MAX);
        if (offset > UINT32_MAX)
            continue;
        put_attribute(writer, offsets[i], DW_FORM_sec_offset);
        put_number(info, offset, OFFSET_SIZE);
    }
    put_string(writer, DW_AT_comp_dir, die_string(skeleton, DW_AT_comp_dir));
    put_string(writer, DW_AT_name, die_string(skeleton, DW_AT_name));
    put_string(writer, version >= 5 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name, path);
    put_number(writer->abbrev, 0, 3); /* ends the attributes, and the table */
    uint32_t length = info->len - OFFSET_SIZE;
    memcpy(info->str, &length, sizeof length);
}

static bool open_skeleton(struct dwo_reader *reader, Dwarf_Die *skeleton, int unit_fd) {
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", unit_fd);
    struct unit_writer writer = {g_string_new(NULL), g_string_new(NULL)};
    write_skeleton(&writer, skeleton, path);
    struct sections sections = {0};
    add_section(&sections, "info", writer.info->str, writer.info->len);
    add_section(&sections, "abbrev", writer.abbrev->str, writer.abbrev->len);
    g_ptr_array_add(reader->kept, g_string_free_to_bytes(writer.info));
    g_ptr_array_add(reader->kept, g_string_free_to_bytes(writer.abbrev));
    static const char *const kinds[] = {"addr", "ranges", "rnglists", "line", "line_str", "str"};
    Elf *program = dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const Elf_Data *data = debug_section_data(program, kinds[i]);
        if (data)
            add_section(&sections, kinds[i], data->d_buf, data->d_size);
    }
    return open_in_place(reader, &sections);
}

struct dwo_reader *dwo_reader_of_unit(const struct dwo *dwo, Dwarf_Die *skeleton, Dwarf_Die *unit) {
    SCOPED(dwo_reader) reader = reader_new();
    SCOPED_FD fd = dwo->parts[DWO_INFO] && has_sound_strings(dwo) ? write_unit(dwo) : -1;
    Dwarf_CU *copy;
    if (fd < 0 || !open_skeleton(reader, skeleton, fd) ||
        dwarf_get_units(reader->dwarf, NULL, &copy, NULL, NULL, NULL, unit) != 0 || !unit->addr)
        return NULL;
    reader->split = dwarf_cu_getdwarf(unit->cu);
    struct sections strings = {0};
    add_part(&strings, dwo, DWO_STR);
    if (strings.count) {
        g_ptr_array_add(reader->kept, g_bytes_ref(dwo->parts[DWO_STR]));
        lend(dwarf_getelf(reader->split), strings.items[0]);
    }
    return g_steal_pointer(&reader);
}

Dwarf *dwo_reader_dwarf(const struct dwo_reader *reader) {
    return reader->split ?: reader->dwarf;
}
