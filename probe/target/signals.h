/* Keeps dodprof alive through the signals that end a run, and passes them to a launched target.
 * Handlers belong to the whole process, so only one run at a time may use this. */
#pragma once
#include <sys/types.h>

/* `child` is 0 for an attach. A signal that dodprof was started ignoring stays ignored, except for
 * SIGINT in an attach. */
void signals_catch(pid_t child);
/* The last signal that asked for an end, or 0. */
int signals_received(void);
void signals_restore(void);
