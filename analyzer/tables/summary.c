#include "analyzer/tables/summary.h"

#include "analyzer/tables/allocations.h"
#include "analyzer/tables/jit.h"

#include <math.h>

enum { MODULE_WARNINGS_MAX = 3 };
#define SHARE_WORTH_A_WARNING 0.05
#define JIT_SHARE_WORTH_A_WARNING 0.01
#define UNDECIDED_SHARE_WORTH_A_WARNING 0.2

struct gap_account {
    struct module_files *module;
    enum gap gap;
    double weight;
};

static int by_weight(const void *a, const void *b) {
    return COMPARE(((const struct gap_account *)b)->weight,
                   ((const struct gap_account *)a)->weight);
}

static GArray *sum_gaps(const struct cost_table *cost_table) {
    GArray *gaps = g_array_new(false, false, sizeof(struct gap_account));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < cost_table->entries->len; i++) {
        const struct entry *entry = cost_table_at(cost_table, i);
        struct gap_account gap = {entry->site->module,
                                  entry->in_kernel ? GAP_KERNEL : entry->site->gap, 0};
        if (entry->label || entry->cost.weight <= 0)
            continue;
        void *key = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(gap.module) + gap.gap);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
        if (!number)
            g_hash_table_insert(numbers, key,
                                GUINT_TO_POINTER(number = g_array_append_val(gaps, gap)->len));
        g_array_index(gaps, struct gap_account, number - 1).weight += entry->cost.weight;
    }
    g_array_sort(gaps, by_weight);
    return gaps;
}

static const char *problem_of(const struct module_files *module) {
    return !module ? NULL : module->debug ? module->debug->problem : module->problem;
}

/* Returns its share. */
static double write_unnamed(const struct tables *tables) {
    struct profile *profile = tables->profile;
    g_autoptr(GArray) gaps = sum_gaps(tables->cost_table);
    g_autoptr(GHashTable) warned = g_hash_table_new(NULL, NULL);
    PROFILE_RESERVE(profile, profile->unnamed, gaps->len);
    struct unnamed *unnamed = profile->unnamed.items;
    double weight = 0;
    ARRAY_EACH(struct gap_account, gap, gaps) {
        const char *path = gap->module              ? gap->module->identity.path
                           : gap->gap == GAP_KERNEL ? "[kernel]"
                                                    : "[unknown]";
        *unnamed = (struct unnamed){profile_text(profile, path), gap_reason(gap->gap),
                                    tables_share(tables, gap->weight)};
        if (unnamed->share >= SHARE_WORTH_A_WARNING && problem_of(gap->module) &&
            g_hash_table_size(warned) < MODULE_WARNINGS_MAX &&
            g_hash_table_add(warned, gap->module))
            profile_warn(profile, "%s", problem_of(gap->module));
        weight += gap->weight;
        unnamed++;
    }
    return tables_share(tables, weight);
}

/* The timer cannot tell a memory access in code that has no file, so that time is in no share. */
static double jit_share(const struct cost_table *cost_table) {
    g_autoptr(GList) modules = g_hash_table_get_keys(cost_table->time_by_module);
    double time = 0;
    for (const GList *module = modules; module; module = module->next)
        if (gap_of_module(module->data) == GAP_JIT)
            time += cost_table_time_in(cost_table, module->data);
    return cost_table->run_weight > 0 ? MIN(time / cost_table->run_weight, 1) : 0;
}

struct range summary_span(const struct cost_table *cost_table, const struct sample_filter *filter) {
    const struct recording *recording = cost_table->recording;
    uint64_t from = 0, to = recording->end.time;
    if (!recording->finished && cost_table->samples.count) {
        from = cost_table_sample(cost_table, cost_table->samples.items[0])->time;
        to = cost_table_sample(cost_table, cost_table->samples.items[cost_table->samples.count - 1])
                 ->time;
    }
    if (filter) {
        from = MAX(from, filter->from);
        to = filter->to ? MIN(to, filter->to) : to;
    }
    return (struct range){from, MAX(from, to)};
}

static void warn_of_samples(struct profile *profile, const struct cost *all,
                            const struct sample_filter *filter) {
    const struct totals *totals = &profile->totals;
    bool filtered = filter && (filter->from || filter->to || filter->pids || filter->tids);
    if (profile->run.source == SOURCE_SIM && filter && (filter->from || filter->to))
        profile_warn(
            profile,
            "the simulator counts over the whole run, so --time leaves its counts as they are");
    if (profile->run.source != SOURCE_SIM && all->samples < SAMPLES_TO_JUDGE)
        profile_warn(profile,
                     "too few samples to judge: %.0f at memory accesses, where %d are needed; %s",
                     all->samples, SAMPLES_TO_JUDGE,
                     filtered ? "widen --time, --tid or --pid"
                              : "give the program a longer run, or raise the rate with -F");
    if (totals->lost)
        profile_warn(profile,
                     "%" G_GINT64_FORMAT
                     " samples were lost, as the recorder fell behind; lower the rate with -F",
                     totals->lost);
}

void summary_write(struct tables *tables, const struct sample_filter *filter) {
    const struct cost_table *cost_table = tables->cost_table;
    const struct recording *recording = cost_table->recording;
    struct profile *profile = tables->profile;
    ARRAY_EACH(const struct note, note, recording->notes)
        profile_warn(profile, "%s", note->text);
    struct cost all = {0};
    for (guint i = 0; i < cost_table->entries->len; i++)
        cost_add(&all, &cost_table_at(cost_table, i)->cost, 1);

    enum source source = recording->run.source;
    double run = source == SOURCE_SIM ? (double)recording->end.cycles : cost_table->run_weight;
    double unnamed = write_unnamed(tables);
    struct range span = summary_span(cost_table, filter);
    bool sees_kernel = source == SOURCE_TIMER && (recording->run.abilities & RUN_SEES_KERNEL);
    profile->totals = (struct totals){
        .samples = (int64_t)cost_table->samples.count,
        .lost = (int64_t)MIN(recording->lost, INT64_MAX),
        .seconds = (double)(span.end - span.start) / 1e9,
        .threads = cost_table->threads,
        .weight = all.weight,
        .memory_share = source == SOURCE_HARDWARE ? NAN
                        : run > 0                 ? MIN(all.weight / run, 1)
                                                  : 0,
        .modelled_memory_share = NAN,
        .named_share = all.weight > 0 ? 1 - unnamed : 0,
        .kernel_share = sees_kernel && run > 0 ? cost_table->kernel_weight / run : NAN,
        .misses = tables_misses(tables, &all),
        .estimated = tables_estimates(tables, &all),
    };
    allocations_write(tables, run);
    warn_of_samples(profile, &all, filter);
    double jit = source == SOURCE_TIMER ? jit_share(cost_table) : 0;
    if (jit >= JIT_SHARE_WORTH_A_WARNING) {
        g_autofree char *functions = jit_describe_time(cost_table);
        profile_warn(profile,
                     "%.0f%% of the run was in JIT code, which has no types, so its memory cost is "
                     "not counted%s",
                     100 * jit, functions);
    }
    if (cost_table->undecided_weight > UNDECIDED_SHARE_WORTH_A_WARNING * cost_table->run_weight)
        profile_warn(profile,
                     "%.0f%% of the run was at places where branches meet. The timer cannot tell "
                     "whether that time went to an access on one of them, so it is not counted; "
                     "--source sim sees every access",
                     100 * cost_table->undecided_weight / cost_table->run_weight);
}
