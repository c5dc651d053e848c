#include "cli/tune/trial.h"

#include "cli/tune/dialogue.h"
#include "cli/tune/journal.h"
#include "probe/target/invoker.h"
#include "rewrite/files/replace.h"
#include "rewrite/files/sources.h"
#include "rewrite/plan/project.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

struct trial {
    struct journal journal;
    int lock;
};

static struct trial *trial_lock(const char *root, GError **error) {
    SCOPED(trial) trial = g_new(struct trial, 1);
    *trial = (struct trial){
        {g_strdup(root), file_changes_new(), false, g_ptr_array_new_with_free_func(g_free)},
        open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    /* Any other error is a file system that has no such locks. */
    if (flock(trial->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return g_steal_pointer(&trial);
    (void)fail(error, "another tune is trying a change in %s; wait until it has ended", root);
    return NULL;
}

struct trial *trial_new(const char *root, GError **error) {
    SCOPED(trial) trial = trial_lock(root, error);
    if (!trial || !journal_exists(root))
        return g_steal_pointer(&trial);
    (void)fail(error, "an interrupted tune left a change in %s; run tune there to undo it", root);
    return NULL;
}

void trial_free(struct trial *trial) {
    g_free(trial->journal.root);
    g_array_unref(trial->journal.changes);
    g_ptr_array_unref(trial->journal.units);
    if (trial->lock >= 0)
        close(trial->lock);
    g_free(trial);
}

/* Its time must be later than that of all that was built so far, so that make rebuilds. */
static bool write_source(const char *path, GBytes *content, GError **error) {
    enum { FILE_CLOCK_TICK = 20 * G_TIME_SPAN_MILLISECOND };
    g_usleep(FILE_CLOCK_TICK);
    return file_replace(path, content, error);
}

/* A Makefile that does not list its headers would otherwise link objects of both layouts. */
static void touch_units(const struct journal *journal) {
    for (guint i = 0; i < journal->units->len; i++) {
        const char *path = journal->units->pdata[i];
        if (utimensat(AT_FDCWD, path, NULL, 0) != 0 && errno != ENOENT)
            dialogue_tell("Cannot touch %s: %s; check that --build compiles it again.", path,
                          g_strerror(errno));
    }
}

bool trial_can_apply(const struct patch *patch, GError **error) {
    ARRAY_EACH(struct file_change, change, patch->changes) {
        g_autoptr(GBytes) now = source_read(change->path, error);
        if (!now)
            return false;
        if (!g_bytes_equal(now, change->before))
            return fail(error, "%s has changed since the patch was made", change->path);
    }
    return true;
}

bool trial_apply(struct trial *trial, const struct patch *patch, GError **error) {
    if (!trial_can_apply(patch, error))
        return false;
    ARRAY_EACH(struct file_change, change, patch->changes) {
        file_changes_add(trial->journal.changes, change->path, change->before, change->after);
    }
    for (guint i = 0; i < patch->units->len; i++)
        if (!file_changes_find(patch->changes, patch->units->pdata[i]))
            g_ptr_array_add(trial->journal.units, g_strdup(patch->units->pdata[i]));
    if (!journal_write(&trial->journal, error))
        return false;
    ARRAY_EACH(struct file_change, change, patch->changes) {
        if (!write_source(change->path, change->after, error))
            return false;
    }
    touch_units(&trial->journal);
    return true;
}

static GArray *sources_around(const struct change_place *place) {
    g_autofree char *root = project_patch_root(place);
    bool complete;
    g_autoptr(GPtrArray) paths = source_list(root, &complete);
    if (!g_ptr_array_find_with_equal_func(paths, place->path, g_str_equal, NULL))
        g_ptr_array_add(paths, g_strdup(place->path));
    GArray *sources = file_changes_new();
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GBytes) content = source_read(paths->pdata[i], NULL);
        if (content)
            file_changes_add(sources, paths->pdata[i], content, content);
    }
    return sources;
}

static void note_edit(struct journal *journal, const struct file_change *source) {
    g_autoptr(GBytes) now = source_read(source->path, NULL);
    if (!now || g_bytes_equal(now, source->before))
        return;
    if (!file_changes_find(journal->changes, source->path))
        file_changes_add(journal->changes, source->path, source->before, now);
    struct file_change *change = file_changes_find(journal->changes, source->path);
    g_bytes_unref(change->after);
    change->after = g_steal_pointer(&now);
    journal->by_hand = true;
}

bool trial_edit(struct trial *trial, const struct change_place *place, GError **error) {
    g_autoptr(GArray) sources = sources_around(place);
    bool edited = dialogue_edit(place, error);
    ARRAY_EACH(struct file_change, source, sources) {
        note_edit(&trial->journal, source);
    }
    if (!trial->journal.changes->len)
        return edited && fail(error, "the source is unchanged");
    return journal_write(&trial->journal, edited ? error : NULL) && edited;
}

bool trial_keep(const struct trial *trial, GError **error) {
    return journal_remove(&trial->journal, error);
}

/* Returns the path of the new file, ROOT/dodprof-KIND-N.patch. */
static char *save_patch(const char *root, const char *kind, const GArray *changes, GError **error) {
    g_autoptr(GString) diff = file_changes_diff(changes, root, error);
    if (!diff)
        return NULL;
    g_autofree char *path = NULL;
    for (unsigned number = 1; !path || g_file_test(path, G_FILE_TEST_EXISTS); number++) {
        g_free(path);
        path = g_strdup_printf("%s/dodprof-%s-%u.patch", root, kind, number);
    }
    g_autoptr(GBytes) bytes = g_bytes_new(diff->str, diff->len);
    SCOPED(invoker) invoker = invoker_find();
    return file_write_private(path, bytes,
                              invoker ? &(struct file_owner){invoker->uid, invoker->gid} : NULL,
                              error)
               ? g_steal_pointer(&path)
               : NULL;
}

struct undo {
    GArray *writes; /* from each file's present content to what it goes back to */
    GArray *lost;   /* what those would take from the user, the other way round */
    char *conflict; /* a file in which the changed lines were edited since */
};

static void undo_clear(struct undo *undo) {
    g_array_unref(undo->writes);
    g_array_unref(undo->lost);
}

static bool plan_undo(const struct journal *journal, struct undo *undo, GError **error) {
    ARRAY_EACH(struct file_change, change, journal->changes) {
        file_remove_draft(change->path);
        /* A file that the user has removed or renamed stays so. */
        if (access(change->path, F_OK) != 0 && errno == ENOENT)
            continue;
        g_autoptr(GBytes) now = source_read(change->path, error), reverted = NULL;
        if (!now || !file_change_revert(change, now, &reverted, error))
            return false;
        GBytes *old = reverted ? reverted : change->before;
        if (g_bytes_equal(old, now))
            continue;
        file_changes_add(undo->writes, change->path, now, old);
        if (!reverted || journal->by_hand)
            file_changes_add(undo->lost, change->path, old, now);
        undo->conflict = reverted ? undo->conflict : change->path;
    }
    return true;
}

static bool carry_out(const struct journal *journal, const struct undo *undo, GError **error) {
    if (undo->lost->len) {
        g_autofree char *saved = save_patch(journal->root, "edits", undo->lost, error);
        if (!saved)
            return false;
        dialogue_tell("Your edits are saved as %s", saved);
    }
    ARRAY_EACH(struct file_change, write, undo->writes) {
        if (!write_source(write->path, write->after, error))
            return false;
    }
    touch_units(journal);
    return journal_remove(journal, error);
}

const GArray *trial_changes(const struct trial *trial) {
    return trial->journal.changes;
}

bool trial_undo(struct trial *trial, GError **error) {
    __attribute__((cleanup(undo_clear))) struct undo undo = {file_changes_new(), file_changes_new(),
                                                             NULL};
    if (plan_undo(&trial->journal, &undo, error) && carry_out(&trial->journal, &undo, error)) {
        g_array_set_size(trial->journal.changes, 0);
        g_ptr_array_set_size(trial->journal.units, 0);
        trial->journal.by_hand = false;
        return true;
    }
    g_prefix_error(error, "the undo is unfinished, and the next tune will finish it: ");
    return false;
}

/* The user has built on the change, perhaps for days, so their files are not touched. */
static bool leave_to_user(const struct journal *journal, const char *conflict, GError **error) {
    g_autofree char *saved = save_patch(journal->root, "untimed", journal->changes, error);
    return saved && journal_remove(journal, error) &&
           fail(error,
                "an interrupted tune left a change that it had not judged, and those lines of %s "
                "were edited since, so nothing was restored; %s shows the change: take it out or "
                "keep it, and run tune again",
                conflict, saved);
}

static bool recover_at(const char *root, GError **error) {
    SCOPED(trial) trial = trial_lock(root, error);
    __attribute__((cleanup(undo_clear))) struct undo undo = {file_changes_new(), file_changes_new(),
                                                             NULL};
    if (!trial || !journal_read(&trial->journal, error) ||
        !plan_undo(&trial->journal, &undo, error))
        return false;
    if (undo.conflict)
        return leave_to_user(&trial->journal, undo.conflict, error);
    if (!carry_out(&trial->journal, &undo, error)) {
        g_prefix_error(error, "an interrupted tune left a change that cannot be undone yet: ");
        return false;
    }
    ARRAY_EACH(struct file_change, write, undo.writes) {
        GBytes *original = file_changes_find(trial->journal.changes, write->path)->before;
        dialogue_tell("Restored %s, which an interrupted tune had left changed%s.", write->path,
                      g_bytes_equal(write->after, original) ? "" : "; your later edits are kept");
    }
    return true;
}

bool trial_recover(const char *folder, GHashTable *seen, bool *found, GError **error) {
    if (!g_hash_table_add(seen, g_strdup(folder)))
        return true;
    if (journal_exists(folder)) {
        *found = true;
        if (!recover_at(folder, error))
            return false;
    }
    g_autofree char *journal = g_build_filename(folder, JOURNAL_NAME, NULL);
    file_remove_draft(journal);
    g_autofree char *above = g_path_get_dirname(folder);
    return trial_recover(above, seen, found, error);
}
