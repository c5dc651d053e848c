/* The clock that perf events and eBPF are told to use. */
#pragma once
#include <stdint.h>
#include <time.h>

#define NS_IN_US 1000ULL
#define NS_IN_MS 1000000ULL
#define NS_IN_SECOND 1000000000ULL

static inline uint64_t clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_IN_SECOND + now.tv_nsec;
}

static inline uint64_t clock_now(void) {
    return clock_read(CLOCK_MONOTONIC);
}
