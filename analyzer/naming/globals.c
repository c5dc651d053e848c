#include "analyzer/naming/globals.h"

#include <gelf.h>

/* What is known of one stored piece of a variable. */
struct known_global {
    struct global global; /* at its first byte */
    GHashTable *labels;   /* by offset and shape */
};

static void set_variable(struct module_files *module, Dwarf_Die *die, struct global *global) {
    global->variable = (struct variable){debug_info_name(module->debug, die) ?: "(unnamed)",
                                         module->debug, *die, false};
    global->type = data_type_of(module->debug, die);
    global->size = global->type->size;
}

bool global_at(struct module_files *module, uint64_t address, bool thread_local,
               struct global *global) {
    const struct symbols *symbols = module_symbols(module);
    const struct elf_symbol *symbol =
        ranges_find(thread_local ? symbols->thread_locals : symbols->objects, address);
    struct static_variable found;
    *global = (struct global){0};
    if (module->debug &&
        debug_info_variable_at(module->debug, address, thread_local, symbol, &found) &&
        dwarf_diename(&found.die)) {
        set_variable(module, &found.die, global);
        global->offset = (int64_t)(address - found.address + found.offset);
        global->extent =
            (struct range){found.address, found.address + (found.size ?: global->size)};
        if (symbol && symbol->range.start == found.address)
            global->extent = symbol->range;
        return true;
    }
    /* The rest of the read-only data is the compiler's: virtual tables, switches, literals. */
    if (!symbol || g_str_has_prefix(symbol->name, "_ZT") ||
        g_str_has_prefix(symbol->name, "CSWTCH.") || symbol->name[0] == '.')
        return false;
    g_autofree char *name = elf_symbol_demangle(symbol->name);
    global->variable.name = g_intern_string(name);
    global->offset = (int64_t)(address - symbol->range.start);
    global->size = symbol->range.end - symbol->range.start;
    global->extent = symbol->range;
    return true;
}

bool global_of_slot(struct module_files *module, uint64_t slot, bool thread_local, int64_t offset,
                    struct global *global) {
    const struct elf_symbol *found = ranges_find(module_symbols(module)->slots, slot);
    Dwarf_Die die;
    if (found && !found->name) {
        /* __tls_get_addr takes two words, of which the second is the offset in the block. */
        size_t available = 0;
        const uint8_t *second = binary_bytes(module->code, slot + WORD_SIZE, &available);
        uint64_t start = found->addend;
        if (thread_local && !start && available >= WORD_SIZE &&
            !ranges_find(module_symbols(module)->slots, slot + WORD_SIZE))
            memcpy(&start, second, sizeof start);
        return global_at(module, start + offset, thread_local, global);
    }
    const struct elf_symbol *defined =
        found && !thread_local ? ranges_find(module_symbols(module)->objects, found->definition)
                               : NULL;
    if (defined && defined->is_aliased && global_at(module, found->definition, false, global)) {
        global->offset += offset;
        return true;
    }
    if (!found || !module->debug || !debug_info_variable_named(module->debug, found->name, &die))
        return false;
    *global = (struct global){.offset = offset};
    set_variable(module, &die, global);
    return true;
}

bool global_in_thread(struct module_files *module, int64_t offset, struct global *global) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary_elf(module->code), i, &segment); i++) {
        uint64_t within =
            (uint64_t)offset - binary_architecture(module->code)
                                   ->tls_block_offset(segment.p_memsz, MAX(segment.p_align, 1));
        if (segment.p_type == PT_TLS)
            return within < segment.p_memsz && global_at(module, within, true, global);
    }
    return false;
}

static void known_free(void *pointer) {
    g_hash_table_unref(((struct known_global *)pointer)->labels);
    g_free(pointer);
}

static int by_extent(const void *a, const void *b, G_GNUC_UNUSED void *unused) {
    const struct range *left = a, *right = b;
    return left->end <= right->start ? -1 : left->start >= right->end;
}

static struct known_global *known_at(struct module_files *module, uint64_t address) {
    if (!module->globals)
        module->globals = g_tree_new_full(by_extent, NULL, NULL, known_free);
    struct range byte = {address, address + 1};
    struct known_global *known = g_tree_lookup(module->globals, &byte);
    if (known)
        return known;
    known = g_new0(struct known_global, 1);
    known->labels = g_hash_table_new(NULL, NULL);
    if (global_at(module, address, false, &known->global) &&
        !g_tree_lookup(module->globals, &known->global.extent) &&
        range_holds(known->global.extent, address))
        known->global.offset -= (int64_t)(address - known->global.extent.start);
    else
        known->global = (struct global){.extent = byte};
    g_tree_insert(module->globals, &known->global.extent, known);
    return known;
}

/* The offset has lost its indices, so the label must stand for every element of a member array. */
static const struct label *label_any_element(struct names *names, struct reading *reading,
                                             const struct variable *variable) {
    struct leaf *leaf = reading->leaves;
    if (leaf->holder && leaf->element_size && leaf->size) {
        reading->varies = true;
        leaf->used_offset = reading->object_offset - reading->offset + leaf->offset;
        leaf->used_size = leaf->size;
    }
    return names_label(names, reading, variable, NULL);
}

const struct label *global_label(struct module_files *module, struct names *names, uint64_t address,
                                 const struct access_shape *shape) {
    struct known_global *known = known_at(module, address);
    const struct global *global = &known->global;
    if (!global->variable.name)
        return NULL;
    uint64_t offset = global->offset + address - global->extent.start;
    offset = global->type ? offset_without_indices(global->type, offset) : 0;
    void *key = GSIZE_TO_POINTER((offset << 16 | (shape->size & 0x3fff) << 2 | shape->class) ^
                                 (shape->bits ^ (uint64_t)shape->unused << 8 ^ shape->period) *
                                     0x9e3779b97f4a7c15);
    void *label;
    if (g_hash_table_lookup_extended(known->labels, key, NULL, &label))
        return label;
    struct reading reading;
    struct displacement where = {.constant = (int64_t)offset};
    if (!global->type)
        label = (void *)names_label_symbol(names, &global->variable, global->size);
    else if (reading_make(global->type, false, &where, shape, &reading))
        label = (void *)label_any_element(names, &reading, &global->variable);
    else
        label = NULL;
    g_hash_table_insert(known->labels, key, label);
    return label;
}
