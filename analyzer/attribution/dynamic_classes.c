#include "analyzer/attribution/dynamic_classes.h"

enum { ANCESTORS_MAX = 64 };

static void class_free(void *class) {
    g_free(((struct dynamic_class *)class)->name);
    g_free(class);
}

GHashTable *dynamic_classes_new(void) {
    return g_hash_table_new_full(linked_address_hash, linked_address_equal, class_free, NULL);
}

static void identify(struct dynamic_class *class) {
    static const char lead[] = "vtable for ";
    struct module_files *module = class->vtable.module;
    const struct elf_symbol *symbol =
        module && module_code(module)
            ? ranges_find(module_symbols(module)->objects, class->vtable.address)
            : NULL;
    g_autofree char *text = symbol ? elf_symbol_demangle(symbol->name) : NULL;
    if (!text || !g_str_has_prefix(text, lead))
        return;
    class->name = g_strdup(text + strlen(lead));
    Dwarf_Die die;
    if (module_debug(module) && debug_info_definition(module->debug, class->name, &die))
        class->type = data_type_read(module->debug, &die);
}

const struct dynamic_class *dynamic_class_at(GHashTable *classes, struct linked_address vtable) {
    struct dynamic_class *class = g_hash_table_lookup(classes, &vtable);
    if (!class) {
        class = g_memdup2(&(struct dynamic_class){.vtable = vtable}, sizeof *class);
        g_hash_table_add(classes, class);
        identify(class);
    }
    return class->name ? class : NULL;
}

static int64_t search_bases(const struct data_type *derived, const struct data_type *base,
                            int *steps) {
    if (data_type_same(derived, base))
        return 0;
    LIST_EACH(member, data_type_opened(derived)->members) {
        int64_t within =
            member->kind == MEMBER_BASE && member->type->kind == DATA_RECORD && --*steps > 0
                ? search_bases(member->type, base, steps)
                : -1;
        if (within >= 0)
            return (int64_t)member->offset + within;
    }
    return -1;
}

int64_t base_offset_in(const struct data_type *derived, const struct data_type *base) {
    int steps = ANCESTORS_MAX;
    return derived->kind == DATA_RECORD ? search_bases(derived, base, &steps) : -1;
}
