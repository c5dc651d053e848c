#include "analyzer/naming/enclosing.h"

enum { DEPTH_MAX = 4 };

static int count_within(const struct data_type *outer, const struct data_type *inner, uint64_t at,
                        int depth, uint64_t *offset) {
    int count = 0;
    LIST_EACH(member, data_type_opened(outer)->members) {
        if (data_type_same(member->type, inner)) {
            *offset = at + member->offset;
            count++;
        } else if (depth < DEPTH_MAX && data_type_is_users(member->type) &&
                   member->size > inner->size) {
            count += count_within(member->type, inner, at + member->offset, depth + 1, offset);
        }
    }
    return count;
}

/* If it has one, the flow has seen it already, and it points elsewhere. */
static bool has_location(Dwarf_Die *variable, uint64_t address) {
    Dwarf_Attribute location;
    Dwarf_Op *ops;
    size_t count;
    return dwarf_getlocation_addr(dwarf_attr(variable, DW_AT_location, &location), address, &ops,
                                  &count, 1) > 0;
}

struct scope_search {
    struct debug_info *info;
    uint64_t address;
    GHashTable *placed; /* the abstract entries of the variables that have a location */
    GPtrArray *pointees;
};

static bool is_variable(Dwarf_Die *die) {
    return dwarf_tag(die) == DW_TAG_variable || dwarf_tag(die) == DW_TAG_formal_parameter;
}

static void add_pointee(struct scope_search *search, Dwarf_Die *variable) {
    const struct data_type *type = data_type_of(search->info, variable);
    if (type->kind != DATA_POINTER || !data_type_is_users(data_type_target(type)))
        return;
    for (guint i = 0; i < search->pointees->len; i++)
        if (data_type_same(search->pointees->pdata[i], data_type_target(type)))
            return;
    g_ptr_array_add(search->pointees, (void *)data_type_target(type));
}

/* clang leaves a dropped variable out of an inlined copy altogether. */
static void search_original(struct scope_search *search, Dwarf_Die *scope, int depth) {
    CHILD_EACH(child, scope) {
        if (is_variable(&child) && !g_hash_table_contains(search->placed, child.addr))
            add_pointee(search, &child);
        else if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < DEPTH_MAX)
            search_original(search, &child, depth + 1);
    }
}

/* Only the innermost function's variables count. */
static void search_scope(struct scope_search *search, Dwarf_Die *scope, Dwarf_Die *function,
                         int depth) {
    Dwarf_Die inner = {0}, origin;
    if (dwarf_tag(scope) != DW_TAG_lexical_block) {
        *function = *scope;
        g_ptr_array_set_size(search->pointees, 0);
    }
    CHILD_EACH(child, scope) {
        int tag = dwarf_tag(&child);
        if (is_variable(&child) && !has_location(&child, search->address))
            add_pointee(search, &child);
        else if (is_variable(&child) && die_follow(&child, DW_AT_abstract_origin, &origin))
            g_hash_table_add(search->placed, origin.addr);
        else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
                 dwarf_haspc(&child, search->address) == 1)
            inner = child;
    }
    if (inner.addr && depth < NESTING_MAX)
        search_scope(search, &inner, function, depth + 1);
}

static GPtrArray *dropped_pointees(struct routine *routine, int32_t instruction) {
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    struct scope_search search = {routine->module->debug,
                                  routine->function->instructions.items[instruction].address,
                                  placed, g_ptr_array_new()};
    Dwarf_Die function = routine->die, original;
    if (!routine->has_variables)
        return search.pointees;
    search_scope(&search, &routine->die, &function, 0);
    if (die_follow(&function, DW_AT_abstract_origin, &original))
        search_original(&search, &original, 0);
    return search.pointees;
}

const struct data_type *enclosing_in_scope(struct routine *routine, int32_t instruction,
                                           const struct data_type *inner, uint64_t *offset) {
    g_autoptr(GPtrArray) pointees = dropped_pointees(routine, instruction);
    const struct data_type *found = NULL;
    int count = 0;
    *offset = 0;
    for (guint i = 0; i < pointees->len; i++) {
        int within = count_within(pointees->pdata[i], inner, 0, 0, offset);
        found = within ? pointees->pdata[i] : found;
        count += within;
    }
    return count == 1 ? found : NULL;
}

const struct data_type *dropped_in_scope(struct routine *routine, int32_t instruction,
                                         uint64_t size) {
    g_autoptr(GPtrArray) pointees = dropped_pointees(routine, instruction);
    const struct data_type *found = NULL;
    int count = 0;
    for (guint i = 0; i < pointees->len; i++) {
        const struct data_type *pointee = pointees->pdata[i];
        if (!size || pointee->size == size)
            found = pointee, count++;
    }
    return count == 1 ? found : NULL;
}

/* By their entries, since reading every type of a unit would take long. */
static bool begins_with(Dwarf_Die *record, const struct data_type *head) {
    Dwarf_Die type, wanted = head->die;
    CHILD_EACH(child, record) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inheritance ||
            (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration)))
            return die_follow(&child, DW_AT_type, &type) && dwarf_peel_type(&type, &type) == 0 &&
                   type.addr == wanted.addr;
    }
    return false;
}

static void find_beginning_with(Dwarf_Die *scope, const struct data_type *head, GPtrArray *found,
                                int depth) {
    CHILD_EACH(child, scope) {
        if (dwarf_tag(&child) == DW_TAG_namespace && depth < DEPTH_MAX)
            find_beginning_with(&child, head, found, depth + 1);
        else if (die_is_record(&child) && dwarf_tag(&child) != DW_TAG_union_type &&
                 begins_with(&child, head))
            g_ptr_array_add(found, (void *)data_type_read(head->info, &child));
    }
}

GPtrArray *structs_beginning_with(struct routine *routine, const struct data_type *head) {
    GPtrArray *found = g_ptr_array_new();
    Dwarf_Die unit;
    if (routine->has_variables && head->info == routine->module->debug &&
        dwarf_diecu(&routine->die, &unit, NULL, NULL))
        find_beginning_with(&unit, head, found, 0);
    return found;
}
