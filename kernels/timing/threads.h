/* Times work on threads that start together, each pinned to a core of its own: two hardware
 * threads of one core share a cache, and so never contend for a line. */
#pragma once

/* How many cores this thread may run on. */
unsigned threads_core_count(void);

/* Calls work(context, 0 .. count - 1) and returns the seconds until the last call has returned.
 * A single call is made on the calling thread, unpinned. */
double threads_time(unsigned count, void (*work)(void *context, unsigned thread), void *context);

/* Seconds on the monotonic clock. */
double clock_seconds(void);
