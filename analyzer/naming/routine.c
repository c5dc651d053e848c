#include "analyzer/naming/routine.h"

#include "analyzer/debug/unit_index.h"
#include "analyzer/naming/calls.h"
#include "analyzer/naming/variables.h"

static void routine_free(void *pointer) {
    struct routine *routine = pointer;
    g_hash_table_unref(routine->hints_by_symbol);
    g_hash_table_unref(routine->call_origins);
    g_ptr_array_unref(routine->hints);
    values_free(routine->values);
    function_free(routine->function);
    g_free(routine);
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

bool routine_callee(struct routine *routine, int32_t index, Dwarf_Die *callee) {
    const struct instruction *call = &routine->function->instructions.items[index];
    const Dwarf_Die *origin =
        g_hash_table_lookup(routine->call_origins, GSIZE_TO_POINTER(call->address + call->length));
    if (origin) {
        *callee = *origin;
        return true;
    }
    uint64_t address = callee_of(routine->module, call).address;
    return address && routine->module->debug &&
           debug_info_function_at(routine->module->debug, address, callee);
}

static void add_code_hints(struct routine *routine) {
    for (int32_t i = 0; i < (int32_t)routine->function->instructions.count; i++) {
        const struct instruction *instruction = &routine->function->instructions.items[i];
        struct hint hint = {.kind = HINT_MOVED, .first = i, .last = i};
        if (instruction->memory.size == WORD_SIZE &&
            values_moved(routine->values, i, &hint.affine) &&
            !values_on_stack(routine->values, &hint.affine) &&
            !affine_factor(&hint.affine, IMAGE_SYMBOL))
            routine_add_hint(routine, &hint);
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

    routine = g_new(struct routine, 1);
    *routine = (struct routine){
        .start = all->start,
        .module = module,
        .function = function_decode(module->code, all, ranges->len,
                                    &(struct call_oracle){call_effect_of, module}),
        .die = die,
        .hints = g_ptr_array_new_with_free_func(g_free),
        .hints_by_symbol =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .call_origins = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    g_hash_table_add(module->routines, routine);
    if (!routine->function)
        return NULL;
    routine->values = values_compute(routine->function);
    if (die.addr)
        variables_collect(routine);
    add_code_hints(routine);
    return routine;
}
