/* Prints translation units, one a line: "own" or "borrowed", path, folder and flags, between tabs.
 *
 *   list -- COMMAND...   those that a command compiles
 *   list BINARY TYPE     those that a change of the type would be checked against */
#include "analyzer/layout.h"
#include "rewrite/plan/project_units.h"

#include <stdio.h>
#include <stdlib.h>

static GArray *units_of_type(const char *binary, const char *name, GError **error) {
    SCOPED(profile) profile = layout_find(binary, name, NULL, error);
    if (!profile)
        return NULL;
    g_autofree char *module = realpath(binary, NULL);
    PROFILE_RESERVE(profile, profile->sites, 1);
    profile->sites.items->module = profile_text(profile, module);
    struct change_place place = change_place_of(profile, &(struct change){.type = 0});
    g_autofree char *path = place.path;
    return path || fail(error, "%s", place.problem) ? project_units(profile, &place, NULL, error)
                                                    : NULL;
}

static GArray *units_of_command(char **argv) {
    GArray *units = units_new();
    g_autofree char *here = realpath(".", NULL);
    units_add_command(units, here, (const char *const *)argv);
    return units;
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) units = argc < 3 ? NULL
                              : g_str_equal(argv[1], "--")
                                  ? units_of_command(argv + 2)
                                  : units_of_type(argv[1], argv[2], &error);
    if (!units) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: list BINARY TYPE | -- COMMAND");
        return 1;
    }
    ARRAY_EACH(struct unit, unit, units) {
        g_autofree char *flags = g_strjoinv("\t", unit->flags);
        printf("%s\t%s\t%s\t%s\n", unit->borrowed ? "borrowed" : "own", unit->path, unit->folder,
               flags);
    }
    return 0;
}
