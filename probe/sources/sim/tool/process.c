#include "probe/sources/sim/tool/process.h"

#include "probe/sources/sim/tool/channel.h"
#include "probe/sources/sim/tool/mappings.h"
#include "probe/sources/sim/tool/scheduler.h"
#include "probe/sources/sim/tool/trace.h"

enum {
    CLOCK_BLOCKS = 50000,
    PROGRESS_NS = 100000000,

    LINUX_MADV_HUGEPAGE = 14,
    LINUX_MADV_NOHUGEPAGE = 15,
    LINUX_MAP_HUGETLB = 0x40000,
    LINUX_THREAD_NAME_SIZE = 16,
};

struct guest_thread {
    struct sim_thread *model; /* NULL until it runs */
    uint32_t tid;
    uint64_t started_at;
};

static struct {
    struct sim_machine *machine;
    struct guest_thread *threads; /* by ThreadId */
    ThreadId last_run;
    uint64_t next_clock_blocks, next_progress;
    uint64_t shared_since; /* when it first mapped memory that others can see it write; or 0 */
    struct fork fork;      /* the one under way */
} process;

static void put_counted(__attribute__((unused)) void *context, const struct record *record,
                        const struct callers *callers) {
    channel_put(&(struct wire_message){WIRE_RECORD, .record = *record, .callers = *callers}, NULL);
}

static uint64_t read_clock(void) {
    uint64_t now = channel_now();
    sim_set_time(process.machine, now);
    return now;
}

static void read_thread_name(UInt tid, char *name) {
    char path[64];
    VG_(snprintf)(path, sizeof path, "/proc/self/task/%u/comm", tid);
    Int fd = VG_(fd_open)(path, VKI_O_RDONLY, 0);
    if (fd >= 0) {
        Int size = VG_(read)(fd, name, LINUX_THREAD_NAME_SIZE);
        name[size > 0 ? size - 1 : 0] = '\0';
        VG_(close)(fd);
    }
}

static void put_thread(ThreadId id) {
    const struct guest_thread *guest = &process.threads[id];
    struct thread thread = {.time = guest->started_at, .tid = guest->tid};
    VG_(get_shadow_regs_area)
    (id, (UChar *)&thread.tls_base, AREA_GUEST, offsetof(guest_state, GUEST_THREAD_POINTER),
     sizeof thread.tls_base);
    char name[LINUX_THREAD_NAME_SIZE + 1] = "", title[sizeof name] = "";
    read_thread_name(guest->tid, name);
    read_thread_name(VG_(getpid)(), title);
    /* The main thread's name, which others inherit, may be a title made from the arguments. */
    if (VG_STREQ(name, title))
        VG_(strncpy)(name, VG_(basename)(VG_(args_the_exename)), LINUX_THREAD_NAME_SIZE - 1);
    channel_put_record((struct record){RECORD_THREAD, .thread = thread}, name);
}

static void process_report(void) {
    for (ThreadId id = 0; id < VG_N_THREADS; id++)
        if (process.threads[id].model)
            put_thread(id);
    sim_flush(process.machine);
    channel_put(&(struct wire_message){.kind = WIRE_COMPLETE}, NULL);
    channel_send();
}

void process_finish(void) {
    if (process.shared_since)
        channel_put(
            &(struct wire_message){WIRE_SHARED, .shared = {process.shared_since, channel_now()}},
            NULL);
    process_report();
}

static void keep_in_touch(ULong blocks) {
    process.next_clock_blocks = blocks + CLOCK_BLOCKS;
    uint64_t now = read_clock();
    if (now < process.next_progress)
        return;
    process.next_progress = now + PROGRESS_NS;
    channel_send();
    if (channel_is_asked()) {
        process_finish();
        channel_mute();
    }
}

static void on_enter_code(ThreadId id, ULong blocks) {
    struct guest_thread *guest = &process.threads[id];
    if (!guest->model) {
        guest->tid = VG_(gettid)();
        guest->started_at = read_clock();
        guest->model = sim_thread_new(process.machine, guest->tid);
    }
    if (blocks >= process.next_clock_blocks)
        keep_in_touch(blocks);
    scheduler_enter(id);
    process.last_run = id;
    sim_switch_to(process.machine, guest->model);
    trace_begin(process.machine, id);
}

static void on_leave_code(ThreadId id, __attribute__((unused)) ULong blocks) {
    trace_drain();
    scheduler_leave(id);
}

static void on_thread_exit(ThreadId id) {
    struct guest_thread *guest = &process.threads[id];
    scheduler_exit(id);
    if (!guest->model)
        return;
    put_thread(id);
    sim_thread_exit(process.machine, guest->model);
    *guest = (struct guest_thread){0};
}

static void before_fork(__attribute__((unused)) ThreadId id) {
    channel_send();
    process.fork = (struct fork){.time = read_clock(), .parent = VG_(getpid)()};
}

static void in_forked_child(ThreadId id) {
    struct guest_thread survivor = {process.threads[id].model, VG_(gettid)(),
                                    .started_at = read_clock()};
    VG_(memset)(process.threads, 0, VG_N_THREADS * sizeof *process.threads);
    process.threads[id] = survivor;
    scheduler_forked(id);
    sim_switch_to(process.machine, survivor.model);
    sim_forked(process.machine, survivor.tid);
    channel_put_record((struct record){RECORD_FORK, .fork = process.fork}, NULL);
    channel_send();
}

static void before_syscall(ThreadId id, UInt number, UWord *arguments,
                           __attribute__((unused)) UInt count) {
    scheduler_before_syscall(id, number, arguments);
    /* A search along PATH fails many times before it succeeds. */
    struct vg_stat status = {0};
    if (number == __NR_execveat ||
        (number == __NR_execve && !sr_isError(VG_(stat)((const HChar *)arguments[0], &status))))
        process_report();
    /* It will run outside the simulator. One more packet leaves the process incomplete. */
    if (status.mode & (VKI_S_ISUID | VKI_S_ISGID))
        channel_send();
}

static bool maps_shared_memory(UInt number, const UWord *arguments) {
    return number == __NR_shmat ||
           (number == __NR_mmap && arguments[2] & VKI_PROT_WRITE && arguments[3] & VKI_MAP_SHARED);
}

static bool only_wakes(UInt number, const UWord *arguments) {
    return number == __NR_futex && (arguments[1] & ~VKI_FUTEX_PRIVATE_FLAG) == VKI_FUTEX_WAKE;
}

static void note_child_end(UInt pid, UInt wait_status) {
    struct crash crash = {pid, fault_of_status(wait_status)};
    if (crash.signal)
        channel_put(&(struct wire_message){WIRE_CRASH, .crash = crash}, NULL);
}

static void after_syscall(ThreadId id, UInt number, UWord *arguments,
                          __attribute__((unused)) UInt count, SysRes result) {
    scheduler_after_syscall(id, number, result);
    if (process.last_run != id && process.threads[id].model && !only_wakes(number, arguments))
        sim_thread_wait(process.threads[id].model);
    if (sr_isError(result))
        return;
    if (number == __NR_wait4 && sr_Res(result) && arguments[1])
        note_child_end(sr_Res(result), *(const UInt *)arguments[1]);
    if (!process.shared_since && maps_shared_memory(number, arguments))
        process.shared_since = channel_now();
    if (number == __NR_madvise &&
        (arguments[2] == LINUX_MADV_HUGEPAGE || arguments[2] == LINUX_MADV_NOHUGEPAGE))
        sim_set_huge_pages(process.machine, arguments[0], arguments[0] + arguments[1],
                           arguments[2] == LINUX_MADV_HUGEPAGE);
    if (number == __NR_mmap && arguments[3] & LINUX_MAP_HUGETLB)
        sim_set_huge_pages(process.machine, sr_Res(result), sr_Res(result) + arguments[1], true);
}

static void on_unmap(Addr start, SizeT size) {
    mappings_forget(process.machine, start, start + size);
    sim_set_huge_pages(process.machine, start, start + size, false);
}

static void on_map(Addr start, SizeT size, __attribute__((unused)) Bool readable,
                   __attribute__((unused)) Bool writable, __attribute__((unused)) Bool executable,
                   __attribute__((unused)) ULong debug_handle) {
    on_unmap(start, size);
}

void process_track(void) {
    VG_(track_start_client_code)(on_enter_code);
    VG_(track_stop_client_code)(on_leave_code);
    VG_(track_pre_thread_ll_create)(scheduler_create);
    VG_(track_pre_thread_ll_exit)(on_thread_exit);
    VG_(track_new_mem_mmap)(on_map);
    VG_(track_die_mem_munmap)(on_unmap);
    VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
    VG_(atfork)(before_fork, NULL, in_forked_child);
}

struct sim_machine *process_start(const struct geometry *geometry) {
    process.machine = sim_machine_new(geometry, (struct sim_output){.put = put_counted});
    process.threads = VG_(calloc)("dodprof.threads", VG_N_THREADS, sizeof *process.threads);
    scheduler_start();
    channel_put_record((struct record){RECORD_EXEC, .exec = {.time = read_clock()}}, NULL);
    return process.machine;
}
