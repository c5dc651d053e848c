/* Ends dodprof with a message and status 1 when memory runs out, in any thread or library. */
#pragma once

/* Covers GLib's fatal errors, such as a thread that cannot start. Allocations need no call. */
void out_of_memory_catch(void);
