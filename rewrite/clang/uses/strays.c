/* Memory can reach a pointer to the target by ways that no cast shows, such as a `void **`. The
 * size gives such an allocation away. */
#include "rewrite/clang/tree/query.h"
#include "rewrite/clang/uses/pins.h"

static bool is_untyped_slot(const struct target *target, const struct node *value) {
    const struct node *address = uncast(value);
    return is_unary(address, "&") && address->type != value->type &&
           address->first->type->shape == SHAPE_POINTER &&
           target_is_pointed_at(target, address->first->type);
}

bool allocates_in_place(const struct target *target, const struct node *call) {
    return calls(call, "posix_memalign") && allocator_of(call) &&
           is_untyped_slot(target, argument(call, 0));
}

static bool is_given_slot(const struct target *target, const struct node *call) {
    CHILDREN(child, call) {
        if (is_untyped_slot(target, child))
            return true;
    }
    return false;
}

void find_stray_allocations(struct pins *pins) {
    const struct target *target = pins->target;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    POINTERS(const struct node, entry, pins->entries) {
        SCOPED(origins)
        origins = origins_of(target->program, entry->kind == NODE_NEW ? entry->first : entry->last,
                             pins_clues(pins));
        ARRAY_EACH(const struct origin, origin, origins->found) {
            if (pins_owns(pins, origin))
                g_hash_table_add(known, (void *)origin->node);
        }
    }
    POINTERS(const struct node, node, target->program->nodes) {
        if (node->kind == NODE_CALL && !g_hash_table_contains(known, node) &&
            (allocates_in_place(target, node) ||
             ((allocator_of(node) || is_given_slot(target, node)) &&
              pins_is_given_size(pins, node))))
            g_ptr_array_add(pins->strays, (void *)node);
    }
}
