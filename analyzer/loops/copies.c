/* Joins the groups that unrolling, or an inlined recursion, made of one access in the source. */
#include "analyzer/loops/region.h"
#include "core/code/paths.h"

/* A label at a line and a column. */
struct origin {
    const struct label *label;
    int line, column;
};

static bool origin_of(const struct region *region, const struct loop_access *access,
                      struct origin *origin) {
    struct debug_info *info = module_debug(region->routine->module);
    uint64_t address = region->routine->function->instructions.items[access->instruction].address;
    Dwarf_Die unit;
    Dwarf_Line *row =
        info && debug_info_unit_at(info, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    *origin = (struct origin){.label = access->label};
    return row && dwarf_lineno(row, &origin->line) == 0 &&
           dwarf_linecol(row, &origin->column) == 0 && origin->line;
}

static void join(const struct function *function, struct group *group, struct group *copy) {
    int32_t one = function->block_of[group_first(group)->instruction],
            other = function->block_of[group_first(copy)->instruction];
    bool run_together = function_dominates(function, one, other) ||
                        function_dominates(function, other, one) ||
                        path_is_certain(function, one) || path_is_certain(function, other);
    group->copies += run_together;
    group->has_alternatives |= !run_together;
    group->others_cost += copy->others_cost;
    g_array_append_vals(group->accesses, copy->accesses->data, copy->accesses->len);
    g_ptr_array_extend(group->entries, copy->entries, NULL, NULL);
    cost_add(&group->cost, &copy->cost, 1);
}

/* Those that step evenly are joined by their addresses already. */
void copies_join(const struct region *region, GArray *groups) {
    g_autoptr(GHashTable) numbers =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; i < groups->len;) {
        struct group *group = &g_array_index(groups, struct group, i);
        g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        guint home = 0;
        ARRAY_EACH(const struct loop_access, access, group->accesses) {
            struct origin origin;
            if (group->steps || !origin_of(region, access, &origin))
                continue;
            g_ptr_array_add(keys, g_bytes_new(&origin, sizeof origin));
            home =
                home ?: GPOINTER_TO_UINT(g_hash_table_lookup(numbers, keys->pdata[keys->len - 1]));
        }
        for (guint k = 0; k < keys->len; k++)
            g_hash_table_insert(numbers, g_bytes_ref(keys->pdata[k]),
                                GUINT_TO_POINTER(home ?: i + 1));
        if (!home) {
            i++;
            continue;
        }
        join(region->routine->function, &g_array_index(groups, struct group, home - 1), group);
        g_array_remove_index(groups, i);
    }
}
