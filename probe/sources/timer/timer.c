#include "probe/sources/timer/timer.h"

#include "probe/live/perf_open.h"
#include "probe/sources/sampler.h"
#include "probe/sources/timer/rate.h"
#include "probe/target/clock.h"

static struct perf_event_attr clock_event(uint32_t frequency, bool with_kernel) {
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = NS_IN_SECOND / frequency,
                                    .exclude_kernel = !with_kernel,
                                    .exclude_hv = true,
                                    .exclude_idle = true};
}

bool timer_sees_kernel(void) {
    return perf_open_try(clock_event(1, true), 0, -1, NULL);
}

bool timer_available(GError **error) {
    return perf_open_try(clock_event(1, false), 0, -1, error);
}

bool timer_record(struct session *session, enum transport transport, GError **error) {
    if (!timer_available(error))
        return false;
    bool with_kernel = timer_sees_kernel();
    uint32_t frequency = sampler_frequency(session->options);
    if (!session->options->argv && !session->options->frequency)
        frequency = rate_within_budget(frequency,
                                       rate_measure_interrupt(clock_event(frequency, with_kernel)) *
                                           (DEEP_ONE_IN + 1) / DEEP_ONE_IN);
    struct sampled_event event = {.attr = clock_event(frequency, with_kernel)};
    struct sampling_plan plan = {.source = SOURCE_TIMER,
                                 .transport = transport,
                                 .abilities = with_kernel ? RUN_SEES_KERNEL : 0,
                                 .frequency = frequency,
                                 .events = &event,
                                 .event_count = 1};
    return sampler_record(session, &plan, error);
}
