/* Folds a workload's results into one number, which depends on their order. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t checksum_add(uint64_t sum, uint64_t value) {
    sum = (sum ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return sum ^ sum >> 32;
}

static inline uint64_t checksum_add_float(uint64_t sum, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return checksum_add(sum, bits);
}

/* For data whose struct begins with a running uint64_t total. */
static inline uint64_t checksum_of_total(const void *data, size_t count) {
    return checksum_add(count, *(const uint64_t *)data);
}
