#include "rewrite/clang/uses/pins.h"

#include "rewrite/clang/tree/query.h"

struct pins *pins_new(const struct target *target) {
    struct pins *pins = g_new(struct pins, 1);
    *pins = (struct pins){.target = target,
                          .glued = g_new0(const char *, target->count + 1),
                          .spaced = g_new0(const char *, target->count + 1),
                          .stays = g_new0(const char *, target->count + 1),
                          .before = g_new0(const char *, target->count * target->count + 1),
                          .hazards = g_ptr_array_new()};
    return pins;
}

struct pins *pins_find(const struct target *target) {
    struct pins *pins = pins_new(target);
    pins->entries = g_ptr_array_new();
    pins->exits = g_ptr_array_new();
    pins->strays = g_ptr_array_new();
    find_measures(pins);
    find_byte_uses(pins);
    find_stray_allocations(pins);
    find_member_ranges(pins);
    find_overlays(pins);
    find_outside_code(pins);
    find_visible_orders(pins);
    return pins;
}

void pins_free(struct pins *pins) {
    g_free(pins->glued);
    g_free(pins->spaced);
    g_free(pins->stays);
    g_free(pins->before);
    g_ptr_array_unref(pins->hazards);
    g_clear_pointer(&pins->sizes, flow_free);
    g_clear_pointer(&pins->offsets, flow_free);
    g_clear_pointer(&pins->pointers, flow_free);
    g_clear_pointer(&pins->entries, g_ptr_array_unref);
    g_clear_pointer(&pins->exits, g_ptr_array_unref);
    g_clear_pointer(&pins->strays, g_ptr_array_unref);
    g_free(pins);
}

void pins_add_hazard(struct pins *pins, const char *reason) {
    if (!g_ptr_array_find(pins->hazards, reason, NULL))
        g_ptr_array_add(pins->hazards, (void *)reason);
}

void pins_order(struct pins *pins, int32_t a, int32_t b, const char *reason) {
    const char **slot = &pins->before[MIN(a, b) * pins->target->count + MAX(a, b)];
    *slot = *slot || a == b ? *slot : reason;
}

const char *pins_order_of(const struct pins *pins, int32_t first, int32_t second) {
    return first < second ? pins->before[first * pins->target->count + second] : NULL;
}

void pins_join(struct pins *pins, int32_t member, const char *reason) {
    pins->glued[member] = pins->glued[member] ?: reason;
}

static void keep_distance(struct pins *pins, int32_t member, const char *reason) {
    pins_join(pins, member, reason);
    pins->spaced[member] = pins->spaced[member] ?: reason;
}

void pins_keep_prefix(struct pins *pins, int32_t last, const char *reason) {
    pins->leads = pins->leads ?: reason;
    for (int32_t i = 0; i <= last; i++) {
        if (i)
            keep_distance(pins, i, reason);
        pins->stays[i] = pins->stays[i] ?: reason;
    }
}

void pins_glue_bytes(struct pins *pins, int64_t from, int64_t to, const char *reason) {
    for (size_t i = 1; i < pins->target->count; i++) {
        const struct symbol *field = target_field(pins->target, (int32_t)i);
        if (field->bit > from * 8 && field->bit / 8 < to)
            keep_distance(pins, (int32_t)i, reason);
    }
}

void pins_keep_bytes(struct pins *pins, int64_t to, const char *reason) {
    int32_t last = NONE;
    while (last + 1 < (int32_t)pins->target->count &&
           target_field(pins->target, last + 1)->bit / 8 < to)
        last++;
    if (last != NONE)
        pins_keep_prefix(pins, last, reason);
    if (to >= pins->target->record->type->size)
        pins->keeps_size = pins->keeps_size ?: reason;
}

void pins_fence(struct pins *pins, int32_t member, const char *reason) {
    for (int32_t i = 0; i < (int32_t)pins->target->count; i++)
        pins_order(pins, i, member, reason);
}

void pin_object_bytes(struct pins *pins, const struct ctype *object, int64_t size,
                      const char *reason) {
    int64_t offset = target_offset_in(pins->target, object);
    if (size > offset)
        pins_keep_bytes(pins, offset ? INT32_MAX : size, reason);
}

struct origin_clues pins_clues(const struct pins *pins) {
    return (struct origin_clues){pins->target, pins->pointers, pins->sizes};
}

bool pins_is_given_size(const struct pins *pins, const struct node *call) {
    CHILDREN(child, call) {
        if (flow_reaches(pins->sizes, child))
            return true;
    }
    return false;
}

bool pins_owns(const struct pins *pins, const struct origin *origin) {
    /* A container that was told its elements' size multiplies it out itself. */
    bool is_container = origin->is_stored && origin->kind == ORIGIN_CALL && origin->node->last &&
                        is_binary(uncast(origin->node->last), "*");
    const struct node *call = origin->wrapper_count && !is_container
                                  ? origin->wrappers[origin->wrapper_count - 1]
                                  : origin->node;
    return !origin->is_doubtful ||
           (origin->kind == ORIGIN_CALL && pins_is_given_size(pins, origin->node) &&
            pins_is_given_size(pins, call));
}
