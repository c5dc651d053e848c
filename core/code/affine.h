/* Affine expressions: a constant plus whole multiples of a few symbols. Arithmetic wraps. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { TERMS_MAX = 6 };

struct term {
    int32_t symbol;
    int64_t factor;
};

struct affine {
    int64_t constant;
    int count;
    struct term terms[TERMS_MAX]; /* by symbol */
};

struct affine affine_of_constant(int64_t constant);
struct affine affine_of_symbol(int32_t symbol, int64_t factor);
/* sum += factor * other. False, with `sum` unchanged, if that takes too many terms. */
bool affine_add(struct affine *sum, const struct affine *other, int64_t factor);
struct affine affine_scaled(const struct affine *affine, int64_t factor);
/* By a positive number that divides it. */
struct affine affine_divided(const struct affine *affine, int64_t divisor);
/* 0 if the symbol is not in it. */
int64_t affine_factor(const struct affine *affine, int32_t symbol);
struct affine affine_without(const struct affine *affine, int32_t symbol);
bool affine_same_terms(const struct affine *a, const struct affine *b);
bool affine_equal(const struct affine *a, const struct affine *b);
/* The greatest number that divides its every value; 0 for the constant 0. */
int64_t affine_divisor(const struct affine *affine);

int64_t greatest_divisor(int64_t a, int64_t b);

static inline int64_t wrapping_sum(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_product(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

static inline int64_t wrapping_difference(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

/* Never negative, for a positive modulus. */
static inline int64_t modulo(int64_t value, int64_t modulus) {
    int64_t rest = value % modulus;
    return rest < 0 ? rest + modulus : rest;
}
