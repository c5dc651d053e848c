#include "analyzer/naming/exports.h"

#include <gelf.h>

enum { VERSION_HIDDEN = 0x8000 };

static const struct callee chosen_key = {UINT64_MAX, ""};

struct listing {
    struct callee key;
    struct export export;
};

/* Each export is listed under its name, and under its address. */
static void add_export(GHashTable *table, struct export export) {
    if (g_hash_table_contains(table, &(struct callee){0, export.function.name}))
        return;
    struct callee place = export.is_chosen_at_load ? chosen_key : export.function;
    export.next = g_hash_table_lookup(table, &place);
    struct listing *listing =
        g_memdup2(&(struct listing){{0, export.function.name}, export}, sizeof *listing);
    g_hash_table_insert(table, listing, &listing->export);
    g_hash_table_insert(table, g_memdup2(&place, sizeof place), &listing->export);
}

static GHashTable *exports_of(struct module_files *module) {
    if (module->exports)
        return module->exports;
    module->exports = g_hash_table_new_full(callee_hash, callee_equal, g_free, NULL);
    Elf *elf = binary_elf(module->code);
    Elf_Scn *section = section_named(elf, ".dynsym");
    Elf_Data *data = elf_getdata(section, NULL);
    Elf_Data *versions = elf_getdata(section_named(elf, ".gnu.version"), NULL);
    GElf_Shdr header;
    GElf_Sym raw;
    GElf_Versym version;
    if (!data || !gelf_getshdr(section, &header))
        return module->exports;
    for (int i = 0; gelf_getsym(data, i, &raw); i++) {
        int type = GELF_ST_TYPE(raw.st_info);
        char *name = elf_strptr(elf, header.sh_link, raw.st_name);
        bool is_old =
            versions && gelf_getversym(versions, i, &version) && (version & VERSION_HIDDEN);
        if (name && raw.st_value && raw.st_value != chosen_key.address &&
            raw.st_shndx != SHN_UNDEF && !is_old && (type == STT_FUNC || type == STT_GNU_IFUNC))
            add_export(module->exports,
                       (struct export){{raw.st_value, name}, type == STT_GNU_IFUNC, NULL});
    }
    return module->exports;
}

static const struct export *find(struct module_files *module, struct callee key) {
    return g_hash_table_lookup(exports_of(module), &key);
}

const struct export *export_named(struct module_files *module, const char *name) {
    return find(module, (struct callee){0, name});
}

const struct export *exports_at(struct module_files *module, uint64_t address) {
    return find(module, (struct callee){address, ""});
}

const struct export *exports_chosen_at_load(struct module_files *module) {
    return find(module, chosen_key);
}
