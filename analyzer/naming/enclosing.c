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

/* The struct that a variable in scope points to, if the compiler has dropped the variable. */
static const struct data_type *
dropped_pointee(struct routine *routine, struct scoped_variable *variable, int32_t instruction) {
    uint64_t address = routine->function->instructions.items[instruction].address;
    if (!range_holds(variable->range, address) || has_location(&variable->die, address))
        return NULL;
    const struct data_type *type = data_type_of(routine->module->debug, &variable->die);
    return type->kind == DATA_POINTER && data_type_is_users(data_type_target(type))
               ? data_type_target(type)
               : NULL;
}

const struct data_type *enclosing_in_scope(struct routine *routine, int32_t instruction,
                                           const struct data_type *inner, uint64_t *offset) {
    const struct data_type *found = NULL;
    *offset = 0;
    ARRAY_EACH(struct scoped_variable, variable, routine->variables) {
        const struct data_type *outer = dropped_pointee(routine, variable, instruction);
        if (!outer || (found && data_type_same(found, outer)))
            continue;
        int count = count_within(outer, inner, 0, 0, offset);
        if (count > 1 || (count && found))
            return NULL;
        found = count ? outer : found;
    }
    return found;
}

const struct data_type *element_in_scope(struct routine *routine, int32_t instruction,
                                         uint64_t step) {
    const struct data_type *found = NULL;
    ARRAY_EACH(struct scoped_variable, variable, routine->variables) {
        const struct data_type *element = dropped_pointee(routine, variable, instruction);
        if (!element || element->size != step)
            continue;
        if (found && !data_type_same(found, element))
            return NULL;
        found = element;
    }
    return found;
}
