#include "cli/tune/trial.h"
#include "tests/support/unit.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <utime.h>

/* A header, a unit that includes it, and one that does not. */
struct project {
    char *root, *header, *user, *other;
    struct patch *patch;
};

static char *add_file(const char *root, const char *name) {
    char *path = g_build_filename(root, name, NULL);
    assert_true(g_file_set_contents(path, "old\n", -1, NULL));
    return path;
}

static bool was_touched(const char *path) {
    GStatBuf status;
    assert_int_equal(g_stat(path, &status), 0);
    assert_int_equal(g_utime(path, &(struct utimbuf){1, 1}), 0);
    return status.st_mtime != 1;
}

static int set_up(void **state) {
    struct project *project = *state = g_new(struct project, 1);
    g_autofree char *folder = g_dir_make_tmp("trial-XXXXXX", NULL);
    char *root = realpath(folder, NULL);
    *project = (struct project){root, add_file(root, "type.h"), add_file(root, "user.c"),
                                add_file(root, "other.c"), patch_new(root)};
    g_autoptr(GBytes) before = g_bytes_new("old\n", 4), after = g_bytes_new("new\n", 4);
    file_changes_add(project->patch->changes, project->header, before, after);
    g_ptr_array_add(project->patch->units, g_strdup(project->user));
    was_touched(project->user);
    was_touched(project->other);
    return 0;
}

static int tear_down(void **state) {
    struct project *project = *state;
    char *paths[] = {project->header, project->user, project->other, project->root};
    int status = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        status |= g_remove(paths[i]);
        g_free(paths[i]);
    }
    patch_free(project->patch);
    g_free(project);
    return status;
}

static void assert_rebuilds(const struct project *project, const char *header) {
    g_autofree char *text = NULL, *unit = NULL;
    assert_true(g_file_get_contents(project->header, &text, NULL, NULL));
    assert_true(g_file_get_contents(project->user, &unit, NULL, NULL));
    assert_string_equal(text, header);
    assert_string_equal(unit, "old\n");
    assert_true(was_touched(project->user));
    assert_false(was_touched(project->other));
}

TEST(units_are_touched_by_each_apply_and_undo) {
    const struct project *project = *state;
    SCOPED(trial) trial = trial_new(project->root, NULL);
    for (int i = 0; i < 2; i++) {
        assert_true(trial_apply(trial, project->patch, NULL));
        assert_rebuilds(project, "new\n");
        assert_true(trial_undo(trial, NULL));
        assert_rebuilds(project, "old\n");
    }
}

TEST(units_are_touched_when_the_next_run_undoes) {
    const struct project *project = *state;
    struct trial *trial = trial_new(project->root, NULL);
    assert_true(trial_apply(trial, project->patch, NULL));
    assert_rebuilds(project, "new\n");
    trial_free(trial);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(seen, g_path_get_dirname(project->root));
    bool found = false;
    assert_true(trial_recover(project->root, seen, &found, NULL) && found);
    assert_rebuilds(project, "old\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(units_are_touched_by_each_apply_and_undo, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(units_are_touched_when_the_next_run_undoes, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
