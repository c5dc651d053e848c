/* Runs in the kernel at each sample, watchpoint hit, fork and exit. */
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "probe/bpf/kernel_types.h"
#include "probe/bpf/shared.h"
#include "probe/target/faults.h"

/* The kernel lends bpf_probe_read_* only to programs that declare a GPL-compatible licence. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

enum { DROP = 0, KEEP = 1 };
enum { NAMESPACE_DEPTH_MAX = 33, PAGE_BYTES = 4096 };

/* Outside a container the kernel's own ids are dodprof's, which saves a search at each sample. */
#define FIRST_NAMESPACE_INODE 0xeffffffc

const volatile __u32 namespace_inode;
const volatile __u32 only_followed; /* the events see every process on their CPU */
const volatile __u32 root_pid;

__u32 burst_tids[BURST_THREADS_MAX];
__u32 crashed_pid, crash_signal;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, TASKS_MAX);
    __type(key, __u32);
    __type(value, __u64);
} followed SEC(".maps"), tls_bases SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, BURST_THREADS_MAX);
    __uint(map_flags, BPF_F_MMAPABLE);
    __type(key, __u32);
    __type(value, struct thread_hits);
} burst_hits SEC(".maps");

/* 0 for a task that dodprof's namespace does not see. */
static __u32 thread_id(struct task_struct *task) {
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    unsigned int deepest = BPF_CORE_READ(pid, level);
    char *numbers = (char *)pid + bpf_core_field_offset(pid->numbers);
    for (unsigned int level = 0; level < NAMESPACE_DEPTH_MAX && level <= deepest; level++) {
        struct upid *number = (void *)(numbers + level * bpf_core_type_size(struct upid));
        if (BPF_CORE_READ(number, ns, ns.inum) == namespace_inode)
            return BPF_CORE_READ(number, nr);
    }
    return 0;
}

static __u32 current_thread_id(void) {
    if (namespace_inode == FIRST_NAMESPACE_INODE)
        return (__u32)bpf_get_current_pid_tgid();
    return thread_id((void *)bpf_get_current_task());
}

static __u32 current_process_id(void) {
    struct task_struct *task = (void *)bpf_get_current_task();
    return namespace_inode == FIRST_NAMESPACE_INODE ? bpf_get_current_pid_tgid() >> 32
                                                    : thread_id(BPF_CORE_READ(task, group_leader));
}

static int current_is_followed(void) {
    __u32 pid = current_process_id();
    return bpf_map_lookup_elem(&followed, &pid) != 0;
}

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *context) {
    struct task_struct *child = (void *)context->args[1];
    if (BPF_CORE_READ(child, group_leader) != child || !current_is_followed())
        return 0;
    __u32 pid = thread_id(child);
    __u64 yes = 1;
    bpf_map_update_elem(&followed, &pid, &yes, BPF_ANY);
    return 0;
}

/* perf's exit records lack the status, and only its parent can wait for a process. */
SEC("raw_tp/sched_process_exit")
int on_task_exit(struct bpf_raw_tracepoint_args *context) {
    struct task_struct *task = (void *)context->args[0];
    __u32 signal = fault_of_status(BPF_CORE_READ(task, exit_code));
    if (signal && current_is_followed() && current_process_id() != root_pid) {
        crashed_pid = current_process_id();
        crash_signal = signal;
    }
    return 0;
}

/* Lets the target's samples through to the ring, and notes what perf's registers lack. */
SEC("perf_event")
int on_sample(__attribute__((unused)) struct bpf_perf_event_data *context) {
    struct task_struct *task = (void *)bpf_get_current_task();
    if (only_followed && !current_is_followed())
        return DROP;
    __u32 tid = current_thread_id();
    __u64 tls_base = BPF_CORE_READ(task, THREAD_POINTER);
    __u64 *known = bpf_map_lookup_elem(&tls_bases, &tid);
    if (known)
        *known = tls_base;
    else
        bpf_map_update_elem(&tls_bases, &tid, &tls_base, BPF_ANY);
    return KEEP;
}

static struct thread_hits *hits_of_this_thread(void) {
    __u32 tid = current_thread_id();
    for (__u32 i = 0; i < BURST_THREADS_MAX; i++) {
        __u32 key = i;
        if (burst_tids[i] == tid)
            return bpf_map_lookup_elem(&burst_hits, &key);
    }
    return 0;
}

static void copy_stack(struct hit_site *site, __u64 top) {
    __u64 size = BURST_STACK_BYTES;
    if (bpf_probe_read_user(site->stack, size, (void *)top) != 0) {
        /* The stack ends at the next page. */
        size = (PAGE_BYTES - top % PAGE_BYTES) % BURST_STACK_BYTES;
        if (bpf_probe_read_user(site->stack, size, (void *)top) != 0)
            size = 0;
    }
    site->stack_size = size;
}

static void copy_registers(__u64 *to, const bpf_user_pt_regs_t *from) {
    const __u64 values[] = {REGISTERS_OF(from)};
    __builtin_memcpy(to, values, sizeof values);
}

/* The site's number, or BURST_SITES_MAX if there is no room for a new one. */
static __u64 find_site(struct thread_hits *thread, struct bpf_perf_event_data *context) {
    __u64 ip = context->regs.INSTRUCTION_POINTER, top = context->regs.STACK_POINTER;
    /* In a leaf such as pthread_mutex_lock this word is the caller. Elsewhere it may be a variable,
     * so it tells sites apart only while there is room to spare. */
    __u64 stack_top = 0;
    bpf_probe_read_user(&stack_top, sizeof stack_top, (void *)top);
    __u64 count = thread->site_count;
    int crowded = count >= BURST_SITES_MAX / 2;
    for (__u64 i = 0; i < BURST_SITES_MAX; i++) {
        struct hit_site *site = &thread->sites[i];
        if (i == count) {
            site->ip = ip;
            site->stack_pointer = top;
            site->stack_top = stack_top;
            copy_stack(site, top);
            thread->site_count = i + 1;
            return i;
        }
        if (site->ip == ip && site->stack_pointer == top &&
            (crowded || site->stack_top == stack_top))
            return i;
    }
    return BURST_SITES_MAX;
}

/* The event has no ring, so nothing is written and nobody is woken. KEEP lets the kernel count the
 * hit against the limit that switches the watchpoint off. */
SEC("perf_event")
int on_hit(struct bpf_perf_event_data *context) {
    __u64 time = bpf_ktime_get_ns();
    struct thread_hits *thread = hits_of_this_thread();
    if (!thread)
        return KEEP;
    __u64 site = find_site(thread, context);
    __u64 count = thread->hit_count;
    if (count < BURST_HITS_MAX) {
        struct site_hit *hit = &thread->hits[count];
        hit->time = time;
        hit->site = site;
        hit->cpu = bpf_get_smp_processor_id();
        hit->watched = context->addr;
        copy_registers(hit->registers, &context->regs);
        thread->hit_count = count + 1;
    }
    return KEEP;
}
