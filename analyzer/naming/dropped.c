#include "analyzer/naming/dropped.h"

#include "analyzer/naming/calls.h"
#include "analyzer/naming/pointers.h"

enum { HOLDER_SIZE_MAX = 4096, ACCESSES_MAX = 64 };

struct pointer_use {
    struct displacement where;
    struct access_shape shape;
};

struct search {
    const struct flow_query *query;
    uint64_t address; /* of the instruction that defines the pointer */
    int use_count;
    struct pointer_use uses[ACCESSES_MAX];
    struct pointer found;
    bool ambiguous, may_be_scalars;
};

static bool allocates(struct routine *routine, int32_t call) {
    static const char *const allocators[] = {"malloc",
                                             "calloc",
                                             "realloc",
                                             "aligned_alloc",
                                             "memalign",
                                             "mmap",
                                             "mmap64",
                                             "_Znwm",
                                             "_Znam",
                                             "_ZnwmSt11align_val_t",
                                             "_ZnamSt11align_val_t",
                                             NULL};
    const char *name =
        callee_of(routine->module, &routine->function->instructions.items[call]).name;
    return name && g_strv_contains(allocators, name);
}

/* Any variable accounts for an argument, even one that is no pointer. */
static bool is_accounted_for(const struct flow_query *query, const struct hint *definition) {
    GPtrArray *hints = routine_hints(query->routine, definition->affine.terms[0].symbol);
    for (guint i = 0; i < hints->len; i++) {
        struct hint *hint = hints->pdata[i];
        if (hint == definition)
            continue;
        if (hint->kind != HINT_MOVED && definition->kind == HINT_ARGUMENT)
            return true;
        /* A hint that is still being read may yet give a type. */
        const struct data_type *pointee = pointer_of_hint(query, hint).pointee;
        if (pointee || hint->kind == HINT_OBJECT || hint->state == HINT_BEING_READ)
            return true;
    }
    return false;
}

static void find_uses(struct search *search, int32_t symbol) {
    struct routine *routine = search->query->routine;
    const struct function *function = routine->function;
    for (int32_t i = 0;
         i < (int32_t)function->instructions.count && search->use_count < ACCESSES_MAX; i++) {
        const struct instruction *instruction = &function->instructions.items[i];
        struct affine address;
        if (instruction->operation == OP_REPEAT || instruction->operation == OP_PREFETCH ||
            !values_address(routine->values, i, &address) || affine_factor(&address, symbol) != 1)
            continue;
        address = affine_without(&address, symbol);
        struct pointer_use *use = &search->uses[search->use_count++];
        *use = (struct pointer_use){{.constant = address.constant}, access_shape_of(instruction)};
        for (int t = 0; t < address.count; t++) {
            use->where.factors[use->where.count++] =
                address.terms[t].factor == INT64_MIN ? 1 : address.terms[t].factor;
            use->where.swept |=
                values_symbol(routine->values, address.terms[t].symbol).kind == SYMBOL_ITERATION;
        }
    }
}

static bool fits(const struct search *search, const struct data_type *pointee) {
    if (pointee->kind == DATA_VOID || pointee->incomplete)
        return true;
    struct reading reading;
    for (const struct pointer_use *use = search->uses; use < search->uses + search->use_count;
         use++)
        if (!reading_make(pointee, true, &use->where, &use->shape, &reading) ||
            !(reading.exact || reading.count > 1 || use->shape.size > WORD_SIZE))
            return false;
    return true;
}

static void offer(struct search *search, struct pointer pointer) {
    if (!pointer.pointee || !fits(search, pointer.pointee))
        return;
    if (!search->found.pointee)
        search->found = pointer;
    search->ambiguous |= !data_type_same(pointer.pointee, search->found.pointee);
    /* Pointers to one struct still agree on its members' names. */
    if (pointer.owner != search->found.owner)
        search->found.owner = NULL;
}

static void offer_words(struct search *search, const struct data_type *type,
                        const struct variable *variable) {
    while (type->kind == DATA_ARRAY && type->element->kind == DATA_ARRAY)
        type = type->element;
    uint64_t size = type->kind == DATA_ARRAY ? type->element->size : type->size;
    search->ambiguous |= size > HOLDER_SIZE_MAX;
    for (uint64_t offset = 0; offset < size && !search->ambiguous; offset += WORD_SIZE)
        offer(search, pointer_in(search->query, type, offset, variable));
}

/* A struct that exists only in registers leaves no trace of the arrays that it points to. Which of
 * them a block is cannot be told, but it need not be what else fits. */
static void doubt_by_members(struct search *search, const struct data_type *record) {
    if (!data_type_is_users(record) || record->size > HOLDER_SIZE_MAX)
        return;
    for (uint64_t offset = 0; offset < record->size && !search->ambiguous; offset += WORD_SIZE) {
        const struct data_type *pointee = pointer_in(search->query, record, offset, NULL).pointee;
        search->may_be_scalars |=
            pointee && pointee->kind == DATA_SCALAR && pointee->size > 1 && fits(search, pointee);
    }
}

/* A struct with a location may still lack the pieces that matter. */
static bool is_dropped(Dwarf_Die *variable, const struct data_type *type, uint64_t address) {
    Dwarf_Attribute location;
    Dwarf_Op *ops;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &location))
        return !dwarf_hasattr(variable, DW_AT_declaration) &&
               !dwarf_hasattr_integrate(variable, DW_AT_const_value);
    return type->kind >= DATA_ARRAY &&
           (dwarf_getlocation_addr(&location, address, &ops, &count, 1) <= 0 || !count ||
            ops[count - 1].atom == DW_OP_piece);
}

/* The scope is a unit for its statics, and else a function or a part of one. */
static void search_scope(struct search *search, Dwarf_Die *scope, bool local, int depth) {
    struct debug_info *info = search->query->routine->module->debug;
    CHILD_EACH(child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
            if (!local &&
                (dwarf_hasattr(&child, DW_AT_location) || dwarf_hasattr(&child, DW_AT_declaration)))
                continue;
            const struct data_type *type = data_type_of(info, &child);
            if (!is_dropped(&child, type, search->address))
                continue;
            struct variable variable = pointer_variable(search->query->routine, child);
            variable.local = local;
            variable.name = local ? variable.name : debug_info_name(info, &child) ?: variable.name;
            offer_words(search, type, &variable);
            if (local && type->kind == DATA_POINTER)
                doubt_by_members(search, data_type_target(type));
        } else if (depth < NESTING_MAX &&
                   (local ? (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
                                dwarf_haspc(&child, search->address) == 1
                          : tag == DW_TAG_namespace)) {
            search_scope(search, &child, local, depth + 1);
        }
    }
}

static bool is_passed(struct routine *routine, const Dwarf_Die *parameter) {
    for (guint i = 0; i < routine->hints->len; i++) {
        const struct hint *hint = routine->hints->pdata[i];
        if (hint->variable.addr == parameter->addr)
            return true;
    }
    return false;
}

/* A clone may take the members that it reads in place of a pointer to their struct. */
static void search_parameters(struct search *search) {
    struct routine *routine = search->query->routine;
    const struct data_type *result = data_type_of(routine->module->debug, &routine->die);
    if (result->kind >= DATA_ARRAY) /* the argument may be where to put it */
        search->ambiguous |= fits(search, result);
    CHILD_EACH(child, &routine->die) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter || is_passed(routine, &child))
            continue;
        const struct data_type *type = data_type_of(routine->module->debug, &child);
        struct variable variable = pointer_variable(routine, child);
        offer_words(search, type, &variable);
        if (type->kind == DATA_POINTER)
            offer_words(search, data_type_target(type), NULL);
    }
}

void dropped_holder(const struct flow_query *query, const struct hint *definition,
                    struct pointer *pointer) {
    struct routine *routine = query->routine;
    bool is_argument = definition->kind == HINT_ARGUMENT;
    if (!routine->has_variables || (!is_argument && !allocates(routine, definition->first)) ||
        is_accounted_for(query, definition))
        return;
    /* On the heap, as questions nest. */
    g_autofree struct search *search = g_new0(struct search, 1);
    search->query = query;
    search->address = routine->function->instructions.items[definition->first].address;
    find_uses(search, definition->affine.terms[0].symbol);
    if (!search->use_count)
        return;
    Dwarf_Die unit;
    if (is_argument) {
        search_parameters(search);
    } else {
        search_scope(search, &routine->die, true, 0);
        if (dwarf_diecu(&routine->die, &unit, NULL, NULL))
            search_scope(search, &unit, false, 0);
    }
    if (search->found.pointee && !search->ambiguous &&
        !(search->may_be_scalars && search->found.pointee->kind == DATA_RECORD))
        *pointer = search->found;
}
