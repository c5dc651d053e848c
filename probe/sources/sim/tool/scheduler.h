/* Makes threads take turns in an order that does not depend on the machine's load.
 *
 * Valgrind's lock is fair to the threads that have queued for it. But a thread that has just been
 * started, been woken or given the lock up needs a real CPU to join the queue, and on a busy
 * machine the others can finish their work first. So no quantum ends until all that can run have
 * queued. */
#pragma once
#include "probe/sources/sim/tool/valgrind.h"

void scheduler_start(void);
/* Around each stretch of the target's code. */
void scheduler_enter(ThreadId id);
void scheduler_leave(ThreadId id);

void scheduler_before_syscall(ThreadId id, UInt number, const UWord *arguments);
void scheduler_after_syscall(ThreadId id, UInt number, SysRes result);
void scheduler_create(ThreadId parent, ThreadId child);
void scheduler_exit(ThreadId id);
void scheduler_forked(ThreadId survivor);
