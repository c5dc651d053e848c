/* A plan's perf events and those for page faults and deep stacks, opened on a target. */
#pragma once
#include "probe/bpf/programs.h"
#include "probe/live/plan.h"
#include "probe/perf/parse.h"
#include "probe/target/session.h"

enum event_scope {
    SCOPE_CHILD,   /* a held child from its exec on, and all that inherit from it */
    SCOPE_THREADS, /* each thread of the added processes, and all that inherit from them */
    SCOPE_CPUS,    /* everything, for eBPF to filter: the cost does not grow with the threads */
};

struct events;

/* For SCOPE_CHILD, sampling starts at the exec of `child`. `programs` may be NULL. */
struct events *events_open(const struct sampling_plan *plan, enum event_scope scope, pid_t child,
                           struct programs *programs, GError **error);
void events_free(struct events *events);
DEFINE_SCOPED(events, events_free)

/* Starts to sample a running process, and what it forks from now on. */
bool events_add_process(struct events *events, pid_t pid, GError **error);
/* Frees the descriptors of the threads that have exited and left no heir. */
void events_close_ended(struct events *events);

/* One for each ring, which becomes ready when that is a quarter full. */
GPollFD *events_wakers(struct events *events, size_t *count);
/* As rings_next. For a sample, `*event` is the plan's event as it was opened. */
const struct perf_item *events_next(struct events *events, uint64_t until,
                                    const struct sampled_event **event);
/* The same for deep samples. They have rings of their own, so that they crowd out no others. */
const struct perf_item *events_next_deep(struct events *events, uint64_t until);
void events_stop(struct events *events);

struct event_totals {
    uint64_t count;          /* for the timer, the target's nanoseconds on a CPU; 0 if unknown */
    uint64_t lost;           /* with those that no record has told of yet; 0 before Linux 6.0 */
    size_t threads_left_out; /* for want of file descriptors */
};

struct event_totals events_totals(const struct events *events);
