#include "probe/sources/sim/tool/turns.h"

#include "probe/sources/sim/tool/channel.h"

enum {
    /* Turns are short after a thread starts or wakes, so that brief work overlaps too. They grow
     * until a round of them is this part of the blocks since. */
    SHORTEST_TURN = 200,
    LONGEST_TURN = 20000,
    ROUNDS_TO_DOUBLE = 4,
    /* A switch takes time, so short turns are rationed: a stock, which these add to. */
    SHORT_TURNS_MOST = 512,
    SHORT_TURNS_A_THREAD = 4,
    LONG_TURNS_A_SHORT_ONE = 32,

    SLEEPERS_CHECKED_A_TURN = 8,
    NAP_NS = 20000,
    WAIT_NS_MOST = 1000000000,
    /* A long system call in every turn would stall the rest. So what one takes past this much CPU
     * time, which load does not stretch, is waited for only while a stock lasts. */
    BRIEF_CALL_NS = 500000,
    LONG_CALLS_NS = 200000000,
};

struct player {
    volatile Int tid;     /* the kernel's; 0 if there is no such thread */
    volatile bool queued; /* for the lock; the thread sets it without holding that */
    bool in_syscall;
    bool asleep; /* it was seen to be, and nothing that could wake it has happened since */
    bool slept;  /* at any time in this system call */
    bool busy;   /* this system call has outlasted the wait */
    UWord futex; /* the address that its system call is about, or 0 */
};

static struct {
    struct player *players; /* by ThreadId */
    volatile ThreadId end;  /* past the highest that has been used */
    ThreadId unborn;        /* the thread that the system call under way creates */
    uint32_t count, rivals; /* threads; and at the last turn's end, those that wanted one */
    Int blocks_at_entry;
    uint64_t blocks; /* since a thread last started or woke */
    uint32_t short_turns, long_turns;
    uint64_t patience; /* what is left of LONG_CALLS_NS */
} turns;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses the names
void __real_vgModuleLocal_acquire_sched_lock(void *lock);

/* The flag spares asking the kernel about each thread in each turn. */
void __wrap_vgModuleLocal_acquire_sched_lock(void *lock) {
    struct player *player = NULL;
    Int tid = turns.count > 1 ? VG_(gettid)() : 0;
    for (ThreadId id = 0; tid && !player && id < turns.end; id++)
        player = turns.players[id].tid == tid ? &turns.players[id] : NULL;
    if (player)
        player->queued = true;
    __real_vgModuleLocal_acquire_sched_lock(lock);
    if (player)
        player->queued = false;
}
// NOLINTEND(bugprone-reserved-identifier)

static void add_player(ThreadId id, Int tid) {
    turns.players[id] = (struct player){.tid = tid};
    turns.end = VG_MAX(turns.end, id + 1);
    turns.count++;
    turns.rivals++;
    turns.blocks = 0;
    turns.short_turns = VG_MIN(turns.short_turns + SHORT_TURNS_A_THREAD, SHORT_TURNS_MOST);
}

static void forget_players(void) {
    VG_(memset)(turns.players, 0, VG_N_THREADS * sizeof *turns.players);
    turns.count = turns.rivals = turns.end = 0;
    turns.short_turns = SHORT_TURNS_MOST;
    turns.patience = LONG_CALLS_NS;
}

void turns_start(void) {
    turns.players = VG_(malloc)("dodprof.turns", VG_N_THREADS * sizeof *turns.players);
    forget_players();
}

void turns_forked(ThreadId survivor) {
    forget_players();
    add_player(survivor, VG_(gettid)());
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

static bool is_on_its_way(const struct player *player) {
    return !player->queued && !player->busy && is_runnable(player->tid);
}

/* Returns whether it queued, and did not go to sleep or stay in the kernel. */
static bool await(struct player *player) {
    if (is_on_its_way(player)) {
        uint64_t deadline = channel_now() + WAIT_NS_MOST, excess = 0;
        uint64_t brief_until = cpu_time(player->tid) + BRIEF_CALL_NS;
        VG_(do_syscall)(__NR_sched_yield, 0, 0, 0, 0, 0, 0, 0, 0);
        while (is_on_its_way(player) && channel_now() < deadline) {
            struct vki_timespec nap = {0, NAP_NS};
            VG_(do_syscall)(__NR_nanosleep, (UWord)&nap, 0, 0, 0, 0, 0, 0, 0);
            uint64_t used = player->in_syscall ? cpu_time(player->tid) : 0;
            excess = used > brief_until ? used - brief_until : 0;
            player->busy = excess > turns.patience;
        }
        turns.patience -= VG_MIN(excess, turns.patience);
    }
    return player->queued || !player->in_syscall;
}

static void await_others(ThreadId own) {
    uint32_t sleepers = 0;
    turns.rivals = 1;
    for (ThreadId id = 0; id < turns.end; id++) {
        struct player *player = &turns.players[id];
        bool skipped =
            player->asleep || (player->in_syscall && sleepers == SLEEPERS_CHECKED_A_TURN);
        if (id == own || !player->tid || (skipped && !player->queued))
            continue;
        player->asleep = !await(player);
        player->slept |= player->asleep;
        sleepers += player->asleep;
        turns.rivals += !player->asleep;
    }
}

static const PtrdiffT BLOCKS_LEFT = offsetof(VexGuestAMD64State, host_EvC_COUNTER);

static Int blocks_left(ThreadId id) {
    Int blocks;
    VG_(get_shadow_regs_area)(id, (UChar *)&blocks, AREA_GUEST, BLOCKS_LEFT, sizeof blocks);
    return blocks;
}

static Int turn_length(void) {
    uint64_t grown = turns.blocks / ROUNDS_TO_DOUBLE / VG_MAX(turns.rivals, 1);
    return turns.short_turns ? VG_MIN(VG_MAX(grown, SHORTEST_TURN), LONGEST_TURN) : LONGEST_TURN;
}

void turns_enter(ThreadId id) {
    if (!turns.players[id].tid)
        add_player(id, VG_(gettid)());
    turns.players[id].in_syscall = turns.players[id].asleep = turns.players[id].busy = false;
    if (turns.count < 2)
        return;
    Int blocks = turns.blocks_at_entry = VG_MIN(blocks_left(id), turn_length());
    VG_(set_shadow_regs_area)(id, AREA_GUEST, BLOCKS_LEFT, sizeof blocks, (const UChar *)&blocks);
}

void turns_leave(ThreadId id) {
    if (turns.count < 2)
        return;
    Int left = blocks_left(id);
    turns.blocks += turns.blocks_at_entry - left;
    if (left > 0)
        return;
    await_others(id);
    if (turn_length() < LONGEST_TURN)
        turns.short_turns -= turns.rivals > 1;
    else if (++turns.long_turns % LONG_TURNS_A_SHORT_ONE == 0)
        turns.short_turns = VG_MIN(turns.short_turns + 1, SHORT_TURNS_MOST);
}

void turns_before_syscall(ThreadId id, UInt number, const UWord *arguments) {
    /* The call may give the lock up. */
    for (ThreadId other = 0; other < turns.end; other++)
        if (other != id && turns.players[other].tid && !turns.players[other].in_syscall)
            await(&turns.players[other]);
    struct player *player = &turns.players[id];
    player->in_syscall = true;
    player->slept = false;
    player->futex = number == __NR_futex ? arguments[0] : 0;
}

/* A call on a futex can wake those that wait on it, and any other call those in other calls. */
void turns_after_syscall(ThreadId id, UInt number, SysRes result) {
    const struct player *caller = &turns.players[id];
    if (turns.unborn && !sr_isError(result)) {
        add_player(turns.unborn, sr_Res(result));
        await(&turns.players[turns.unborn]);
    }
    turns.unborn = VG_INVALID_THREADID;
    bool woke_others = number == __NR_futex && !sr_isError(result) && sr_Res(result);
    if (woke_others || caller->slept)
        turns.blocks = 0;
    for (ThreadId other = 0; other < turns.end && (woke_others || !caller->futex); other++)
        turns.players[other].asleep &= turns.players[other].futex != caller->futex;
}

void turns_create(ThreadId parent, ThreadId child) {
    turns.unborn = parent == VG_INVALID_THREADID ? VG_INVALID_THREADID : child;
}

/* One that joins it wakes now. */
void turns_exit(ThreadId id) {
    turns.count -= turns.players[id].tid != 0;
    turns.players[id] = (struct player){0};
    for (ThreadId other = 0; other < turns.end; other++)
        turns.players[other].asleep = false;
}
