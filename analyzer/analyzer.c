#include "analyzer/analyzer.h"

#include "analyzer/advice/advice.h"
#include "analyzer/attribution/attribute.h"
#include "analyzer/coverage/coverage.h"
#include "analyzer/loops/loops.h"
#include "analyzer/sharing/sharing.h"
#include "analyzer/tables/frames.h"
#include "analyzer/tables/stacks.h"
#include "analyzer/tables/summary.h"
#include "analyzer/tables/timeline.h"
#include "core/change/model.h"

#include <math.h>

struct analyzer {
    struct modules *modules;
    struct sites *sites;
};

struct analyzer *analyzer_new(const char *const *debug_dirs) {
    struct analyzer *analyzer = g_new(struct analyzer, 1);
    *analyzer = (struct analyzer){modules_new(debug_dirs), sites_new()};
    return analyzer;
}

void analyzer_free(struct analyzer *analyzer) {
    if (!analyzer)
        return;
    sites_free(analyzer->sites);
    modules_free(analyzer->modules);
    g_free(analyzer);
}

void analyzer_lend_files(struct analyzer *analyzer, const struct file_set *set) {
    modules_lend(analyzer->modules, set);
}

/* Nothing is named here: names depend on modules that have yet to run, and on their own order. */
void analyzer_prepare(struct analyzer *analyzer, const struct module *module,
                      const struct mapping *mapping, uint64_t address) {
    struct module_files *files = modules_get(analyzer->modules, module);
    uint64_t bias;
    if (module_code(files) && binary_bias(files->code, mapping->start, mapping->file_offset, &bias))
        routine_at(files, address - bias);
}

static void find_sharing(struct tables *tables, const struct sample_filter *filter,
                         GHashTable *findings) {
    const struct cost_table *cost_table = tables->cost_table;
    g_autofree struct attribution *all = g_new0(struct attribution, cost_table->entries->len + 1);
    g_autoptr(GPtrArray) field_lists = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < cost_table->entries->len; i++) {
        const struct entry *entry = cost_table_at(cost_table, i);
        const struct label *label = entry->access ? entry->label : NULL;
        all[i] = (struct attribution){.site = tables_site(tables, entry->shown),
                                      .in_global = entry->in_global};
        if (!label)
            continue;
        all[i].offset = label->offset;
        all[i].offset_known = !label->offset_unknown;
        g_ptr_array_add(field_lists, all[i].fields.items = g_new(int32_t, label->count));
        for (int k = 0; k < label->count; k++)
            all[i].fields.items[all[i].fields.count++] = tables_field(tables, label->parts[k].name);
    }
    struct attributions attributions = {cost_table->recording,
                                        {all, cost_table->entries->len},
                                        cost_table->of_sample,
                                        cost_table->of_touch,
                                        cost_table->of_counter_set,
                                        filter,
                                        findings};
    sharing_find(tables->profile, &attributions);
}

struct profile *analyzer_run(struct analyzer *analyzer, const struct recording *recording,
                             const struct sample_filter *filter, const struct progress *progress,
                             GError **error) {
    if (!architecture_of_machine(recording->run.elf_machine)) {
        (void)fail(error,
                   "the recording is of another architecture (ELF machine %u), and this dodprof "
                   "reads only " ARCHITECTURE_NAMES " code; report it where it was made",
                   recording->run.elf_machine);
        return NULL;
    }
    SCOPED(cost_table) cost_table = cost_table_new(recording, analyzer->sites);
    if (!attribute_all(cost_table, analyzer->modules, filter, progress)) {
        (void)fail_with(error, ERROR_CANCELLED, "the analysis was cancelled");
        return NULL;
    }
    struct profile *profile = profile_new();
    profile->run = recording->run;
    profile->run.command = profile_text(profile, recording->run.command);
    profile->run.frame_function = profile_text(profile, recording->run.frame_function);
    SCOPED(tables) tables = tables_new(profile, cost_table);
    summary_write(tables, filter);
    loops_find(tables);
    tables_finish(tables);
    g_autoptr(GHashTable) findings = g_hash_table_new(NULL, NULL);
    find_sharing(tables, filter, findings);
    stacks_write(tables, analyzer->modules, findings, filter);
    timeline_write(tables, filter);
    frames_write(tables, filter);
    if (isnan(profile->totals.memory_share))
        profile->totals.modelled_memory_share = model_memory_share(profile);
    advice_give(profile);
    coverage_judge(profile, recording, filter, gain_of_saving(SMALL_ADVICE_MIN_SAVING));
    if (profile->run.source == SOURCE_TIMER && profile->coverage.sharing.seen == SEEN_NONE) {
        profile->totals.estimated.hitm = NAN;
        LIST_EACH(field, profile->fields)
            field->estimated.hitm = NAN;
    }
    return profile;
}
