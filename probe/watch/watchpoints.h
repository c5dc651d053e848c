/* One burst's watchpoints. They are perf events of dodprof's own, so they go when it does, and the
 * kernel switches each off after a few hits, however late dodprof wakes. */
#pragma once
#include "probe/bpf/programs.h"
#include "probe/live/rings.h"
#include "probe/live/unwind.h"
#include "probe/watch/suspects.h"

struct watchpoints;

/* Returns NULL, with the errno in `*cause`, unless two threads could be watched. If a debugger
 * holds some of the watchpoints, the nomination's last spans are dropped. */
struct watchpoints *watchpoints_arm(struct nomination *nomination, struct programs *programs,
                                    int *cause);

/* Sets one on this thread and removes it again. Returns the errno, or 0. */
int watchpoints_try(void);

/* What a thread was doing just after it hit a watchpoint. */
struct trap {
    uint64_t clock_time;
    uint32_t tid, cpu;
    uint64_t watched; /* the address of the span */
    struct frame frame;
};

typedef void (*trap_visit)(void *context, const struct trap *trap);

/* Visits the hits that lie in these rings. */
void traps_read(struct rings *rings, trap_visit visit, void *context);
/* Removes the watchpoints, visits their hits in any order, and frees them. */
void watchpoints_collect(struct watchpoints *watchpoints, trap_visit visit, void *context);
