#include "analyzer/tables/tables.h"

#include "analyzer/debug/export.h"
#include "core/profile/data_source.h"

#include <math.h>

double tables_share(const struct tables *tables, double weight) {
    return tables->weight > 0 ? MIN(weight / tables->weight, 1) : 0;
}

static int64_t count_if_known(int64_t zero_or_unknown, double count) {
    return zero_or_unknown == COUNT_UNKNOWN ? COUNT_UNKNOWN : llround(MIN(count, 0x1p62));
}

struct misses tables_misses(const struct tables *tables, const struct cost *cost) {
    const struct run *run = &tables->cost_table->recording->run;
    int64_t none = run->source == SOURCE_SIM ? 0 : COUNT_UNKNOWN;
    struct misses known = run->source == SOURCE_HARDWARE
                              ? data_source_no_misses(run->abilities)
                              : (struct misses){none, none, none, none, none, none};
    return (struct misses){
        count_if_known(known.l1, cost->l1),     count_if_known(known.l2, cost->l2),
        count_if_known(known.llc, cost->llc),   count_if_known(known.tlb, cost->tlb),
        count_if_known(known.hitm, cost->hitm), count_if_known(known.conflict, cost->conflict)};
}

struct estimates tables_estimates(const struct tables *tables, const struct cost *cost) {
    struct misses known = tables_misses(tables, cost);
    struct estimates all = cost->estimated;
    if (tables->cost_table->recording->run.source != SOURCE_HARDWARE)
        return all;
    return (struct estimates){known.l1 < 0 ? NAN : all.l1, known.l2 < 0 ? NAN : all.l2,
                              known.llc < 0 ? NAN : all.llc, known.tlb < 0 ? NAN : all.tlb,
                              known.hitm < 0 ? NAN : all.hitm};
}

enum level cost_level(const struct cost *cost) {
    enum level worst = LEVEL_UNKNOWN;
    for (enum level level = LEVEL_L1; level < LEVEL_COUNT; level++)
        if (cost->by_level[level] > (worst ? cost->by_level[worst] : 0))
            worst = level;
    return worst;
}

int32_t tables_type(struct tables *tables, const struct data_type *record) {
    const char *name = names_of_type(sites_names(tables->cost_table->sites), record);
    int32_t number = GPOINTER_TO_INT(g_hash_table_lookup(tables->type_indices, name));
    if (!number) {
        struct type type;
        export_type(tables->profile, record, name, &type);
        number = (int32_t)g_array_append_val(tables->types, type)->len;
        g_hash_table_insert(tables->type_indices, (void *)name, GINT_TO_POINTER(number));
    }
    return number - 1;
}

int32_t tables_site(const struct tables *tables, const struct code_site *site) {
    return GPOINTER_TO_INT(g_hash_table_lookup(tables->site_indices, site)) - 1;
}

struct tables *tables_new(struct profile *profile, const struct cost_table *cost_table) {
    struct tables *tables = g_new(struct tables, 1);
    *tables = (struct tables){
        .profile = profile,
        .cost_table = cost_table,
        .usable = speeds_usable_geometry(&cost_table->recording->speeds,
                                         cost_table->recording->run.geometry),
        .first_touches = g_hash_table_new(g_str_hash, g_str_equal),
        .types = g_array_new(false, false, sizeof(struct type)),
        .fields = g_array_new(false, false, sizeof(struct field)),
        .sites = g_array_new(false, false, sizeof(struct site)),
        .field_names = g_ptr_array_new(),
        .type_indices = g_hash_table_new(g_str_hash, g_str_equal),
        .field_indices = g_hash_table_new(NULL, NULL),
        .site_indices = g_hash_table_new(NULL, NULL),
    };
    if (cost_table->recording->run.source == SOURCE_TIMER)
        profile->usable_llc = tables->usable.llc;
    /* A simulated run gives the same answer on every machine. */
    if (cost_table->recording->run.source != SOURCE_SIM &&
        speeds_are_measured(&cost_table->recording->speeds))
        profile->speeds = cost_table->recording->speeds;
    for (guint i = 0; i < cost_table->entries->len; i++)
        tables->weight += cost_table_at(cost_table, i)->cost.weight;
    tables_add_fields(tables);
    tables_add_sites(tables);
    return tables;
}

void tables_finish(struct tables *tables) {
    PROFILE_FILL(tables->profile, tables->profile->types, tables->types);
    PROFILE_FILL(tables->profile, tables->profile->fields, tables->fields);
    PROFILE_FILL(tables->profile, tables->profile->sites, tables->sites);
}

void tables_free(struct tables *tables) {
    g_array_unref(tables->types);
    g_array_unref(tables->fields);
    g_array_unref(tables->sites);
    g_ptr_array_unref(tables->field_names);
    g_hash_table_unref(tables->first_touches);
    g_hash_table_unref(tables->type_indices);
    g_hash_table_unref(tables->field_indices);
    g_hash_table_unref(tables->site_indices);
    g_free(tables);
}
