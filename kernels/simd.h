/* The vector instruction sets that kernels have code for, and which of them this processor runs. */
#pragma once
#include <stdbool.h>

/* Of those that one processor has, a later one is wider. */
enum simd { SIMD_SCALAR, SIMD_SSE2, SIMD_AVX2, SIMD_AVX512, SIMD_NEON, SIMD_COUNT };

const char *simd_name(enum simd simd);
bool simd_available(enum simd simd);
enum simd simd_widest(void);
