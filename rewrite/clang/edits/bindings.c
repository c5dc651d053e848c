#include "rewrite/clang/edits/lists.h"
#include "rewrite/clang/edits/style.h"

static bool has_own_tuple_size(const struct target *target) {
    POINTERS(const struct composite, record, target->program->records) {
        if (word_among(record->name, "tuple_size") && !record->is_system &&
            record->arguments->len && target_is(target, record->arguments->pdata[0]))
            return true;
    }
    return false;
}

bool is_target_binding(const struct target *target, const struct node *node) {
    const struct ctype *type =
        node->kind == NODE_BINDINGS ? pointee_of(node->type) ?: node->type : NULL;
    return type && type->record &&
           (target_is(target, type) ||
            (!type->record->fields.count && derives_from(type, target->record->type))) &&
           !has_own_tuple_size(target);
}

const char *bindings_of_part(const struct arrangement *arrangement, const struct node *node,
                             uint32_t part) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t rank = 0; node->spot.source && rank < arrangement->count; rank++) {
        g_autofree char *name = token_text(node->spot.source->tokens,
                                           node->spot.index + 1 + 2 * arrangement->order[rank]);
        if (arrangement->parts[arrangement->order[rank]] == part)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
    }
    return g_intern_string(names->str);
}

void bindings_write(const struct arrangement *arrangement, const struct node *node,
                    const char *addition, struct edits *edits) {
    int32_t close =
        node->spot.source ? token_at(node->spot.source->tokens, node->spot.index)->partner : NONE;
    if (close == node->spot.index + 2 * (int32_t)arrangement->count)
        edit(edits, span_of_tokens(node->spot.source, node->spot.index + 1, close - 1), "%s%s%s",
             bindings_of_part(arrangement, node, 0), addition ? ", " : "", addition ?: "");
}
