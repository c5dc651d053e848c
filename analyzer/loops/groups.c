/* Sorts a loop's accesses into groups that move together. */
#include "analyzer/attribution/dynamic_classes.h"
#include "analyzer/loops/region.h"
#include "core/code/induction.h"

enum { ACCESSES_MAX = 600, NEARBY_ELEMENTS = 4, NODE_BYTES_MAX = 256 };

struct sorter {
    const struct tables *tables;
    const struct region *region;
    struct values *values;
    GArray *groups;
};

static void clear_group(void *pointer) {
    struct group *group = pointer;
    g_array_unref(group->accesses);
    g_ptr_array_unref(group->entries);
}

static bool may_be_pointer(const struct values *values, struct term term) {
    struct symbol symbol = values_symbol(values, term.symbol);
    return term.factor == 1 && symbol.kind != SYMBOL_OPAQUE && symbol.kind != SYMBOL_ITERATION &&
           symbol.kind != SYMBOL_PRODUCT &&
           (symbol.kind != SYMBOL_LOAD || symbol.detail == WORD_SIZE);
}

/* The struct's address, without the terms that index an array inside it. */
static struct affine object_address(const struct values *values, const struct affine *address,
                                    const struct label *label) {
    struct affine object = *address;
    object.constant = wrapping_difference(object.constant, (int64_t)label->object_offset);
    int64_t size = (int64_t)MAX(label->object->size, 1);
    bool open_ended = data_type_open_ended(label->object);
    for (int i = 0; label->parts[0].name->element_size && i < address->count; i++)
        if ((open_ended || address->terms[i].factor % size) &&
            !may_be_pointer(values, address->terms[i]))
            object = affine_without(&object, address->terms[i].symbol);
    return object;
}

static bool is_invariant(const struct sorter *sorter, const struct affine *affine) {
    return sorter->region->loop == NONE ||
           induction_is_invariant(sorter->values, sorter->region->loop, affine);
}

static void set_object(struct group *group, const struct data_type *object) {
    group->object = object;
    group->element_size = MAX(object->size, 1);
}

static struct group group_for(const struct sorter *sorter, struct loop_access *access,
                              const struct affine *address) {
    const struct label *label = access->label;
    struct group group = {.name = label->parts[0].name};
    access->element = *address;
    group.element_size =
        group.name->element_size ?: MAX(group.name->nodes_of ? 0 : group.name->leaf.size, 1);
    if (label->object) {
        struct affine object = object_address(sorter->values, address, label);
        /* An array inside a struct that stays put is a stream of its own. */
        if (affine_same_terms(&object, address) || label->indexed ||
            !is_invariant(sorter, &object)) {
            set_object(&group, label->object);
            access->element = object;
        }
    }
    group.steps =
        sorter->region->loop != NONE &&
        induction_step(sorter->values, sorter->region->loop, &access->element, &group.step);
    return group;
}

static bool begins_with(const struct data_type *derived, const struct data_type *base) {
    return derived && base && base_offset_in(derived, base) == 0;
}

static bool moves_with(const struct group *group, const struct group *other,
                       const struct loop_access *access) {
    const struct affine *first = &group_first(group)->element;
    if (affine_equal(first, &access->element) &&
        (begins_with(group->object, other->object) || begins_with(other->object, group->object)))
        return true;
    if (group->object ? !other->object || !data_type_same(group->object, other->object)
                      : other->object || group->name != other->name)
        return false;
    /* Where the step is known only at run time, so are the distances within an unrolled iteration.
     */
    if (group->steps && other->steps && group->step.count &&
        affine_equal(&group->step, &other->step))
        return true;
    uint64_t distance = (uint64_t)greatest_divisor(
        wrapping_difference(access->element.constant, first->constant), 0);
    /* A container's node has no type to tell its size. */
    uint64_t reach = group->steps ? (uint64_t)greatest_divisor(group->step.constant, 0)
                     : group->name->nodes_of && !group->object ? NODE_BYTES_MAX
                                                               : 0;
    return affine_same_terms(first, &access->element) &&
           (distance < reach || distance <= NEARBY_ELEMENTS * group->element_size);
}

static struct group *add_access(struct sorter *sorter, struct loop_access access,
                                const struct affine *address) {
    struct group fresh = group_for(sorter, &access, address);
    struct group *home = NULL;
    ARRAY_EACH(struct group, group, sorter->groups)
        home = !home && moves_with(group, &fresh, &access) ? group : home;
    if (!home) {
        fresh.accesses = g_array_new(false, false, sizeof access);
        fresh.entries = g_ptr_array_new();
        g_array_append_val(sorter->groups, fresh);
        home = &g_array_index(sorter->groups, struct group, sorter->groups->len - 1);
    }
    if (begins_with(fresh.object, home->object))
        set_object(home, fresh.object);
    g_array_append_val(home->accesses, access);
    return home;
}

/* The same instruction may have been named better from its callers or its addresses than its code
 * allows, and then what holds for it holds for the unsampled ones beside it. */
static const struct label *label_beside(const struct sorter *sorter, const struct code_site *site,
                                        const struct affine *address) {
    ARRAY_EACH(struct group, group, sorter->groups) {
        const struct loop_access *first = group_first(group);
        if (!group->entries->len || !affine_same_terms(&first->element, address) || !address->count)
            continue;
        int64_t offset = wrapping_difference(address->constant, first->element.constant);
        int64_t reach =
            group->steps && !group->step.count ? greatest_divisor(group->step.constant, 0) : 0;
        if (offset < -reach || offset >= MAX(reach, (int64_t)group->element_size))
            continue;
        struct displacement where = {.constant = modulo(offset, (int64_t)group->element_size)};
        struct reading reading;
        if (!group->object)
            return first->label;
        if (reading_make(group->object, true, &where, &site->shape, &reading))
            return names_label(sites_names(sorter->tables->cost_table->sites), &reading, NULL,
                               NULL);
    }
    return site->label;
}

static void add_sampled(struct sorter *sorter, GPtrArray *entries) {
    const struct entry *costliest = entries->pdata[0];
    for (guint i = 1; i < entries->len; i++)
        if (((struct entry *)entries->pdata[i])->cost.weight > costliest->cost.weight)
            costliest = entries->pdata[i];
    struct loop_access access = {costliest->site->instruction, costliest->label, {0}};
    struct affine address;
    if (!access.label || !values_address(sorter->values, access.instruction, &address))
        return;
    struct group *group = add_access(sorter, access, &address);
    for (guint i = 0; i < entries->len; i++) {
        struct entry *entry = entries->pdata[i];
        const struct label *label = entry->label;
        if (label && (group->object ? begins_with(group->object, label->object)
                                    : label->parts[0].name == group->name)) {
            g_ptr_array_add(group->entries, entry);
            cost_add(&group->cost, &entry->cost, 1);
        } else if (label) {
            group->others_cost += entry->cost.weight;
        }
    }
}

static void add_unsampled(struct sorter *sorter, int32_t index) {
    struct routine *routine = sorter->region->routine;
    const struct instruction *instruction = &routine->function->instructions.items[index];
    struct affine address;
    if (instruction->operation == OP_PREFETCH || !values_address(sorter->values, index, &address) ||
        (address.count == 1 && values_on_stack(sorter->values, &address)))
        return;
    const struct code_site *site =
        sites_named(sorter->tables->cost_table->sites, routine->module, instruction->address);
    const struct label *label =
        site->label && !site->label->weak ? site->label : label_beside(sorter, site, &address);
    if (label)
        add_access(sorter, (struct loop_access){index, label, {0}}, &address);
}

static bool is_access_in(const struct region *region, int32_t instruction) {
    const struct function *function = region->routine->function;
    return function->instructions.items[instruction].memory.access &&
           function_loop_at(function, instruction) == region->loop;
}

static int by_weight(const void *a, const void *b) {
    return COMPARE(((const struct group *)b)->cost.weight, ((const struct group *)a)->cost.weight);
}

GArray *groups_find(const struct tables *tables, const struct region *region) {
    const struct function *function = region->routine->function;
    struct sorter sorter = {tables, region, region->routine->values,
                            g_array_new(false, false, sizeof(struct group))};
    g_array_set_clear_func(sorter.groups, clear_group);
    g_autoptr(GHashTable) sampled =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < region->entries->len; i++) {
        struct entry *entry = region->entries->pdata[i];
        void *key = GINT_TO_POINTER(entry->site->instruction);
        if (entry->site != entry->shown)
            continue;
        if (!g_hash_table_contains(sampled, key))
            g_hash_table_insert(sampled, key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(sampled, key), entry);
    }
    int32_t count = (int32_t)function->instructions.count, accesses = 0;
    for (int32_t i = 0; i < count; i++)
        if (g_hash_table_contains(sampled, GINT_TO_POINTER(i)))
            add_sampled(&sorter, g_hash_table_lookup(sampled, GINT_TO_POINTER(i)));
    /* In a body as large as an interpreter's, sharing a loop is no sign of being used together. */
    for (int32_t i = 0; i < count; i++)
        accesses += is_access_in(region, i);
    for (int32_t i = 0; i < count && accesses <= ACCESSES_MAX; i++)
        if (is_access_in(region, i) && !g_hash_table_contains(sampled, GINT_TO_POINTER(i)))
            add_unsampled(&sorter, i);
    copies_join(region, sorter.groups);
    ARRAY_EACH(struct group, group, sorter.groups) {
        const struct data_type *class = residence_usual_class(tables->cost_table, group->entries);
        if (begins_with(class, group->object))
            set_object(group, class);
    }
    g_array_sort(sorter.groups, by_weight);
    return sorter.groups;
}

const struct group *groups_owner(GArray *groups, int32_t instruction, const struct label **label) {
    ARRAY_EACH(struct group, group, groups) {
        ARRAY_EACH(struct loop_access, access, group->accesses) {
            if (access->instruction == instruction) {
                *label = access->label;
                return group;
            }
        }
    }
    return NULL;
}
