/* A build's own records: compile_commands.json, and a compiler's response file. */
#include "core/base/list.h"
#include "rewrite/files/database.h"
#include "rewrite/files/sources.h"
#include "tests/fuzz/input.h"

static void check(const GArray *units) {
    ARRAY_EACH(struct unit, unit, units) {
        g_assert_true(g_str_has_prefix(unit->flags[2], "-std="));
        for (char **flag = unit->flags; *flag; flag++)
            g_assert_false(g_str_equal(*flag, "-o") || g_str_equal(*flag, "-load") ||
                           g_str_has_prefix(*flag, "-M") || g_str_has_prefix(*flag, "-fplugin"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GArray) listed = database_parse((const char *)data, size, "/", NULL);
    if (listed)
        check(listed);

    g_autoptr(GArray) units = units_new();
    g_autofree char *response = g_strconcat("@", input_as_file(data, size), NULL);
    units_add_command(units, "/", (const char *[]){"gcc", response, "/proc/self/exe", NULL});
    check(units);

    g_autofree char *text = g_strndup((const char *)data, MIN(size, 200));
    g_free(source_find(text, "./build"));
    return 0;
}
