/* The tags of a set-associative cache or TLB, each set in order of use, the latest first. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

struct sim_sets {
    uint32_t count, ways;
    uint64_t reciprocal; /* of `count`, unless that is a power of two */
};

struct sim_sets sim_sets_of(uint64_t entries, uint32_t ways);

static inline uint32_t sim_sets_index(const struct sim_sets *sets, uint64_t key) {
    if (!sets->reciprocal)
        return key & (sets->count - 1);
    return (unsigned __int128)(sets->reciprocal * (uint32_t)key) * sets->count >> 64;
}

enum { LRU_LANES = 4 };

struct sim_lru {
    struct sim_sets sets;
    uint32_t *tags;     /* 0 is an empty way */
    uint32_t pitch;     /* the ways rounded up to whole vectors; the excess holds evicted tags */
    uint32_t tag_shift; /* the low bits of a key that its set makes redundant */
};

struct sim_lru sim_lru_new(uint64_t entries, uint32_t ways);
void sim_lru_free(struct sim_lru *lru);
/* Without counting as a use. NULL if the key is not held; store 0 there to drop it. */
uint32_t *sim_lru_find(const struct sim_lru *lru, uint64_t key);

static inline uint32_t *sim_lru_set(const struct sim_lru *lru, uint64_t key) {
    return lru->tags + (size_t)sim_sets_index(&lru->sets, key) * lru->pitch;
}

static inline uint32_t sim_lru_tag(const struct sim_lru *lru, uint64_t key) {
    return (key >> lru->tag_shift) + 1;
}

/* Puts the key first, and returns whether it was held. One pass both looks for its tag and shifts
 * the tags before it back. */
static inline __attribute__((always_inline)) bool sim_lru_use(const struct sim_lru *lru,
                                                              uint64_t key) {
#ifdef __SSE2__
    uint32_t *set = sim_lru_set(lru, key), *at = set, *end = set + lru->pitch;
    __m128i carry = _mm_cvtsi32_si128(sim_lru_tag(lru, key));
    const __m128i wanted = _mm_shuffle_epi32(carry, 0);
    do {
        __m128i old = _mm_loadu_si128((__m128i *)at);
        __m128i shifted = _mm_or_si128(_mm_slli_si128(old, sizeof *at), carry);
        __m128i equal = _mm_cmpeq_epi32(old, wanted);
        int matches = _mm_movemask_ps(_mm_castsi128_ps(equal));
        if (matches) {
            __m128i stay = _mm_slli_si128(equal, sizeof *at);
            stay = _mm_or_si128(stay, _mm_slli_si128(stay, sizeof *at));
            stay = _mm_or_si128(stay, _mm_slli_si128(stay, sizeof *at));
            _mm_storeu_si128((__m128i *)at, _mm_or_si128(_mm_and_si128(stay, old),
                                                         _mm_andnot_si128(stay, shifted)));
            return at + __builtin_ctz(matches) < set + lru->sets.ways;
        }
        _mm_storeu_si128((__m128i *)at, shifted);
        carry = _mm_srli_si128(old, (LRU_LANES - 1) * sizeof *at);
        at += LRU_LANES;
    } while (at < end);
#else
    uint32_t *set = sim_lru_set(lru, key), wanted = sim_lru_tag(lru, key), carry = wanted;
    for (uint32_t way = 0; way < lru->sets.ways; way++) {
        uint32_t old = set[way];
        set[way] = carry;
        if (old == wanted)
            return true;
        carry = old;
    }
#endif
    return false;
}
