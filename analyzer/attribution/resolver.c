#include "analyzer/attribution/resolver.h"

#include "analyzer/attribution/allocators.h"
#include "analyzer/naming/globals.h"
#include "core/recording/address_spaces.h"

struct resolver {
    struct cost_table *cost_table;
    struct address_spaces *spaces;
    struct module_files **modules; /* by the recording's numbers */
    GHashTable *asked;             /* struct asked */
};

/* The answer that one chain of callers gave for one site. */
struct asked {
    const struct code_site *site;
    uint32_t pid, callers;
    struct caller_naming naming;
};

static guint asked_hash(const void *key) {
    const struct asked *asked = key;
    return (guint)((GPOINTER_TO_SIZE(asked->site) >> 4) * 31 + asked->pid) * 31 + asked->callers;
}

static gboolean asked_equal(const void *a, const void *b) {
    return memcmp(a, b, offsetof(struct asked, naming)) == 0;
}

struct resolver *resolver_new(struct cost_table *cost_table, struct modules *modules) {
    const struct recording *recording = cost_table->recording;
    struct resolver *resolver = g_new(struct resolver, 1);
    *resolver = (struct resolver){cost_table, address_spaces_of(recording, recording->mappings),
                                  g_new(struct module_files *, recording->modules->len + 1),
                                  g_hash_table_new_full(asked_hash, asked_equal, g_free, NULL)};
    for (guint i = 0; i < recording->modules->len; i++)
        resolver->modules[i] =
            modules_get(modules, &g_array_index(recording->modules, struct module, i));
    return resolver;
}

void resolver_free(struct resolver *resolver) {
    address_spaces_free(resolver->spaces);
    g_hash_table_unref(resolver->asked);
    g_free(resolver->modules);
    g_free(resolver);
}

/* Without the binary, the address stays an offset in its file. */
static struct linked_address link_by(const struct resolver *resolver, const struct mapping *mapping,
                                     uint64_t address) {
    if (!mapping)
        return (struct linked_address){NULL, address};
    struct module_files *module = resolver->modules[mapping->module];
    uint64_t bias = mapping->start - mapping->file_offset;
    if (module_code(module))
        binary_bias(module->code, mapping->start, mapping->file_offset, &bias);
    return (struct linked_address){module, address - bias};
}

static struct linked_address link_code(const struct resolver *resolver,
                                       const struct address_space *space, uint64_t address) {
    return link_by(resolver, address_space_find(space, address), address);
}

/* A linker may put read-only data before the code, so the site's own module is tried too. */
static const struct label *name_by_address(const struct resolver *resolver,
                                           const struct address_space *space,
                                           const struct access_event *event, struct entry *key) {
    const struct code_site *site = key->site;
    struct linked_address data = {site->module, event->address - event->ip + site->address};
    if (!data.module || !range_holds(data.module->extent, data.address))
        data = link_by(resolver, address_space_below(space, event->address), event->address);
    key->in_global = data.module && range_holds(data.module->extent, data.address);
    if (!key->in_global)
        return NULL;
    struct access_shape shape = site->shape;
    shape.size = shape.size ?: MAX(event->size, 1);
    return global_label(data.module, sites_names(resolver->cost_table->sites), data.address,
                        &shape);
}

struct linked_address resolver_link(struct resolver *resolver, uint32_t pid, uint64_t time,
                                    uint64_t address) {
    return link_code(resolver, address_spaces_at(resolver->spaces, pid, time), address);
}

struct linked_address resolver_link_data(struct resolver *resolver, uint32_t pid, uint64_t time,
                                         uint64_t address) {
    size_t count;
    const struct address_space *space = address_spaces_at(resolver->spaces, pid, time);
    const struct mapping *all = address_space_mappings(space, &count),
                         *below = address_space_below(space, address);
    struct linked_address data = link_by(resolver, below, address);
    size_t above = below ? below - all + 1 : 0;
    return (data.module && range_holds(data.module->extent, data.address)) || above == count
               ? data
               : link_by(resolver, &all[above], address);
}

static struct caller_chain link_callers(const struct resolver *resolver,
                                        const struct address_space *space, uint32_t number) {
    const struct callers *callers =
        &g_array_index(resolver->cost_table->recording->callers, struct callers, number);
    struct caller_chain chain = {.count = (int)callers->count};
    for (int i = 0; i < chain.count; i++) {
        struct linked_address linked = link_code(resolver, space, callers->addresses[i]);
        chain.modules[i] = linked.module, chain.returns[i] = linked.address;
    }
    return chain;
}

static struct cause *find_cause(struct resolver *resolver, struct caller_chain chain,
                                bool starts_within) {
    struct cost_table *cost_table = resolver->cost_table;
    int first = starts_within ? 0 : NONE;
    for (int i = 0; i < chain.count; i++)
        if (allocators_have_function(
                cost_table->allocators,
                (struct linked_address){chain.modules[i], chain.returns[i] - 1}))
            first = i + 1;
    if (first == NONE)
        return NULL;
    struct caller_chain outside = {.count = chain.count - first};
    for (int i = 0; i < outside.count; i++)
        outside.modules[i] = chain.modules[first + i],
        outside.returns[i] = chain.returns[first + i];
    return allocators_cause(cost_table->allocators, sites_names(cost_table->sites),
                            allocation_name(cost_table->sites, &outside));
}

/* NULL unless the thread was in the allocator. */
static struct cause *cause_of(struct resolver *resolver, const struct address_space *space,
                              struct linked_address code, uint32_t callers) {
    struct allocators *allocators = resolver->cost_table->allocators;
    bool starts_within = allocators_have_function(allocators, code);
    void *key = GSIZE_TO_POINTER((gsize)callers << 1 | starts_within), *cause;
    if (!g_hash_table_lookup_extended(allocators->by_chain, key, NULL, &cause)) {
        cause = find_cause(resolver, link_callers(resolver, space, callers), starts_within);
        g_hash_table_insert(allocators->by_chain, key, cause);
    }
    return cause;
}

/* Its arenas keep their names, since threads contend for them. Its headers are its caller's cost.
 */
static bool is_bookkeeping(const struct entry *key) {
    const struct data_type *holder = key->label ? key->label->parts[0].name->leaf.holder : NULL;
    return !key->in_global && !(holder && g_strcmp0(holder->name, "malloc_state") == 0);
}

static struct caller_naming ask_callers(struct resolver *resolver,
                                        const struct address_space *space,
                                        const struct access_event *event,
                                        const struct code_site *site) {
    struct asked key = {site, event->pid, event->callers, {0}};
    const struct asked *known = g_hash_table_lookup(resolver->asked, &key);
    if (known)
        return known->naming;
    struct caller_chain chain = link_callers(resolver, space, event->callers);
    key.naming = sites_ask_callers(resolver->cost_table->sites, site, &chain);
    g_hash_table_add(resolver->asked, g_memdup2(&key, sizeof key));
    return key.naming;
}

uint32_t resolver_entry(struct resolver *resolver, const struct access_event *event) {
    const struct address_space *space =
        address_spaces_at(resolver->spaces, event->pid, event->time);
    struct linked_address code = link_code(resolver, space, event->in_kernel ? 0 : event->ip);
    const struct code_site *site =
        sites_named(resolver->cost_table->sites, code.module, code.address);
    struct entry key = {site, site, site->label, EVIDENCE_FLOW, .in_kernel = event->in_kernel};
    if (site->uses.count && event->callers) {
        struct caller_naming naming = ask_callers(resolver, space, event, site);
        if (naming.label) {
            key.label = naming.label;
            key.evidence = EVIDENCE_CALLER;
            key.shown = site->in_library ? naming.call : site;
        }
    }
    const struct label *exact =
        event->address ? name_by_address(resolver, space, event, &key) : NULL;
    /* A static pool of bytes, or a union, says less than the struct that the code takes it for. */
    if (exact && !(exact->vague && key.label && key.label->object && !key.label->vague)) {
        key.label = exact;
        key.evidence = EVIDENCE_ADDRESS;
    }
    const struct cause *cause =
        site->in_library ? cause_of(resolver, space, code, event->callers) : NULL;
    if (cause)
        key.shown = cause->naming.call ?: site;
    if (cause && is_bookkeeping(&key))
        key.label = cause->label, key.evidence = EVIDENCE_CALLER;
    return cost_table_entry(resolver->cost_table, &key);
}

void resolver_spend(struct resolver *resolver, const struct access_event *event,
                    struct spent spent) {
    const struct address_space *space =
        address_spaces_at(resolver->spaces, event->pid, event->time);
    struct linked_address code = link_code(resolver, space, event->ip);
    struct allocators *allocators = resolver->cost_table->allocators;
    if (event->in_kernel && g_hash_table_contains(allocators->faulting, &code)) {
        allocators->fault_time += spent.time;
        return;
    }
    struct cause *cause = cause_of(resolver, space, code, event->callers);
    if (cause) {
        cause->allocator_time += spent.time;
        cause->kernel_time += event->in_kernel ? spent.time : 0;
    }
    if (!event->in_kernel)
        cost_table_spend(resolver->cost_table, code.module, code.address, spent);
}

void resolver_fault(struct resolver *resolver, const struct access_event *event, double count,
                    double repeated_part) {
    struct cost_table *cost_table = resolver->cost_table;
    const struct entry *entry = cost_table_at(cost_table, resolver_entry(resolver, event));
    const struct address_space *space =
        address_spaces_at(resolver->spaces, event->pid, event->time);
    struct linked_address code = link_code(resolver, space, event->ip);
    struct names *names = sites_names(cost_table->sites);
    struct allocation_naming touch = allocation_of_label(names, entry->label, entry->shown);
    struct cause *cause = cause_of(resolver, space, code, event->callers)
                              ?: allocators_cause(cost_table->allocators, names, touch);
    cause->faults += count;
    cause->refaults += count * repeated_part;
    g_hash_table_add(cost_table->allocators->faulting, g_memdup2(&code, sizeof code));
}
