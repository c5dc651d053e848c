#include "probe/live/coverage.h"

#include "probe/target/clock.h"

#include <inttypes.h>

/* A run this long that samples cover less of than this gets a note. */
enum { TELLING_PERIODS = 200, TELLING_PERCENT = 90 };

void coverage_add(struct coverage *coverage, const struct perf_item *item) {
    coverage->lost += item->type == PERF_RECORD_LOST ? item->lost : 0;
    coverage->throttles += item->type == PERF_RECORD_THROTTLE;
    coverage->mappings += item->type == PERF_RECORD_MMAP;
}

/* A thread's timer starts with the thread, so one that ends within a period is never sampled. */
static void note_unsampled_time(uint64_t sampled, uint64_t lost, uint64_t running,
                                struct session *session) {
    uint64_t period = NS_IN_SECOND / session->run.frequency;
    if (running < TELLING_PERIODS * period)
        return;
    unsigned percent = 100 * (sampled + lost * period) / running;
    if (percent >= TELLING_PERCENT)
        return;
    bool sees_kernel = session->run.abilities & RUN_SEES_KERNEL;
    session_note(session, sees_kernel ? BLIND_TO_OVERLAP : 0,
                 "samples cover %u%% of the target's CPU time; the rest was %sin threads too brief "
                 "to sample (raise -F)",
                 percent, sees_kernel ? "" : "in the kernel (sudo shows it) or ");
}

void coverage_report(const struct coverage *coverage, struct event_totals totals, uint64_t end_time,
                     struct session *session) {
    /* The kernel tells of a loss only with the next record that fits. */
    uint64_t lost = MAX(totals.lost, coverage->lost);
    struct record last_loss = {RECORD_LOST, .lost = {end_time, lost - coverage->lost}};
    if (last_loss.lost.count)
        session->sink.put(session->sink.context, &last_loss);

    if (session->program && !coverage->mappings)
        session_note(session, BLIND_TO_PART,
                     "nothing was sampled: the kernel stops that when a set-user-ID or "
                     "unreadable program starts; run it first, and use sudo with -p");
    if (totals.threads_left_out)
        session_note(session, BLIND_TO_PART,
                     "%zu threads were not sampled, for too few file descriptors; raise ulimit -n, "
                     "or use sudo",
                     totals.threads_left_out);
    if (coverage->throttles)
        session_note(session, 0,
                     "the kernel throttled sampling %" PRIu64 " times, so some time went "
                     "unsampled; lower -F",
                     coverage->throttles);
    else if (session->run.source == SOURCE_TIMER)
        note_unsampled_time(coverage->sampled_weight, lost, totals.count, session);
}
