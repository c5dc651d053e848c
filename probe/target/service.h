/* What an attach is to: the named processes and their descendants, or those of a cgroup. */
#pragma once
#include "probe/target/options.h"

struct service;

/* Borrows the options, whose cgroup must be a folder. */
struct service *service_new(const struct probe_options *options);
void service_free(struct service *service);

/* Its processes as they are now, as pid_t: the named ones first, and never dodprof itself. */
GArray *service_processes(struct service *service);
/* Becomes readable when service_has_ended is worth asking, unless it is -1. */
int service_waker(const struct service *service);
/* Whether every named process has exited, or service_processes has seen the cgroup emptied. */
bool service_has_ended(struct service *service);
/* Says how it ended, as "process 42 exited". */
char *service_ending(const struct service *service);
