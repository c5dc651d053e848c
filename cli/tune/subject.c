#include "cli/tune/subject.h"

#include "cli/options/command.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>

enum { LOG_LINES_SHOWN = 20, LOG_BYTES_READ = 8192 };

static int open_scratch(GError **error) {
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("dodprof-XXXXXX", &path, error);
    if (fd >= 0) {
        unlink(path);
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
    return fd;
}

static GBytes *scratch_content(int fd, GError **error) {
    /* A full disk would cut the old and the new output short alike. */
    struct statvfs disk;
    if (fstatvfs(fd, &disk) == 0 && disk.f_blocks && !(geteuid() ? disk.f_bavail : disk.f_bfree)) {
        (void)fail(error, "%s has no room for the program's output; free some space, or set TMPDIR",
                   g_get_tmp_dir());
        return NULL;
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, error);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

static void show_log_end(int fd) {
    char text[LOG_BYTES_READ + 1] = "";
    off_t size = lseek(fd, 0, SEEK_END);
    if (pread(fd, text, LOG_BYTES_READ, MAX(size - LOG_BYTES_READ, 0)) <= 0)
        return;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);
    for (guint count = g_strv_length(lines), i = count - MIN(count, LOG_LINES_SHOWN); i < count;
         i++)
        command_say("| %s", g_strdelimit(lines[i], "\t", ' '));
}

static bool run_shell(const char *command, const char *what, unsigned seconds_max,
                      const char *tunables, GError **error) {
    SCOPED_FD log = open_scratch(error);
    struct child_options options = {.input_fd = -1,
                                    .output_fd = log,
                                    .error_fd = log,
                                    .seconds_max = seconds_max,
                                    .tunables = tunables};
    struct child_outcome outcome;
    if (log < 0 ||
        !child_run((char *[]){"/bin/sh", "-c", (char *)command, NULL}, &options, &outcome, error))
        return false;
    if (outcome.wait_status == 0)
        return true;
    show_log_end(log);
    if (outcome.timed_out)
        return fail(error, "%s had not finished after %u s", what, seconds_max);
    g_autofree char *status = child_describe_status(outcome.wait_status);
    return fail(error, "%s failed with %s", what, status);
}

bool subject_build(const struct subject *subject, GError **error) {
    return run_shell(subject->build_command, "the build", 0, NULL, error);
}

bool subject_check(const struct subject *subject, GError **error) {
    return !subject->check_command ||
           run_shell(subject->check_command, "the check", subject->check_seconds_max,
                     subject->tunables, error);
}

int subject_open_input(const struct subject *subject, GError **error) {
    const char *path = subject->input_path ? subject->input_path : "/dev/null";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        (void)fail(error, "cannot open %s: %s; check --stdin", path, g_strerror(errno));
    return fd;
}

struct run_result *subject_run(const struct subject *subject, bool traced, unsigned seconds_max,
                               GError **error) {
    SCOPED(run_result) run = g_new0(struct run_result, 1);
    SCOPED_FD input = subject_open_input(subject, error);
    SCOPED_FD out = input < 0 ? -1 : open_scratch(error);
    SCOPED_FD err = out < 0 ? -1 : open_scratch(error);
    struct child_options options = {.input_fd = input,
                                    .output_fd = out,
                                    .error_fd = err,
                                    .seconds_max = seconds_max,
                                    .written = traced ? &run->written : NULL,
                                    .tunables = subject->tunables};
    bool ran = err >= 0 && child_run(subject->probe.argv, &options, &run->outcome, error) &&
               (run->out = scratch_content(out, error)) && (run->err = scratch_content(err, error));
    return ran ? g_steal_pointer(&run) : NULL;
}

void run_result_free(struct run_result *run) {
    g_bytes_unref(run->out);
    g_bytes_unref(run->err);
    if (run->written)
        written_free(run->written);
    g_free(run);
}
