#include "probe/sources/sim/tool/scheduler.h"

#include "probe/sources/sim/tool/channel.h"

enum {
    /* Quanta are short after a thread starts or wakes, so that brief work overlaps too. They grow
     * until a round of them is this part of the blocks since. */
    SHORTEST_QUANTUM = 200,
    LONGEST_QUANTUM = 20000,
    ROUNDS_TO_DOUBLE = 4,
    /* A switch takes time, so short quanta are rationed: a stock, which these add to. */
    MAX_SHORT_QUANTA = 512,
    SHORT_QUANTA_PER_THREAD = 4,
    LONG_QUANTA_PER_SHORT = 32,

    SLEEPERS_CHECKED_PER_QUANTUM = 8,
    NAP_NS = 20000,
    WAIT_NS_MAX = 1000000000,
    /* A long system call in every quantum would stall the rest. So what one takes past this much
     * CPU time, which load does not stretch, is waited for only while a stock lasts. */
    BRIEF_CALL_NS = 500000,
    LONG_CALLS_NS = 200000000,
};

struct scheduled_thread {
    volatile Int tid;     /* the kernel's; 0 if there is no such thread */
    volatile bool queued; /* for the lock; the thread sets it without holding that */
    bool in_syscall;
    bool asleep; /* it was seen to be, and nothing that could wake it has happened since */
    bool slept;  /* at any time in this system call */
    bool busy;   /* this system call has outlasted the wait */
    UWord futex; /* the address that its system call is about, or 0 */
};

static struct {
    struct scheduled_thread *threads; /* by ThreadId */
    volatile ThreadId end;            /* past the highest that has been used */
    ThreadId unborn;                  /* the thread that the system call under way creates */
    uint32_t count, rivals; /* threads; and at the last quantum's end, those that wanted one */
    Int blocks_at_entry;
    uint64_t blocks; /* since a thread last started or woke */
    uint32_t short_quanta, long_quanta;
    uint64_t patience; /* what is left of LONG_CALLS_NS */
} scheduler;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses the names
void __real_vgModuleLocal_acquire_sched_lock(void *lock);

/* The flag spares asking the kernel about each thread in each quantum. */
void __wrap_vgModuleLocal_acquire_sched_lock(void *lock) {
    struct scheduled_thread *thread = NULL;
    Int tid = scheduler.count > 1 ? VG_(gettid)() : 0;
    for (ThreadId id = 0; tid && !thread && id < scheduler.end; id++)
        thread = scheduler.threads[id].tid == tid ? &scheduler.threads[id] : NULL;
    if (thread)
        thread->queued = true;
    __real_vgModuleLocal_acquire_sched_lock(lock);
    if (thread)
        thread->queued = false;
}
// NOLINTEND(bugprone-reserved-identifier)

static void add_thread(ThreadId id, Int tid) {
    scheduler.threads[id] = (struct scheduled_thread){.tid = tid};
    scheduler.end = VG_MAX(scheduler.end, id + 1);
    scheduler.count++;
    scheduler.rivals++;
    scheduler.blocks = 0;
    scheduler.short_quanta =
        VG_MIN(scheduler.short_quanta + SHORT_QUANTA_PER_THREAD, MAX_SHORT_QUANTA);
}

static void forget_threads(void) {
    VG_(memset)(scheduler.threads, 0, VG_N_THREADS * sizeof *scheduler.threads);
    scheduler.count = scheduler.rivals = scheduler.end = 0;
    scheduler.short_quanta = MAX_SHORT_QUANTA;
    scheduler.patience = LONG_CALLS_NS;
}

void scheduler_start(void) {
    scheduler.threads = VG_(malloc)("dodprof.scheduler", VG_N_THREADS * sizeof *scheduler.threads);
    forget_threads();
}

void scheduler_forked(ThreadId survivor) {
    forget_threads();
    add_thread(survivor, VG_(gettid)());
}

/* Whether the kernel has it on a CPU, or waiting for one. */
static bool is_runnable(Int tid) {
    char text[64];
    VG_(snprintf)(text, sizeof text, "/proc/self/task/%d/stat", tid);
    Int fd = VG_(fd_open)(text, VKI_O_RDONLY, 0);
    if (fd < 0)
        return false;
    Int size = VG_(read)(fd, text, sizeof text - 1);
    VG_(close)(fd);
    text[VG_MAX(size, 0)] = '\0';
    const char *name_end = VG_(strrchr)(text, ')');
    return name_end && VG_STREQN(3, name_end, ") R");
}

/* 0 if the kernel does not tell. */
static uint64_t cpu_time(Int tid) {
    enum { CLOCK_TID_SHIFT = 3, CLOCK_OF_THREAD = 6 }; /* as pthread_getcpuclockid makes it */
    struct vki_timespec time = {0};
    UWord clock = ~(UWord)tid << CLOCK_TID_SHIFT | CLOCK_OF_THREAD;
    VG_(do_syscall)(__NR_clock_gettime, clock, (UWord)&time, 0, 0, 0, 0, 0, 0);
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static bool is_on_its_way(const struct scheduled_thread *thread) {
    return !thread->queued && !thread->busy && is_runnable(thread->tid);
}

/* Returns whether it queued, and did not go to sleep or stay in the kernel. */
static bool await(struct scheduled_thread *thread) {
    if (is_on_its_way(thread)) {
        uint64_t deadline = channel_now() + WAIT_NS_MAX, excess = 0;
        uint64_t brief_until = cpu_time(thread->tid) + BRIEF_CALL_NS;
        VG_(do_syscall)(__NR_sched_yield, 0, 0, 0, 0, 0, 0, 0, 0);
        while (is_on_its_way(thread) && channel_now() < deadline) {
            struct vki_timespec nap = {0, NAP_NS};
            VG_(do_syscall)(__NR_nanosleep, (UWord)&nap, 0, 0, 0, 0, 0, 0, 0);
            uint64_t used = thread->in_syscall ? cpu_time(thread->tid) : 0;
            excess = used > brief_until ? used - brief_until : 0;
            thread->busy = excess > scheduler.patience;
        }
        scheduler.patience -= VG_MIN(excess, scheduler.patience);
    }
    return thread->queued || !thread->in_syscall;
}

static void await_others(ThreadId own) {
    uint32_t sleepers = 0;
    scheduler.rivals = 1;
    for (ThreadId id = 0; id < scheduler.end; id++) {
        struct scheduled_thread *thread = &scheduler.threads[id];
        bool skipped =
            thread->asleep || (thread->in_syscall && sleepers == SLEEPERS_CHECKED_PER_QUANTUM);
        if (id == own || !thread->tid || (skipped && !thread->queued))
            continue;
        thread->asleep = !await(thread);
        thread->slept |= thread->asleep;
        sleepers += thread->asleep;
        scheduler.rivals += !thread->asleep;
    }
}

static const PtrdiffT BLOCKS_LEFT = offsetof(guest_state, host_EvC_COUNTER);

static Int blocks_left(ThreadId id) {
    Int blocks;
    VG_(get_shadow_regs_area)(id, (UChar *)&blocks, AREA_GUEST, BLOCKS_LEFT, sizeof blocks);
    return blocks;
}

static Int quantum_length(void) {
    uint64_t grown = scheduler.blocks / ROUNDS_TO_DOUBLE / VG_MAX(scheduler.rivals, 1);
    return scheduler.short_quanta ? VG_MIN(VG_MAX(grown, SHORTEST_QUANTUM), LONGEST_QUANTUM)
                                  : LONGEST_QUANTUM;
}

void scheduler_enter(ThreadId id) {
    if (!scheduler.threads[id].tid)
        add_thread(id, VG_(gettid)());
    scheduler.threads[id].in_syscall = scheduler.threads[id].asleep = scheduler.threads[id].busy =
        false;
    if (scheduler.count < 2)
        return;
    Int blocks = scheduler.blocks_at_entry = VG_MIN(blocks_left(id), quantum_length());
    VG_(set_shadow_regs_area)(id, AREA_GUEST, BLOCKS_LEFT, sizeof blocks, (const UChar *)&blocks);
}

void scheduler_leave(ThreadId id) {
    if (scheduler.count < 2)
        return;
    Int left = blocks_left(id);
    scheduler.blocks += scheduler.blocks_at_entry - left;
    if (left > 0)
        return;
    await_others(id);
    if (quantum_length() < LONGEST_QUANTUM)
        scheduler.short_quanta -= scheduler.rivals > 1;
    else if (++scheduler.long_quanta % LONG_QUANTA_PER_SHORT == 0)
        scheduler.short_quanta = VG_MIN(scheduler.short_quanta + 1, MAX_SHORT_QUANTA);
}

void scheduler_before_syscall(ThreadId id, UInt number, const UWord *arguments) {
    /* The call may give the lock up. */
    for (ThreadId other = 0; other < scheduler.end; other++)
        if (other != id && scheduler.threads[other].tid && !scheduler.threads[other].in_syscall)
            await(&scheduler.threads[other]);
    struct scheduled_thread *thread = &scheduler.threads[id];
    thread->in_syscall = true;
    thread->slept = false;
    thread->futex = number == __NR_futex ? arguments[0] : 0;
}

/* A call on a futex can wake those that wait on it, and any other call those in other calls. */
void scheduler_after_syscall(ThreadId id, UInt number, SysRes result) {
    const struct scheduled_thread *caller = &scheduler.threads[id];
    if (scheduler.unborn && !sr_isError(result)) {
        add_thread(scheduler.unborn, sr_Res(result));
        await(&scheduler.threads[scheduler.unborn]);
    }
    scheduler.unborn = VG_INVALID_THREADID;
    bool woke_others = number == __NR_futex && !sr_isError(result) && sr_Res(result);
    if (woke_others || caller->slept)
        scheduler.blocks = 0;
    for (ThreadId other = 0; other < scheduler.end && (woke_others || !caller->futex); other++)
        scheduler.threads[other].asleep &= scheduler.threads[other].futex != caller->futex;
}

void scheduler_create(ThreadId parent, ThreadId child) {
    scheduler.unborn = parent == VG_INVALID_THREADID ? VG_INVALID_THREADID : child;
}

/* One that joins it wakes now. */
void scheduler_exit(ThreadId id) {
    scheduler.count -= scheduler.threads[id].tid != 0;
    scheduler.threads[id] = (struct scheduled_thread){0};
    for (ThreadId other = 0; other < scheduler.end; other++)
        scheduler.threads[other].asleep = false;
}
