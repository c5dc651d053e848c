#include "analyzer/naming/tail_calls.h"

#include "analyzer/naming/candidates.h"
#include "analyzer/naming/exports.h"
#include "analyzer/naming/references.h"

enum { JUMPS_FOLLOWED_MAX = 3, FUNCTIONS_SEARCHED_MAX = 1024 };

struct search {
    const struct flow_query *call;
    struct routine *callee;
    struct ways *ways;
    int functions;
    bool gave_up;
};

struct target {
    struct routine *routine;        /* or NULL */
    struct module_files *chosen_in; /* the module that picks one of its own at load time, or NULL */
    bool is_computed;
};

static void add_way(struct search *search, struct way way) {
    struct ways *ways = search->ways;
    for (const struct way *old = ways->items; old < ways->items + ways->count; old++)
        if (old->routine == way.routine && old->instruction == way.instruction)
            return;
    search->gave_up |= ways->count == WAYS_MAX;
    if (!search->gave_up)
        ways->items[ways->count++] = way;
}

static bool find_export(struct module_files *module, const char *name, struct target *target) {
    const struct export *export = module_code(module) ? export_named(module, name) : NULL;
    if (export && export->is_chosen_at_load)
        target->chosen_in = module;
    else if (export)
        target->routine = routine_at(module, export->function.address);
    return export != NULL;
}

/* Of several modules that define a name, the one that was running is the likeliest. */
static struct target target_of(struct module_files *module, const struct instruction *call,
                               struct module_files *running) {
    struct callee callee = callee_of(module, call);
    struct target target = {.is_computed = !callee.address && !callee.name};
    if (callee.address && (callee.name || callee.address == (uint64_t)call->immediate)) {
        target.routine = routine_at(module, callee.address);
    } else if (callee.address) { /* a slot that holds a chooser's address */
        target.chosen_in = module;
    } else if (callee.name && !find_export(running, callee.name, &target)) {
        const GPtrArray *all = modules_all(module->all);
        for (guint i = 0; i < all->len && !find_export(all->pdata[i], callee.name, &target); i++)
            ;
    }
    return target;
}

/* A chooser takes the address of each implementation that it may pick. */
static bool may_be_chosen(struct module_files *module, uint64_t start) {
    if (exports_at(module, start))
        return false;
    const struct references *references = references_to(module, (struct callee){start, NULL});
    return references && references->is_taken;
}

static void search_forwards(struct search *search, struct routine *from, int depth) {
    search->gave_up |= ++search->functions > FUNCTIONS_SEARCHED_MAX;
    for (int32_t i = 0; !search->gave_up && i < (int32_t)from->function->instructions.count; i++) {
        const struct instruction *jump = &from->function->instructions.items[i];
        if ((jump->operation != OP_JUMP && jump->operation != OP_BRANCH) ||
            (jump->has_immediate &&
             function_index_at(from->function, (uint64_t)jump->immediate) != NONE))
            continue;
        struct target target = target_of(from->module, jump, search->callee->module);
        if (target.routine == search->callee ||
            (target.chosen_in == search->callee->module &&
             may_be_chosen(target.chosen_in, search->callee->start)))
            add_way(search, (struct way){from, i});
        else if (target.routine && depth < JUMPS_FOLLOWED_MAX)
            search_forwards(search, target.routine, depth + 1);
    }
}

static const struct data_type *first_pointee(struct routine *routine) {
    struct debug_info *info = routine->module->debug;
    if (!routine->has_variables || data_type_of(info, &routine->die)->kind >= DATA_ARRAY)
        return NULL;
    CHILD_EACH(child, &routine->die) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        const struct data_type *type = data_type_of(info, &child);
        type = type->kind == DATA_POINTER ? data_type_target(type) : NULL;
        return type && type->kind == DATA_RECORD && !type->incomplete ? type : NULL;
    }
    return NULL;
}

/* Whether the call's first argument and the function's are one struct, or one begins the other. */
static bool first_argument_fits(const struct flow_query *call, struct routine *routine) {
    const struct data_type *expected = first_pointee(routine);
    struct flow_query query = {call->routine, call->names, call->instruction,
                               {.size = 1},   false,       0};
    g_autofree struct candidate *passed = g_new(struct candidate, 1);
    g_autofree struct reading *head = g_new(struct reading, 1);
    struct affine argument;
    if (!expected ||
        !values_register(call->routine->values, call->instruction,
                         routine->function->arch->arguments[0], &argument) ||
        !candidate_find(&query, &argument, 0, passed) || !passed->reading.passed_count ||
        passed->reading.vague ||
        !reading_make(expected, false, &(struct displacement){0}, &query.shape, head))
        return true;
    for (int i = 0; i < head->passed_count; i++)
        if (reading_passes(&passed->reading, head->passed[i]))
            return true;
    return false;
}

/* A virtual function is reached only through its own slot of the table. */
static bool slot_fits(const struct flow_query *call, struct routine *routine) {
    struct values *values = call->routine->values;
    const struct instruction *instruction =
        &call->routine->function->instructions.items[call->instruction];
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    struct affine slot;
    if (!routine->has_variables ||
        dwarf_getlocation(
            dwarf_attr_integrate(&routine->die, DW_AT_vtable_elem_location, &attribute), &ops,
            &count) != 0 ||
        count != 1 || ops->atom != DW_OP_constu)
        return true;
    if (!values_address(values, call->instruction, &slot)) {
        int reg = instruction->reads ? __builtin_ctzll(instruction->reads) : NONE;
        if (reg == NONE || instruction->reads != register_bit(reg) ||
            !values_register(values, call->instruction, reg, &slot) || slot.count != 1 ||
            values_symbol(values, slot.terms[0].symbol).kind != SYMBOL_LOAD)
            return true;
        slot = values_input(values, slot.terms[0].symbol, 0);
    }
    return slot.count != 1 || values_symbol(values, slot.terms[0].symbol).kind != SYMBOL_LOAD ||
           (uint64_t)slot.constant == ops->number * WORD_SIZE;
}

/* A function, before it is worth the analysis that makes it a routine. */
struct place {
    struct module_files *module;
    uint64_t start;
};

static bool function_around(struct module_files *module, uint64_t address, struct place *place) {
    struct range range;
    *place = (struct place){module, 0};
    if (module_is_system(module)) {
        place->start = binary_function(module->code, address, &range) ? range.start : 0;
    } else { /* this also knows the parts that were moved out of line */
        const struct routine *routine = routine_at(module, address);
        place->start = routine ? routine->start : 0;
    }
    return place->start;
}

static bool may_be_target(const struct flow_query *call, struct place function) {
    struct routine *routine = routine_at(function.module, function.start);
    return routine && slot_fits(call, routine) && first_argument_fits(call, routine);
}

static bool search_backwards(struct search *search, struct place to, int depth);

/* Returns whether the call can lead to the function by what `module` knows as `name`. */
static bool follow(struct search *search, struct module_files *module, struct callee name,
                   struct place to, int depth) {
    const struct references *references = references_to(module, name);
    if (!references)
        return false;
    bool reached =
        references->is_taken && !module_is_system(module) && may_be_target(search->call, to);
    if (reached && !depth)
        add_way(search, (struct way){search->call->routine, search->call->instruction});
    ARRAY_EACH(uint64_t, address, references->jumps) {
        struct place from;
        if (search->gave_up || depth > JUMPS_FOLLOWED_MAX || (reached && depth))
            break;
        if (!function_around(module, *address, &from) ||
            (module == to.module && from.start == to.start) ||
            !search_backwards(search, from, depth + 1))
            continue;
        reached = true;
        struct routine *routine = depth ? NULL : routine_at(module, *address);
        int32_t jump = routine ? function_index_at(routine->function, *address) : NONE;
        if (jump != NONE)
            add_way(search, (struct way){routine, jump});
        search->gave_up |= !depth && jump == NONE;
    }
    return reached;
}

/* The pointer is taken to come from the user's code. Of the system's libraries, only the one that
 * was running is decoded. */
static bool search_backwards(struct search *search, struct place to, int depth) {
    search->gave_up |= ++search->functions > FUNCTIONS_SEARCHED_MAX || !references_known(to.module);
    bool reached = follow(search, to.module, (struct callee){to.start, NULL}, to, depth);
    const struct export *names = !depth && may_be_chosen(to.module, to.start)
                                     ? exports_chosen_at_load(to.module)
                                     : exports_at(to.module, to.start);
    const GPtrArray *all = modules_all(to.module->all);
    for (guint i = 0; names && i < all->len && !search->gave_up; i++) {
        struct module_files *module = all->pdata[i];
        if (module_is_system(module) || !module_code(module))
            continue;
        search->gave_up |= module == search->call->routine->module && !references_known(module);
        for (const struct export *name = names; name; name = name->next)
            reached |= follow(search, module, (struct callee){0, name->function.name}, to, depth);
    }
    return reached;
}

void tail_calls_find(const struct flow_query *call, struct routine *callee, struct ways *ways) {
    struct search search = {call, callee, ways, 0, false};
    struct routine *caller = call->routine;
    struct target target = target_of(
        caller->module, &caller->function->instructions.items[call->instruction], callee->module);
    bool within_system = module_is_system(caller->module) && module_is_system(callee->module);
    ways->count = 0;
    if (target.routine == callee || target.chosen_in == callee->module ||
        (target.is_computed &&
         (within_system ||
          !search_backwards(&search, (struct place){callee->module, callee->start}, 0))))
        add_way(&search, (struct way){caller, call->instruction});
    else if (target.routine)
        search_forwards(&search, target.routine, 1);
    if (search.gave_up)
        ways->count = 0;
}
