#include "analyzer/naming/routine.h"

#include "analyzer/debug/unit_index.h"
#include "analyzer/naming/calls.h"
#include "analyzer/naming/folding.h"
#include "analyzer/naming/variables.h"

static struct routine *routine_new(struct module_files *module, uint64_t start, Dwarf_Die die) {
    struct routine *routine = g_new(struct routine, 1);
    *routine = (struct routine){
        .start = start,
        .module = module,
        .die = die,
        .hints = g_ptr_array_new_with_free_func(g_free),
        .hints_by_symbol =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .call_origins = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    return routine;
}

static void view_free(void *pointer) {
    struct routine *routine = pointer;
    g_hash_table_unref(routine->hints_by_symbol);
    g_hash_table_unref(routine->call_origins);
    g_ptr_array_unref(routine->hints);
    g_free(routine);
}

static void routine_free(void *pointer) {
    struct routine *routine = pointer;
    g_clear_pointer(&routine->views, g_ptr_array_unref);
    values_free(routine->values);
    function_free(routine->function);
    view_free(routine);
}

void routine_add_hint(struct routine *routine, const struct hint *hint) {
    struct hint *kept = NULL;
    for (int i = 0; i < hint->affine.count; i++) {
        if (hint->affine.terms[i].factor != 1)
            continue;
        if (!kept)
            g_ptr_array_add(routine->hints, kept = g_memdup2(hint, sizeof *hint));
        GPtrArray *list = routine_hints(routine, hint->affine.terms[i].symbol);
        if (!list)
            g_hash_table_insert(routine->hints_by_symbol,
                                GINT_TO_POINTER(hint->affine.terms[i].symbol),
                                list = g_ptr_array_new());
        g_ptr_array_add(list, kept);
    }
}

GPtrArray *routine_hints(const struct routine *routine, int32_t symbol) {
    return g_hash_table_lookup(routine->hints_by_symbol, GINT_TO_POINTER(symbol));
}

static Dwarf_Die *origin_of(const struct routine *routine, int32_t index) {
    const struct instruction *call = &routine->function->instructions.items[index];
    return g_hash_table_lookup(routine->call_origins,
                               GSIZE_TO_POINTER(call->address + call->length));
}

bool routine_callee(struct routine *routine, int32_t index, Dwarf_Die *callee) {
    const struct instruction *call = &routine->function->instructions.items[index];
    const Dwarf_Die *origin = origin_of(routine, index);
    if (origin) {
        *callee = *origin;
        return true;
    }
    uint64_t address = callee_of(routine->module, call).address;
    if (!address || !routine->module->debug ||
        !debug_info_function_at(routine->module->debug, address, callee))
        return false;
    g_autoptr(GArray) folded = folded_functions(routine->module, address, callee);
    return !folded;
}

struct routine *routine_as_called(struct routine *routine, struct routine *caller, int32_t call) {
    Dwarf_Die *origin = routine->views ? origin_of(caller, call) : NULL;
    struct routine *found = routine;
    for (guint i = 0; origin && i < routine->views->len; i++) {
        struct routine *view = routine->views->pdata[i];
        if (view->die.addr == origin->addr)
            return view;
        if (!view->die.addr ||
            strcmp(function_linker_name(&view->die), function_linker_name(origin)) != 0)
            continue;
        if (found != routine) /* static functions of one name */
            return routine;
        found = view;
    }
    return found;
}

static void add_code_hints(struct routine *routine) {
    for (int32_t i = 0; i < (int32_t)routine->function->instructions.count; i++) {
        const struct instruction *instruction = &routine->function->instructions.items[i];
        for (int half = 0; half < 2 && instruction_moved_bytes(instruction) == WORD_SIZE; half++) {
            struct hint hint = {
                .kind = HINT_MOVED, .first = i, .last = i, .piece = half * WORD_SIZE};
            if (values_moved(routine->values, i, half, &hint.affine) &&
                !values_on_stack(routine->values, &hint.affine) &&
                !affine_factor(&hint.affine, IMAGE_SYMBOL))
                routine_add_hint(routine, &hint);
        }
    }
}

static void add_views(struct routine *routine, GArray *functions) {
    routine->views = g_ptr_array_new_with_free_func(view_free);
    ARRAY_EACH(Dwarf_Die, die, functions) {
        struct routine *view = routine_new(routine->module, routine->start, *die);
        view->function = routine->function, view->values = routine->values;
        if (die->addr && dwarf_haspc(die, routine->start) == 1)
            variables_collect(view);
        else if (die->addr)
            variables_assume_parameters(view);
        add_code_hints(view);
        g_ptr_array_add(routine->views, view);
    }
}

static GArray *ranges_of(struct module_files *module, uint64_t address, Dwarf_Die *die) {
    GArray *ranges = g_array_new(false, false, sizeof(struct range));
    struct debug_info *info = module_debug(module);
    struct range range;
    if (info && debug_info_function_at(info, address, die)) {
        g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct die_range));
        die_ranges_add(parts, die);
        ARRAY_EACH(struct die_range, part, parts)
            g_array_append_val(ranges, part->range);
    } else if (binary_function(module->code, address, &range)) {
        g_array_append_val(ranges, range);
    }
    return ranges;
}

struct routine *routine_at(struct module_files *module, uint64_t address) {
    if (!module_code(module))
        return NULL;
    Dwarf_Die die = {0};
    g_autoptr(GArray) ranges = ranges_of(module, address, &die);
    if (!ranges->len)
        return NULL;
    if (!module->routines)
        module->routines = g_hash_table_new_full(g_int64_hash, g_int64_equal, routine_free, NULL);
    const struct range *all = (const void *)ranges->data;
    struct routine *routine = g_hash_table_lookup(module->routines, &all->start);
    if (routine)
        return routine->function ? routine : NULL;

    routine = routine_new(module, all->start, die);
    routine->function = function_decode(module->code, all, ranges->len,
                                        &(struct call_oracle){call_effect_of, module});
    g_hash_table_add(module->routines, routine);
    if (!routine->function)
        return NULL;
    routine->values = values_compute(routine->function);
    g_autoptr(GArray) folded = die.addr ? folded_functions(module, routine->start, &die) : NULL;
    if (folded)
        add_views(routine, folded);
    else if (die.addr)
        variables_collect(routine);
    add_code_hints(routine);
    return routine;
}
