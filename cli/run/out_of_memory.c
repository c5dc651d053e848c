#include "cli/run/out_of_memory.h"

#include "tui/terminal.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#ifndef IS_SANITIZED
#define IS_SANITIZED 0
#endif

#define MEMORY_REMEDY "free some memory, or raise ulimit -v or the container's limit"

/* Allocates nothing and takes no lock, as the caller may hold any. */
G_GNUC_NORETURN static void give_up(const char *message) {
    static atomic_flag leaving = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&leaving))
        pause();
    signal(SIGPIPE, SIG_IGN);
    terminal_abandon();
    (void)!write(STDERR_FILENO, message, strlen(message));
    _exit(EXIT_FAILURE);
}

G_GNUC_NORETURN static void run_out(void) {
    give_up("dodprof: out of memory; " MEMORY_REMEDY ". What was recorded stays in its file\n");
}

/* GLib tells the cause only in its message. Any other is a bug, and still traps. */
static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
                           void *context) {
    if (strstr(message, "creating thread"))
        give_up("dodprof: cannot start a thread, for lack of memory or processes; " MEMORY_REMEDY
                ", or ulimit -u\n");
    if (strstr(message, "allocat"))
        run_out();
    g_log_default_handler(domain, level, message, context);
}

static uintptr_t stack_top, stack_room;

/* The kernel refuses to grow the stack with a fault. One within the stack's own limit was for lack
 * of memory; any other is a bug, and still ends the program with its signal. */
static void on_fault(int number, siginfo_t *fault, G_GNUC_UNUSED void *context) {
    if (fault->si_code == SEGV_MAPERR && stack_top - (uintptr_t)fault->si_addr < stack_room)
        run_out();
    raise(number);
}

static void catch_stack_growth(void) {
    enum { HANDLER_STACK = 64 << 10, ROOM_MAX = 8 << 20 };
    static char handler_stack[HANDLER_STACK];
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    stack_top = (uintptr_t)__builtin_frame_address(0);
    stack_room = MIN(limit.rlim_cur, ROOM_MAX) / 2; /* the arguments take up to a quarter */
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = on_fault,
                                  .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND},
              NULL);
}

void out_of_memory_catch(void) {
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
    if (!IS_SANITIZED)
        catch_stack_growth();
}

/* libelf, libdw, zstd and jansson report a failed allocation as missing or damaged data, which
 * would make a wrong report. So the program replaces the allocator's entry points for them all.
 * A sanitizer has replaced them already. */
#if !IS_SANITIZED
// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static void *checked(void *memory) {
    if (!memory)
        run_out();
    return memory;
}

void *malloc(size_t size) {
    return checked(__libc_malloc(size));
}

void *calloc(size_t count, size_t size) {
    return checked(__libc_calloc(count, size));
}

void *realloc(void *memory, size_t size) {
    void *moved = __libc_realloc(memory, size);
    return size ? checked(moved) : moved;
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
    *memory = checked(__libc_memalign(alignment, size));
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
#endif
