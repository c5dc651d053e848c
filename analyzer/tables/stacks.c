/* Shares each instruction's cost out among the stacks that reach it. */
#include "analyzer/tables/stacks.h"

#include "analyzer/attribution/attribution.h"
#include "analyzer/tables/return_paths.h"

/* The cheaper ones keep only their instruction. */
enum { WHOLE_STACKS_MAX = 8000 };

/* Some of an entry's cost. Its first members are the key that it is summed under. */
struct portion {
    const void *thread; /* its name, or at first its id */
    const struct return_path *path;
    uint32_t entry, place; /* a number for its callers, or its call */
    int32_t sharing, field;
    double weight, samples;
    const struct sample *first;
};

struct portions {
    GPtrArray *all;
    GHashTable *by_key;
};

static guint hash_portion(const void *key) {
    const struct portion *portion = key;
    return ((portion->entry * 31 + portion->place) * 31 + portion->field) * 31 +
           g_direct_hash(portion->thread) * 7 + g_direct_hash(portion->path);
}

static gboolean equal_portions(const void *a, const void *b) {
    return memcmp(a, b, offsetof(struct portion, weight)) == 0;
}

static struct portions *portions_new(void) {
    struct portions portions = {g_ptr_array_new_with_free_func(g_free),
                                g_hash_table_new(hash_portion, equal_portions)};
    return g_memdup2(&portions, sizeof portions);
}

static void portions_free(struct portions *portions) {
    g_hash_table_unref(portions->by_key);
    g_ptr_array_unref(portions->all);
    g_free(portions);
}
DEFINE_SCOPED(portions, portions_free)

static void portions_add(struct portions *portions, struct portion more) {
    struct portion *sum = g_hash_table_lookup(portions->by_key, &more);
    if (sum) {
        sum->weight += more.weight;
        sum->samples += more.samples;
        return;
    }
    g_hash_table_add(portions->by_key, sum = g_memdup2(&more, sizeof more));
    g_ptr_array_add(portions->all, sum);
}

static int by_weight(const void *a, const void *b) {
    return COMPARE((*(struct portion *const *)b)->weight, (*(struct portion *const *)a)->weight);
}

static int32_t finding_of(const struct profile *profile, GHashTable *findings, uint32_t entry,
                          const struct sample *sample) {
    int32_t index =
        GPOINTER_TO_INT(g_hash_table_lookup(findings, attribution_key(entry, sample->tid))) - 1;
    if (index == NONE || !profile->sharing.items[index].periods.count)
        return index;
    double time = (double)sample->time / 1e9;
    LIST_EACH(period, profile->sharing.items[index].periods)
        if (period->from <= time && time <= period->to)
            return index;
    return NONE;
}

/* By thread and nearest callers. The simulator's samples weigh nothing themselves. */
static struct portions *group_samples(const struct tables *tables, GHashTable *findings) {
    const struct cost_table *cost_table = tables->cost_table;
    bool is_simulated = cost_table->recording->run.source == SOURCE_SIM;
    struct portions *groups = portions_new();
    LIST_EACH(index, cost_table->samples) {
        uint32_t number = cost_table->of_sample[*index];
        if (number == UNATTRIBUTED)
            continue;
        const struct entry *entry = cost_table_at(cost_table, number);
        const struct sample *sample = cost_table_sample(cost_table, *index);
        double weight = is_simulated ? entry->cost.weight / (double)entry->samples.count
                                     : (double)sample->weight;
        portions_add(groups,
                     (struct portion){GUINT_TO_POINTER(sample->tid), NULL, number, sample->callers,
                                      finding_of(tables->profile, findings, number, sample), 0,
                                      weight, 1, sample});
    }
    return groups;
}

static void *code_key(const struct portion *group) {
    return GSIZE_TO_POINTER(group->first->raw_ip * 1000003 + group->first->callers);
}

static struct range addresses_of(const struct cost_table *cost_table, uint32_t entry) {
    struct range range = {UINT64_MAX, 0};
    LIST_EACH(index, cost_table_at(cost_table, entry)->samples) {
        uint64_t address = cost_table_sample(cost_table, *index)->address;
        if (address)
            range = (struct range){MIN(range.start, address), MAX(range.end, address + 1)};
    }
    return range;
}

/* By entry, where the same code and nearest callers reach other data too. Only their addresses then
 * tell whose the distant callers are. */
static GHashTable *find_telling_addresses(const struct cost_table *cost_table,
                                          const GPtrArray *groups) {
    GHashTable *ranges = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) first_at = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < groups->len; i++) {
        struct portion *group = groups->pdata[i],
                       *first = g_hash_table_lookup(first_at, code_key(group));
        if (!first)
            g_hash_table_insert(first_at, code_key(group), first = group);
        for (int side = 0; side < 2 && first->entry != group->entry; side++) {
            uint32_t entry = side ? first->entry : group->entry;
            if (g_hash_table_contains(ranges, GUINT_TO_POINTER(entry)))
                continue;
            struct range range = addresses_of(cost_table, entry);
            g_hash_table_insert(ranges, GUINT_TO_POINTER(entry),
                                range.end ? g_memdup2(&range, sizeof range) : NULL);
        }
    }
    return ranges;
}

/* A group takes no more paths than it has samples, so the work follows the samples. */
static void spread(struct portions *spread, struct return_paths *paths, const struct portion *group,
                   const struct range *data, guint turn) {
    const GPtrArray *likely = return_paths_of(paths, group->first, data);
    const struct witness *const *witnesses = (const struct witness *const *)likely->pdata;
    guint count = MIN(likely->len, (guint)group->samples);
    for (guint i = 0; i < count; i++)
        portions_add(
            spread,
            (struct portion){return_paths_thread(paths, group->first->tid),
                             witnesses[((gsize)i * likely->len / count + turn) % likely->len]->path,
                             group->entry, 0, group->sharing, 0, group->weight / count,
                             group->samples / count, NULL});
}

static void add_fields(struct tables *tables, struct portions *stacks, struct portion portion) {
    const struct label *label = cost_table_at(tables->cost_table, portion.entry)->label;
    portion.entry = 0;
    portion.path = NULL;
    for (int k = 0; k < (label ? label->count : 1); k++) {
        struct portion part = portion;
        part.field = label ? tables_field(tables, label->parts[k].name) : NONE;
        part.weight *= label ? label->parts[k].weight : 1;
        part.samples *= label ? label->parts[k].weight : 1;
        portions_add(stacks, part);
    }
}

void stacks_write(struct tables *tables, struct modules *modules, GHashTable *findings,
                  const struct sample_filter *filter) {
    struct profile *profile = tables->profile;
    const struct cost_table *cost_table = tables->cost_table;
    SCOPED(return_paths) paths = return_paths_new((struct cost_table *)cost_table, modules, filter);
    SCOPED(portions) groups = group_samples(tables, findings);
    SCOPED(portions) by_path = portions_new();
    g_autoptr(GHashTable) telling = find_telling_addresses(cost_table, groups->all);
    for (guint i = 0; i < groups->all->len; i++) {
        const struct portion *group = groups->all->pdata[i];
        spread(by_path, paths, group, g_hash_table_lookup(telling, GUINT_TO_POINTER(group->entry)),
               i);
    }
    for (guint i = 0; i < cost_table->entries->len; i++)
        if (!cost_table_at(cost_table, i)->samples.count &&
            cost_table_at(cost_table, i)->cost.weight > 0)
            portions_add(by_path,
                         (struct portion){"", NULL, i, 0, NONE, 0,
                                          cost_table_at(cost_table, i)->cost.weight, 0, NULL});
    g_ptr_array_sort(by_path->all, by_weight);

    struct call_tree *tree = call_tree_new(tables);
    SCOPED(portions) stacks = portions_new();
    for (guint i = 0; i < by_path->all->len; i++) {
        struct portion portion = *(struct portion *)by_path->all->pdata[i];
        const struct entry *entry = cost_table_at(cost_table, portion.entry);
        if (!entry->access)
            continue;
        portion.place =
            call_tree_add(tree, entry, stacks->all->len < WHOLE_STACKS_MAX ? portion.path : NULL);
        portion.thread = profile_text(profile, portion.thread);
        add_fields(tables, stacks, portion);
    }
    call_tree_finish(tree);
    g_ptr_array_sort(stacks->all, by_weight);
    PROFILE_RESERVE(profile, profile->stacks, stacks->all->len);
    for (guint i = 0; i < stacks->all->len; i++) {
        const struct portion *stack = stacks->all->pdata[i];
        profile->stacks.items[i] = (struct stack){(int32_t)stack->place,
                                                  stack->field,
                                                  stack->sharing,
                                                  stack->thread,
                                                  tables_share(tables, stack->weight),
                                                  stack->samples};
    }
}
