/* capture BINARY TYPE BUILD: prints the units that the build is seen to compile, with their flags.
 */
#include "cli/tune/capture.h"
#include "analyzer/layout.h"
#include "rewrite/files/units.h"

#include <stdio.h>
#include <stdlib.h>

static GArray *capture(char **argv, GError **error) {
    SCOPED(profile) profile = layout_find(argv[1], argv[2], NULL, error);
    if (!profile)
        return NULL;
    g_autofree char *module = realpath(argv[1], NULL);
    PROFILE_RESERVE(profile, profile->sites, 1);
    PROFILE_RESERVE(profile, profile->advice, 1);
    profile->sites.items->module = profile_text(profile, module);
    return capture_units(&(struct subject){.build_command = argv[3]}, profile, error);
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) units = argc == 4 ? capture(argv, &error) : NULL;
    for (guint i = 0; units && i < units->len; i++) {
        const struct unit *unit = &g_array_index(units, struct unit, i);
        g_autofree char *flags = g_strjoinv(" ", unit->flags);
        printf("%s %s %s\n", unit->path, unit->folder, flags);
    }
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
