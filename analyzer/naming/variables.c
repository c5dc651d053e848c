#include "analyzer/naming/variables.h"

#include "analyzer/debug/unit_index.h"
#include "analyzer/naming/location.h"

enum { HINTS_MAX = 400000 };

struct collector {
    struct routine *routine;
    struct affine frame_base;
    bool has_frame_base;
    bool in_outlined; /* the scope being read is the outermost of an OpenMP construct's body */
};

/* The frame base is one address throughout, but a register states it rightly only between the
 * prologue and the epilogue. So the instructions vote. */
static void find_frame_base(struct collector *collector) {
    struct routine *routine = collector->routine;
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(&routine->die, DW_AT_frame_base, &attribute), &ops, &count) !=
        0)
        return;
    struct location_context context = {.values = routine->values, .attribute = &attribute};
    int lead = 0;
    for (; context.instruction < (int32_t)routine->function->instructions.count;
         context.instruction++) {
        struct affine base;
        if (!location_evaluate(&context, ops, count, &base) ||
            !values_on_stack(routine->values, &base))
            continue;
        if (!lead)
            collector->frame_base = base;
        lead += affine_equal(&base, &collector->frame_base) ? 1 : -1;
        collector->has_frame_base = true;
        if (!context.registers_read)
            break;
    }
}

static bool is_outlined(Dwarf_Die *function) {
    const char *name = dwarf_diename(function) ?: "";
    return strstr(name, "._omp_fn.") || strstr(name, ".omp_outlined") ||
           strstr(name, ".omp_task_entry");
}

/* clang makes each captured variable a parameter. gcc passes one block with their values or
 * addresses, and often states their places in it for the first few instructions alone. */
static bool is_captured(const struct collector *collector, struct hint *hint) {
    const struct function *function = collector->routine->function;
    if (!collector->in_outlined)
        return false;
    if (dwarf_tag(&hint->variable) == DW_TAG_formal_parameter)
        return true;
    return !hint->depth && function->block_of[hint->first] == function->entry &&
           hint->affine.count == 1 &&
           affine_factor(&hint->affine, FIRST_ENTRY_SYMBOL + function->arch->arguments[0]) == 1;
}

static void finish_hint(const struct collector *collector, struct hint *hint,
                        enum location_kind kind, bool is_piece) {
    struct routine *routine = collector->routine;
    hint->kind = kind == LOCATION_VALUE      ? HINT_VALUE
                 : kind == LOCATION_INDIRECT ? HINT_INDIRECT
                                             : HINT_OBJECT;
    hint->captured = kind && !is_piece && is_captured(collector, hint);
    if (kind == LOCATION_INDIRECT && !hint->captured)
        return;
    if (kind == LOCATION_ADDRESS && is_piece) {
        /* A piece lies alone, so its address says nothing of the bytes beside it. */
        struct affine address = hint->affine;
        hint->kind = HINT_VALUE;
        if (!values_slot(routine->values, hint->first, &address, &hint->affine))
            return;
    }
    if (kind != LOCATION_UNKNOWN && routine->hints->len < HINTS_MAX)
        routine_add_hint(routine, hint);
}

/* clang lets a place that is stated from the stack pointer run on through the epilogue. */
static bool slides_in_epilogue(const struct routine *routine, int32_t instruction,
                               const struct affine *before, const struct affine *after) {
    const struct function *function = routine->function;
    return !function->blocks.items[function->block_of[instruction]].successors.count &&
           values_on_stack(routine->values, before) && affine_same_terms(before, after) &&
           after->constant > before->constant;
}

/* A register keeps its name while its value changes, so one range may give several hints. */
static void follow_piece(struct collector *collector, struct location_context *context,
                         Dwarf_Op *ops, size_t count, struct hint hint, bool is_piece) {
    const struct function *function = collector->routine->function;
    enum location_kind kind = LOCATION_UNKNOWN;
    int32_t last = hint.last;
    context->registers_read = 0;
    for (int32_t i = hint.first, first = i; i <= last; i++) {
        if (i > first && !context->registers_read)
            break;
        if (i > first && function->block_of[i] == function->block_of[i - 1] &&
            !(function->instructions.items[i - 1].writes & context->registers_read))
            continue;
        struct affine affine = {0};
        context->instruction = i;
        enum location_kind found = location_evaluate(context, ops, count, &affine);
        if (found == kind &&
            (!kind || (affine_equal(&affine, &hint.affine) && context->spread == hint.spread)))
            continue;
        if (kind == LOCATION_ADDRESS && found == kind &&
            slides_in_epilogue(collector->routine, i, &hint.affine, &affine))
            continue;
        hint.last = i - 1;
        finish_hint(collector, &hint, kind, is_piece);
        hint.first = i, hint.affine = affine, hint.spread = context->spread, kind = found;
    }
    hint.last = last;
    finish_hint(collector, &hint, kind, is_piece);
}

static void follow_location(struct collector *collector, Dwarf_Attribute *attribute, Dwarf_Op *ops,
                            size_t count, struct range range, struct hint hint) {
    const struct function *function = collector->routine->function;
    struct location_context context = {
        .values = collector->routine->values,
        .frame_base = collector->has_frame_base ? &collector->frame_base : NULL,
        .attribute = attribute,
    };
    hint.first = function_index_at(function, range.start);
    if (hint.first == NONE)
        return;
    /* An empty range holds between two instructions; at a label, on only one of the ways in. */
    int32_t block = function->block_of[hint.first];
    if (range.start == range.end && function->blocks.items[block].first == hint.first &&
        function->blocks.items[block].predecessors.count > 1 &&
        function->blocks.items[block].loop == NONE)
        return;
    hint.last = MAX(hint.first, function_index_from(function, range.end) - 1);
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        if (ops[i].atom == DW_OP_bit_piece)
            return;
        if (ops[i].atom != DW_OP_piece)
            continue;
        if (ops[i].number == WORD_SIZE && i > first)
            follow_piece(collector, &context, ops + first, i - first, hint, true);
        hint.piece += (uint32_t)ops[i].number;
        first = i + 1;
    }
    if (!first)
        follow_piece(collector, &context, ops, count, hint, false);
}

static void collect_variable(struct collector *collector, Dwarf_Die *variable, GArray *scope,
                             int depth) {
    Dwarf_Attribute attribute;
    if (!dwarf_attr(variable, DW_AT_location, &attribute))
        return;
    struct hint hint = {.variable = *variable, .depth = (uint16_t)depth};
    struct range range;
    Dwarf_Addr base;
    Dwarf_Op *ops;
    size_t count;
    for (ptrdiff_t at = 0; (at = dwarf_getlocations(&attribute, at, &base, &range.start, &range.end,
                                                    &ops, &count)) > 0;) {
        if (count && (ops->atom == DW_OP_addr || ops->atom == DW_OP_addrx) &&
            ops[count - 1].atom != DW_OP_stack_value)
            continue; /* a static, which is found by its address */
        hint.for_a_time = range.end != (Dwarf_Addr)-1;
        if (hint.for_a_time)
            follow_location(collector, &attribute, ops, count, range, hint);
        else
            ARRAY_EACH(struct die_range, part, scope)
                follow_location(collector, &attribute, ops, count, part->range, hint);
    }
}

static void collect_call(struct routine *routine, Dwarf_Die *site) {
    Dwarf_Attribute attribute;
    Dwarf_Addr after;
    Dwarf_Die callee;
    bool standard = dwarf_tag(site) == DW_TAG_call_site;
    if (dwarf_formaddr(dwarf_attr(site, standard ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute),
                       &after) == 0 &&
        die_follow(site, standard ? DW_AT_call_origin : DW_AT_abstract_origin, &callee))
        g_hash_table_insert(routine->call_origins, GSIZE_TO_POINTER(after),
                            g_memdup2(&callee, sizeof callee));
}

static void collect_scope(struct collector *collector, Dwarf_Die *scope, GArray *outer, int depth) {
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct die_range));
    die_ranges_add(ranges, scope);
    bool outlined = is_outlined(scope);
    CHILD_EACH(child, scope) {
        int tag = dwarf_tag(&child);
        collector->in_outlined = outlined;
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            collect_variable(collector, &child, ranges->len || !outer ? ranges : outer, depth);
        else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            collect_call(collector->routine, &child);
        else if (depth < NESTING_MAX &&
                 (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
                  tag == DW_TAG_GNU_formal_parameter_pack))
            collect_scope(collector, &child, ranges->len ? ranges : outer, depth + 1);
    }
}

void variables_collect(struct routine *routine) {
    struct collector collector = {.routine = routine};
    routine->has_variables = true;
    find_frame_base(&collector);
    collect_scope(&collector, &routine->die, NULL, 0);
}

/* It stops where the convention depends on more than a type's kind, as for a struct by value. */
void variables_assume_parameters(struct routine *routine) {
    struct debug_info *info = routine->module->debug;
    const struct data_type *result = data_type_of(info, &routine->die);
    if (result->kind >= DATA_ARRAY || result->size > WORD_SIZE)
        return;
    int next = 0;
    CHILD_EACH(child, &routine->die) {
        if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
            return;
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        const struct data_type *type = data_type_of(info, &child);
        if ((type->kind != DATA_SCALAR && type->kind != DATA_POINTER) || type->size > WORD_SIZE ||
            next == routine->function->arch->argument_count)
            return;
        if (type->floating)
            continue;
        struct affine value =
            affine_of_symbol(FIRST_ENTRY_SYMBOL + routine->function->arch->arguments[next++], 1);
        routine_add_hint(routine,
                         &(struct hint){.kind = HINT_VALUE,
                                        .affine = value,
                                        .last = (int32_t)routine->function->instructions.count - 1,
                                        .variable = child});
    }
}
