#include "rewrite/files/units.h"

#include "core/base/list.h"
#include "rewrite/files/flags.h"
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

void units_add(GArray *units, const struct unit *unit) {
    struct unit copy = {g_strdup(unit->path), g_strdup(unit->folder), g_strdupv(unit->flags),
                        unit->borrowed};
    g_array_append_val(units, copy);
}

bool unit_is_cxx(const struct unit *unit) {
    return g_str_equal(unit->flags[1], "c++");
}

void unit_add_flag(struct unit *unit, const char *flag) {
    guint count = g_strv_length(unit->flags);
    unit->flags = g_renew(char *, unit->flags, count + 2);
    unit->flags[count] = g_strdup(flag);
    unit->flags[count + 1] = NULL;
}

struct input {
    const char *name;
    bool is_cxx;
};

/* `language` is that of the last -x. Headers to precompile, assembly and objects are no units. */
static void note_input(GArray *inputs, const char *name, const char *language, bool cxx_driver) {
    bool by_name = g_str_equal(language, "none");
    struct input input = {name, by_name ? cxx_driver || !g_str_has_suffix(name, ".c")
                                        : g_str_equal(language, "c++")};
    if (by_name ? !source_is_header(name) : input.is_cxx || g_str_equal(language, "c"))
        g_array_append_val(inputs, input);
}

/* False if the command compiles nothing. */
static bool sort_words(const char *const *words, bool cxx_driver, GArray *inputs,
                       GPtrArray *options) {
    static const char *const no_code[] = {"-E", "-M", "-MM", "-###", "-fsyntax-only", NULL};
    for (const char *language = "none"; *words; words += flags_width(words)) {
        if (g_strv_contains(no_code, *words))
            return false;
        if (g_str_has_prefix(*words, "-x"))
            language = flags_width(words) > 1 ? words[1] : *words + 2;
        else if (**words != '-')
            note_input(inputs, *words, language, cxx_driver);
        else
            for (size_t i = 0; i < flags_width(words); i++)
                g_ptr_array_add(options, (void *)words[i]);
    }
    g_ptr_array_add(options, NULL);
    return true;
}

static bool is_known(const GArray *units, const struct unit *unit) {
    ARRAY_EACH(struct unit, known, units) {
        if (g_str_equal(known->path, unit->path) && g_str_equal(known->folder, unit->folder) &&
            g_strv_equal((const char *const *)known->flags, (const char *const *)unit->flags))
            return true;
    }
    return false;
}

/* The compiler looked for quoted headers beside a link, not beside the file that it leads to. */
static void search_beside_link(struct unit *unit, const char *link) {
    g_autofree char *folder = g_path_get_dirname(link);
    g_autofree char *flag = g_strconcat("-iquote", folder, NULL);
    if (g_file_test(link, G_FILE_TEST_IS_SYMLINK))
        unit_add_flag(unit, flag);
}

void units_add_command(GArray *units, const char *folder, const char *const *argv) {
    if (!(argv = compiler_word(argv)))
        return;
    struct compiler compiler = compiler_identify(*argv, folder);
    g_auto(GStrv) words = compiler_expand(argv + 1, folder);
    g_autoptr(GArray) inputs = g_array_new(false, false, sizeof(struct input));
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    if (!sort_words((const char *const *)words, compiler.is_cxx, inputs, options))
        return;
    ARRAY_EACH(struct input, input, inputs) {
        g_autofree char *named = path_from(folder, input->name);
        if (!g_file_test(named, G_FILE_TEST_IS_REGULAR))
            continue;
        struct unit unit = {
            realpath(named, NULL), g_strdup(folder),
            flags_for_clang(&compiler, (const char *const *)options->pdata, input->is_cxx, folder),
            false};
        search_beside_link(&unit, named);
        if (unit.path && !is_known(units, &unit))
            g_array_append_val(units, unit);
        else
            clear_unit(&unit);
    }
}
