#include "analyzer/layout.h"
#include "cli/options/command.h"
#include "cli/run/present.h"

#include <stdlib.h>

extern const struct command command_layout;

static int run(int argc, char **argv) {
    struct present_options options = {0};
    struct geometry_flags geometry = {0};
    g_auto(GStrv) debug_dirs = NULL;
    gboolean json = false;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print it as the \"types\" of a JSON report",
         NULL},
        {"line-size", 0, 0, G_OPTION_ARG_STRING, &geometry.line_size, "Draw lines of this size",
         "BYTES"},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &debug_dirs,
         "Look for the debug file here too", "DIR"},
        PRESENT_STYLE_ENTRIES(&options),
        {0},
    };
    g_autoptr(GError) error = NULL;
    bool understood =
        command_parse(&command_layout, entries, false, &argc, &argv, &error) &&
        present_check(&options, &error) &&
        (argc == 3 ||
         fail_with(&error, ERROR_USAGE, "name a binary and a type: dodprof layout BINARY TYPE"));
    SCOPED(profile)
    profile = understood ? layout_find(argv[1], argv[2], (void *)debug_dirs, &error) : NULL;
    bool done = profile && geometry_apply_flags(&profile->run.geometry, &geometry, &error) &&
                (json ? present_json(profile, &error) : present_type(profile, 0, &options, &error));
    g_free(options.color);
    geometry_flags_clear(&geometry);
    return done ? EXIT_SUCCESS : command_fail(error);
}

const struct command command_layout = {
    .name = "layout",
    .arguments = "BINARY TYPE",
    .summary = "Show a type's members, holes and cache lines, with no run.",
    .examples = "  dodprof layout ./mygame Particle\n"
                "  dodprof layout --line-size=128 ./server 'net::Connection'\n",
    .run = run,
};
