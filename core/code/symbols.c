#include "core/code/symbols.h"

#include "core/arch/architecture.h"
#include "core/base/list.h"

#include <gelf.h>
#include <stdlib.h>

enum { VERSION_HIDDEN = 0x8000 };

// NOLINTNEXTLINE(bugprone-reserved-identifier): libstdc++ declares it only for C++
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

struct symbols *symbols_new(void) {
    struct symbols *symbols = g_new0(struct symbols, 1);
    symbols->functions = g_array_new(false, false, sizeof(struct elf_symbol));
    symbols->objects = g_array_new(false, false, sizeof(struct elf_symbol));
    symbols->thread_locals = g_array_new(false, false, sizeof(struct elf_symbol));
    symbols->slots = g_array_new(false, false, sizeof(struct elf_symbol));
    return symbols;
}

void symbols_free(struct symbols *symbols) {
    if (!symbols)
        return;
    g_array_unref(symbols->functions);
    g_array_unref(symbols->objects);
    g_array_unref(symbols->thread_locals);
    g_array_unref(symbols->slots);
    g_clear_pointer(&symbols->functions_by_name, g_hash_table_unref);
    g_free(symbols);
}

static bool is_old_version(Elf_Data *versions, int index) {
    GElf_Versym version;
    return versions && gelf_getversym(versions, index, &version) && (version & VERSION_HIDDEN);
}

static void add_table(struct symbols *symbols, Elf *elf, Elf_Scn *section, size_t strings,
                      Elf_Data *versions) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym raw;
    for (int i = 0; data && gelf_getsym(data, i, &raw); i++) {
        int type = GELF_ST_TYPE(raw.st_info);
        GArray *list = type == STT_FUNC     ? symbols->functions
                       : type == STT_OBJECT ? symbols->objects
                       : type == STT_TLS    ? symbols->thread_locals
                                            : NULL;
        struct elf_symbol symbol = {{raw.st_value, raw.st_value + raw.st_size},
                                    .name = elf_strptr(elf, strings, raw.st_name)};
        /* An old version of a function, such as memcpy's, is not what its name leads to. */
        if (list && symbol.name && !is_old_version(versions, i) && raw.st_size &&
            raw.st_shndx != SHN_UNDEF)
            g_array_append_val(list, symbol);
    }
}

static bool in_got(uint64_t address, const GElf_Shdr *got) {
    return address - got->sh_addr < got->sh_size;
}

static void add_relocations(struct symbols *symbols, Elf *elf, Elf_Scn *section, size_t table) {
    GElf_Shdr header;
    Elf_Scn *names = elf_getscn(elf, table);
    if (!gelf_getshdr(names, &header) || header.sh_type != SHT_DYNSYM)
        return;
    Elf_Data *data = elf_getdata(section, NULL), *symbol_data = elf_getdata(names, NULL);
    GElf_Shdr got = {0};
    gelf_getshdr(section_named(elf, ".got"), &got);
    GElf_Ehdr file;
    const struct architecture *arch =
        gelf_getehdr(elf, &file) ? architecture_of_machine(file.e_machine) : NULL;
    GElf_Rela relocation;
    GElf_Sym raw;
    for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
        int index = (int)GELF_R_SYM(relocation.r_info);
        if (!gelf_getsym(symbol_data, index, &raw))
            continue;
        struct elf_symbol slot = {{relocation.r_offset, relocation.r_offset + sizeof(uint64_t)},
                                  index ? elf_strptr(elf, header.sh_link, raw.st_name) : NULL,
                                  (uint64_t)relocation.r_addend,
                                  .definition = raw.st_shndx == SHN_UNDEF ? 0 : raw.st_value};
        if (slot.name || in_got(relocation.r_offset, &got) ||
            (arch && GELF_R_TYPE(relocation.r_info) == arch->tls_descriptor))
            g_array_append_val(symbols->slots, slot);
    }
}

/* The same name comes up in each table, with or without a version after an @. */
static bool same_name(const char *a, const char *b) {
    size_t length = strcspn(a, "@");
    return length == strcspn(b, "@") && strncmp(a, b, length) == 0;
}

static void sort_variables(GArray *variables) {
    ranges_sort(variables);
    struct elf_symbol *all = (struct elf_symbol *)(void *)variables->data;
    for (guint first = 0, end = 0; first < variables->len;) {
        bool aliased = false;
        for (; end < variables->len && all[end].range.start == all[first].range.start; end++)
            aliased |= !same_name(all[first].name, all[end].name);
        for (; first < end; first++)
            all[first].is_aliased = aliased;
    }
}

void symbols_add(struct symbols *symbols, Elf *elf) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            add_table(symbols, elf, section, header.sh_link,
                      header.sh_type == SHT_DYNSYM
                          ? elf_getdata(section_named(elf, ".gnu.version"), NULL)
                          : NULL);
        else if (header.sh_type == SHT_RELA)
            add_relocations(symbols, elf, section, header.sh_link);
    }
    ranges_sort(symbols->functions);
    sort_variables(symbols->objects);
    sort_variables(symbols->thread_locals);
    ranges_sort(symbols->slots);
    g_clear_pointer(&symbols->functions_by_name, g_hash_table_unref);
}

const struct elf_symbol *symbols_function(struct symbols *symbols, const char *name) {
    if (!symbols->functions_by_name) {
        symbols->functions_by_name = g_hash_table_new(g_str_hash, g_str_equal);
        ARRAY_EACH(struct elf_symbol, symbol, symbols->functions)
            if (!g_hash_table_contains(symbols->functions_by_name, symbol->name))
                g_hash_table_insert(symbols->functions_by_name, (char *)symbol->name, symbol);
    }
    return g_hash_table_lookup(symbols->functions_by_name, name);
}

char *elf_symbol_demangle(const char *name) {
    int status;
    char *plain = g_str_has_prefix(name, "_Z") ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    char *result = g_strdup(plain ? plain : name);
    free(plain);
    return result;
}

Elf_Scn *section_named(Elf *elf, const char *name) {
    size_t strings;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &strings) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, strings, header.sh_name), name) == 0)
            return section;
    return NULL;
}
