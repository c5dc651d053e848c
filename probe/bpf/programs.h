/* The eBPF programs, loaded into the kernel. All of it goes when dodprof does, however it ends. */
#pragma once
#include "core/base/error.h"
#include "core/base/scoped.h"
#include "probe/bpf/shared.h"
#include "probe/target/faults.h"

#include <stdint.h>

struct programs;

/* With `sees_strangers`, samples of processes that are not followed are dropped. The caller learns
 * of the end of `root`, which may be 0, by itself. Fails with ERROR_UNAVAILABLE. */
struct programs *programs_load(uint32_t root, bool sees_strangers, GError **error);
void programs_free(struct programs *programs);
DEFINE_SCOPED(programs, programs_free)

/* Follows a process and its future children. False if there are TASKS_MAX already. */
bool programs_follow(struct programs *programs, uint32_t pid);

/* Both return false with errno set. */
bool programs_filter_samples(struct programs *programs, int event_fd);
bool programs_count_hits(struct programs *programs, int watchpoint_fd);

/* As of the thread's last sample; 0 if unknown. */
uint64_t programs_tls_base(struct programs *programs, uint32_t tid);
void programs_forget_thread(struct programs *programs, uint32_t tid);
void programs_forget_process(struct programs *programs, uint32_t pid);

/* The last among those followed, other than the root. */
struct crash programs_crash(const struct programs *programs);

/* Starts the counts afresh. Returns one for each of `tids`, to read once the watchpoints are off.
 */
const struct thread_hits *programs_begin_burst(struct programs *programs, const uint32_t *tids,
                                               size_t count);
