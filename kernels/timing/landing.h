/* Finds where this machine's interrupts land in a loop that waits for one load. */
#pragma once
#include "core/arch/architecture.h"

/* It takes about 40 ms and 16 MB, in a process of its own. Unknown if no one place has most. */
enum landing landing_measure(void);
const char *landing_describe(enum landing landing);
