#include "rewrite/plan/debug_units.h"

#include "rewrite/files/flags.h"
#include "rewrite/files/sources.h"
#include "rewrite/plan/project.h"

#include <dwarf.h>

/* As -x takes it, or NULL. */
static const char *language_of(struct debug_unit *unit) {
    enum { LANG_CXX_17 = 0x2a, LANG_CXX_20 = 0x2b, LANG_C17 = 0x2c };
    switch (dwarf_srclang(&unit->die)) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case LANG_C17:
        return "c";
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case LANG_CXX_17:
    case LANG_CXX_20:
        return "c++";
    default:
        return NULL;
    }
}

char *debug_unit_path(struct debug_unit *unit, const struct change_place *place) {
    return *unit->name && language_of(unit) ? change_place_resolve(place, unit->name, unit->folder)
                                            : NULL;
}

/* gcc writes "GNU C++17 12.2.0 -O2 ...". clang adds options only under -grecord-command-line, and
 * calls each standard from C++14 on by that name; C++17 reads the most of those. */
static void add_producers_options(GPtrArray *options, struct debug_unit *unit) {
    const char *producer = debug_string(&unit->die, DW_AT_producer);
    if (g_str_has_prefix(producer, "GNU C")) {
        const char *standard = producer + strlen("GNU C");
        g_ptr_array_add(options,
                        g_strdup_printf("-std=gnu%.*s", (int)strcspn(standard, " "), standard));
    } else if (dwarf_srclang(&unit->die) == DW_LANG_C_plus_plus_11) {
        g_ptr_array_add(options, g_strdup("-std=gnu++11"));
    }
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(strstr(producer, " -") ?: "", NULL, &words, NULL);
    for (char **word = words; word && *word; word++)
        g_ptr_array_add(options, g_strdup(*word));
}

struct macros {
    Dwarf *dwarf;
    GPtrArray *options;
    int depth; /* of files and imports */
};

static bool is_built_in(const char *definition) {
    g_autofree char *name = g_strndup(definition, strcspn(definition, " ("));
    return g_str_has_prefix(name, "__") ||
           g_strv_contains((const char *[]){"_LP64", "_ILP32", "linux", "unix", "i386", NULL},
                           name);
}

/* Those of the command line are on line 0, outside all files. */
static int on_macro(Dwarf_Macro *macro, void *context) {
    struct macros *macros = context;
    unsigned code;
    Dwarf_Word number;
    Dwarf_Attribute parameter;
    dwarf_macro_opcode(macro, &code);
    macros->depth += (code == DW_MACRO_start_file) - (code == DW_MACRO_end_file);
    if (macros->depth || code == DW_MACRO_end_file || dwarf_macro_param1(macro, &number) != 0)
        return DWARF_CB_OK;
    if (code == DW_MACRO_import && macros->dwarf)
        dwarf_getmacros_off(macros->dwarf, number, on_macro,
                            &(struct macros){.options = macros->options}, DWARF_GETMACROS_START);
    bool defines = code == DW_MACRO_define || code == DW_MACRO_define_strp;
    bool undefines = code == DW_MACRO_undef || code == DW_MACRO_undef_strp;
    const char *text =
        (defines || undefines) && !number && dwarf_macro_param(macro, 1, &parameter) == 0
            ? dwarf_formstring(&parameter)
            : NULL;
    if (text && !is_built_in(text)) {
        char *option = g_strconcat(defines ? "-D" : "-U", text, NULL), *space = strchr(option, ' ');
        if (space)
            *space = '=';
        g_ptr_array_add(macros->options, option);
    }
    return DWARF_CB_OK;
}

static GPtrArray *files_seen(struct debug_unit *unit, const struct change_place *place) {
    GPtrArray *seen = g_ptr_array_new_with_free_func(g_free);
    Dwarf_Files *files;
    size_t count;
    if (dwarf_getsrcfiles(&unit->skeleton, &files, &count) != 0)
        return seen;
    for (size_t i = 0; i < count; i++) {
        const char *name = dwarf_filesrc(files, i, NULL, NULL);
        char *path = name ? change_place_resolve(place, name, unit->folder) : NULL;
        if (path)
            g_ptr_array_add(seen, path);
    }
    return seen;
}

void debug_unit_note_files(struct debug_unit *unit, const struct change_place *place,
                           struct includes *includes) {
    g_autoptr(GPtrArray) seen = files_seen(unit, place);
    for (guint i = 0; i < seen->len; i++)
        includes_note_seen(includes, seen->pdata[i]);
}

void debug_unit_add(GArray *units, struct debug_unit *unit, const struct change_place *place,
                    struct includes *includes) {
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);
    add_producers_options(options, unit);
    dwarf_getmacros(&unit->skeleton, on_macro,
                    &(struct macros){dwarf_cu_getdwarf(unit->skeleton.cu), options, 0},
                    DWARF_GETMACROS_START);
    g_ptr_array_add(options, NULL);
    struct compiler compiler = {
        .is_clang = strstr(debug_string(&unit->die, DW_AT_producer), "clang version")};
    struct unit found = {.path = debug_unit_path(unit, place),
                         .folder = change_place_resolve(place, unit->folder, "")
                                       ?: project_build_folder(place)};
    found.flags = flags_for_clang(&compiler, (const char *const *)options->pdata,
                                  !g_strcmp0(language_of(unit), "c++"), found.folder);
    g_autoptr(GPtrArray) seen = files_seen(unit, place);
    includes_add_folders(includes, &found, seen);
    g_array_append_val(units, found);
}
