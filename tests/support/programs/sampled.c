/* Linked into an AArch64 program that runs under QEMU. On a timer it notes what perf would: the
 * registers and the top of the stack. They go to the file "samples", and the mappings to "maps". */
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { INTERVAL_US = 200, SET_UP_ONE_IN = 8, REGISTERS = 33, STACK_BYTES = 1024 };

static int samples;
static volatile sig_atomic_t is_printing, is_setting_up;

/* Emulation slows a program's set-up, but not its timed loops. So that they keep their part of the
 * run, few samples are taken from a printf until the clock is next read. */
// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses the names
int __real_clock_gettime(clockid_t clock, struct timespec *time);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    is_setting_up = 0;
    return __real_clock_gettime(clock, time);
}

int __wrap_printf(const char *format, ...) {
    is_printing = is_setting_up = 1;
    va_list arguments;
    va_start(arguments, format);
    int size = vprintf(format, arguments);
    va_end(arguments);
    is_printing = 0;
    return size;
}
// NOLINTEND(bugprone-reserved-identifier)

static void on_timer(__attribute__((unused)) int number, __attribute__((unused)) siginfo_t *info,
                     void *context) {
    /* x0 to x30, sp and pc follow the fault's address, in perf's order. */
    uint64_t *registers = (uint64_t *)&((ucontext_t *)context)->uc_mcontext + 1, tid = gettid();
    struct iovec parts[] = {{&tid, sizeof tid},
                            {registers, REGISTERS * sizeof *registers},
                            {((void **)registers)[31], STACK_BYTES}};
    static unsigned count;
    if (!is_printing && !(is_setting_up && ++count % SET_UP_ONE_IN) &&
        writev(samples, parts, 3) < 0)
        abort();
}

__attribute__((constructor)) static void start(void) {
    static char text[1 << 16];
    ssize_t size = read(open("/proc/self/maps", O_RDONLY), text, sizeof text);
    if (size < 0 || write(creat("maps", 0644), text, size) != size)
        abort();
    samples = open("samples", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0644);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, INTERVAL_US}, {0, INTERVAL_US}}, NULL);
}
