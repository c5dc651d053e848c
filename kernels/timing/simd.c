#include "kernels/timing/simd.h"

const char *simd_name(enum simd simd) {
    static const char *const names[SIMD_COUNT] = {"scalar", "sse2", "avx2", "avx512", "neon"};
    return names[simd];
}

bool simd_available(enum simd simd) {
    switch (simd) {
#if defined(__x86_64__)
    case SIMD_AVX2:
        return __builtin_cpu_supports("avx2");
    case SIMD_AVX512:
        return __builtin_cpu_supports("avx512f");
    case SIMD_SSE2:
#elif defined(__aarch64__)
    case SIMD_NEON:
#endif
    case SIMD_SCALAR:
        return true;
    default:
        return false;
    }
}

enum simd simd_widest(void) {
    enum simd simd = SIMD_COUNT - 1;
    while (!simd_available(simd))
        simd--;
    return simd;
}
