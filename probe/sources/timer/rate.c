#include "probe/sources/timer/rate.h"

#include "probe/live/perf_open.h"
#include "probe/target/clock.h"

#include <unistd.h>

enum {
    TRIAL_PERIOD_NS = 250 * NS_IN_US,
    TRIAL_NS = 20 * NS_IN_MS,
    /* A shorter gap in the thread's running is the loop itself, and a longer one another thread. */
    GAP_MIN_NS = NS_IN_US,
    GAP_MAX_NS = 100 * NS_IN_US,
    /* With the bursts and the handling of samples, this keeps an attach under 1.5%. */
    BUDGET_NS_A_SECOND = 6 * NS_IN_MS,
};

uint64_t rate_measure_interrupt(struct perf_event_attr event) {
    event.sample_period = TRIAL_PERIOD_NS;
    int fd = perf_open(&event, 0, -1, -1);
    if (fd < 0)
        return 0;
    uint64_t ran = 0, taken = 0;
    for (uint64_t last = clock_now(), end = last + TRIAL_NS; last < end;) {
        uint64_t gap = clock_now() - last;
        last += gap;
        ran += gap < GAP_MAX_NS ? gap : 0;
        taken += gap < GAP_MAX_NS && gap > GAP_MIN_NS ? gap : 0;
    }
    close(fd);
    return ran ? taken * TRIAL_PERIOD_NS / ran : 0;
}

uint32_t rate_within_budget(uint32_t usual, uint64_t interrupt_ns) {
    static const uint32_t primes[] = {751, 601, 499, 373, 251};
    uint32_t rate = usual;
    for (size_t i = 0; i < G_N_ELEMENTS(primes) && rate * interrupt_ns > BUDGET_NS_A_SECOND; i++)
        rate = MIN(rate, primes[i]);
    return rate;
}
