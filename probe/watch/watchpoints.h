/* One burst's watchpoints. They are perf events of dodprof's own, so they go when it does, and the
 * kernel switches each off after a few hits, however late dodprof wakes. */
#pragma once
#include "probe/bpf/programs.h"
#include "probe/live/unwind.h"
#include "probe/watch/suspects.h"

struct watchpoints;

/* Returns NULL, with the errno in `*cause`, unless two threads could be watched. If a debugger
 * holds some of the watchpoints, the nomination's last spans are dropped. */
struct watchpoints *watchpoints_arm(struct nomination *nomination, struct programs *programs,
                                    int *cause);

/* What a thread was doing just after it hit a watchpoint. */
struct trap {
    uint32_t tid;
    uint64_t watched; /* the address of the span */
    struct frame frame;
};

struct trap_reader {
    /* Returns a number for the trap. Later hits of the same instruction may reuse it. */
    int (*identify)(void *context, const struct trap *trap);
    void (*hit)(void *context, uint64_t clock_time, int number);
    void *context;
};

/* Removes the watchpoints, gives their hits to the reader and frees them. Returns how many. */
size_t watchpoints_collect(struct watchpoints *watchpoints, struct trap_reader reader);
