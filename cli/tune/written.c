#include "cli/tune/written.h"

#include "core/base/list.h"
#include "core/base/text.h"
#include "rewrite/files/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { WRITTEN_BYTES_MAX = 1 << 30 };

/* Holding it open lets us follow it through renames. */
struct held_file {
    int fd;
    struct stat at_open;
    bool appended;
};

struct tracer {
    struct written *written;
    GArray *held;
    GHashTable *inodes;  /* "device:inode" of those */
    GHashTable *opening; /* threads that are inside a call that opens a file */
    GArray *commands;    /* if set, only these are looked for */
};

static bool opens_a_file(uint64_t number) {
#ifdef SYS_open
    if (number == SYS_open || number == SYS_creat)
        return true;
#endif
    return number == SYS_openat || number == SYS_openat2;
}

static void note_unseen(struct written *written, const char *what, const char *cause) {
    if (!written->unseen)
        written->unseen = g_strconcat(what, cause, NULL);
}

static uint64_t open_flags(pid_t tid, int fd) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo/%d", tid, fd), *info = NULL;
    const char *flags =
        g_file_get_contents(path, &info, NULL, NULL) ? strstr(info, "flags:") : NULL;
    /* Where that cannot be read, nor can the file, which is then noted as unseen. */
    return flags ? g_ascii_strtoull(flags + strlen("flags:"), NULL, 8) : O_WRONLY;
}

static void hold(struct tracer *tracer, pid_t tid, int fd) {
    uint64_t flags = open_flags(tid, fd);
    if ((flags & O_ACCMODE) == O_RDONLY)
        return;
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", tid, fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    struct held_file file = {.appended = flags & O_APPEND};
    if (stat(link, &file.at_open) == 0 &&
        (!S_ISREG(file.at_open.st_mode) || !path || g_str_has_prefix(path, "/proc/") ||
         g_str_has_prefix(path, "/sys/") ||
         !g_hash_table_add(tracer->inodes,
                           g_strdup_printf("%ju:%ju", (uintmax_t)file.at_open.st_dev,
                                           (uintmax_t)file.at_open.st_ino))))
        return;
    if ((file.fd = open(link, O_RDONLY | O_CLOEXEC)) >= 0)
        g_array_append_val(tracer->held, file);
    else if (errno != ENOENT)
        note_unseen(tracer->written, "one of them cannot be read: ", g_strerror(errno));
}

static void on_system_call(struct tracer *tracer, pid_t tid) {
    struct __ptrace_syscall_info call = {0};
    if (ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof call, &call) < 0) {
        if (errno != ESRCH)
            note_unseen(tracer->written, "tracing needs Linux 5.3: ", g_strerror(errno));
    } else if (call.op == PTRACE_SYSCALL_INFO_ENTRY) {
        if (opens_a_file(call.entry.nr))
            g_hash_table_add(tracer->opening, GINT_TO_POINTER(tid));
    } else if (g_hash_table_remove(tracer->opening, GINT_TO_POINTER(tid)) && !call.exit.is_error) {
        hold(tracer, tid, (int)call.exit.rval);
    }
}

static void on_exec(struct tracer *tracer, pid_t pid) {
    g_autofree char *file = g_strdup_printf("/proc/%d/cmdline", pid), *text = NULL;
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", pid);
    g_autofree char *folder = g_file_read_link(link, NULL);
    size_t size;
    if (!folder || !g_file_get_contents(file, &text, &size, NULL))
        return;
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char *word = text; word < text + size; word += strlen(word) + 1)
        g_ptr_array_add(words, word);
    g_ptr_array_add(words, NULL);
    const char *const *argv = compiler_word((const char *const *)words->pdata);
    if (!argv)
        return;
    struct traced_command command = {g_strdup(folder), compiler_expand(argv, folder)};
    g_array_append_val(tracer->commands, command);
}

/* False if the child ran without ever stopping for us. */
static bool follow(struct tracer *tracer, pid_t child) {
    enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80 };
    for (bool started = false;; started = true) {
        siginfo_t next = {0};
        if (TEMP_FAILURE_RETRY(waitid(P_ALL, 0, &next, WEXITED | WNOWAIT | __WALL | __WNOTHREAD)) ||
            (next.si_pid == child && next.si_code != CLD_TRAPPED))
            return started;
        int status, tid = next.si_pid;
        if (TEMP_FAILURE_RETRY(waitpid(tid, &status, __WALL)) != tid || !WIFSTOPPED(status))
            continue;
        int signal = WSTOPSIG(status);
        if (!started)
            ptrace(PTRACE_SETOPTIONS, tid, 0L,
                   (long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                          PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC));
        else if (tracer->written && signal == SYSTEM_CALL_STOP)
            on_system_call(tracer, tid);
        else if (tracer->commands && status >> 16 == PTRACE_EVENT_EXEC)
            on_exec(tracer, tid);
        /* Each new thread starts with a SIGSTOP. */
        bool is_ours = !started || status >> 16 || signal == SYSTEM_CALL_STOP || signal == SIGSTOP;
        ptrace(tracer->commands ? PTRACE_CONT : PTRACE_SYSCALL, tid, 0L,
               is_ours ? 0L : (long)signal);
    }
}

static bool is_untouched(const struct stat *before, const struct stat *now) {
    return before->st_size && before->st_size == now->st_size &&
           before->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

static void collect(struct written *written, const struct held_file *held, off_t *bytes_left) {
    struct stat now;
    if (fstat(held->fd, &now) != 0 || !now.st_nlink || is_untouched(&held->at_open, &now))
        return;
    off_t start =
        held->appended && held->at_open.st_size <= now.st_size ? held->at_open.st_size : 0;
    off_t size = now.st_size - start;
    if ((*bytes_left -= size) < 0) {
        note_unseen(written, "they hold over ", text_bytes(WRITTEN_BYTES_MAX).text);
        return;
    }
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", held->fd), *bytes = g_malloc(size);
    if (pread(held->fd, bytes, size, start) != size) {
        note_unseen(written, "one of them cannot be read: ", g_strerror(errno));
        return;
    }
    struct written_file file = {g_file_read_link(link, NULL) ?: g_strdup(""),
                                g_bytes_new_take(g_steal_pointer(&bytes), size), held->appended};
    g_array_append_val(written->files, file);
}

static void clear_file(void *item) {
    struct written_file *file = item;
    g_free(file->path);
    g_bytes_unref(file->content);
}

struct written *written_trace(pid_t child) {
    struct written *written = g_new0(struct written, 1);
    written->files = g_array_new(false, false, sizeof(struct written_file));
    g_array_set_clear_func(written->files, clear_file);
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(struct held_file));
    g_autoptr(GHashTable) inodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) opening = g_hash_table_new(NULL, NULL);

    /* Only for now, as later children would inherit the limit. */
    struct rlimit open_files;
    getrlimit(RLIMIT_NOFILE, &open_files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){open_files.rlim_max, open_files.rlim_max});
    if (!follow(&(struct tracer){written, held, inodes, opening, NULL}, child))
        note_unseen(written, "ptrace is not allowed here", "");
    off_t bytes_left = WRITTEN_BYTES_MAX;
    ARRAY_EACH(struct held_file, file, held) {
        collect(written, file, &bytes_left);
        close(file->fd);
    }
    setrlimit(RLIMIT_NOFILE, &open_files);
    return written;
}

void written_free(struct written *written) {
    g_array_unref(written->files);
    g_free(written->unseen);
    g_free(written);
}

static void clear_command(void *item) {
    struct traced_command *command = item;
    g_free(command->folder);
    g_strfreev(command->argv);
}

GArray *traced_commands_new(void) {
    GArray *commands = g_array_new(false, false, sizeof(struct traced_command));
    g_array_set_clear_func(commands, clear_command);
    return commands;
}

void written_trace_commands(pid_t child, GArray *commands) {
    follow(&(struct tracer){.commands = commands}, child);
}
