#include "cli/tune/trial.h"

#include "cli/patch/sources.h"
#include "probe/invoker.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>

struct trial {
    char *root;
    GArray *changes; /* when editing, `after` is `before` */
    bool by_hand;
};

static struct trial *trial_new(const char *root, bool by_hand) {
    struct trial *trial = g_new(struct trial, 1);
    *trial = (struct trial){g_strdup(root), file_changes_new(), by_hand};
    return trial;
}

void trial_free(struct trial *trial) {
    g_free(trial->root);
    g_array_unref(trial->changes);
    g_free(trial);
}

/* Keeps the file's owner, mode and hard links. Its time is new, so that make rebuilds. */
static bool write_source(const char *path, GBytes *content, GError **error) {
    enum { FILE_CLOCK_TICK = 20 * G_TIME_SPAN_MILLISECOND };
    g_usleep(FILE_CLOCK_TICK);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    size_t size;
    const char *text = g_bytes_get_data(content, &size);
    return g_file_replace_contents(file, text ? text : "", size, NULL, false, G_FILE_CREATE_NONE,
                                   NULL, NULL, error);
}

static bool holds(const char *path, GBytes *content) {
    g_autoptr(GBytes) now = source_read(path, NULL);
    return now && g_bytes_equal(now, content);
}

struct trial *trial_of_patch(const struct patch *patch, GError **error) {
    SCOPED(trial) trial = trial_new(patch->root, false);
    ARRAY_EACH(struct file_change, change, patch->changes) {
        bool applied = holds(change->path, change->before)
                           ? write_source(change->path, change->after, error)
                           : fail(error, "%s has changed since the patch was made", change->path);
        if (!applied) {
            g_autofree char *saved_as = NULL;
            trial_undo(trial, &saved_as, NULL);
            return NULL;
        }
        file_changes_add(trial->changes, change->path, change->before, change->after);
    }
    return g_steal_pointer(&trial);
}

struct trial *trial_of_editing(const struct advice_place *place, GError **error) {
    g_autofree char *root = source_root(place->path, place->build_folder);
    g_autoptr(GBytes) content = source_read(place->path, error);
    if (!content)
        return NULL;
    struct trial *trial = trial_new(root, true);
    file_changes_add(trial->changes, place->path, content, content);
    bool complete;
    g_autoptr(GPtrArray) paths = source_list(root, &complete);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GBytes) other = source_read(paths->pdata[i], NULL);
        if (other && !g_str_equal(paths->pdata[i], place->path))
            file_changes_add(trial->changes, paths->pdata[i], other, other);
    }
    return trial;
}

bool trial_has_changes(const struct trial *trial) {
    ARRAY_EACH(struct file_change, change, trial->changes) {
        if (!holds(change->path, change->before))
            return true;
    }
    return false;
}

/* `now` with the change taken out, or NULL if someone has edited the same lines. */
static GBytes *without_change(const struct file_change *change, GBytes *now) {
    size_t before_size, after_size, now_size, head = 0, tail = 0;
    const char *before = g_bytes_get_data(change->before, &before_size);
    const char *after = g_bytes_get_data(change->after, &after_size);
    const char *text = g_bytes_get_data(now, &now_size);
    size_t shorter = MIN(before_size, after_size);
    while (head < shorter && before[head] == after[head])
        head++;
    while (head + tail < shorter && before[before_size - 1 - tail] == after[after_size - 1 - tail])
        tail++;
    while (head && after[head - 1] != '\n')
        head--;
    while (tail && after[after_size - tail] != '\n')
        tail--;

    size_t length = after_size - head - tail;
    const char *found = length ? memmem(text, now_size, after + head, length) : NULL;
    if (!found || memmem(found + 1, text + now_size - found - 1, after + head, length))
        return NULL;
    GString *restored = g_string_new_len(text, found - text);
    g_string_append_len(restored, before + head, (gssize)(before_size - head - tail));
    g_string_append_len(restored, found + length, text + now_size - found - length);
    return g_string_free_to_bytes(restored);
}

static char *save_edits(const struct trial *trial, const GArray *edits, GError **error) {
    g_autoptr(GString) diff = file_changes_diff(edits, trial->root, error);
    if (!diff)
        return NULL;
    g_autofree char *path = NULL;
    int fd = -1;
    for (unsigned number = 1; fd < 0 && (number == 1 || errno == EEXIST); number++) {
        g_free(path);
        path = g_strdup_printf("%s/dodprof-edits-%u.patch", trial->root, number);
        fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    SCOPED(invoker) invoker = invoker_find();
    bool saved = fd >= 0 && write(fd, diff->str, diff->len) == (ssize_t)diff->len &&
                 fsync(fd) == 0 && (!invoker || fchown(fd, invoker->uid, invoker->gid) == 0);
    if (!saved)
        (void)fail(error, "cannot save your edits as %s: %s", path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return saved ? g_steal_pointer(&path) : NULL;
}

bool trial_undo(const struct trial *trial, char **saved_as, GError **error) {
    g_autoptr(GArray) restorations = file_changes_new(), edits = file_changes_new();
    ARRAY_EACH(struct file_change, change, trial->changes) {
        /* A file that the user has removed or renamed stays so. */
        g_autoptr(GBytes) now = source_read(change->path, NULL);
        if (!now || g_bytes_equal(now, change->before))
            continue;
        g_autoptr(GBytes) restored = g_bytes_equal(now, change->after) ? g_bytes_ref(change->before)
                                     : trial->by_hand                  ? NULL
                                                      : without_change(change, now);
        if (!restored)
            file_changes_add(edits, change->path, change->before, now);
        file_changes_add(restorations, change->path, now, restored ? restored : change->before);
    }
    if (edits->len && !(*saved_as = save_edits(trial, edits, error)))
        return false;
    ARRAY_EACH(struct file_change, restoration, restorations) {
        if (!write_source(restoration->path, restoration->after, error))
            return false;
    }
    return true;
}
