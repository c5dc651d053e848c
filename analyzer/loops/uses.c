/* Which members of its elements a loop really uses: on the paths that run, and in the functions
 * that it hands each element to. */
#include "analyzer/loops/region.h"
#include "analyzer/naming/calls.h"
#include "core/code/paths.h"

#include <math.h>

enum { CALLS_DEEP = 2, CALLEES_MAX = 24, CALLEE_INSTRUCTIONS_MAX = 2000, CALLERS_ASKED = 8 };
enum { BURSTS_MIN = 6, COLD_BURSTS_MIN = 16 };
/* A member that is used in fewer iterations, and has no more of the cost, is on a cold path. */
static const double COLD_WEIGHT = 0.04;
static const double COSTLY_ALTERNATIVE = 0.25; /* of its group's cost */

struct search {
    struct tables *tables;
    const struct group *group;
    GArray *uses;
    GPtrArray *visited;
    double foreign_cost;
};

static struct linked_address place_of(const struct routine *routine, int32_t instruction) {
    return (struct linked_address){routine->module,
                                   routine->function->instructions.items[instruction].address};
}

static struct spent spent_at(const struct tables *tables, const struct routine *routine,
                             int32_t instruction) {
    return cost_table_spent_at(tables->cost_table, routine->module,
                               place_of(routine, instruction).address);
}

/* The simulator counts every access, so the busiest in the loop stands for its iterations. */
static double simulated_weight(const struct tables *tables, const struct routine *routine,
                               int32_t instruction) {
    const struct function *function = routine->function;
    double own = NAN, most = 0;
    for (int32_t i = 0; i < (int32_t)function->instructions.count; i++) {
        const struct instruction *other = &function->instructions.items[i];
        if (!other->memory.access || other->operation == OP_PREFETCH ||
            function_loop_at(function, i) != function_loop_at(function, instruction))
            continue;
        struct spent spent = spent_at(tables, routine, i);
        most = MAX(most, MAX(spent.reads, spent.writes));
        if (function->block_of[i] == function->block_of[instruction])
            own = fmax(own, MAX(spent.reads, spent.writes));
    }
    return most > 0 ? own / most : NAN;
}

/* Whether samples show that a block runs: it has more than a trace of its loop's time. */
static bool is_sampled(const struct tables *tables, const struct routine *routine, int32_t block) {
    const struct function *function = routine->function;
    double own = 0, all = 0;
    for (int32_t i = 0; i < (int32_t)function->instructions.count; i++) {
        double time = function_loop_at(function, i) == function->blocks.items[block].loop
                          ? spent_at(tables, routine, i).time
                          : 0;
        all += time;
        own += function->block_of[i] == block ? time : 0;
    }
    return own > COLD_WEIGHT / 2 * all;
}

double uses_weight(const struct tables *tables, struct routine *routine, int32_t instruction) {
    const struct function *function = routine->function;
    int32_t block = function->block_of[instruction];
    if (path_is_certain(function, block))
        return 1;
    if (tables->profile->run.source == SOURCE_SIM)
        return simulated_weight(tables, routine, instruction);
    struct block_rate rate = rates_of_block(tables->cost_table->rates,
                                            place_of(routine, function->blocks.items[block].first));
    /* Like elements often lie together, so a burst may count as no more than one iteration. */
    if (rate.part < COLD_WEIGHT)
        return rate.bursts >= COLD_BURSTS_MIN && !is_sampled(tables, routine, block) ? rate.part
                                                                                     : NAN;
    return rate.bursts >= BURSTS_MIN ? rate.part : NAN;
}

static int by_offset(const void *a, const void *b) {
    return COMPARE(((const struct use *)a)->offset, ((const struct use *)b)->offset);
}

static void add_use(GArray *uses, struct use use) {
    ARRAY_EACH(struct use, old, uses) {
        if (old->field == use.field) {
            uint64_t end = MAX(old->offset + old->size, use.offset + use.size);
            old->offset = MIN(old->offset, use.offset);
            old->size = end - old->offset;
            old->access |= use.access;
            old->weight = old->weight == 1 || use.weight == 1 ? 1
                          : isnan(old->weight + use.weight)   ? NAN
                                                              : MAX(old->weight, use.weight);
            return;
        }
    }
    g_array_append_val(uses, use);
}

static void add_access(struct search *search, struct routine *routine, int32_t instruction,
                       const struct label *label, double weight) {
    const struct group *group = search->group;
    if (weight < COLD_WEIGHT &&
        spent_at(search->tables, routine, instruction).time <= COLD_WEIGHT * group->cost.weight)
        return;
    for (const struct label_part *part = label->parts; part < label->parts + label->count; part++) {
        struct use use = {tables_field(search->tables, part->name), 0, group->element_size,
                          routine->function->instructions.items[instruction].memory.access, weight};
        if (group->object)
            use.offset = part->offset, use.size = part->size;
        if (use.offset < group->element_size)
            use.size = MIN(use.size, group->element_size - use.offset), add_use(search->uses, use);
    }
}

/* Into the element, if an address lies within it. */
static bool offset_in(const struct search *search, const struct affine *element,
                      const struct affine *address, int64_t *offset) {
    *offset = wrapping_difference(address->constant, element->constant);
    return element->count && affine_same_terms(element, address) &&
           (uint64_t)*offset < search->group->element_size;
}

static void add_foreign(struct search *search, struct routine *routine, int32_t instruction,
                        int64_t offset, double weight) {
    struct access_shape shape =
        access_shape_of(&routine->function->instructions.items[instruction]);
    struct reading reading;
    const struct label *label =
        reading_make(search->group->object, false, &(struct displacement){.constant = offset},
                     &shape, &reading)
            ? names_label(sites_names(search->tables->cost_table->sites), &reading, NULL, NULL)
            : NULL;
    search->foreign_cost += spent_at(search->tables, routine, instruction).time;
    if (label && label->object && data_type_same(label->object, search->group->object))
        add_access(search, routine, instruction, label, weight);
}

/* For a computed call, the costliest function whose samples it was the caller of. May be NULL. */
static struct routine *usual_callee(const struct search *search, struct routine *routine,
                                    int32_t index) {
    const struct cost_table *cost_table = search->tables->cost_table;
    const struct instruction *call = &routine->function->instructions.items[index];
    if (call->has_immediate) {
        struct callee callee = callee_of(routine->module, call);
        struct routine *entered =
            callee.address ? routine_at(routine->module, callee.address) : NULL;
        return entered && entered->start == callee.address ? entered : NULL;
    }
    const struct entry *costliest = NULL;
    for (guint i = 0; i < cost_table->entries->len; i++) {
        const struct entry *entry = cost_table_at(cost_table, i);
        /* A sample at the callee's first instruction is the call's own. */
        if (entry->site->address == call->address)
            continue;
        for (size_t k = 0; entry->site->module == routine->module && entry->site->routine &&
                           k < entry->samples.count;
             k += entry->samples.count / CALLERS_ASKED + 1) {
            const struct sample *sample = cost_table_sample(cost_table, entry->samples.items[k]);
            const struct callers *callers =
                &g_array_index(cost_table->recording->callers, struct callers, sample->callers);
            if (callers->addresses[0] - sample->ip + entry->site->address ==
                    call->address + call->length &&
                (!costliest || entry->cost.weight > costliest->cost.weight))
                costliest = entry;
        }
    }
    return costliest ? costliest->site->routine : NULL;
}

static void search_code(struct search *search, struct routine *routine, int32_t loop,
                        const struct affine *element, double weight, int depth, bool with_accesses);

static void search_call(struct search *search, struct routine *routine, int32_t call,
                        const struct affine *element, double weight, int depth) {
    for (int i = 0; i < routine->function->arch->argument_count; i++) {
        struct affine argument,
            passed =
                affine_of_symbol(FIRST_ENTRY_SYMBOL + routine->function->arch->arguments[i], 1);
        int64_t offset;
        if (!values_register(routine->values, call, routine->function->arch->arguments[i],
                             &argument) ||
            !offset_in(search, element, &argument, &offset))
            continue;
        passed.constant = -offset;
        struct routine *callee =
            search->visited->len < CALLEES_MAX ? usual_callee(search, routine, call) : NULL;
        bool is_new = callee && !g_ptr_array_find(search->visited, callee, NULL);
        g_ptr_array_add(search->visited, callee);
        if (is_new && callee->function->instructions.count <= CALLEE_INSTRUCTIONS_MAX)
            search_code(search, callee, NONE, &passed,
                        weight * uses_weight(search->tables, routine, call), depth - 1, true);
        return;
    }
}

/* With `loop` NONE, it is the whole function. */
static void search_code(struct search *search, struct routine *routine, int32_t loop,
                        const struct affine *element, double weight, int depth,
                        bool with_accesses) {
    const struct function *function = routine->function;
    for (int32_t i = 0; i < (int32_t)function->instructions.count && !(weight < COLD_WEIGHT); i++) {
        const struct instruction *instruction = &function->instructions.items[i];
        struct affine address;
        int64_t offset;
        if (loop != NONE && function_loop_at(function, i) != loop)
            continue;
        if (with_accesses && instruction->memory.access && instruction->operation != OP_PREFETCH &&
            values_address(routine->values, i, &address) &&
            offset_in(search, element, &address, &offset))
            add_foreign(search, routine, i, offset,
                        weight * uses_weight(search->tables, routine, i));
        if (depth && (instruction->operation == OP_CALL ||
                      (instruction->operation == OP_JUMP && instruction->has_immediate &&
                       function_index_at(function, (uint64_t)instruction->immediate) == NONE)))
            search_call(search, routine, i, element, weight, depth);
    }
}

static double weight_or_even(double weight) {
    return isnan(weight) ? 0.5 : weight;
}

/* Bursts follow cost, so an alternative that costs little has shown few of its addresses. */
static double visited_part(const struct tables *tables, const struct region *region,
                           const struct group *group, GArray *uses) {
    double part = 0;
    ARRAY_EACH(const struct use, use, uses)
        part = fmax(part, weight_or_even(use->weight));
    if (!group->has_alternatives)
        return part;
    double costly = 0;
    ARRAY_EACH(const struct loop_access, access, group->accesses)
        if (spent_at(tables, region->routine, access->instruction).time >=
            COSTLY_ALTERNATIVE * group->cost.weight)
            costly += weight_or_even(uses_weight(tables, region->routine, access->instruction));
    return costly > 0 ? fmin(costly, 1) : part;
}

void uses_find(struct tables *tables, const struct region *region, struct group *group,
               struct stream *stream) {
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct use));
    g_autoptr(GPtrArray) visited = g_ptr_array_new();
    struct search search = {tables, group, uses, visited, 0};
    ARRAY_EACH(struct loop_access, access, group->accesses)
        add_access(&search, region->routine, access->instruction, access->label,
                   uses_weight(tables, region->routine, access->instruction));
    if (group->object && group->cost.weight > 0) {
        struct affine element = group_first(group)->element;
        const struct code_site *call =
            region->loop == NONE ? order_in_caller(tables, region, group, &element) : NULL;
        int32_t outer = call ? function_loop_at(call->routine->function, call->instruction) : NONE;
        /* A function that calls itself for the next element uses that one as it did this. */
        if (region->loop == NONE && call && call->routine != region->routine)
            g_ptr_array_add(visited, region->routine);
        search_code(&search, region->routine, region->loop, &group_first(group)->element, 1,
                    CALLS_DEEP, false);
        if (call && (outer != NONE || call->routine == region->routine))
            search_code(&search, call->routine, outer, &element, 1, outer != NONE ? CALLS_DEEP : 0,
                        true);
    }
    search.foreign_cost += group->others_cost;
    group->own_part = search.foreign_cost > 0
                          ? group->cost.weight / (group->cost.weight + search.foreign_cost)
                          : 1;
    group->visited_part = visited_part(tables, region, group, uses);
    g_array_sort(uses, by_offset);
    PROFILE_FILL(tables->profile, stream->uses, uses);
}
