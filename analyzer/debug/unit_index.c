#include "analyzer/debug/unit_index.h"

#include "analyzer/debug/template_names.h"

enum { QUALIFIED_NAME_MAX = 4096 };

struct scan {
    struct debug_info *info;
    GArray *functions; /* or NULL */
};

void die_ranges_add(GArray *ranges, Dwarf_Die *die) {
    struct die_range entry = {.die = *die};
    Dwarf_Addr base;
    for (ptrdiff_t at = 0;
         (at = dwarf_ranges(die, at, &base, &entry.range.start, &entry.range.end)) > 0;)
        /* The linker leaves the code that it discarded at or near address 0. */
        if (entry.range.start > 1 && entry.range.start < entry.range.end)
            g_array_append_val(ranges, entry);
}

static void remember(GHashTable *table, const void *key, const Dwarf_Die *die) {
    if (!g_hash_table_contains(table, key))
        g_hash_table_insert(table, (void *)key, g_memdup2(die, sizeof *die));
}

/* Of a variable's names, the most public comes first, as `environ` does before `__environ`. */
static bool comes_first(Dwarf_Die *variable, Dwarf_Die *other) {
    const char *ours = dwarf_diename(variable), *theirs = dwarf_diename(other);
    if (!ours || !theirs)
        return ours;
    return (COMPARE(strspn(ours, "_"), strspn(theirs, "_")) ?: strcmp(ours, theirs)) < 0;
}

static void add_piece(void *context, struct static_variable *piece) {
    struct debug_info *info = context;
    GTree *tree = piece->is_thread_local ? info->thread_locals : info->variables;
    struct static_variable *known = g_tree_lookup(tree, GSIZE_TO_POINTER(piece->address));
    if (!known || comes_first(&piece->die, &known->die))
        g_tree_insert(tree, GSIZE_TO_POINTER(piece->address), g_memdup2(piece, sizeof *piece));
}

static void add_variable(struct debug_info *info, Dwarf_Die *die, bool in_function) {
    const char *name = in_function && !dwarf_hasattr(die, DW_AT_external)
                           ? NULL
                           : die_string(die, DW_AT_linkage_name) ?: dwarf_diename(die);
    if (name)
        remember(info->variables_by_name, name, die);
    static_variable_each(die, add_piece, info);
}

static void add_typedef(struct debug_info *info, Dwarf_Die *die, const char *name) {
    Dwarf_Die target;
    if (!name || !die_follow(die, DW_AT_type, &target))
        return;
    if (die_is_record(&target) && !dwarf_diename(&target))
        remember(info->typedefs, target.addr, die);
    /* Kept apart, as a struct of the same name comes first. */
    g_autofree char *key = g_strconcat("typedef ", name, NULL);
    remember(info->definitions, g_string_chunk_insert_const(info->strings, key), die);
}

static const char *qualify(struct debug_info *info, Dwarf_Die *die, const char *scope) {
    Dwarf_Die other;
    if (dwarf_hasattr(die, DW_AT_specification) && die_follow(die, DW_AT_specification, &other))
        scope = g_hash_table_lookup(info->scopes, other.addr);
    bool is_stub = dwarf_hasattr(die, DW_AT_signature) && die_follow(die, DW_AT_signature, &other);
    const char *name =
        template_names_complete(info->template_names, is_stub ? &other : die, info->language);
    if (!name || !scope || strlen(scope) > QUALIFIED_NAME_MAX)
        return name;
    g_autofree char *qualified = g_strconcat(scope, "::", name, NULL);
    return g_string_chunk_insert_const(info->strings, qualified);
}

static void scan_children(struct scan *scan, Dwarf_Die *parent, const char *scope, bool in_function,
                          int depth) {
    struct debug_info *info = scan->info;
    if (depth > NESTING_MAX)
        return;
    CHILD_EACH(child, parent) {
        int tag = dwarf_tag(&child);
        if (scope && (tag != DW_TAG_member || dwarf_hasattr(&child, DW_AT_declaration)))
            g_hash_table_insert(info->scopes, child.addr, (void *)scope);
        Dwarf_Die imported;
        if (tag == DW_TAG_namespace) {
            scan_children(scan, &child, qualify(info, &child, scope) ?: scope, false, depth + 1);
        } else if (die_is_record(&child)) {
            const char *name = qualify(info, &child, scope);
            if (name && !dwarf_hasattr(&child, DW_AT_declaration) &&
                dwarf_hasattr(&child, DW_AT_byte_size))
                remember(info->definitions, name, &child);
            scan_children(scan, &child, name ?: scope, false, depth + 1);
        } else if (tag == DW_TAG_typedef) {
            add_typedef(info, &child, qualify(info, &child, scope));
        } else if (tag == DW_TAG_variable) {
            add_variable(info, &child, in_function);
        } else if (tag == DW_TAG_imported_unit && die_follow(&child, DW_AT_import, &imported)) {
            unit_index(info, &imported, false);
        } else if (scan->functions && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)) {
            if (tag == DW_TAG_subprogram)
                die_ranges_add(scan->functions, &child);
            scan_children(scan, &child, NULL, true, depth + 1);
        }
    }
}

struct unit *unit_index(struct debug_info *info, Dwarf_Die *die, bool code) {
    struct unit *unit = g_hash_table_lookup(info->units, die->addr);
    if (unit && (unit->functions || !code))
        return unit;
    if (!unit) {
        unit = g_new0(struct unit, 1);
        g_hash_table_insert(info->units, die->addr, unit);
    }
    if (code)
        unit->functions = g_array_new(false, false, sizeof(struct die_range));
    info->language = die_language(die, info->language);
    template_names_see_unit(info->template_names, die);
    struct scan scan = {info, unit->functions};
    if (++info->import_depth <= NESTING_MAX)
        scan_children(&scan, die, NULL, false, 0);
    info->import_depth--;
    if (code)
        ranges_sort(unit->functions);
    return unit;
}

void unit_free(void *pointer) {
    struct unit *unit = pointer;
    if (unit->functions)
        g_array_unref(unit->functions);
    g_free(unit);
}
