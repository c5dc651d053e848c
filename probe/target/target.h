/* The life of the process being profiled: starting it, signals, the time limit, and its end. */
#pragma once
#include "core/base/scoped.h"
#include "probe/target/launch.h"
#include "probe/target/service.h"
#include "probe/target/session.h"

struct target;

/* Forks a child that waits for target_release and then runs `path`, as the user behind sudo if
 * there is one. `envp` may be NULL for ours. It inherits `shared_fd`, unless that is -1. */
struct target *target_spawn(struct session *session, const char *path, char **argv, char **envp,
                            int shared_fd, GError **error);
/* The processes that the session's options name. */
struct target *target_attach(struct session *session);
/* Kills a child that was never released. */
void target_free(struct target *target);
DEFINE_SCOPED(target, target_free)

/* The child, or the process attached to if only one was named; else 0. */
pid_t target_pid(const struct target *target);
/* NULL for a child. */
struct service *target_service(const struct target *target);
/* Starts the clock, and lets a child run its program. */
bool target_release(struct target *target, struct launch_pause pause, GError **error);
/* Sleeps until one of `fds` is ready or the timeout passes, and calls the listener's tick.
 * Returns false once the recording should end. */
bool target_wait(struct target *target, GPollFD *fds, size_t count, int64_t timeout_us);
/* Waits for a child to end, and fills the session's outcome. Returns the wait status, or -1. */
int target_finish(struct target *target);
