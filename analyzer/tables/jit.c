#include "analyzer/tables/jit.h"

#include "analyzer/debug/jit_symbols.h"

enum { FUNCTIONS_SHOWN = 5 };
#define SHARE_SHOWN_MIN 0.005

/* `names` is by row. Processes may have different code at one address, which then stays unnamed. */
static void offer_name(const struct tables *tables, const char **names, uint32_t entry,
                       const char *name) {
    if (!name || entry == UNATTRIBUTED)
        return;
    const struct code_site *site = cost_table_at(tables->cost_table, entry)->shown;
    int32_t row = tables_site(tables, site);
    if (row != NONE && gap_of_module(site->module) == GAP_JIT)
        names[row] = !names[row] || g_str_equal(names[row], name) ? name : "";
}

void jit_name_sites(struct tables *tables) {
    const struct cost_table *cost_table = tables->cost_table;
    const struct recording *recording = cost_table->recording;
    if (!recording->jit_symbols->len)
        return;
    SCOPED(jit_symbols) symbols = jit_symbols_new(recording);
    g_autofree const char **names = g_new0(const char *, tables->sites->len + 1);
    LIST_EACH(index, cost_table->samples) {
        const struct sample *sample = cost_table_sample(cost_table, *index);
        offer_name(tables, names, cost_table->of_sample[*index],
                   jit_symbols_name(symbols, sample->pid, sample->ip));
    }
    for (guint i = 0; i < recording->counter_sets->len; i++) {
        const struct counter_set *set =
            &g_array_index(recording->counter_sets, struct counter_set, i);
        offer_name(tables, names, cost_table->of_counter_set[i],
                   jit_symbols_name(symbols, set->pid, set->ip));
    }
    for (guint row = 0; row < tables->sites->len; row++)
        if (names[row])
            g_array_index(tables->sites, struct site, row).function =
                profile_text(tables->profile, names[row]);
}

/* Each name to a double. */
static GHashTable *time_by_function(const struct cost_table *cost_table) {
    SCOPED(jit_symbols) symbols = jit_symbols_new(cost_table->recording);
    GHashTable *times = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    LIST_EACH(index, cost_table->samples) {
        const struct sample *sample = cost_table_sample(cost_table, *index);
        const char *name = jit_symbols_name(symbols, sample->pid, sample->ip);
        if (!name || sample->flags & SAMPLE_IN_KERNEL)
            continue;
        double *time = g_hash_table_lookup(times, name);
        if (!time)
            g_hash_table_insert(times, (char *)name, time = g_new0(double, 1));
        *time += (double)sample->weight;
    }
    return times;
}

static int by_time(const void *a, const void *b, void *times) {
    const double *first = g_hash_table_lookup(times, a), *second = g_hash_table_lookup(times, b);
    return COMPARE(*second, *first) ?: strcmp(a, b);
}

char *jit_describe_time(const struct cost_table *cost_table) {
    g_autoptr(GHashTable) times = time_by_function(cost_table);
    g_autoptr(GList) names = g_list_sort_with_data(g_hash_table_get_keys(times), by_time, times);
    if (!names)
        return g_strdup("; to name its functions, record while the runtime writes "
                        "/tmp/perf-PID.map");
    GString *text = g_string_new(". Its costliest functions:");
    const GList *name = names;
    for (int shown = 0; name && shown < FUNCTIONS_SHOWN; shown++, name = name->next) {
        double share = *(double *)g_hash_table_lookup(times, name->data) / cost_table->run_weight;
        if (shown && share < SHARE_SHOWN_MIN)
            break;
        g_string_append_printf(text, "%s %s (%.0f%%)", shown ? "," : "", (char *)name->data,
                               100 * share);
    }
    return g_string_free(text, false);
}
