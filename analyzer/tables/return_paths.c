#include "analyzer/tables/return_paths.h"

#include "analyzer/attribution/resolver.h"

/* So many give any caller's share to a percent or two. */
enum { DEEP_SAMPLES_MAX = 32768 };

/* Sequences of addresses go by a 64-bit hash. */
struct return_paths {
    const struct recording *recording;
    struct resolver *resolver;
    GHashTable *names;
    GHashTable *distinct; /* owns the paths */
    GHashTable *starting; /* a place and its nearest callers, to the witnesses that start so */
    GPtrArray *witnesses;
};

static gsize mix(gsize hash, gsize value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static gsize mix_address(gsize hash, struct linked_address code) {
    return mix(mix(hash, GPOINTER_TO_SIZE(code.module)), code.address);
}

static void free_path(void *path) {
    g_free(((struct return_path *)path)->returns.items);
    g_free(path);
}

static const struct return_path *path_of(struct return_paths *paths, uint32_t pid, uint64_t time,
                                         const uint64_t *addresses, size_t count, bool is_cut) {
    struct linked_address linked[DEEP_CALLERS_MAX];
    gsize hash = 1 + is_cut;
    for (size_t i = 0; i < count; i++)
        hash =
            mix_address(hash, linked[i] = resolver_link(paths->resolver, pid, time, addresses[i]));
    struct return_path *path = g_hash_table_lookup(paths->distinct, GSIZE_TO_POINTER(hash));
    if (!path) {
        path = g_new(struct return_path, 1);
        *path = (struct return_path){{g_memdup2(linked, count * sizeof *linked), count}, is_cut};
        g_hash_table_insert(paths->distinct, GSIZE_TO_POINTER(hash), path);
    }
    return path;
}

const char *return_paths_thread(const struct return_paths *paths, uint32_t tid) {
    return g_hash_table_lookup(paths->names, GUINT_TO_POINTER(tid)) ?: "";
}

enum { BY_THREAD, BY_INSTRUCTION, BY_FUNCTION, WAYS };

/* The best witness is of the same instruction in the same thread, or in one of its name. */
static void seed(struct return_paths *paths, uint32_t pid, uint32_t tid, uint64_t time, uint64_t ip,
                 gsize *keys) {
    struct linked_address code = resolver_link(paths->resolver, pid, time, ip);
    keys[BY_THREAD] = mix_address(mix(2, tid), code);
    keys[BY_INSTRUCTION] = mix_address(g_str_hash(return_paths_thread(paths, tid)), code);
    struct range function;
    if (code.module && module_code(code.module) &&
        binary_function(code.module->code, code.address, &function))
        code.address = function.start;
    keys[BY_FUNCTION] = mix_address(1, code);
}

static GPtrArray *list_under(struct return_paths *paths, gsize key) {
    GPtrArray *list = g_hash_table_lookup(paths->starting, GSIZE_TO_POINTER(key));
    if (!list)
        g_hash_table_insert(paths->starting, GSIZE_TO_POINTER(key), list = g_ptr_array_new());
    return list;
}

static struct witness *witness_new(struct return_paths *paths, struct witness value) {
    struct witness *witness = g_memdup2(&value, sizeof value);
    g_ptr_array_add(paths->witnesses, witness);
    return witness;
}

static void add_deep_sample(struct return_paths *paths, const struct deep_sample *sample) {
    uint64_t addresses[DEEP_CALLERS_MAX];
    size_t count = 0;
    for (char *at = (char *)sample->callers; *at == ' ' && count < DEEP_CALLERS_MAX;)
        addresses[count++] = g_ascii_strtoull(at + 1, &at, 16);
    const struct return_path *path =
        path_of(paths, sample->pid, sample->time, addresses, count, sample->is_cut);
    gsize keys[WAYS];
    seed(paths, sample->pid, sample->tid, sample->time, sample->raw_ip, keys);
    struct witness *witness = witness_new(paths, (struct witness){path, sample->address});
    for (int way = 0; way < WAYS; way++) {
        g_ptr_array_add(list_under(paths, keys[way]), witness);
        for (size_t i = 0; i < MIN(count, CALLERS_MAX); i++)
            g_ptr_array_add(
                list_under(paths, keys[way] = mix_address(keys[way], path->returns.items[i])),
                witness);
    }
}

struct return_paths *return_paths_new(struct cost_table *cost_table, struct modules *modules,
                                      const struct sample_filter *filter) {
    const struct recording *recording = cost_table->recording;
    struct return_paths *paths = g_new(struct return_paths, 1);
    *paths = (struct return_paths){
        recording,
        resolver_new(cost_table, modules),
        recording_thread_names(recording),
        g_hash_table_new_full(NULL, NULL, NULL, free_path),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) passed = g_ptr_array_new();
    ARRAY_EACH(struct deep_sample, sample, recording->deep_samples)
        if (filter_passes(filter, sample->time, sample->pid, sample->tid))
            g_ptr_array_add(passed, sample);
    for (guint i = 0, one_in = passed->len / DEEP_SAMPLES_MAX + 1; i < passed->len; i++)
        if (mix(1, i) % one_in == 0)
            add_deep_sample(paths, passed->pdata[i]);
    return paths;
}

void return_paths_free(struct return_paths *paths) {
    resolver_free(paths->resolver);
    g_hash_table_unref(paths->names);
    g_hash_table_unref(paths->distinct);
    g_hash_table_unref(paths->starting);
    g_ptr_array_unref(paths->witnesses);
    g_free(paths);
}

static const GPtrArray *witnesses_under(struct return_paths *paths, gsize key,
                                        const struct range *data) {
    const GPtrArray *all = g_hash_table_lookup(paths->starting, GSIZE_TO_POINTER(key));
    if (!all || !data)
        return all;
    key = mix(mix(key, data->start), data->end);
    bool is_known = g_hash_table_contains(paths->starting, GSIZE_TO_POINTER(key));
    GPtrArray *within = list_under(paths, key);
    for (guint i = 0; !is_known && i < all->len; i++)
        if (range_holds(*data, ((const struct witness *)all->pdata[i])->address))
            g_ptr_array_add(within, all->pdata[i]);
    return within->len ? within : NULL;
}

const GPtrArray *return_paths_of(struct return_paths *paths, const struct sample *sample,
                                 const struct range *data) {
    const struct callers *near =
        &g_array_index(paths->recording->callers, struct callers, sample->callers);
    const struct return_path *own =
        path_of(paths, sample->pid, sample->time, near->addresses, near->count, true);
    gsize keys[WAYS];
    seed(paths, sample->pid, sample->tid, sample->time, sample->raw_ip, keys);
    for (int way = 0; way < WAYS; way++) {
        LIST_EACH(address, own->returns)
            keys[way] = mix_address(keys[way], *address);
        const GPtrArray *found = witnesses_under(paths, keys[way], data);
        if (found)
            return found;
    }
    GPtrArray *alone = list_under(paths, GPOINTER_TO_SIZE(own));
    if (!alone->len)
        g_ptr_array_add(alone, witness_new(paths, (struct witness){own, 0}));
    return alone;
}
