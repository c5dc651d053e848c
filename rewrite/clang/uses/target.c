#include "rewrite/clang/uses/target.h"

#include "rewrite/clang/tree/query.h"
#include "rewrite/files/sources.h"

#define INLINE_CONTAINERS "array pair tuple optional variant atomic"

struct target *target_new(const struct program *program, const struct composite *record,
                          const char *name) {
    struct target *target = g_new(struct target, 1);
    *target = (struct target){program,
                              record,
                              definition_of(program, record),
                              name,
                              record->fields.count,
                              g_hash_table_new(NULL, NULL),
                              NULL};
    /* Types refer to each other in cycles, so the set is grown until it rests. */
    target->reachers = g_hash_table_new(NULL, NULL);
    for (guint before = 1; before != g_hash_table_size(target->reachers);) {
        before = g_hash_table_size(target->reachers);
        POINTERS(const struct composite, each, program->records) {
            bool reaches = target_is(target, each->type);
            for (size_t i = 0; !each->is_std && i < each->fields.count; i++)
                reaches = reaches || target_is_reachable(target, each->fields.items[i]->type);
            POINTERS(const struct ctype, base, each->is_std ? each->arguments : each->bases) {
                reaches = reaches || target_is_reachable(target, base);
            }
            if (reaches)
                g_hash_table_add(target->reachers, (void *)each);
        }
    }
    return target;
}

void target_free(struct target *target) {
    g_hash_table_unref(target->holders);
    g_hash_table_unref(target->reachers);
    g_free(target);
}

bool target_is(const struct target *target, const struct ctype *type) {
    return type && type->record && spots_equal(type->record->defined, target->record->defined) &&
           type->record->name == target->record->name;
}

bool target_lies_in(const struct target *target, const struct ctype *type) {
    const struct composite *record = type ? element_of(type)->record : NULL;
    void *known;
    if (!record || !g_hash_table_contains(target->reachers, record))
        return false;
    if (g_hash_table_lookup_extended(target->holders, record, NULL, &known))
        return known;
    g_hash_table_insert(target->holders, (void *)record, NULL);
    bool holds = target_is(target, record->type);
    for (size_t i = 0; !record->is_std && i < record->fields.count; i++)
        holds = holds || target_lies_in(target, record->fields.items[i]->type);
    POINTERS(const struct ctype, part,
             is_std(record->type, INLINE_CONTAINERS) ? record->arguments : record->bases) {
        holds = holds || target_lies_in(target, part);
    }
    g_hash_table_insert(target->holders, (void *)record, GINT_TO_POINTER(holds));
    return holds;
}

bool target_is_pointed_at(const struct target *target, const struct ctype *type) {
    return target_lies_in(target, pointee_of(type));
}

bool target_is_reachable(const struct target *target, const struct ctype *type) {
    for (; type->inner; type = type->inner) {
        LIST_EACH(parameter, type->parameters) {
            if (target_is_reachable(target, *parameter))
                return true;
        }
    }
    return type->record && g_hash_table_contains(target->reachers, type->record);
}

int64_t target_offset_in(const struct target *target, const struct ctype *type) {
    type = element_of(type);
    if (target_is(target, type))
        return 0;
    LIST_EACH(field, type->record->fields) {
        if (type->record->is_std || !target_lies_in(target, (*field)->type))
            continue;
        int64_t inner = target_offset_in(target, (*field)->type);
        return inner == NONE ? NONE : (*field)->bit / 8 + inner;
    }
    return NONE;
}

int32_t target_member(const struct target *target, const struct symbol *field) {
    if (!field || field->kind != SYMBOL_FIELD)
        return NONE;
    while (field->owner && !target_is(target, field->owner->type) && field->owner->anonymous_in)
        field = field->owner->anonymous_in;
    if (field->owner == target->record)
        return field->index;
    if (field->owner && !target_is(target, field->owner->type))
        return NONE;
    for (size_t i = 0; i < target->count; i++) {
        const struct symbol *own = target->record->fields.items[i];
        if (own->name == field->name && spots_equal(own->declared, field->declared))
            return (int32_t)i;
    }
    return NONE;
}

const struct symbol *target_field(const struct target *target, int32_t member) {
    return target->record->fields.items[member];
}

const struct node *target_declaration(const struct target *target, int32_t member) {
    const struct symbol *field = target_field(target, member);
    bool is_anonymous = !*field->name && field->type->record;
    CHILDREN(child, target->definition) {
        if (is_anonymous
                ? child->kind == NODE_RECORD &&
                      spots_equal(child->spot, field->type->record->defined)
                : child->kind == NODE_FIELD && target_member(target, child->symbol) == member)
            return child;
    }
    return NULL;
}

const char *target_member_name(const struct target *target, int32_t member) {
    const char *name = target_field(target, member)->name;
    return *name ? name : "an unnamed member";
}

bool target_is_measured_by(const struct target *target, const struct node *node) {
    if (node->kind != NODE_SIZEOF)
        return false;
    if (node->operand)
        return target_lies_in(target, node->operand);
    /* In an instance of a template, libclang gives only the value. */
    const struct node *function = function_of(node);
    if (!function || !function->symbol || !node->has_value)
        return false;
    bool concerns =
        target_is_reachable(target, function->type) ||
        (function->symbol->owner && target_is_reachable(target, function->symbol->owner->type));
    POINTERS(const struct composite, record, concerns ? target->program->records : NULL) {
        if (record->type->size == node->value && target_lies_in(target, record->type))
            return true;
    }
    return false;
}

static bool is_named_as(const struct composite *record, const struct type *type) {
    size_t length = strcspn(type->short_name, "<");
    const char *name = *record->name && !strchr(record->name, '(') ? record->name
                       : strrchr(record->type->name, ':') ? strrchr(record->type->name, ':') + 1
                                                          : record->type->name;
    return strlen(name) == length && strncmp(name, type->short_name, length) == 0;
}

/* NULL if they agree. */
static const char *difference(const struct composite *record, const struct type *type,
                              int32_t *fields) {
    size_t next = 0;
    LIST_EACH(member, type->members) {
        int32_t *index = &fields[member - type->members.items];
        *index = NONE;
        if (member->kind != MEMBER_DATA && member->kind != MEMBER_FLEXIBLE)
            continue;
        while (next < record->fields.count && !*record->fields.items[next]->name &&
               (record->fields.items[next]->is_bitfield || *member->name))
            next++;
        /* The debug information lists members by offset, which empty ones may not follow. */
        for (size_t i = 0; *member->name && i < record->fields.count; i++)
            if (g_str_equal(record->fields.items[i]->name, member->name))
                *index = (int32_t)i;
        if (!*member->name && next < record->fields.count && !*record->fields.items[next]->name)
            *index = (int32_t)next;
        if (*index == NONE)
            return phrase("it has no member %s", member->declaration);
        const struct symbol *field = record->fields.items[*index];
        next = *index + 1;
        if ((uint64_t)field->bit != member->offset * 8 + member->bit_offset ||
            ((uint64_t)field->width != (member->bit_size ?: member->size * 8) &&
             !field->type->record))
            return phrase("%s has another place or size", member->declaration);
    }
    LIST_EACH(field, record->fields) {
        bool is_built = !*(*field)->name;
        for (size_t i = 0; i < type->members.count; i++)
            is_built |= fields[i] == (*field)->index;
        if (!is_built)
            return phrase("it has a new member, %s", (*field)->name);
    }
    return (uint64_t)record->type->size == type->size
               ? NULL
               : phrase("it takes %" G_GINT64_FORMAT " bytes, not %" G_GUINT64_FORMAT,
                        record->type->size, type->size);
}

static uint32_t lines_apart(const struct composite *record, const struct type *type) {
    uint32_t line = token_at(record->defined.source->tokens, record->defined.index)->line;
    return MAX(line, type->declared.line) - MIN(line, type->declared.line);
}

struct target *target_find(const struct program *program, const struct type *type, const char *path,
                           int32_t *fields, GError **error) {
    const struct composite *best = NULL, *namesake = NULL;
    POINTERS(const struct composite, record, program->records) {
        if (!record->defined.source || record->type->size < 0 || !is_named_as(record, type))
            continue;
        const struct node *definition = definition_of(program, record);
        if (!definition || !g_str_equal(definition->span.source->path, path))
            continue;
        namesake = record;
        if (!difference(record, type, fields) &&
            (!best || lines_apart(record, type) < lines_apart(best, type)))
            best = record;
    }
    const char *shown = source_relative(path, program->root);
    const char *complaint = NULL;
    LIST_EACH(unit, program->units) {
        complaint = complaint
                        ?: unit->is_left_out || g_str_equal(unit->unit->path, path) ? unit->error
                                                                                    : NULL;
    }
    if (!best && !namesake && complaint)
        (void)fail(error,
                   "%s, so libclang does not see %s; if the flags of the build are not known, give "
                   "--build or write compile_commands.json",
                   complaint, type->name);
    else if (!best && namesake)
        (void)fail(error,
                   "%s in %s is not the one that was built, as %s: either the flags of its "
                   "build are not known, so give --build or write compile_commands.json, "
                   "or " CHANGED_SINCE_BUILD,
                   type->name, shown, difference(namesake, type, fields));
    else if (!best)
        (void)fail(error,
                   "no unit of the build defines %s in %s: either the flags of its build are not "
                   "known, so give --build or write compile_commands.json, or " CHANGED_SINCE_BUILD,
                   type->name, shown);
    if (!best)
        return NULL;
    difference(best, type, fields);
    return target_new(program, best, g_intern_string(type->name));
}
