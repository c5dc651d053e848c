#include "analyzer/debug/unit_index.h"

#include "analyzer/debug/data_type.h"
#include "analyzer/debug/name_index.h"
#include "analyzer/debug/split.h"
#include "analyzer/debug/template_names.h"

static int by_address(const void *a, const void *b, G_GNUC_UNUSED void *unused) {
    return COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

struct debug_info *debug_info_open(struct binary *binary, struct binary *shared, GError **error) {
    return debug_info_open_among(binary, shared, (const char *[]){binary_path(binary), NULL}, NULL,
                                 error);
}

struct debug_info *debug_info_open_among(struct binary *binary, struct binary *shared,
                                         const char *const *paths, const char *const *folders,
                                         GError **error) {
    if (!binary_inflate(binary, error) || (shared && !binary_inflate(shared, error)))
        return NULL;
    Dwarf *dwarf = dwarf_begin_elf(binary_elf(binary), DWARF_C_READ, NULL);
    if (!dwarf) {
        (void)fail(error, "cannot read the debug information of %s: %s; build it again with -g",
                   binary_path(binary), dwarf_errmsg(-1));
        return NULL;
    }
    struct debug_info *info = g_new0(struct debug_info, 1);
    info->dwarf = dwarf;
    info->build_id = g_strdup(binary_build_id(binary));
    info->shared = shared ? dwarf_begin_elf(binary_elf(shared), DWARF_C_READ, NULL) : NULL;
    if (info->shared)
        dwarf_setalt(dwarf, info->shared);
    info->split = split_new(paths, folders);
    info->template_names = template_names_new();
    info->strings = g_string_chunk_new(1 << 16);
    info->types = g_hash_table_new_full(NULL, NULL, NULL, data_type_free);
    info->units = g_hash_table_new_full(NULL, NULL, NULL, unit_free);
    info->scopes = g_hash_table_new(NULL, NULL);
    info->typedefs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    info->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    info->variables_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    info->variables = g_tree_new_full(by_address, NULL, NULL, g_free);
    info->thread_locals = g_tree_new_full(by_address, NULL, NULL, g_free);
    if (section_named(binary_elf(binary), ".gnu_debugaltlink") && !dwarf_getalt(dwarf))
        info->problem = g_strdup_printf("%s shares its types with a file that is missing (see its "
                                        ".gnu_debugaltlink); install that file where it says",
                                        binary_path(binary));
    return info;
}

void debug_info_free(struct debug_info *info) {
    if (!info)
        return;
    GHashTable *tables[] = {info->types,    info->units,       info->scopes,
                            info->typedefs, info->definitions, info->variables_by_name};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_tree_unref(info->variables);
    g_tree_unref(info->thread_locals);
    if (info->unit_ranges)
        g_array_unref(info->unit_ranges);
    g_string_chunk_free(info->strings);
    template_names_free(info->template_names);
    split_free(info->split);
    name_index_free(info->names);
    g_free(info->build_id);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    g_free(info->problem);
    g_free(info);
}

/* A skeleton's entries are in its .dwo file, or in a package of those. */
static bool full_unit(struct debug_info *info, Dwarf_Die *unit, Dwarf_Die *full) {
    uint8_t type;
    *full = *unit;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton)
        return true;
    g_autoptr(GError) error = NULL;
    if (split_unit(info->split, unit, full, &error))
        return true;
    if (error && !info->problem)
        info->problem = g_strdup(error->message);
    return false;
}

/* From the units' own ranges, since clang writes no .debug_aranges. */
bool debug_info_unit_at(struct debug_info *info, uint64_t address, Dwarf_Die *unit) {
    if (!info->unit_ranges) {
        info->unit_ranges = g_array_new(false, false, sizeof(struct die_range));
        uint8_t type;
        for (Dwarf_CU *cu = NULL;
             dwarf_get_units(info->dwarf, cu, &cu, NULL, &type, unit, NULL) == 0;)
            if (type == DW_UT_compile || type == DW_UT_skeleton)
                die_ranges_add(info->unit_ranges, unit);
        ranges_sort(info->unit_ranges);
    }
    const struct die_range *found = ranges_find(info->unit_ranges, address);
    if (found)
        *unit = found->die;
    return found != NULL;
}

bool debug_info_function_at(struct debug_info *info, uint64_t address, Dwarf_Die *function) {
    Dwarf_Die unit, full;
    if (!debug_info_unit_at(info, address, &unit) || !full_unit(info, &unit, &full))
        return false;
    const struct die_range *found = ranges_find(unit_index(info, &full, true)->functions, address);
    if (found)
        *function = found->die;
    return found != NULL;
}

/* The index of names leaves these out, as each has a file of its own to open. */
static bool index_next_split_unit(struct debug_info *info) {
    Dwarf_Die unit, full;
    uint8_t type = 0;
    while (!info->all_split_indexed && type != DW_UT_skeleton)
        info->all_split_indexed = dwarf_get_units(info->dwarf, info->last_split, &info->last_split,
                                                  NULL, &type, &unit, NULL) != 0;
    if (!info->all_split_indexed && unit.addr && full_unit(info, &unit, &full))
        unit_index(info, &full, false);
    if (!info->all_split_indexed)
        return true;
    if (!split_next_type_unit(info->split, &unit))
        return false;
    unit_index(info, &unit, false);
    return true;
}

/* Reads the units that may define it, up to one that defines `name` if that is given. */
static void index_units_with(struct debug_info *info, uint64_t key, const char *name) {
    info->names = info->names ?: name_index_new(info->dwarf, info->build_id);
    const struct name_entry *end, *entry = name_index_find(info->names, key, &end);
    for (Dwarf_Die unit; entry != end && !(name && g_hash_table_contains(info->definitions, name));
         entry++)
        if (name_entry_unit(info->dwarf, entry, &unit))
            unit_index(info, &unit, false);
}

static bool find_in(GHashTable *table, const void *key, Dwarf_Die *die) {
    const Dwarf_Die *found = g_hash_table_lookup(table, key);
    if (found)
        *die = *found;
    return found != NULL;
}

bool debug_info_variable_named(struct debug_info *info, const char *name, Dwarf_Die *die) {
    /* A copy of a library's variable carries its version: "stdout@GLIBC_2.2.5". */
    g_autofree char *plain = g_strndup(name, strcspn(name, "@"));
    return find_in(info->variables_by_name, plain, die);
}

static bool variable_indexed(struct debug_info *info, GTree *tree, uint64_t address,
                             const struct elf_symbol *symbol, struct static_variable *variable) {
    GTreeNode *after = g_tree_upper_bound(tree, GSIZE_TO_POINTER(address));
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(tree);
    if (!node)
        return false;
    *variable = *(struct static_variable *)g_tree_node_value(node);
    if (symbol && symbol->range.start == variable->address)
        return true;
    return address - variable->address <
           (variable->size ?: data_type_of(info, &variable->die)->size);
}

bool debug_info_variable_at(struct debug_info *info, uint64_t address, bool thread_local,
                            const struct elf_symbol *symbol, struct static_variable *variable) {
    GTree *tree = thread_local ? info->thread_locals : info->variables;
    /* Which of its names is known would otherwise depend on the units read so far. */
    if (symbol && symbol->is_aliased)
        index_units_with(info, name_key_of_address(symbol->range.start), NULL);
    while (symbol && symbol->is_aliased && index_next_split_unit(info))
        ;
    if (variable_indexed(info, tree, address, symbol, variable))
        return true;
    /* Virtual tables, type information and guard variables have symbols but no entries. */
    if (!symbol || g_str_has_prefix(symbol->name, "_ZT") || g_str_has_prefix(symbol->name, "_ZG"))
        return false;
    Dwarf_Die declared;
    if (debug_info_variable_named(info, symbol->name, &declared) &&
        data_type_of(info, &declared)->size == symbol->range.end - symbol->range.start) {
        *variable = (struct static_variable){.die = declared, .address = symbol->range.start};
        return true;
    }
    index_units_with(info, name_key_of_address(symbol->range.start), NULL);
    while (!g_tree_lookup(tree, GSIZE_TO_POINTER(symbol->range.start)) &&
           index_next_split_unit(info))
        ;
    return variable_indexed(info, tree, address, symbol, variable);
}

bool debug_info_definition(struct debug_info *info, const char *name, Dwarf_Die *die) {
    if (find_in(info->definitions, name, die))
        return true;
    index_units_with(info, name_key_exact(name), name);
    index_units_with(info, name_key_loose(name), name);
    while (!find_in(info->definitions, name, die))
        if (!index_next_split_unit(info))
            return false;
    return true;
}

GList *debug_info_definition_names(struct debug_info *info) {
    Dwarf_Die top;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0;)
        if (top.addr)
            unit_index(info, &top, false);
    while (index_next_split_unit(info))
        ;
    return g_hash_table_get_keys(info->definitions);
}

const char *debug_info_name(struct debug_info *info, Dwarf_Die *die) {
    Dwarf_Die origin = *die, unit;
    Dwarf_Attribute link;
    for (int i = 0; i < NESTING_MAX && (dwarf_attr(&origin, DW_AT_abstract_origin, &link) ||
                                        dwarf_attr(&origin, DW_AT_specification, &link));
         i++)
        if (!dwarf_formref_die(&link, &origin))
            return NULL;
    if (dwarf_diecu(&origin, &unit, NULL, NULL))
        unit_index(info, &unit, false);
    const char *name = dwarf_diename(die);
    if (name == dwarf_diename(&origin))
        name = template_names_complete(info->template_names, &origin, info->language);
    if (!name && find_in(info->typedefs, die->addr, &origin))
        name = dwarf_diename(&origin);
    const char *scope = g_hash_table_lookup(info->scopes, origin.addr);
    if (!name || !scope)
        return name;
    g_autofree char *qualified = g_strconcat(scope, "::", name, NULL);
    return g_string_chunk_insert_const(info->strings, qualified);
}
