/* Opens one perf event, and explains a refusal. */
#pragma once
#include "core/base/error.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

#define RATE_SETTING "/proc/sys/kernel/perf_event_max_sample_rate"
#define PARANOID_SETTING "/proc/sys/kernel/perf_event_paranoid"

/* An event that counts nothing, and can own a ring or carry the news of mappings and threads. */
struct perf_event_attr perf_dummy_event(void);
/* One that samples each run of an instruction, once it is enabled. */
struct perf_event_attr perf_breakpoint_event(uint64_t ip);
/* On the clock of probe/target/clock.h. Returns -1 with errno set. */
int perf_open(struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd);
/* Opens the event, disabled, and closes it again. */
bool perf_open_try(struct perf_event_attr attr, pid_t tid, int cpu, GError **error);
/* Sets the error for an errno of perf_open, with the command that helps, and yields false.
 * `attached` is the process being attached to, or 0. */
bool perf_open_refusal(int cause, pid_t attached, GError **error);

/* The numbers, as int, in a list such as "0-7,16". */
GArray *cpu_list_parse(const char *list);
GArray *cpu_list_online(void);

/* The usual rate, or one that the kernel will not throttle at that limit of its own. */
uint32_t rate_within_limit(uint32_t usual, long limit);

/* What would let this process do what perf events or eBPF refused, at that paranoid level. */
const char *privilege_remedy(bool is_root, long paranoid);
