#include "analyzer/naming/pointers.h"

#include "analyzer/naming/calls.h"
#include "analyzer/naming/dropped.h"

enum { QUESTIONS_NESTED_MAX = 24 };

struct hint *pointer_definition(const struct flow_query *query, int32_t id) {
    struct routine *routine = query->routine;
    struct symbol symbol = values_symbol(routine->values, id);
    bool is_argument =
        symbol.kind == SYMBOL_ENTRY && register_is_argument(routine->function->arch, symbol.detail);
    if (!is_argument && symbol.kind != SYMBOL_CALL &&
        (symbol.kind != SYMBOL_LOAD || symbol.detail != WORD_SIZE))
        return NULL;
    enum hint_kind kind = is_argument                  ? HINT_ARGUMENT
                          : symbol.kind == SYMBOL_CALL ? HINT_RESULT
                                                       : HINT_MOVED;
    if (is_argument)
        symbol.instruction = routine->function->blocks.items[routine->function->entry].first;
    GPtrArray *hints = routine_hints(routine, id);
    for (guint i = 0; hints && i < hints->len; i++) {
        struct hint *hint = hints->pdata[i];
        if (hint->kind == kind && hint->first == symbol.instruction)
            return hint;
    }
    uint32_t piece = kind == HINT_MOVED ? (uint32_t)values_load_offset(routine->values, id) : 0;
    routine_add_hint(routine, &(struct hint){.kind = kind,
                                             .piece = piece,
                                             .affine = affine_of_symbol(id, 1),
                                             .first = symbol.instruction,
                                             .last = symbol.instruction});
    return routine->hints->pdata[routine->hints->len - 1];
}

struct variable pointer_variable(const struct routine *routine, Dwarf_Die die) {
    return (struct variable){dwarf_diename(&die) ?: "(temporary)", routine->module->debug, die,
                             true};
}

/* Not the compiler's own, such as `this` or the __begin of a range loop, nor a library's. */
static bool is_users_variable(Dwarf_Die die) {
    const char *name = dwarf_diename(&die);
    if (!name || g_str_has_prefix(name, "__") || *name == '.')
        return false;
    /* clang marks the parameters by which an OpenMP body captures variables as artificial too. */
    static const char *const implicit[] = {"this", "vtt", "vla", "frame_ptr", NULL};
    if (dwarf_hasattr_integrate(&die, DW_AT_artificial))
        return dwarf_tag(&die) == DW_TAG_formal_parameter && !g_strv_contains(implicit, name);
    g_autofree char *file = die_file(&die, DW_AT_decl_file);
    return !path_is_library(file);
}

static const struct name *owner_in(const struct label *label, const struct data_type *pointee) {
    const struct name *name = label && label->count == 1 ? label->parts[0].name : NULL;
    if (!name ||
        (name_is_weak(name) && name->kind == FIELD_LOCAL && !is_users_variable(name->variable.die)))
        return NULL;
    /* A container whose type is undefined, or a node of one, may hold a pointer in any word. */
    bool undefined = (name->leaf.storage && name->leaf.container->incomplete) || name->leaf.is_vptr;
    return pointee || undefined || name->nodes_of ? name : NULL;
}

/* Rust's references are pointers to DWARF, and differ only in name. */
static bool is_reference(const struct data_type *type) {
    Dwarf_Die die = type->die;
    return type->kind == DATA_POINTER && (dwarf_tag(&die) != DW_TAG_pointer_type ||
                                          g_str_has_prefix(dwarf_diename(&die) ?: "", "&"));
}

struct pointer pointer_in(const struct flow_query *query, const struct data_type *type,
                          uint64_t offset, const struct variable *variable) {
    struct displacement where = {.constant = (int64_t)offset};
    struct reading reading;
    if (type->kind == DATA_SCALAR ||
        !reading_make(type, false, &where, &(struct access_shape){.size = WORD_SIZE}, &reading) ||
        !reading.pointee)
        return (struct pointer){0};
    bool named = reading.leaves[0].holder || (variable && is_users_variable(variable->die));
    const struct label *label = named ? names_label(query->names, &reading, variable, NULL) : NULL;
    bool is_word = reading.pointee->kind < DATA_ARRAY ||
                   (reading.pointee->internal && reading.pointee->size == WORD_SIZE);
    return (struct pointer){.pointee = reading.pointee,
                            .owner = label ? label->parts[0].name : NULL,
                            .to_one = is_reference(type) && is_word};
}

/* What the source shares with an OpenMP body is the variable itself, however it is passed. */
static bool leads_to_captured(const struct routine *routine, struct hint *hint) {
    return hint->captured &&
           (hint->kind == HINT_INDIRECT ||
            (dwarf_tag(&hint->variable) == DW_TAG_formal_parameter &&
             is_reference(data_type_of(routine->module->debug, &hint->variable)) &&
             is_users_variable(hint->variable)));
}

static struct pointer read_variable(const struct flow_query *query, struct hint *hint) {
    const struct data_type *type = data_type_of(query->routine->module->debug, &hint->variable);
    if (hint->kind == HINT_INDIRECT)
        return (struct pointer){.pointee = type, .referent = hint->variable};
    struct variable variable = pointer_variable(query->routine, hint->variable);
    struct pointer pointer = pointer_in(query, type, hint->piece, &variable);
    if (leads_to_captured(query->routine, hint))
        pointer.referent = hint->variable, pointer.to_one = false;
    return pointer;
}

static struct pointer read_memory(const struct flow_query *outer, const struct hint *hint) {
    struct flow_query query = {outer->routine,      outer->names, hint->first,
                               {.size = WORD_SIZE}, false,        0};
    struct affine address;
    if (!values_address(query.routine->values, hint->first, &address))
        return (struct pointer){0};
    address.constant = wrapping_sum(address.constant, hint->piece);
    GPtrArray *hints =
        address.count == 1 ? routine_hints(query.routine, address.terms[0].symbol) : NULL;
    for (guint i = 0; hints && i < hints->len; i++) {
        struct hint *word = hints->pdata[i];
        if (word->kind != HINT_VALUE && affine_equal(&word->affine, &address) &&
            leads_to_captured(query.routine, word))
            return read_variable(&query, word);
    }
    struct flow_answer answer = flow_name(&query, &address);
    return (struct pointer){.pointee = answer.pointee,
                            .owner = owner_in(answer.label, answer.pointee)};
}

static struct pointer read_result(struct routine *routine, const struct hint *hint) {
    Dwarf_Die callee;
    if (!routine_callee(routine, hint->first, &callee))
        return (struct pointer){0};
    const struct data_type *type = data_type_of(routine->module->debug, &callee);
    struct reading reading;
    bool fits = type->size && type->size <= 2 * WORD_SIZE &&
                (type->kind == DATA_POINTER || !type->internal || strstr(type->name, "iterator")) &&
                reading_make(type, false, &(struct displacement){0},
                             &(struct access_shape){.size = WORD_SIZE}, &reading);
    return (struct pointer){.pointee = fits ? reading.pointee : NULL};
}

struct pointer pointer_of_hint(const struct flow_query *query, struct hint *hint) {
    struct routine *routine = query->routine;
    if (hint->state != HINT_UNREAD || hint->kind == HINT_OBJECT || hint->kind == HINT_INDIRECT ||
        routine->depth > QUESTIONS_NESTED_MAX)
        return hint->pointer;
    hint->state = HINT_BEING_READ;
    routine->depth++;
    if (hint->kind == HINT_VALUE)
        hint->pointer = read_variable(query, hint);
    else if (hint->kind == HINT_MOVED)
        hint->pointer = read_memory(query, hint);
    else if (hint->kind == HINT_RESULT)
        hint->pointer = read_result(routine, hint);
    if (hint->kind >= HINT_RESULT &&
        (!hint->pointer.pointee || hint->pointer.pointee->kind == DATA_VOID))
        dropped_holder(query, hint, &hint->pointer);
    routine->depth--;
    /* Within a cycle an empty answer may only mean that the rest is not known yet. */
    bool settled = hint->pointer.pointee || hint->kind != HINT_MOVED || !routine->depth ||
                   ++hint->tries >= HINT_TRIES_MAX;
    hint->state = settled ? HINT_READ : HINT_UNREAD;
    return hint->pointer;
}

/* From the best to the worst. */
enum { BY_DEFINITION, BY_MEMBER, BY_VARIABLE, OWNER_KINDS };

struct owners {
    const struct name *best[OWNER_KINDS];
    bool disputed[OWNER_KINDS];
    int variable_depth;
    bool of_structs; /* a pointer to structs counts too */
};

static bool leads_to(const struct name *owner, const struct name *nodes) {
    return nodes->nodes_of && g_str_has_prefix(nodes->text, owner->text);
}

static void offer_owner(struct owners *owners, const struct hint *hint, bool defines,
                        const struct name *name) {
    int kind = name_is_weak(name) ? BY_VARIABLE : defines ? BY_DEFINITION : BY_MEMBER;
    const struct name **best = &owners->best[kind];
    /* The outermost variable names an array the same in every loop over it. */
    int depth = defines || name->leaf.storage == STORAGE_NODES || name->nodes_of ? -1
                : hint->kind == HINT_VALUE                                       ? hint->depth
                                                                                 : NESTING_MAX;
    if (kind == BY_VARIABLE && (!*best || depth < owners->variable_depth)) {
        *best = name;
        owners->variable_depth = depth;
    } else if (!*best) {
        *best = name;
    } else if (kind != BY_VARIABLE && *best != name && !leads_to(*best, name) &&
               !leads_to(name, *best)) {
        owners->disputed[kind] = true;
    }
}

/* A pointer to a struct does not own the scalars that are found past the struct's bounds. */
static const struct name *owner_by(const struct flow_query *query, struct hint *hint,
                                   const struct affine *address, bool of_structs) {
    struct pointer pointer = pointer_of_hint(query, hint);
    if (hint->spread || (pointer.to_one && !affine_equal(&hint->affine, address)))
        return NULL;
    bool in_container =
        pointer.owner && (pointer.owner->nodes_of || pointer.owner->leaf.storage > STORAGE_ARRAY);
    bool to_struct =
        pointer.pointee && data_type_is_users(pointer.pointee) && pointer.pointee->name;
    return to_struct && !in_container && !of_structs ? NULL : pointer.owner;
}

static void offer_symbol(const struct flow_query *query, const struct affine *address,
                         int32_t symbol, struct owners *owners) {
    struct hint *definition = pointer_definition(query, symbol);
    const struct name *defined =
        definition ? owner_by(query, definition, address, owners->of_structs) : NULL;
    if (defined)
        offer_owner(owners, definition, true, defined);
    GPtrArray *hints = routine_hints(query->routine, symbol);
    for (guint i = 0; hints && i < hints->len; i++) {
        struct hint *hint = hints->pdata[i];
        const struct name *name = hint == definition || (defined && hint->kind != HINT_VALUE)
                                      ? NULL
                                      : owner_by(query, hint, address, owners->of_structs);
        /* Being stored in a void pointer, as a callback's argument is, makes no owner. */
        if (name && !(hint->kind == HINT_MOVED && hint->pointer.pointee &&
                      hint->pointer.pointee->kind == DATA_VOID))
            offer_owner(owners, hint, false, name);
    }
}

static const struct name *find_owner(const struct flow_query *query,
                                     const struct variants *variants, bool of_structs) {
    struct owners owners = {.of_structs = of_structs};
    for (const struct affine *affine = variants->expressions;
         affine < variants->expressions + variants->count; affine++) {
        if (values_on_stack(query->routine->values, affine) || affine_factor(affine, IMAGE_SYMBOL))
            continue;
        for (int i = 0; i < affine->count; i++)
            if (affine->terms[i].factor == 1)
                offer_symbol(query, affine, affine->terms[i].symbol, &owners);
    }
    /* Two buffers that swap roles are named by the variable that they take turns in. */
    if (owners.disputed[BY_DEFINITION])
        return owners.best[BY_VARIABLE];
    for (int kind = 0; kind < OWNER_KINDS; kind++)
        if (owners.best[kind] && !owners.disputed[kind])
            return owners.best[kind];
    return NULL;
}

/* gcc states no location for the copy that an OpenMP body makes of a captured variable. */
static const struct label *captured_copy(const struct flow_query *query,
                                         const struct affine *value) {
    struct routine *routine = query->routine;
    if (value->count != 1 || value->constant || value->terms[0].factor != 1 ||
        values_symbol(routine->values, value->terms[0].symbol).kind != SYMBOL_LOAD)
        return NULL;
    struct affine from = values_input(routine->values, value->terms[0].symbol, 0);
    GPtrArray *hints = from.count == 1 ? routine_hints(routine, from.terms[0].symbol) : NULL;
    for (guint i = 0; hints && i < hints->len; i++) {
        struct hint *hint = hints->pdata[i];
        if (hint->kind == HINT_OBJECT && hint->captured && affine_equal(&hint->affine, &from) &&
            data_type_of(routine->module->debug, &hint->variable)->kind < DATA_ARRAY)
            return flow_name(query, &from).label;
    }
    return NULL;
}

const struct name *pointer_owner(const struct flow_query *query, const struct variants *variants) {
    return find_owner(query, variants, false);
}

const struct name *pointer_holder(const struct flow_query *query, const struct variants *variants) {
    return find_owner(query, variants, true);
}

const struct label *pointer_spilled(const struct flow_query *query) {
    struct routine *routine = query->routine;
    struct affine address, value;
    if (!values_moved(routine->values, query->instruction, 0, &value) &&
        !(values_address(routine->values, query->instruction, &address) &&
          values_slot(routine->values, query->instruction, &address, &value)))
        return NULL;
    const struct hint *outermost = NULL;
    GPtrArray *hints =
        value.count ? routine_hints(routine, value.terms[value.count - 1].symbol) : NULL;
    for (guint i = 0; hints && i < hints->len; i++) {
        const struct hint *hint = hints->pdata[i];
        if (hint->kind == HINT_VALUE && !hint->spread && affine_equal(&hint->affine, &value) &&
            (!outermost || hint->depth < outermost->depth) && is_users_variable(hint->variable))
            outermost = hint;
    }
    if (!outermost)
        return captured_copy(query, &value);
    struct variable variable = pointer_variable(routine, outermost->variable);
    return names_label_symbol(query->names, &variable, query->shape.size);
}
