/* Reads from the code how a stream's address moves. */
#include "analyzer/loops/region.h"
#include "analyzer/naming/variants.h"
#include "core/code/induction.h"

/* An address in some loop: the stream's own, or the argument in its caller's. */
struct movement {
    struct tables *tables;
    struct routine *routine;
    int32_t loop;
    struct affine address;
    GArray *groups; /* NULL in a caller */
    const struct group *group;
};

static const struct label *label_of_load(const struct movement *movement, int32_t instruction,
                                         const struct group **owner) {
    const struct label *label = NULL;
    *owner = movement->groups ? groups_owner(movement->groups, instruction, &label) : NULL;
    uint64_t address = movement->routine->function->instructions.items[instruction].address;
    return label
               ?: sites_named(movement->tables->cost_table->sites, movement->routine->module,
                              address)
                      ->label;
}

/* Of a pair, it may be the second. */
static const struct name *name_loaded(const struct movement *movement, int32_t load,
                                      const struct label *label) {
    uint64_t offset = values_load_offset(movement->routine->values, load);
    const struct label_part *part = label->parts;
    while (offset && part + 1 < label->parts + label->count &&
           part[1].offset - label->object_offset <= offset)
        part++;
    return part->name;
}

static bool feeds_itself(const struct movement *movement, int32_t load) {
    struct affine address = values_input(movement->routine->values, load, 0);
    g_autoptr(GArray) loads = g_array_new(false, false, sizeof(int32_t));
    induction_loads(movement->routine->values, movement->loop, &address, loads);
    ARRAY_EACH(int32_t, other, loads)
        if (*other == load)
            return true;
    return false;
}

static enum order order_by_load(const struct movement *movement, int32_t load, int32_t *via) {
    struct values *values = movement->routine->values;
    struct symbol symbol = values_symbol(values, load);
    struct affine address = values_input(values, load, 0), step;
    /* State kept in memory, such as a random generator's. */
    if (induction_is_invariant(values, movement->loop, &address))
        return ORDER_UNKNOWN;
    const struct group *owner;
    const struct label *label = label_of_load(movement, symbol.instruction, &owner);
    const struct name *link = label ? name_loaded(movement, load, label) : NULL;
    *via = link ? tables_field(movement->tables, link) : NONE;
    if (owner == movement->group || (!movement->groups && feeds_itself(movement, load))) {
        bool by_index = symbol.detail != WORD_SIZE ||
                        (link && link->element && link->element->kind == DATA_SCALAR);
        return by_index ? ORDER_DEPENDENT : ORDER_CHASE;
    }
    return induction_step(values, movement->loop, &address, &step) ? ORDER_INDIRECT : ORDER_RANDOM;
}

/* A cursor that some iterations advance and others do not, as a filter's output has. */
static int64_t uneven_step(const struct movement *movement) {
    struct values *values = movement->routine->values;
    int64_t step = 0;
    for (int i = 0; i < movement->address.count; i++) {
        struct affine symbol = affine_of_symbol(movement->address.terms[i].symbol, 1);
        if (induction_is_invariant(values, movement->loop, &symbol))
            continue;
        g_autofree struct variants *variants = g_new(struct variants, 1);
        variants_find(values, &symbol, variants);
        for (int k = 0; k < variants->count; k++) {
            const struct affine *variant = &variants->expressions[k];
            for (int t = 0; t < variant->count; t++) {
                struct affine part = affine_of_symbol(variant->terms[t].symbol, 1);
                if (values_symbol(values, variant->terms[t].symbol).kind != SYMBOL_MERGE &&
                    !induction_is_invariant(values, movement->loop, &part))
                    return 0;
            }
        }
        if (!variants->step || variants->moves_by_unknowns || step)
            return 0;
        step = wrapping_product(variants->step, movement->address.terms[i].factor);
    }
    return step;
}

static bool comes_from_call(const struct movement *movement) {
    g_autofree struct variants *variants = g_new(struct variants, 1);
    variants_find(movement->routine->values, &movement->address, variants);
    for (int k = 0; k < variants->count; k++) {
        for (int t = 0; t < variants->expressions[k].count; t++) {
            struct term term = variants->expressions[k].terms[t];
            struct symbol symbol = values_symbol(movement->routine->values, term.symbol);
            if (term.factor == 1 && symbol.kind == SYMBOL_CALL &&
                function_loop_holds(movement->routine->function, movement->loop, symbol.block))
                return true;
        }
    }
    return false;
}

static bool is_whole_elements(int64_t bytes, const struct stream *stream) {
    return stream->element_size > 1 && bytes && bytes % (int64_t)stream->element_size == 0;
}

static void classify(const struct movement *movement, struct stream *stream) {
    struct values *values = movement->routine->values;
    for (int i = 0; i < movement->address.count; i++)
        stream->in_array |= is_whole_elements(movement->address.terms[i].factor, stream);
    struct affine step;
    if (induction_step(values, movement->loop, &movement->address, &step)) {
        stream->in_array |= is_whole_elements(step.constant, stream);
        stream->order = step.count || step.constant ? ORDER_STRIDED : ORDER_INVARIANT;
        stream->stride = step.count ? 0 : step.constant;
        return;
    }
    if ((stream->stride = uneven_step(movement))) {
        stream->in_array |= is_whole_elements(stream->stride, stream);
        stream->order = ORDER_STRIDED;
        return;
    }
    g_autoptr(GArray) loads = g_array_new(false, false, sizeof(int32_t));
    induction_loads(values, movement->loop, &movement->address, loads);
    /* Of several causes, the one that is hardest to see ahead decides. */
    static const int hardness[] = {
        [ORDER_INDIRECT] = 1, [ORDER_RANDOM] = 2, [ORDER_DEPENDENT] = 3, [ORDER_CHASE] = 4};
    stream->order = ORDER_UNKNOWN;
    ARRAY_EACH(int32_t, load, loads) {
        int32_t via = NONE;
        enum order order = order_by_load(movement, *load, &via);
        if (hardness[order] > hardness[stream->order])
            stream->order = order, stream->via = via;
    }
    if (stream->order != ORDER_UNKNOWN)
        return;
    if (comes_from_call(movement))
        stream->order = movement->group->name->nodes_of ? ORDER_CHASE : ORDER_UNKNOWN;
    else
        stream->order = ORDER_RANDOM;
}

static bool has_computed_index(struct values *values, const struct affine *affine) {
    for (int i = 0; i < affine->count; i++)
        if (affine->terms[i].factor > 1 &&
            values_symbol(values, affine->terms[i].symbol).kind != SYMBOL_ITERATION)
            return true;
    return false;
}

/* The first node is an array's element, or is loaded from one. */
static bool starts_at_bucket(const struct movement *movement) {
    struct values *values = movement->routine->values;
    g_autofree struct variants *variants = g_new(struct variants, 1);
    variants_find(values, &movement->address, variants);
    for (int k = 0; k < variants->count; k++) {
        const struct affine *variant = &variants->expressions[k];
        bool in_loop = false, indexed = has_computed_index(values, variant);
        for (int t = 0; t < variant->count; t++) {
            struct symbol symbol = values_symbol(values, variant->terms[t].symbol);
            in_loop |= symbol.block != NONE && function_loop_holds(movement->routine->function,
                                                                   movement->loop, symbol.block);
            if (symbol.kind == SYMBOL_LOAD && variant->terms[t].factor == 1) {
                struct affine source = values_input(values, variant->terms[t].symbol, 0);
                indexed |= has_computed_index(values, &source);
            }
        }
        if (indexed && !in_loop)
            return true;
    }
    return false;
}

static bool is_in_hash_table(const struct group *group) {
    const struct data_type *container = group->name->nodes_of;
    return container && container->name && strstr(container->name, "unordered_");
}

static bool can_end_early(const struct function *function, int32_t loop) {
    int exits = 0;
    LIST_EACH(block, function->order) {
        if (!function_loop_holds(function, loop, *block))
            continue;
        LIST_EACH(next, function->blocks.items[*block].successors)
            exits += !function_loop_holds(function, loop, *next);
    }
    return exits > 1;
}

static const struct code_site *usual_caller(const struct tables *tables,
                                            const struct group *group) {
    const struct entry *costliest = NULL;
    for (guint i = 0; i < group->entries->len; i++) {
        const struct entry *entry = group->entries->pdata[i];
        if (!costliest || entry->samples.count > costliest->samples.count)
            costliest = entry;
    }
    if (!costliest || !costliest->samples.count)
        return NULL;
    const struct sample *sample = cost_table_sample(
        tables->cost_table, costliest->samples.items[costliest->samples.count / 2]);
    const struct callers *callers =
        &g_array_index(tables->cost_table->recording->callers, struct callers, sample->callers);
    uint64_t linked = callers->addresses[0] - sample->ip + costliest->site->address;
    return callers->count && range_holds(costliest->site->module->extent, linked)
               ? sites_call(tables->cost_table->sites, costliest->site->module, linked)
               : NULL;
}

const struct code_site *order_in_caller(const struct tables *tables, const struct region *region,
                                        const struct group *group, struct affine *element) {
    const struct code_site *call = usual_caller(tables, group);
    const struct affine own = *element, *inner = &own;
    if (!call || call->instruction == NONE)
        return NULL;
    *element = affine_of_constant(inner->constant);
    for (int i = 0; i < inner->count; i++) {
        struct symbol symbol = values_symbol(region->routine->values, inner->terms[i].symbol);
        struct affine argument = affine_of_symbol(IMAGE_SYMBOL, 1);
        if ((symbol.kind != SYMBOL_IMAGE &&
             (symbol.kind != SYMBOL_ENTRY ||
              !values_register(call->routine->values, call->instruction, symbol.detail,
                               &argument))) ||
            !affine_add(element, &argument, inner->terms[i].factor))
            return NULL;
    }
    return call;
}

/* A function that is called for each element moves as its argument does in the caller's loop. */
static void classify_in_caller(struct movement movement, const struct region *region,
                               struct stream *stream) {
    const struct code_site *call =
        order_in_caller(movement.tables, region, movement.group, &movement.address);
    if (!call)
        return;
    movement.routine = call->routine;
    movement.loop = function_loop_at(call->routine->function, call->instruction);
    movement.groups = NULL;
    if (movement.loop != NONE)
        classify(&movement, stream);
}

void order_find(struct tables *tables, const struct region *region, GArray *groups,
                struct group *group, struct stream *stream) {
    struct movement movement = {
        tables, region->routine, region->loop, group_first(group)->element, groups, group};
    if (region->loop == NONE) {
        classify_in_caller(movement, region, stream);
        return;
    }
    classify(&movement, stream);
    stream->is_lookup = (stream->order == ORDER_CHASE || stream->order == ORDER_DEPENDENT) &&
                        can_end_early(region->routine->function, region->loop) &&
                        (starts_at_bucket(&movement) || is_in_hash_table(group));
    int32_t outer = region->routine->function->loops.items[region->loop].parent;
    struct affine step;
    group->outer_is_known =
        outer != NONE && induction_step(region->routine->values, outer, &movement.address, &step) &&
        !step.count;
    if (group->outer_is_known)
        stream->outer_stride = step.constant;
    if (stream->order != ORDER_STRIDED || outer == NONE || group->outer_is_known)
        return;
    struct stream runs = {.via = NONE};
    movement.loop = outer;
    movement.groups = NULL;
    classify(&movement, &runs);
    stream->outer_via = runs.order == ORDER_INDIRECT ? runs.via : NONE;
}
