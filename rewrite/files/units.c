#include "rewrite/files/units.h"

#include "rewrite/files/sources.h"

#include <stdlib.h>

static void clear_unit(void *item) {
    struct unit *unit = item;
    g_free(unit->path);
    g_free(unit->folder);
    g_strfreev(unit->flags);
}

GArray *units_new(void) {
    GArray *units = g_array_new(false, false, sizeof(struct unit));
    g_array_set_clear_func(units, clear_unit);
    return units;
}

void units_add_command(GArray *units, const char *folder, const char *const *argv) {
    for (const char *const *word = argv + 1; *word; word++) {
        if (source_is_header(*word))
            continue;
        g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
        if (!g_str_has_suffix(*word, ".c"))
            g_strv_builder_add(flags, "-std=gnu++17");
        for (const char *const *flag = argv + 1; *flag; flag++)
            if (g_regex_match_simple("^-([DUI].|std=)", *flag, G_REGEX_RAW, 0))
                g_strv_builder_add(flags, *flag);
        g_autofree char *path = g_canonicalize_filename(*word, folder);
        struct unit unit = {realpath(path, NULL), NULL, NULL, false};
        if (!unit.path)
            continue;
        unit.folder = g_strdup(folder);
        unit.flags = g_strv_builder_end(flags);
        g_array_append_val(units, unit);
    }
}
