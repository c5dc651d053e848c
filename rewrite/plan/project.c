#include "rewrite/plan/project.h"

#include "rewrite/files/sources.h"

#include <stdlib.h>

static bool is_at_or_within(const char *path, const char *folder) {
    return g_str_equal(path, folder) || path_is_within(path, folder);
}

char *project_build_folder(const struct change_place *place) {
    return realpath(place->build_folder, NULL) ?: realpath(".", NULL) ?: g_strdup("/");
}

static char *step_up(char **folder) {
    g_autofree char *inner = *folder;
    return *folder = g_path_get_dirname(inner);
}

static char *checkout_of(const char *folder) {
    for (g_autofree char *at = g_strdup(folder); !path_holds_many_projects(at); step_up(&at))
        if (path_has_entry(at, ".git"))
            return g_steal_pointer(&at);
    return NULL;
}

char *project_root(const struct change_place *place) {
    g_autofree char *build = project_build_folder(place), *here = realpath(".", NULL);
    g_autofree char *unit = source_find(place->unit_file, place->build_folder);
    if (!unit && (!source_is_header(place->path) || g_str_has_suffix(place->path, ".rs")))
        unit = g_strdup(place->path);
    char *root = unit ? g_path_get_dirname(unit) : g_strdup(build);
    char *checkout = checkout_of(root);
    if (checkout) {
        g_free(root);
        return checkout;
    }
    const char *goal =
        here && path_is_within(build, here) && !path_holds_many_projects(here) ? here : build;
    while (!is_at_or_within(goal, root)) {
        g_autofree char *above = g_path_get_dirname(root);
        if (path_holds_many_projects(above))
            break;
        step_up(&root);
    }
    return root;
}

static bool holds_library(const char *prefix, const char *name) {
    g_autofree char *path = g_build_filename(prefix, name, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *entry; folder && (entry = g_dir_read_name(folder));)
        if (g_regex_match_simple("\\.(a|so[.0-9]*)$", entry, G_REGEX_RAW, 0))
            return true;
    return false;
}

/* An SDK or a package manager's prefix: headers and libraries, without their source. */
static bool is_prebuilt_package(const char *prefix, const char *path) {
    g_autofree char *headers = g_build_filename(prefix, "include", NULL);
    return path_is_within(path, headers) && !path_has_entry(prefix, "src") &&
           (holds_library(prefix, "lib") || holds_library(prefix, "lib64"));
}

bool project_owns(const char *root, const char *path, GError **error) {
    if (!path_is_within(path, root))
        return fail(error,
                    "%s lies outside the project in %s, so code that is not rebuilt may use it; if "
                    "it is the project's, run this from the project's top folder",
                    path, root);
    for (g_autofree char *at = g_path_get_dirname(path);
         path_is_within(at, root) && !g_str_equal(at, root); step_up(&at)) {
        if (path_has_entry(at, ".git"))
            return fail(error, "%s belongs to another checkout, %s; change it there", path, at);
        if (is_prebuilt_package(at, path))
            return fail(error,
                        "%s belongs to the prebuilt package in %s, whose library would no longer "
                        "match it",
                        path, at);
    }
    return true;
}

bool project_holds_folder(const struct change_place *place, const char *folder) {
    g_autofree char *root = project_root(place), *build = project_build_folder(place);
    return is_at_or_within(folder, root) || is_at_or_within(folder, build) ||
           (path_is_within(build, folder) && !path_holds_many_projects(folder));
}

char *project_patch_root(const struct change_place *place) {
    g_autofree char *build = project_build_folder(place);
    return path_is_within(place->path, build) && !g_str_equal(build, "/") ? g_steal_pointer(&build)
                                                                          : project_root(place);
}
