#include "analyzer/naming/folding.h"

#include "analyzer/debug/unit_index.h"

const char *function_linker_name(Dwarf_Die *function) {
    return die_string(function, DW_AT_linkage_name) ?: die_string(function, DW_AT_MIPS_linkage_name) ?: dwarf_diename(function) ?: "";
}

/* Without a version, or a suffix such as .isra.0 or .localalias. Rust's names have pairs of dots.
 */
static char *plain_name(const char *symbol) {
    size_t length = strcspn(symbol, "@");
    for (size_t i = 1; i < length; i++)
        if (symbol[i] == '.' && symbol[i - 1] != '.' && symbol[i + 1] != '.')
            length = i;
    return g_strndup(symbol, length);
}

/* gcc gives a static C++ function no linkage name, so its entry goes by this. */
static char *source_name(const char *symbol) {
    g_autofree char *full = elf_symbol_demangle(symbol);
    char *end = g_strrstr(full, "(");
    if (end)
        *end = 0;
    const char *scope = g_strrstr(full, "::");
    return g_strdup(scope ? scope + 2 : full);
}

/* A constructor's variants have several symbols, which demangle alike. */
static bool is_same_function(const void *a, const void *b) {
    g_autofree char *left = elf_symbol_demangle(a), *right = elf_symbol_demangle(b);
    return strcmp(left, right) == 0;
}

/* Of the symbols up to `last` that start where it does. */
static GPtrArray *names_at(GArray *symbols, const struct elf_symbol *last) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const struct elf_symbol *all = (const void *)symbols->data;
    for (ptrdiff_t i = last - all; i >= 0 && all[i].range.start == last->range.start; i--) {
        char *name = plain_name(all[i].name);
        if (g_hash_table_contains(seen, name)) {
            g_free(name);
            continue;
        }
        g_hash_table_add(seen, name);
        g_ptr_array_add(names, name);
    }
    return names;
}

static bool are_several(const GPtrArray *names) {
    for (guint i = 1; i < names->len; i++)
        if (!is_same_function(names->pdata[0], names->pdata[i]))
            return true;
    return false;
}

static void note_definitions(GHashTable *wanted, Dwarf_Die *scope, int depth) {
    CHILD_EACH(child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_namespace && depth < NESTING_MAX)
            note_definitions(wanted, &child, depth + 1);
        if (tag != DW_TAG_subprogram ||
            !(dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges)))
            continue;
        GArray *found = g_hash_table_lookup(wanted, function_linker_name(&child));
        if (found)
            g_array_append_val(found, child);
    }
}

static void want(GHashTable *wanted, char *name) {
    g_hash_table_insert(wanted, name, g_array_new(false, false, sizeof(Dwarf_Die)));
}

/* The definitions of every name that shares its address, from one pass over all units. */
static GHashTable *aliased_definitions(struct module_files *module) {
    if (module->aliased)
        return module->aliased;
    module->aliased =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    GArray *symbols = module_symbols(module)->functions;
    const struct elf_symbol *all = (const void *)symbols->data;
    for (guint i = 1; i < symbols->len; i++) {
        if (all[i - 1].range.start != all[i].range.start ||
            (i + 1 < symbols->len && all[i + 1].range.start == all[i].range.start))
            continue;
        g_autoptr(GPtrArray) names = names_at(symbols, &all[i]);
        for (guint k = 0; names->len > 1 && k < names->len; k++) {
            want(module->aliased, g_strdup(names->pdata[k]));
            want(module->aliased, source_name(names->pdata[k]));
        }
    }
    Dwarf_Die unit, split;
    uint8_t type;
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units(module->debug->dwarf, cu, &cu, NULL, &type, &unit, &split) == 0;)
        if (unit.addr)
            note_definitions(module->aliased, type == DW_UT_skeleton && split.addr ? &split : &unit,
                             0);
    return module->aliased;
}

/* A linker points a folded function's entry at the copy that it kept, or at nothing. */
static bool add_definitions(GArray *functions, GArray *definitions, uint64_t start) {
    bool found = false;
    for (guint i = 0; definitions && i < definitions->len; i++) {
        Dwarf_Die *definition = &g_array_index(definitions, Dwarf_Die, i);
        g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct die_range));
        die_ranges_add(ranges, definition);
        if (ranges->len && dwarf_haspc(definition, start) != 1)
            continue;
        /* Each unit that uses an inline function has an entry for it. */
        bool is_global = dwarf_hasattr_integrate(definition, DW_AT_external), known = false;
        ARRAY_EACH(Dwarf_Die, other, functions)
            known |= other->addr == definition->addr ||
                     (is_global && other->addr &&
                      strcmp(function_linker_name(other), function_linker_name(definition)) == 0);
        if (!known)
            g_array_append_val(functions, *definition);
        found = true;
    }
    return found;
}

static bool has_variant(const GPtrArray *names, guint index) {
    for (guint i = 0; i < names->len; i++)
        if (i != index && is_same_function(names->pdata[i], names->pdata[index]))
            return true;
    return false;
}

GArray *folded_functions(struct module_files *module, uint64_t start, const Dwarf_Die *kept) {
    /* The system's libraries are full of mere aliases, and ruling those out takes long. */
    if (module_is_system(module))
        return NULL;
    GArray *symbols = module_symbols(module)->functions;
    const struct elf_symbol *symbol = ranges_find(symbols, start);
    g_autoptr(GPtrArray) names =
        symbol && symbol->range.start == start ? names_at(symbols, symbol) : NULL;
    if (!names || !are_several(names))
        return NULL;
    GHashTable *aliased = aliased_definitions(module);
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(Dwarf_Die));
    g_array_append_val(functions, *kept);
    bool some_unknown = false;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *in_source = source_name(name);
        if (add_definitions(functions, g_hash_table_lookup(aliased, name), start) ||
            add_definitions(functions, g_hash_table_lookup(aliased, in_source), start))
            continue;
        /* With no entry, a C name is an alias, and a destructor stands for its base's. But LLVM
         * erases the functions that it merges itself. */
        some_unknown =
            some_unknown || g_str_has_prefix(name, "_R") ||
            (g_str_has_prefix(name, "_Z") && *in_source != '~' && !has_variant(names, i));
    }
    if (some_unknown)
        g_array_append_val(functions, (Dwarf_Die){0});
    return functions->len > 1 ? g_steal_pointer(&functions) : NULL;
}
