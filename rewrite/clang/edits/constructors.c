#include "rewrite/clang/edits/lists.h"

struct span constructor_entry(const struct element *element) {
    struct spot name = element->node->spot;
    int32_t close = name.source ? token_at(name.source->tokens, name.index + 1)->partner : NONE;
    return close > name.index && !element->node->starts_in_macro
               ? span_of_tokens(name.source, name.index, close)
               : (struct span){0};
}

void constructor_write(const struct target *target, const struct arrangement *arrangement,
                       const struct node *constructor, const char *addition, struct edits *edits) {
    g_autoptr(GArray) elements = constructor_elements(constructor),
                      places = g_array_new(false, false, sizeof(struct span));
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    bool changes = addition != NULL;
    for (size_t rank = 0; rank < arrangement->count; rank++) {
        ARRAY_EACH(const struct element, element, elements) {
            struct span entry = constructor_entry(element);
            if (!entry.source || target_member(target, element->field) == NONE)
                return;
            if (!rank)
                g_array_append_val(places, entry);
            if (target_member(target, element->field) != arrangement->order[rank])
                continue;
            changes |= arrangement->parts[arrangement->order[rank]] ||
                       element != &g_array_index(elements, struct element, texts->len);
            if (!arrangement->parts[arrangement->order[rank]])
                g_ptr_array_add(texts, (void *)quote(entry));
        }
    }
    if (addition)
        g_ptr_array_add(texts, (void *)addition);
    if (!changes || !places->len)
        return;
    const struct span *place = (const struct span *)(void *)places->data;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < texts->len && i < places->len; i++)
        g_string_append_printf(
            text, "%s%s",
            i ? quote((struct span){place->source, place[i - 1].end, place[i].start}) : "",
            (char *)texts->pdata[i]);
    edit(edits, (struct span){place->source, place->start, place[places->len - 1].end}, "%s",
         text->str);
}
