/* Makes threads take turns in an order that does not depend on the machine's load.
 *
 * Valgrind's lock is fair to the threads that have queued for it. But a thread that has just been
 * started, been woken or given the lock up needs a real CPU to join the queue, and on a busy
 * machine the others can finish their work first. So no turn ends until all that can run have
 * queued. */
#pragma once
#include "probe/sources/sim/tool/valgrind.h"

void turns_start(void);
/* Around each stretch of the target's code. */
void turns_enter(ThreadId id);
void turns_leave(ThreadId id);

void turns_before_syscall(ThreadId id, UInt number, const UWord *arguments);
void turns_after_syscall(ThreadId id, UInt number, SysRes result);
void turns_create(ThreadId parent, ThreadId child);
void turns_exit(ThreadId id);
void turns_forked(ThreadId survivor);
