/* The target seen as another type: through a cast, in a union, or declared a second time. */
#include "rewrite/clang/tree/query.h"
#include "rewrite/clang/uses/pins.h"

static int64_t end_of(const struct symbol *field) {
    return (field->bit + field->width + 7) / 8;
}

/* Whether the view is the type of the object's first member, or of that one's, and so on. */
static bool is_first_part(const struct ctype *object, const struct ctype *view) {
    while (object != view &&
           (object->shape == SHAPE_ARRAY || (object->record && object->record->fields.count)))
        object = object->record ? object->record->fields.items[0]->type : object->inner;
    return object == view;
}

/* The bytes that two structs start with alike. Types that agree by chance are told by their names.
 */
static int64_t common_prefix(const struct ctype *object, const struct ctype *view, bool by_name) {
    const struct composite *a = object->record, *b = view->record;
    int64_t size = 0;
    for (size_t i = 0;
         a && b && !a->is_union && !b->is_union && i < MIN(a->fields.count, b->fields.count); i++) {
        const struct symbol *ours = a->fields.items[i], *theirs = b->fields.items[i];
        bool is_alike =
            ours->type == theirs->type || (pointee_of(ours->type) && pointee_of(theirs->type));
        if (!is_alike || ours->bit != theirs->bit || ours->width != theirs->width ||
            (by_name && ours->name != theirs->name && ours->type->shape != SHAPE_RECORD))
            break;
        size = end_of(ours);
    }
    return size;
}

static int64_t used_size(const struct ctype *type) {
    int64_t size =
        type->record && type->record->fields.count && type->record->is_pod ? 0 : type->size;
    for (size_t i = 0; type->record && i < type->record->fields.count; i++)
        size = MAX(size, end_of(type->record->fields.items[i]));
    return size;
}

bool is_other_variant(const struct target *target, const struct ctype *object,
                      const struct ctype *view) {
    /* A header that they all start with may be the target's. */
    if (is_first_part(target->record->type, view) ||
        common_prefix(target->record->type, view, false) == used_size(view))
        return false;
    for (size_t i = 0;
         object->record && object->record->is_union && i < object->record->fields.count; i++) {
        const struct ctype *variant = object->record->fields.items[i]->type;
        if ((!target_lies_in(target, variant) && is_first_part(variant, view)) ||
            is_other_variant(target, variant, view))
            return true;
    }
    return false;
}

void pin_overlay(struct pins *pins, const struct ctype *object, const struct ctype *view,
                 bool is_certain, const struct node *where) {
    const struct target *target = pins->target;
    const char *reason =
        reason_at(target->program, where, "%s is also seen as %s", object->name, view->name);
    if (is_other_variant(target, object, view))
        return;
    if (is_first_part(object, view) && target_offset_in(target, object) == 0) {
        pins_keep_prefix(pins, 0, reason);
        return;
    }
    int64_t size = common_prefix(object, view, !is_certain);
    /* A view that the object fills is its look-alike as a whole, whatever the names. */
    if (common_prefix(object, view, false) == used_size(view) || is_certain)
        size = used_size(view);
    if (size > 0 && !is_first_part(object, view))
        pin_object_bytes(pins, object, size, reason);
}

struct union_uses {
    bool is_read, is_written;
    const struct node *first;
};

static struct union_uses uses_of(const struct symbol *field) {
    struct union_uses uses = {0};
    USES(use, field) {
        const struct node *whole = use;
        while (whole->parent &&
               (dressed(whole)->parent->kind == NODE_MEMBER ||
                dressed(whole)->parent->kind == NODE_INDEX) &&
               dressed(whole)->parent->first == dressed(whole))
            whole = dressed(whole)->parent;
        bool is_written = use->kind == NODE_DESIGNATOR || is_modified(whole);
        bool escapes = is_unary(dressed(whole)->parent, "&") || !whole->is_read;
        uses.is_written |= is_written || escapes;
        uses.is_read |= !is_written;
        uses.first = use;
    }
    return uses;
}

/* Whether one function uses both with no condition that could keep them apart. */
static bool are_used_together(const struct symbol *a, const struct symbol *b) {
    USES(ours, a) {
        USES(theirs, b) {
            if (function_of(ours) && function_of(ours) == function_of(theirs) &&
                enclosing(ours, NODE_BLOCK) == enclosing(theirs, NODE_BLOCK) &&
                !is_conditional(ours) && !is_conditional(theirs) &&
                named_by(ours->first) == named_by(theirs->first))
                return true;
        }
    }
    return false;
}

static void check_union(struct pins *pins, const struct composite *record,
                        const struct symbol *holder) {
    LIST_EACH(sibling, record->fields) {
        const struct symbol *other = *sibling;
        const struct ctype *view = other->type;
        struct union_uses uses = uses_of(other);
        /* An anonymous struct is used by the names of its own members. */
        for (size_t i = 0;
             !*other->name && view->record && !uses.first && i < view->record->fields.count; i++)
            uses = uses_of(view->record->fields.items[i]);
        bool is_link = view->shape == SHAPE_POINTER && view->inner->record == record;
        if (target_lies_in(pins->target, view) || !uses.first || is_link)
            continue;
        bool is_punned =
            view->shape == SHAPE_ARRAY || (uses.is_read && !uses.is_written && other->index) ||
            (uses_of(holder).is_read && !uses_of(holder).is_written && holder->index) ||
            are_used_together(holder, other);
        pin_overlay(pins, element_of(holder->type), view, is_punned, uses.first);
    }
}

static bool is_twin(const struct target *target, const struct composite *record) {
    return record->usr == target->record->usr && record->defined.source &&
           !target_is(target, record->type) &&
           common_prefix(record->type, target->record->type, true) > 0;
}

/* Twins meet only in a function or a variable that both of their units declare. */
static void check_twin(struct pins *pins, const struct composite *twin) {
    const struct target *target = pins->target;
    SCOPED(target) other = target_new(target->program, twin, target->name);
    POINTERS(const struct symbol, symbol, target->program->symbols) {
        bool has_ours = false, has_theirs = false;
        DECLARATIONS(node, symbol) {
            has_ours |= target_is_reachable(target, node->type);
            has_theirs |= target_is_reachable(other, node->type);
        }
        if (has_ours && has_theirs && symbol->is_exported)
            pins_add_hazard(
                pins,
                reason_at(target->program, other->definition ?: symbol->declarations,
                          "%s is defined again, and %s passes it from one definition to the other",
                          target->name, symbol->name));
    }
    if (other->definition &&
        common_prefix(twin->type, target->record->type, true) == used_size(twin->type))
        pin_object_bytes(
            pins, target->record->type, used_size(twin->type),
            reason_at(target->program, other->definition, "%s is defined again", target->name));
}

void find_overlays(struct pins *pins) {
    const struct target *target = pins->target;
    POINTERS(const struct composite, record, target->program->records) {
        if (is_twin(target, record))
            check_twin(pins, record);
        for (size_t i = 0; record->is_union && !record->is_system && i < record->fields.count; i++)
            if (target_lies_in(target, record->fields.items[i]->type))
                check_union(pins, record, record->fields.items[i]);
    }
}
