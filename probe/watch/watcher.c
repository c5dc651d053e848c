#include "probe/watch/watcher.h"

#include "core/base/list.h"
#include "probe/target/clock.h"
#include "probe/target/procfs.h"
#include "probe/watch/transfers.h"
#include "probe/watch/watchpoints.h"

#include <errno.h>
#include <unistd.h>

/* Bursts may cost this part of the run's time on one CPU, and save up at most `savings_ns`, half of
 * which is kept for urgent lines. The cost is dodprof's own CPU time, and HIT_COST_NS in the target
 * for each hit. */
struct budget {
    double share;
    int64_t savings_ns;
};

static const struct budget launch_budget = {0.02, 16 * NS_IN_MS};
static const struct budget attach_budget = {0.003, 8 * NS_IN_MS};
/* While a line is urgent, the budget grows by this part of the line's own share. */
static const double URGENT_SHARE = 0.01;

enum {
    HIT_COST_NS = 10000,
    BURST_US = 4000,
    PAUSE_US = 10000, /* so that each burst sees another moment */
    IDLE_US = 40000,  /* between looks when nothing is suspect */
    /* After a burst that missed, the next waits this many times for threads to run together. */
    WAITS_MAX = 16,
    WAIT_US = 1000,
    WAIT_COST_NS = 20000,
    TELLING_MISSES = 3,
};

struct watcher {
    struct session *session;
    struct code_map *code;
    struct tasks *tasks;
    struct programs *programs;
    struct suspects *suspects;
    struct budget budget;
    int64_t credit_ns;
    double urgency;            /* the share of the last nomination, if that was urgent */
    uint64_t credited_at, due; /* by the clock, as is armed_at */
    uint32_t bursts, busy_bursts, misses;
    uint32_t waits_left;
    long cpus;
    int refusal; /* the last errno that had no innocent cause */

    struct watchpoints *armed; /* NULL between bursts */
    struct nomination nomination;
    uint64_t armed_at, hits;
    struct transfer_counter *transfers;
};

struct watcher *watcher_new(struct session *session, struct code_map *code, struct tasks *tasks,
                            struct programs *programs) {
    struct watcher *watcher = g_new(struct watcher, 1);
    struct budget budget = session->program ? launch_budget : attach_budget;
    *watcher = (struct watcher){
        .session = session,
        .code = code,
        .tasks = tasks,
        .programs = programs,
        .suspects = suspects_new(session->options->geometry.line_size, code_map_data(code)),
        .budget = budget,
        .cpus = sysconf(_SC_NPROCESSORS_ONLN),
        .credit_ns = budget.savings_ns,
        .credited_at = clock_now()};
    return watcher;
}

void watcher_free(struct watcher *watcher) {
    suspects_free(watcher->suspects);
    g_free(watcher);
}

void watcher_see(struct watcher *watcher, const struct sample *sample) {
    suspects_add(watcher->suspects, sample);
}

static bool overlaps(const struct sample *access, uint64_t line, struct span span) {
    return access->address < line + span.offset + span.size &&
           line + span.offset < access->address + access->size;
}

/* The registers may no longer tell the address, but the watchpoint does, if it is narrow enough.
 * Returns false if this hit is not to be counted. */
static bool locate(struct watcher *watcher, uint64_t line, uint64_t watched,
                   struct sample *access) {
    const struct nomination *nomination = &watcher->nomination;
    const struct span *first_overlap = NULL, *hit = NULL;
    for (const struct span *span = nomination->spans;
         span < nomination->spans + nomination->span_count; span++) {
        hit = line + span->offset == watched ? span : hit;
        first_overlap = !first_overlap && overlaps(access, line, *span) ? span : first_overlap;
    }
    if (!hit)
        return false;
    /* A wide access sets off several watchpoints at once. */
    if (overlaps(access, line, *hit) && !(access->flags & SAMPLE_NEXT_ADDRESS))
        return hit == first_overlap;
    if (access->size < hit->size) {
        suspects_narrow(watcher->suspects, nomination, *hit, access->size);
        return false;
    }
    access->address = watched;
    access->size = hit->size;
    return true;
}

static void take_hit(void *context, const struct trap *trap) {
    struct watcher *watcher = context;
    watcher->credit_ns -= HIT_COST_NS;
    watcher->hits++;
    const struct watchee *thread = watcher->nomination.threads;
    while (thread->tid != trap->tid)
        if (++thread == watcher->nomination.threads + watcher->nomination.thread_count)
            return;
    struct sample access = {.time = code_map_time(watcher->code, trap->clock_time),
                            .raw_ip = trap->frame.ip,
                            .pid = thread->pid,
                            .tid = trap->tid};
    struct code_place place = code_map_resolve(watcher->code, &trap->frame, &access);
    if (!place.blamer)
        return;
    struct registers registers = trap->frame.registers;
    registers.tls_base = tasks_tls_base(watcher->tasks, &access);
    blamer_fill(place.blamer, STOP_TRAP, place.bias, &registers, place.return_address, &access);
    if (!access.access || !locate(watcher, thread->line, trap->watched, &access))
        return;
    struct touch touch = {.tid = trap->tid,
                          .callers = access.callers,
                          .ip = access.ip,
                          .address = access.address,
                          .size = access.size,
                          .access = access.access,
                          .pid = thread->pid};
    transfer_counter_add(watcher->transfers, access.time, trap->cpu, &touch);
}

/* dodprof is running too, so it is left out. */
static bool is_machine_crowded(const struct watcher *watcher) {
    return procfs_runnable_threads() - 1 > watcher->cpus;
}

static void end_burst(struct watcher *watcher, uint64_t now) {
    SCOPED(transfer_counter)
    transfers = watcher->transfers =
        transfer_counter_new(watcher->session->options->geometry.line_size);
    watcher->hits = 0;
    watchpoints_collect(g_steal_pointer(&watcher->armed), take_hit, watcher);
    struct burst burst = {.time = code_map_time(watcher->code, watcher->armed_at),
                          .duration = now - watcher->armed_at,
                          .pid = watcher->nomination.threads[0].pid,
                          .line = watcher->nomination.threads[0].line};
    /* With no hit it shows something only if the samples claim an access. Else the threads have
     * ended or moved on. */
    bool tells = watcher->hits || suspects_sampled(watcher->suspects, &watcher->nomination,
                                                   burst.time, burst.time + burst.duration);
    uint64_t count =
        tells ? transfer_counter_put(transfers, burst, watcher->bursts++, watcher->session->sink)
              : 0;
    watcher->busy_bursts += count >= CLEAR_TRANSFERS;
    if (count >= CLEAR_TRANSFERS || !watcher->nomination.doubtful || !is_machine_crowded(watcher)) {
        suspects_watched(watcher->suspects, &watcher->nomination, burst.time, count);
        return;
    }
    suspects_missed(watcher->suspects, &watcher->nomination);
    watcher->misses++;
    watcher->waits_left = WAITS_MAX;
}

static void begin_burst(struct watcher *watcher, uint64_t now) {
    uint64_t time = code_map_time(watcher->code, now);
    bool is_wanted = suspects_nominate(watcher->suspects, time, &watcher->nomination);
    watcher->urgency = is_wanted && watcher->nomination.is_urgent ? watcher->nomination.share : 0;
    if (!is_wanted ||
        (!watcher->nomination.is_urgent && watcher->credit_ns < watcher->budget.savings_ns / 2))
        return;
    int cause = 0;
    watcher->armed = watchpoints_arm(&watcher->nomination, watcher->programs, &cause);
    watcher->armed_at = clock_now();
    if (watcher->armed)
        return;
    suspects_watched(watcher->suspects, &watcher->nomination, time, 0);
    if (cause != ESRCH)
        watcher->refusal = cause;
}

static double earning_rate(const struct watcher *watcher) {
    return watcher->budget.share + URGENT_SHARE * watcher->urgency;
}

static void earn_credit(struct watcher *watcher, uint64_t now) {
    int64_t earned = (int64_t)((double)(now - watcher->credited_at) * earning_rate(watcher));
    watcher->credit_ns = MIN(watcher->credit_ns + earned, watcher->budget.savings_ns);
    watcher->credited_at = now;
}

static bool threads_run_together(const struct watcher *watcher, uint64_t now) {
    uint64_t time = code_map_time(watcher->code, now);
    uint64_t period = NS_IN_SECOND / watcher->session->run.frequency;
    return suspects_ran_together(watcher->suspects, time - MIN(time, period + period / 4));
}

static int64_t act(struct watcher *watcher, uint64_t now) {
    if (watcher->armed) {
        end_burst(watcher, now);
        return PAUSE_US;
    }
    earn_credit(watcher, now);
    if (watcher->credit_ns < 0)
        return (int64_t)((double)-watcher->credit_ns / earning_rate(watcher) / NS_IN_US) + PAUSE_US;
    if (watcher->waits_left && !threads_run_together(watcher, now)) {
        watcher->waits_left--;
        watcher->credit_ns -= WAIT_COST_NS;
        return WAIT_US;
    }
    watcher->waits_left = 0;
    begin_burst(watcher, now);
    return watcher->armed ? BURST_US * watcher->nomination.patience
                          : IDLE_US * (watcher->session->program ? 1 : 2);
}

int64_t watcher_step(struct watcher *watcher) {
    uint64_t now = clock_now();
    if (now < watcher->due)
        return (int64_t)((watcher->due - now) / NS_IN_US) + 1;
    if (!watcher->armed && !suspects_possible(watcher->suspects))
        return watcher->session->program ? IDLE_US : G_MAXINT64;
    uint64_t spent_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    int64_t sleep_us = act(watcher, now);
    watcher->credit_ns -= (int64_t)(clock_read(CLOCK_THREAD_CPUTIME_ID) - spent_before);
    watcher->due = clock_now() + sleep_us * NS_IN_US;
    return sleep_us;
}

bool watcher_is_armed(const struct watcher *watcher) {
    return watcher->armed;
}

void watcher_finish(struct watcher *watcher) {
    if (watcher->armed)
        end_burst(watcher, clock_now());
    if (watcher->misses >= TELLING_MISSES && !watcher->busy_bursts)
        session_note(watcher->session, BLIND_TO_OVERLAP,
                     "the machine had more threads to run than CPUs, which can hide sharing; "
                     "record for longer, or when it is less busy");
    if (watcher->bursts || !watcher->refusal)
        return;
    session_revise(watcher->session, RUN_WATCHES, false);
    if (watcher->refusal == ENOSPC)
        session_note(watcher->session, 0,
                     "no watchpoint was free, so sharing is unconfirmed; detach "
                     "the debugger or profiler that holds them");
    else
        session_note(
            watcher->session, 0,
            "could not set a watchpoint (%s), so sharing is unconfirmed; see dodprof doctor",
            g_strerror(watcher->refusal));
}
