/* The vector instruction sets that kernels have code for, and which of them this processor runs. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Of those that one processor has, a later one is wider. */
enum simd { SIMD_SCALAR, SIMD_SSE2, SIMD_AVX2, SIMD_AVX512, SIMD_NEON, SIMD_COUNT };

const char *simd_name(enum simd simd);
bool simd_available(enum simd simd);
enum simd simd_widest(void);

/* Of 32 bits each. */
enum { SIMD_MAX_LANES = 16 };

/* A loop is written once, as a macro over the types floats_SET and ints_SET, and SIMD_PATHS turns
 * it into a function for each set and a table of them by `enum simd`. */
typedef float floats_SCALAR;
typedef uint32_t ints_SCALAR;
#define SIMD_TYPES(set, bytes)                                                                     \
    typedef float floats_##set __attribute__((vector_size(bytes), may_alias));                     \
    typedef uint32_t ints_##set __attribute__((vector_size(bytes), may_alias))
#define SIMD_LANES(set) (sizeof(floats_##set) / sizeof(float))
#define FLOATS_AT(set, place) (*(floats_##set *)&(place))
#define INTS_AT(set, place) (*(ints_##set *)&(place))

#if defined(__x86_64__)
SIMD_TYPES(SSE2, 16);
SIMD_TYPES(AVX2, 32);
SIMD_TYPES(AVX512, 64);
#define SIMD_EACH(X, name, loop)                                                                   \
    X(name, loop, SCALAR, )                                                                        \
    X(name, loop, SSE2, )                                                                          \
    X(name, loop, AVX2, target("avx2"))                                                            \
    X(name, loop, AVX512, target("avx512f"))
#elif defined(__aarch64__)
SIMD_TYPES(NEON, 16);
#define SIMD_EACH(X, name, loop) X(name, loop, SCALAR, ) X(name, loop, NEON, )
#else
#define SIMD_EACH(X, name, loop) X(name, loop, SCALAR, )
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators
#define SIMD_FUNCTION(name, loop, set, attribute)                                                  \
    __attribute__((attribute)) static loop(name##_##set, set)
#define SIMD_ENTRY(name, loop, set, attribute) [SIMD_##set] = name##_##set,
#define SIMD_PATHS(name, loop)                                                                     \
    SIMD_EACH(SIMD_FUNCTION, name, loop)                                                           \
    static __typeof__(name##_SCALAR) *const name[SIMD_COUNT] = {SIMD_EACH(SIMD_ENTRY, name, loop)}
// NOLINTEND(bugprone-macro-parentheses)
