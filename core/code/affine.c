#include "core/code/affine.h"

struct affine affine_of_constant(int64_t constant) {
    return (struct affine){.constant = constant};
}

struct affine affine_of_symbol(int32_t symbol, int64_t factor) {
    return (struct affine){.count = factor != 0, .terms = {{symbol, factor}}};
}

bool affine_add(struct affine *sum, const struct affine *other, int64_t factor) {
    struct affine result; /* its unused terms stay unset: this is the analyzer's hottest function */
    result.constant = wrapping_sum(sum->constant, wrapping_product(other->constant, factor));
    result.count = 0;
    for (int i = 0, j = 0; i < sum->count || j < other->count;) {
        int32_t mine = i < sum->count ? sum->terms[i].symbol : INT32_MAX;
        int32_t theirs = j < other->count ? other->terms[j].symbol : INT32_MAX;
        struct term term = {mine < theirs ? mine : theirs, 0};
        if (mine == term.symbol)
            term.factor = sum->terms[i++].factor;
        if (theirs == term.symbol)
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

struct affine affine_scaled(const struct affine *affine, int64_t factor) {
    struct affine result = {0};
    affine_add(&result, affine, factor);
    return result;
}

struct affine affine_divided(const struct affine *affine, int64_t divisor) {
    struct affine result = *affine;
    result.constant /= divisor;
    for (int i = 0; i < result.count; i++)
        result.terms[i].factor /= divisor;
    return result;
}

int64_t affine_factor(const struct affine *affine, int32_t symbol) {
    for (int i = 0; i < affine->count; i++)
        if (affine->terms[i].symbol == symbol)
            return affine->terms[i].factor;
    return 0;
}

struct affine affine_without(const struct affine *affine, int32_t symbol) {
    struct affine result = {.constant = affine->constant};
    for (int i = 0; i < affine->count; i++)
        if (affine->terms[i].symbol != symbol)
            result.terms[result.count++] = affine->terms[i];
    return result;
}

bool affine_same_terms(const struct affine *a, const struct affine *b) {
    if (a->count != b->count)
        return false;
    for (int i = 0; i < a->count; i++)
        if (a->terms[i].symbol != b->terms[i].symbol || a->terms[i].factor != b->terms[i].factor)
            return false;
    return true;
}

bool affine_equal(const struct affine *a, const struct affine *b) {
    return a->constant == b->constant && affine_same_terms(a, b);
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

int64_t affine_divisor(const struct affine *affine) {
    int64_t divisor = greatest_divisor(affine->constant, 0);
    for (int i = 0; i < affine->count; i++)
        divisor = greatest_divisor(divisor, affine->terms[i].factor);
    return divisor;
}
