/* Gets a service's running processes sampled. Their later threads and children follow by
 * themselves, so after the start only a cgroup is looked at again: processes can move there. */
#pragma once
#include "probe/live/events.h"
#include "probe/live/tasks.h"
#include "probe/target/procfs.h"
#include "probe/target/service.h"

struct members;

/* Borrows all it is given. `visit` gets the made-up records that describe each process. */
struct members *members_new(struct session *session, struct service *service, struct events *events,
                            struct tasks *tasks, procfs_visit visit, void *context);
void members_free(struct members *members);

/* Both fail if a named process is refused, or every process is. Only the second puts records. */
bool members_open(struct members *members, GError **error);
bool members_describe(struct members *members, GError **error);

/* Read the rings between these two, up to the clock's time `read_until`. That tells a process that
 * joined or left from one that was forked or exited. */
void members_look(struct members *members);
void members_update(struct members *members, uint64_t read_until);

/* Notes the processes that could not be sampled. */
void members_report(const struct members *members);
