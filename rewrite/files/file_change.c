#include "rewrite/files/file_change.h"

#include "core/base/text.h"
#include "rewrite/files/sources.h"

#include <errno.h>
#include <gio/gio.h>
#include <stdio.h>
#include <sys/mman.h>

static void clear_change(void *item) {
    struct file_change *change = item;
    g_free(change->path);
    g_bytes_unref(change->before);
    g_bytes_unref(change->after);
}

GArray *file_changes_new(void) {
    GArray *changes = g_array_new(false, false, sizeof(struct file_change));
    g_array_set_clear_func(changes, clear_change);
    return changes;
}

void file_changes_add(GArray *changes, const char *path, GBytes *before, GBytes *after) {
    struct file_change change = {g_strdup(path), g_bytes_ref(before), g_bytes_ref(after)};
    g_array_append_val(changes, change);
}

struct file_change *file_changes_find(const GArray *changes, const char *path) {
    ARRAY_EACH(struct file_change, change, changes) {
        if (g_str_equal(change->path, path))
            return change;
    }
    return NULL;
}

/* Quoted as git and patch do, where the name needs it. */
static char *label_of(const char *side, const char *name) {
    g_autofree char *escaped = g_strescape(name, NULL);
    bool plain = g_str_equal(escaped, name) && !strchr(name, ' ');
    return g_strdup_printf(plain ? "--label=%s/%s" : "--label=\"%s/%s\"", side, escaped);
}

bool bytes_hand_over(GSubprocessLauncher *launcher, GBytes *content, int as_fd, GError **error) {
    size_t size;
    const void *data = g_bytes_get_data(content, &size);
    int fd = memfd_create("source", MFD_CLOEXEC);
    if (fd >= 0 && as_fd == STDIN_FILENO)
        g_subprocess_launcher_take_stdin_fd(launcher, fd);
    else if (fd >= 0)
        g_subprocess_launcher_take_fd(launcher, fd, as_fd);
    return (fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size) ||
           fail(error, "cannot hold the source in memory: %s", g_strerror(errno));
}

/* Runs diff or diff3, which read the inputs as /dev/fd/3 and on. `*status` is 0 or 1. */
static GBytes *run_diffutils(const char *const *argv, GBytes *const *inputs, int *status,
                             GError **error) {
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_setenv(launcher, "LC_ALL", "C", true);
    for (int i = 0; inputs[i]; i++)
        if (!bytes_hand_over(launcher, inputs[i], 3 + i, error))
            return NULL;
    g_autoptr(GSubprocess) process = g_subprocess_launcher_spawnv(launcher, argv, error);
    g_autoptr(GBytes) output = NULL;
    if (!process || !g_subprocess_communicate(process, NULL, NULL, &output, NULL, error)) {
        g_prefix_error(error, "%s, from diffutils, is needed: ", argv[0]);
        return NULL;
    }
    *status = g_subprocess_get_if_exited(process) ? g_subprocess_get_exit_status(process) : 2;
    return *status <= 1 || fail(error, "%s failed", argv[0]) ? g_steal_pointer(&output) : NULL;
}

static bool append_diff(GString *diff, const struct file_change *change, const char *root,
                        GError **error) {
    g_autofree char *old_label = label_of("a", source_relative(change->path, root));
    g_autofree char *new_label = label_of("b", source_relative(change->path, root));
    int status;
    g_autoptr(GBytes) output = run_diffutils(
        (const char *[]){"diff", "-au", old_label, new_label, "/dev/fd/3", "/dev/fd/4", NULL},
        (GBytes *[]){change->before, change->after, NULL}, &status, error);
    if (output)
        g_string_append_len(diff, g_bytes_get_data(output, NULL), (gssize)g_bytes_get_size(output));
    return output;
}

/* Whether the file is the change, or a write in place from one side to the other that was cut. */
static bool is_only_the_change(const struct file_change *change, GBytes *now) {
    size_t before_size, after_size, size;
    const char *before = g_bytes_get_data(change->before, &before_size);
    const char *after = g_bytes_get_data(change->after, &after_size);
    const char *text = g_bytes_get_data(now, &size);
    for (size_t i = 0; i < size; i++)
        if (!(i < before_size && text[i] == before[i]) && !(i < after_size && text[i] == after[i]))
            return false;
    return size >= MIN(before_size, after_size);
}

bool file_change_revert(const struct file_change *change, GBytes *now, GBytes **reverted,
                        GError **error) {
    if (is_only_the_change(change, now))
        return (*reverted = g_bytes_ref(change->before));
    int conflicts = 0;
    g_autoptr(GBytes) merged = run_diffutils(
        (const char *[]){"diff3", "-amE", "/dev/fd/3", "/dev/fd/4", "/dev/fd/5", NULL},
        (GBytes *[]){now, change->after, change->before, NULL}, &conflicts, error);
    *reverted = merged && !conflicts ? g_bytes_ref(merged) : NULL;
    return merged;
}

GString *file_changes_diff(const GArray *changes, const char *root, GError **error) {
    g_autoptr(GString) diff = g_string_new(NULL);
    ARRAY_EACH(struct file_change, change, changes) {
        if (!append_diff(diff, change, root, error))
            return NULL;
    }
    return g_steal_pointer(&diff);
}

void diff_print(const GString *diff) {
    if (!isatty(STDOUT_FILENO)) {
        fwrite(diff->str, 1, diff->len, stdout);
        return;
    }
    g_autoptr(GString) shown = g_string_new(diff->str);
    g_string_replace(shown, "\r\n", "\n", 0);
    g_autofree char *safe = text_printable_lines(shown->str);
    fputs(safe, stdout);
}
