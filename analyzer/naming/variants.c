#include "analyzer/naming/variants.h"

struct opened {
    int32_t symbol;
    struct affine rest; /* what went with it */
};

struct search {
    struct values *values;
    struct variants *variants;
    struct opened opened[VARIANTS_MAX];
    int opened_count;
};

static void note_difference(struct variants *variants, struct affine a, const struct affine *b) {
    variants->step =
        affine_add(&a, b, -1) ? greatest_divisor(variants->step, affine_divisor(&a)) : 1;
    variants->moves_by_unknowns |= a.count > 0;
}

/* A merge that leads back to one already opened is a pointer that a loop moves unevenly. */
static bool leads_back(struct search *search, const struct affine *affine) {
    for (int t = 0; t < affine->count; t++) {
        for (int i = 0; affine->terms[t].factor == 1 && i < search->opened_count; i++) {
            const struct opened *opened = &search->opened[i];
            if (opened->symbol == affine->terms[t].symbol) {
                note_difference(search->variants, affine_without(affine, opened->symbol),
                                &opened->rest);
                return true;
            }
        }
    }
    return false;
}

static void add_variant(struct search *search, const struct affine *affine) {
    struct variants *variants = search->variants;
    if (leads_back(search, affine) || variants->count == VARIANTS_MAX)
        return;
    for (int i = 0; i < variants->count; i++)
        if (affine_equal(&variants->expressions[i], affine))
            return;
    variants->expressions[variants->count++] = *affine;
}

static bool open_merge(struct search *search, const struct affine *affine) {
    for (int i = affine->count; i-- > 0;) {
        int32_t id = affine->terms[i].symbol;
        struct symbol symbol = values_symbol(search->values, id);
        if (affine->terms[i].factor != 1 ||
            (symbol.kind != SYMBOL_MERGE && symbol.kind != SYMBOL_MASKED))
            continue;
        struct opened opened = {id, affine_without(affine, id)};
        search->opened[search->opened_count++] = opened;
        for (int32_t k = 0; k < symbol.input_count && search->variants->count < VARIANTS_MAX; k++) {
            struct affine input = values_input(search->values, id, k), variant = opened.rest;
            bool is_null = !input.count && !input.constant && !variant.count;
            if (!is_null && affine_add(&variant, &input, 1))
                add_variant(search, &variant);
        }
        return true;
    }
    return false;
}

void variants_find(struct values *values, const struct affine *address, struct variants *variants) {
    struct search search;
    search.values = values, search.variants = variants, search.opened_count = 0;
    variants->expressions[0] = *address;
    variants->count = 1;
    variants->step = 0;
    variants->moves_by_unknowns = false;
    for (int i = 0; i < variants->count; i++)
        variants->opened[i] = leads_back(&search, &variants->expressions[i]) ||
                              open_merge(&search, &variants->expressions[i]);
}
