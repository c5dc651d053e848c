/* A value as a constant plus whole multiples of a few unknowns, called atoms. Arithmetic wraps. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { TERMS_MAX = 6 };

struct term {
    int32_t atom;
    int64_t factor;
};

struct form {
    int64_t constant;
    int count;
    struct term terms[TERMS_MAX]; /* by atom */
};

struct form form_of_constant(int64_t constant);
struct form form_of_atom(int32_t atom, int64_t factor);
/* sum += factor * other. False, with `sum` unchanged, if that takes too many terms. */
bool form_add(struct form *sum, const struct form *other, int64_t factor);
struct form form_scaled(const struct form *form, int64_t factor);
/* By a positive number that divides it. */
struct form form_divided(const struct form *form, int64_t divisor);
/* 0 if the atom is not in it. */
int64_t form_factor(const struct form *form, int32_t atom);
struct form form_without(const struct form *form, int32_t atom);
bool form_same_terms(const struct form *a, const struct form *b);
bool form_equal(const struct form *a, const struct form *b);
/* The greatest number that divides its every value; 0 for the constant 0. */
int64_t form_divisor(const struct form *form);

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
