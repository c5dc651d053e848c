#include "analyzer/naming/variants.h"

struct opened {
    int32_t atom;
    struct form rest; /* what went with it */
};

struct search {
    struct values *values;
    struct variants *variants;
    struct opened opened[VARIANTS_MAX];
    int opened_count;
};

static void note_difference(struct variants *variants, struct form a, const struct form *b) {
    variants->step = form_add(&a, b, -1) ? greatest_divisor(variants->step, form_divisor(&a)) : 1;
    variants->moves_by_unknowns |= a.count > 0;
}

/* A merge that leads back to one already opened is a pointer that a loop moves unevenly. */
static bool leads_back(struct search *search, const struct form *form) {
    for (int t = 0; t < form->count; t++) {
        for (int i = 0; form->terms[t].factor == 1 && i < search->opened_count; i++) {
            const struct opened *opened = &search->opened[i];
            if (opened->atom == form->terms[t].atom) {
                note_difference(search->variants, form_without(form, opened->atom), &opened->rest);
                return true;
            }
        }
    }
    return false;
}

static void add_variant(struct search *search, const struct form *form) {
    struct variants *variants = search->variants;
    if (leads_back(search, form) || variants->count == VARIANTS_MAX)
        return;
    for (int i = 0; i < variants->count; i++)
        if (form_equal(&variants->forms[i], form))
            return;
    variants->forms[variants->count++] = *form;
}

static bool open_merge(struct search *search, const struct form *form) {
    for (int i = form->count; i-- > 0;) {
        int32_t id = form->terms[i].atom;
        struct atom atom = values_atom(search->values, id);
        if (form->terms[i].factor != 1 || (atom.kind != ATOM_MERGE && atom.kind != ATOM_MASKED))
            continue;
        struct opened opened = {id, form_without(form, id)};
        search->opened[search->opened_count++] = opened;
        for (int32_t k = 0; k < atom.input_count && search->variants->count < VARIANTS_MAX; k++) {
            struct form input = values_input(search->values, id, k), variant = opened.rest;
            bool is_null = !input.count && !input.constant && !variant.count;
            if (!is_null && form_add(&variant, &input, 1))
                add_variant(search, &variant);
        }
        return true;
    }
    return false;
}

void variants_find(struct values *values, const struct form *address, struct variants *variants) {
    struct search search;
    search.values = values, search.variants = variants, search.opened_count = 0;
    variants->forms[0] = *address;
    variants->count = 1;
    variants->step = 0;
    variants->moves_by_unknowns = false;
    for (int i = 0; i < variants->count; i++)
        variants->opened[i] =
            leads_back(&search, &variants->forms[i]) || open_merge(&search, &variants->forms[i]);
}
