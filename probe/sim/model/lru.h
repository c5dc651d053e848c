/* The tags of a set-associative cache or TLB, each set in order of use, the latest first. */
#pragma once
#include <emmintrin.h>
#include <stdbool.h>
#include <stdint.h>

enum { LRU_LANES = 4 };

struct sim_lru {
    uint32_t *tags; /* 0 is an empty way */
    uint32_t sets, ways;
    uint32_t pitch;      /* `ways` rounded up to whole vectors; the excess holds evicted tags */
    uint32_t tag_shift;  /* the low bits of a key that its set makes redundant */
    uint64_t reciprocal; /* of `sets`, unless that is a power of two */
};

struct sim_lru sim_lru_new(uint64_t entries, uint32_t ways);
void sim_lru_free(struct sim_lru *lru);
/* Without counting as a use. NULL if the key is not held; store 0 there to drop it. */
uint32_t *sim_lru_find(const struct sim_lru *lru, uint64_t key);

static inline uint32_t sim_lru_index(const struct sim_lru *lru, uint64_t key) {
    if (!lru->reciprocal)
        return key & (lru->sets - 1);
    return (unsigned __int128)(lru->reciprocal * (uint32_t)key) * lru->sets >> 64;
}

static inline uint32_t *sim_lru_set(const struct sim_lru *lru, uint32_t index) {
    return lru->tags + (size_t)index * lru->pitch;
}

static inline uint32_t sim_lru_tag(const struct sim_lru *lru, uint64_t key) {
    return (key >> lru->tag_shift) + 1;
}

/* Puts `tag` first, and shifts the others back as far as the first that equals it in the bits of
 * `compared`. Returns that one, or 0 if the set did not hold it. */
static inline uint32_t sim_lru_promote(const struct sim_lru *lru, uint32_t *set, uint32_t tag,
                                       uint32_t compared) {
    const __m128i wanted = _mm_set1_epi32(tag), mask = _mm_set1_epi32(compared);
    const uint32_t pitch = lru->pitch;
    __m128i carry = _mm_cvtsi32_si128(tag);
    uint32_t way = 0;
    do {
        __m128i *vector = (__m128i *)(set + way);
        __m128i old = _mm_loadu_si128(vector);
        __m128i shifted = _mm_or_si128(_mm_slli_si128(old, sizeof tag), carry);
        __m128i equal = _mm_cmpeq_epi32(_mm_and_si128(old, mask), wanted);
        int matches = _mm_movemask_ps(_mm_castsi128_ps(equal));
        if (matches) {
            way += __builtin_ctz(matches);
            uint32_t found = set[way];
            __m128i stay = _mm_slli_si128(equal, sizeof tag);
            stay = _mm_or_si128(stay, _mm_slli_si128(stay, sizeof tag));
            stay = _mm_or_si128(stay, _mm_slli_si128(stay, sizeof tag));
            _mm_storeu_si128(
                vector, _mm_or_si128(_mm_and_si128(stay, old), _mm_andnot_si128(stay, shifted)));
            return way < lru->ways ? found : 0;
        }
        _mm_storeu_si128(vector, shifted);
        carry = _mm_srli_si128(old, (LRU_LANES - 1) * sizeof tag);
        way += LRU_LANES;
    } while (way < pitch);
    return 0;
}

/* Returns whether the key was held. It is now. */
static inline bool sim_lru_use(const struct sim_lru *lru, uint64_t key) {
    return sim_lru_promote(lru, sim_lru_set(lru, sim_lru_index(lru, key)), sim_lru_tag(lru, key),
                           UINT32_MAX);
}

/* Keys that agree in these bits may share a set, and others never do. */
static inline uint32_t sim_lru_set_bits(const struct sim_lru *lru) {
    return (lru->sets & -lru->sets) - 1;
}
