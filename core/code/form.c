#include "core/code/form.h"

struct form form_of_constant(int64_t constant) {
    return (struct form){.constant = constant};
}

struct form form_of_atom(int32_t atom, int64_t factor) {
    return (struct form){.count = factor != 0, .terms = {{atom, factor}}};
}

bool form_add(struct form *sum, const struct form *other, int64_t factor) {
    struct form result; /* its unused terms stay unset: this is the analyzer's hottest function */
    result.constant = wrapping_sum(sum->constant, wrapping_product(other->constant, factor));
    result.count = 0;
    for (int i = 0, j = 0; i < sum->count || j < other->count;) {
        int32_t mine = i < sum->count ? sum->terms[i].atom : INT32_MAX;
        int32_t theirs = j < other->count ? other->terms[j].atom : INT32_MAX;
        struct term term = {mine < theirs ? mine : theirs, 0};
        if (mine == term.atom)
            term.factor = sum->terms[i++].factor;
        if (theirs == term.atom)
            term.factor =
                wrapping_sum(term.factor, wrapping_product(other->terms[j++].factor, factor));
        if (!term.factor)
            continue;
        if (result.count == TERMS_MAX)
            return false;
        result.terms[result.count++] = term;
    }
    sum->constant = result.constant;
    sum->count = result.count;
    for (int i = 0; i < result.count; i++)
        sum->terms[i] = result.terms[i];
    return true;
}

struct form form_scaled(const struct form *form, int64_t factor) {
    struct form result = {0};
    form_add(&result, form, factor);
    return result;
}

struct form form_divided(const struct form *form, int64_t divisor) {
    struct form result = *form;
    result.constant /= divisor;
    for (int i = 0; i < result.count; i++)
        result.terms[i].factor /= divisor;
    return result;
}

int64_t form_factor(const struct form *form, int32_t atom) {
    for (int i = 0; i < form->count; i++)
        if (form->terms[i].atom == atom)
            return form->terms[i].factor;
    return 0;
}

struct form form_without(const struct form *form, int32_t atom) {
    struct form result = {.constant = form->constant};
    for (int i = 0; i < form->count; i++)
        if (form->terms[i].atom != atom)
            result.terms[result.count++] = form->terms[i];
    return result;
}

bool form_same_terms(const struct form *a, const struct form *b) {
    if (a->count != b->count)
        return false;
    for (int i = 0; i < a->count; i++)
        if (a->terms[i].atom != b->terms[i].atom || a->terms[i].factor != b->terms[i].factor)
            return false;
    return true;
}

bool form_equal(const struct form *a, const struct form *b) {
    return a->constant == b->constant && form_same_terms(a, b);
}

int64_t greatest_divisor(int64_t a, int64_t b) {
    uint64_t x = a < 0 ? -(uint64_t)a : (uint64_t)a, y = b < 0 ? -(uint64_t)b : (uint64_t)b;
    while (y) {
        uint64_t rest = x % y;
        x = y;
        y = rest;
    }
    return x > INT64_MAX ? 1 : (int64_t)x;
}

int64_t form_divisor(const struct form *form) {
    int64_t divisor = greatest_divisor(form->constant, 0);
    for (int i = 0; i < form->count; i++)
        divisor = greatest_divisor(divisor, form->terms[i].factor);
    return divisor;
}
