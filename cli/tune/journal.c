#include "cli/tune/journal.h"

#include "probe/target/invoker.h"
#include "rewrite/files/file_change.h"
#include "rewrite/files/replace.h"
#include "rewrite/files/sources.h"

#include <errno.h>
#include <gio/gio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A GVariant: the magic, `by_hand`, and each file's relative path, old content and new content. */
#define JOURNAL_TYPE "(sba(ayayay))"
#define JOURNAL_MAGIC "dodprof tune: originals, 1"

static char *path_in(const char *root) {
    return g_build_filename(root, JOURNAL_NAME, NULL);
}

bool journal_exists(const char *root) {
    g_autofree char *path = path_in(root);
    SCOPED(invoker) invoker = invoker_find();
    struct stat file, folder;
    /* Anyone can leave a file in /tmp. */
    return lstat(path, &file) == 0 && S_ISREG(file.st_mode) && stat(root, &folder) == 0 &&
           (!(folder.st_mode & S_IWOTH) || file.st_uid == geteuid() ||
            (invoker && file.st_uid == invoker->uid));
}

static GVariant *variant_of(GBytes *content) {
    return g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, content, true);
}

bool journal_write(const struct journal *journal, GError **error) {
    GVariantBuilder files;
    g_variant_builder_init(&files, G_VARIANT_TYPE("a(ayayay)"));
    ARRAY_EACH(struct file_change, change, journal->changes) {
        g_variant_builder_add(&files, "(^ay@ay@ay)", source_relative(change->path, journal->root),
                              variant_of(change->before), variant_of(change->after));
    }
    /* A unit is stored as a change from nothing to nothing. */
    g_autoptr(GBytes) nothing = g_bytes_new("", 0);
    for (guint i = 0; i < journal->units->len; i++)
        g_variant_builder_add(&files, "(^ay@ay@ay)",
                              source_relative(journal->units->pdata[i], journal->root),
                              variant_of(nothing), variant_of(nothing));
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new(JOURNAL_TYPE, JOURNAL_MAGIC, journal->by_hand, &files));
    g_autoptr(GBytes) bytes = g_variant_get_data_as_bytes(whole);
    g_autofree char *path = path_in(journal->root);
    SCOPED(invoker) invoker = invoker_find();
    if (file_write_private(
            path, bytes, invoker ? &(struct file_owner){invoker->uid, invoker->gid} : NULL, error))
        return true;
    g_prefix_error(error, "the originals could not be saved: ");
    return false;
}

bool journal_decode(struct journal *journal, GBytes *bytes) {
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(JOURNAL_TYPE), bytes, false));
    if (!g_variant_is_normal_form(whole))
        return false;
    const char *magic, *name;
    gboolean by_hand;
    g_autoptr(GVariantIter) files = NULL;
    g_variant_get(whole, "(&sba(ayayay))", &magic, &by_hand, &files);
    journal->by_hand = by_hand;
    for (GVariant *old, *new; g_variant_iter_next(files, "(^&ay@ay@ay)", &name, &old, &new);) {
        g_autofree char *named = g_build_filename(journal->root, name, NULL);
        g_autofree char *path = realpath(named, NULL);
        g_autoptr(GBytes) before = g_variant_get_data_as_bytes(old);
        g_autoptr(GBytes) after = g_variant_get_data_as_bytes(new);
        g_variant_unref(old);
        g_variant_unref(new);
        if (!path || !path_is_within(path, journal->root))
            continue;
        if (g_bytes_get_size(before) || g_bytes_get_size(after))
            file_changes_add(journal->changes, path, before, after);
        else
            g_ptr_array_add(journal->units, g_steal_pointer(&path));
    }
    return g_str_equal(magic, JOURNAL_MAGIC);
}

bool journal_read(struct journal *journal, GError **error) {
    g_autofree char *path = path_in(journal->root);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GBytes) bytes = g_file_load_bytes(file, NULL, NULL, error);
    return bytes && (journal_decode(journal, bytes) ||
                     fail(error,
                          "%s is damaged, so a change that an interrupted tune left cannot be "
                          "undone; check the source, and then delete that file",
                          path));
}

bool journal_remove(const struct journal *journal, GError **error) {
    g_autofree char *path = path_in(journal->root);
    return unlink(path) == 0 || errno == ENOENT ||
           fail(error, "cannot remove %s: %s; the next tune undoes the change unless you delete it",
                path, g_strerror(errno));
}
