/* Finds a control group, of either version, and the processes in it. */
#pragma once
#include "core/base/error.h"

/* The folder of a cgroup, given that, its path as in /proc/PID/cgroup, the name of a systemd unit,
 * or the start of a container's id. */
char *cgroup_find(const char *name, GError **error);
/* As pid_t, with those of the cgroups below it. NULL once it has been removed. */
GArray *cgroup_processes(const char *folder);
