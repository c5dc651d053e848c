#include "cli/tune/capture.h"

#include "rewrite/plan/project.h"
#include "rewrite/plan/project_units.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The profile also names the source of libraries that were built elsewhere on this machine. With no
 * program to go by, the build may be of any. */
static bool may_build(const struct subject *subject, const struct change_place *place) {
    if (!subject->probe.argv)
        return true;
    g_autofree char *here = realpath(".", NULL), *program = realpath(*subject->probe.argv, NULL);
    g_autofree char *folder = program ? g_path_get_dirname(program) : NULL;
    return (here && project_holds_folder(place, here)) ||
           (folder && project_holds_folder(place, folder));
}

/* Of each project that there is advice for, unless its flags are known. */
static GPtrArray *files_to_compile(const struct subject *subject, const struct profile *profile) {
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    LIST_EACH(advice, profile->advice) {
        struct change_place place = change_place_of(profile, &advice->change);
        g_autofree char *path = place.path;
        if (!path || !may_build(subject, &place) || !g_hash_table_add(roots, project_root(&place)))
            continue;
        bool listed;
        g_autoptr(GPtrArray) files = project_compiled_files(profile, &place, &listed);
        if (!listed)
            g_ptr_array_extend_and_steal(all, g_steal_pointer(&files));
    }
    return all;
}

struct touched {
    const char *path;
    struct timespec before, after;
};

static GArray *touch(const GPtrArray *paths) {
    GArray *all = g_array_new(false, false, sizeof(struct touched));
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        struct stat before, after;
        if (stat(path, &before) == 0 && utimensat(AT_FDCWD, path, NULL, 0) == 0 &&
            stat(path, &after) == 0)
            g_array_append_vals(all, &(struct touched){path, before.st_mtim, after.st_mtim}, 1);
    }
    return all;
}

/* So that the files do not seem edited, to dodprof or to another build. Backwards, as a file may
 * have been touched twice. One that was saved meanwhile keeps its time. */
static void restore_times(const GArray *all) {
    for (guint i = all->len; i--;) {
        const struct touched *file = &g_array_index(all, struct touched, i);
        struct stat now;
        if (stat(file->path, &now) == 0 && now.st_mtim.tv_sec == file->after.tv_sec &&
            now.st_mtim.tv_nsec == file->after.tv_nsec)
            utimensat(AT_FDCWD, file->path,
                      (struct timespec[]){{.tv_nsec = UTIME_OMIT}, file->before}, 0);
    }
}

/* A step may fail only because it is traced, as sudo and LeakSanitizer do. The plain build then
 * finishes the work, or shows what is wrong. */
static bool build_traced(const struct subject *subject, GArray *commands, GError **error) {
    struct child_options options = {
        .input_fd = -1, .output_fd = -1, .error_fd = -1, .commands = commands};
    struct child_outcome outcome;
    return child_run((char *[]){"/bin/sh", "-c", (char *)subject->build_command, NULL}, &options,
                     &outcome, error) &&
           (outcome.wait_status == 0 || subject_build(subject, error));
}

static const char *output_of(const struct traced_command *command) {
    for (char **word = command->argv; *word; word++)
        if (g_str_equal(*word, "-o"))
            return word[1];
    return NULL;
}

/* Of two commands with one output the later counts, as where a wrapper adds flags and runs the
 * real compiler. */
static GArray *units_of(const GArray *commands) {
    GArray *units = units_new();
    g_autoptr(GHashTable) made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = commands->len; i--;) {
        const struct traced_command *command = &g_array_index(commands, struct traced_command, i);
        const char *output = output_of(command);
        g_autoptr(GArray) found = units_new();
        units_add_command(found, command->folder, (const char *const *)command->argv);
        ARRAY_EACH(struct unit, unit, found) {
            if (!output ||
                g_hash_table_add(made, g_strjoin("\n", unit->path, unit->folder, output, NULL)))
                units_add(units, unit);
        }
    }
    return units;
}

GArray *capture_units(const struct subject *subject, const struct profile *profile,
                      GError **error) {
    g_autoptr(GPtrArray) files = files_to_compile(subject, profile);
    if (!files->len)
        return NULL;
    g_autoptr(GArray) touched = touch(files);
    g_autoptr(GArray) commands = traced_commands_new();
    bool built = build_traced(subject, commands, error);
    restore_times(touched);
    return built && commands->len ? units_of(commands) : NULL;
}
