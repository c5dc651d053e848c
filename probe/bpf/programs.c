#include "probe/bpf/programs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <probe.skel.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

enum { HITS_BYTES = BURST_THREADS_MAX * sizeof(struct thread_hits) };

struct programs {
    struct probe_bpf *skeleton;
    struct thread_hits *hits;
};

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments) {
    bool wanted = level != LIBBPF_DEBUG && g_getenv("DODPROF_BPF_LOG");
    return wanted ? vfprintf(stderr, format, arguments) : 0;
}

static bool refuse(int cause, GError **error) {
    if (cause == EPERM)
        return fail_with(error, ERROR_UNAVAILABLE, "eBPF is not permitted; %s",
                         geteuid() ? "use sudo"
                                   : "start the container with --cap-add PERFMON --cap-add BPF");
    if (cause == EMFILE)
        return fail_with(error, ERROR_UNAVAILABLE,
                         "too few file descriptors for eBPF; raise ulimit -n");
    if (access(KERNEL_TYPES, R_OK) != 0)
        return fail_with(error, ERROR_UNAVAILABLE,
                         "eBPF needs " KERNEL_TYPES "; boot a kernel with CONFIG_DEBUG_INFO_BTF");
    return fail_with(error, ERROR_UNAVAILABLE,
                     "the kernel refused the eBPF program: %s; DODPROF_BPF_LOG=1 shows why",
                     g_strerror(cause));
}

static bool load(struct programs *programs, uint32_t root, bool sees_strangers) {
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) != 0)
        return false;
    struct probe_bpf *skeleton = programs->skeleton = probe_bpf__open();
    if (!skeleton)
        return false;
    skeleton->rodata->namespace_inode = namespace.st_ino;
    skeleton->rodata->only_followed = sees_strangers;
    skeleton->rodata->root_pid = root;
    if (probe_bpf__load(skeleton) != 0)
        return false;
    void *hits = mmap(NULL, HITS_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
                      bpf_map__fd(skeleton->maps.burst_hits), 0);
    programs->hits = hits == MAP_FAILED ? NULL : hits;
    return programs->hits;
}

struct programs *programs_load(uint32_t root, bool sees_strangers, GError **error) {
    libbpf_set_print(print_libbpf);
    struct programs *programs = g_new0(struct programs, 1);
    if (load(programs, root, sees_strangers) && probe_bpf__attach(programs->skeleton) == 0)
        return programs;
    refuse(errno, error);
    programs_free(programs);
    return NULL;
}

void programs_free(struct programs *programs) {
    if (programs->hits)
        munmap(programs->hits, HITS_BYTES);
    probe_bpf__destroy(programs->skeleton);
    g_free(programs);
}

bool programs_follow(struct programs *programs, uint32_t pid) {
    int followed = bpf_map__fd(programs->skeleton->maps.followed);
    return bpf_map_update_elem(followed, &pid, &(uint64_t){1}, BPF_ANY) == 0;
}

static bool run_on(const struct bpf_program *program, int event_fd) {
    return ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program)) == 0;
}

bool programs_filter_samples(struct programs *programs, int event_fd) {
    return run_on(programs->skeleton->progs.on_sample, event_fd);
}

bool programs_count_hits(struct programs *programs, int watchpoint_fd) {
    return run_on(programs->skeleton->progs.on_hit, watchpoint_fd);
}

uint64_t programs_tls_base(struct programs *programs, uint32_t tid) {
    uint64_t base = 0;
    bpf_map_lookup_elem(bpf_map__fd(programs->skeleton->maps.tls_bases), &tid, &base);
    return base;
}

void programs_forget_thread(struct programs *programs, uint32_t tid) {
    bpf_map_delete_elem(bpf_map__fd(programs->skeleton->maps.tls_bases), &tid);
}

void programs_forget_process(struct programs *programs, uint32_t pid) {
    bpf_map_delete_elem(bpf_map__fd(programs->skeleton->maps.followed), &pid);
}

struct crash programs_crash(const struct programs *programs) {
    return (struct crash){programs->skeleton->bss->crashed_pid,
                          programs->skeleton->bss->crash_signal};
}

const struct thread_hits *programs_begin_burst(struct programs *programs, const uint32_t *tids,
                                               size_t count) {
    for (size_t i = 0; i < BURST_THREADS_MAX; i++) {
        programs->skeleton->bss->burst_tids[i] = i < count ? tids[i] : 0;
        programs->hits[i].site_count = programs->hits[i].hit_count = 0;
    }
    return programs->hits;
}
