/* What /proc tells of a process that is already running. */
#pragma once
#include "core/base/error.h"
#include "probe/perf/parse.h"

#include <sys/types.h>

/* Refuses a number that is not that of a live user process, other than this one. */
bool procfs_check_process(pid_t pid, GError **error);
/* False if it is known to be exiting or gone, or to be a kernel thread. */
bool procfs_may_run_user_code(pid_t pid);
/* Of the whole machine: each parent's pid to a GArray of its children's. */
GHashTable *procfs_children(void);
/* Its threads, as pid_t; empty once it has gone. */
GArray *procfs_threads(pid_t pid);
/* Its arguments, or NULL. */
char **procfs_arguments(pid_t pid);
/* The name of its executable file, or else "process PID". */
char *procfs_program(pid_t pid);
/* Whether most of its anonymous memory is in huge pages. */
bool procfs_on_huge_pages(pid_t pid);
/* How many threads of the whole machine are running or waiting for a CPU; 0 if unknown. */
long procfs_runnable_threads(void);
/* The number in a file such as /proc/sys/kernel/perf_event_paranoid. */
long procfs_number(const char *path, long otherwise);

/* All its mappings, as struct perf_mmap by address; empty once it has gone. */
GArray *procfs_mappings(pid_t tid);

struct procfs_identity {
    uint32_t own_pid;  /* in its own namespace */
    uid_t uid;         /* the one that its files get */
    time_t started_at; /* or up to two seconds before */
};

bool procfs_identity(pid_t pid, struct procfs_identity *identity);

typedef void (*procfs_visit)(void *context, const struct perf_item *item);

/* Makes up the COMM and MMAP records that perf would have given had it been there from the start.
 * They bear the clock's `time`. Without `keep_title`, threads that bear the process's title get the
 * program's name. */
bool procfs_describe(pid_t pid, uint64_t time, bool keep_title, procfs_visit visit, void *context,
                     GError **error);
