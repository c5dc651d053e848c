/* The target's live processes and threads. */
#pragma once
#include "core/base/scoped.h"
#include "probe/bpf/programs.h"
#include "probe/live/code_map.h"

struct tasks;

/* Borrows all it is given. `root` is a launched child, or 0. `programs` may be NULL. */
struct tasks *tasks_new(uint32_t root, struct record_sink sink, struct code_map *code,
                        struct programs *programs);
void tasks_free(struct tasks *tasks);
DEFINE_SCOPED(tasks, tasks_free)

/* Whether the record is about the target: the root, a described process, or a child of one. */
bool tasks_follow(const struct tasks *tasks, const struct perf_item *item);
/* Takes FORK, COMM, MMAP and EXIT, and frees what others keep for a task that has gone. */
void tasks_add(struct tasks *tasks, const struct perf_item *item);
bool tasks_has(const struct tasks *tasks, uint32_t pid);
/* As pid_t. */
GArray *tasks_processes(const struct tasks *tasks);
/* Follows a process no longer. */
void tasks_drop(struct tasks *tasks, uint32_t pid);
/* A process other than the root that has not exited, or 0. */
uint32_t tasks_any_child(const struct tasks *tasks);
/* Whether a sample's address lies in its thread's stack, or in the main one. */
bool tasks_on_stack(struct tasks *tasks, const struct sample *sample,
                    const struct registers *registers);
/* Of a thread that was just sampled; 0 if unknown. Puts a thread record on learning it. */
uint64_t tasks_tls_base(struct tasks *tasks, const struct sample *sample);
