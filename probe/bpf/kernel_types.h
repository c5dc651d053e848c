/* The few members of the kernel's structs that the programs read. libbpf finds their offsets in
 * the running kernel, so the build needs no vmlinux.h. */
#pragma once
#include ARCHITECTURE_HEADER

#define RELOCATED __attribute__((preserve_access_index))

struct ns_common {
    unsigned int inum;
} RELOCATED;

struct pid_namespace {
    struct ns_common ns;
} RELOCATED;

struct upid {
    int nr;
    struct pid_namespace *ns;
} RELOCATED;

struct pid {
    unsigned int level;
    struct upid numbers[1];
} RELOCATED;

struct task_struct {
    int exit_code;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct thread_struct thread;
} RELOCATED;
