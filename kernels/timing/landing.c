#include "kernels/timing/landing.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { BYTES = 16 << 20, LINE = 64, STEPS = 1000, INTERRUPTS = 200, INTERVAL_US = 150 };

/* Loads zeroes in no order, each address waiting for the last load. Idle work keeps the load, its
 * use and the branch apart. Returns the next state. */
uint64_t landing_chase(const char *memory, uint64_t mask, uint64_t steps, uint64_t state);
extern const char landing_at_load[], landing_after_load[], landing_at_use[], landing_after_use[];

// clang-format off
#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
#ifdef __aarch64__
#define IDLE ".rept 6\n add x7, x7, 1\n .endr\n"
#define INSTRUCTION_POINTER(context) (context)->uc_mcontext.pc
__asm__(".pushsection .text\n.balign 4\n"
        LABEL(landing_chase)
        "1: add x3, x3, x3, lsl 2\n add x3, x3, 64\n and x4, x3, x1\n" IDLE
        LABEL(landing_at_load) "ldr x5, [x0, x4]\n"
        LABEL(landing_after_load) IDLE
        LABEL(landing_at_use) "add x3, x3, x5\n"
        LABEL(landing_after_use) IDLE
        "subs x2, x2, 1\n b.ne 1b\n mov x0, x3\n ret\n"
        ".popsection\n");
#else
#define IDLE ".rept 6\n add $1, %r9\n .endr\n"
#define INSTRUCTION_POINTER(context) (context)->uc_mcontext.gregs[REG_RIP]
__asm__(".pushsection .text\n"
        LABEL(landing_chase)
        "1: lea 64(%rcx,%rcx,4), %rcx\n mov %rcx, %rax\n and %rsi, %rax\n" IDLE
        LABEL(landing_at_load) "mov (%rdi,%rax), %r8\n"
        LABEL(landing_after_load) IDLE
        LABEL(landing_at_use) "add %r8, %rcx\n"
        LABEL(landing_after_use) IDLE
        "dec %rdx\n jnz 1b\n mov %rcx, %rax\n ret\n"
        ".popsection\n");
#endif
// clang-format on

static volatile sig_atomic_t landed[LANDING_COUNT], interrupts;

static void on_interrupt(__attribute__((unused)) int number,
                         __attribute__((unused)) siginfo_t *info, void *context) {
    static const char *const places[LANDING_COUNT] = {[LANDS_AT_LOAD] = landing_at_load,
                                                      [LANDS_AFTER_LOAD] = landing_after_load,
                                                      [LANDS_AT_USE] = landing_at_use,
                                                      [LANDS_AFTER_USE] = landing_after_use};
    for (int i = 0; i < LANDING_COUNT; i++)
        landed[i] += (uintptr_t)places[i] == (uintptr_t)INSTRUCTION_POINTER((ucontext_t *)context);
    interrupts++;
}

/* A timer's signal is delivered as its interrupt returns, so it sees what a sample would. */
static enum landing measure(void) {
    const char *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    struct sigaction action = {.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO};
    struct itimerval timer = {{0, INTERVAL_US}, {0, INTERVAL_US}};
    if (memory == MAP_FAILED || sigaction(SIGALRM, &action, NULL) != 0 ||
        sigprocmask(SIG_SETMASK, &action.sa_mask, NULL) != 0 ||
        setitimer(ITIMER_REAL, &timer, NULL) != 0)
        return LANDS_UNKNOWN;
    for (uint64_t state = 0; interrupts < INTERRUPTS;)
        state = landing_chase(memory, BYTES - LINE, STEPS, state);
    for (int i = 0; i < LANDING_COUNT; i++)
        if (2 * landed[i] > interrupts)
            return i;
    return LANDS_UNKNOWN;
}

enum landing landing_measure(void) {
    pid_t child = fork();
    if (!child)
        _exit((int)measure());
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) &&
                   WEXITSTATUS(status) < LANDING_COUNT
               ? WEXITSTATUS(status)
               : LANDS_UNKNOWN;
}

const char *landing_describe(enum landing landing) {
    static const char *const places[LANDING_COUNT] = {
        [LANDS_UNKNOWN] = "in no one place",
        [LANDS_AT_LOAD] = "at the load that stalled",
        [LANDS_AFTER_LOAD] = "after the load that stalled",
        [LANDS_AT_USE] = "at the first use of the load that stalled",
        [LANDS_AFTER_USE] = "after the first use of the load that stalled"};
    return places[landing];
}
