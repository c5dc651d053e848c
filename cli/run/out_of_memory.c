#include "cli/run/out_of_memory.h"

#include "tui/terminal.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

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

void out_of_memory_catch(void) {
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
}

/* libelf, libdw, zstd and jansson report a failed allocation as missing or damaged data, which
 * would make a wrong report. So the program replaces the allocator's entry points for them all.
 * A sanitizer has replaced them already. */
#ifndef SANITIZED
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
