#include "rewrite/files/database.h"

#include "core/base/list.h"
#include "rewrite/files/compiler.h"
#include "rewrite/files/sources.h"

#include <jansson.h>
#include <stdlib.h>

/* JSON must be UTF-8, but build tools copy paths as they are. Such bytes pass through the parser as
 * characters of a private plane. */
enum { RAW_BYTES = 0x10fe00 };

static GString *hide_raw_bytes(const char *text, size_t size) {
    GString *valid = g_string_sized_new(size);
    for (const char *end = text + size, *stop; text < end; text = stop + (stop < end)) {
        g_utf8_validate_len(text, end - text, &stop);
        g_string_append_len(valid, text, stop - text);
        if (stop < end)
            g_string_append_unichar(valid, RAW_BYTES + (unsigned char)*stop);
    }
    return valid;
}

/* NULL unless it is a string. */
static char *bytes_of(const json_t *string) {
    if (!json_is_string(string))
        return NULL;
    GString *bytes = g_string_new(NULL);
    for (const char *at = json_string_value(string); *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c > RAW_BYTES && c <= RAW_BYTES + UINT8_MAX)
            g_string_append_c(bytes, (char)(c - RAW_BYTES));
        else
            g_string_append_unichar(bytes, c);
    }
    return g_string_free(bytes, false);
}

/* NULL if there is no word, or one is not a string. */
static char **command_of(const json_t *entry) {
    const json_t *arguments = json_object_get(entry, "arguments");
    size_t count = json_array_size(arguments);
    g_auto(GStrv) words = count ? g_new0(char *, count + 1) : NULL;
    for (size_t i = 0; i < count; i++)
        if (!(words[i] = bytes_of(json_array_get(arguments, i))))
            return NULL;
    g_autofree char *command = count ? NULL : bytes_of(json_object_get(entry, "command"));
    if (command)
        g_shell_parse_argv(command, NULL, &words, NULL);
    return g_steal_pointer(&words);
}

static bool add_entry(GArray *units, const json_t *entry, const char *base) {
    g_autofree char *directory = bytes_of(json_object_get(entry, "directory"));
    g_auto(GStrv) words = command_of(entry);
    if (!directory || !words)
        return false;
    /* Each entry compiles something, whatever the compiler is called, as with mpicxx. */
    if (!compiler_word((const char *const *)words) && g_strcmp0(words[1], "-cc1") != 0) {
        bool is_cxx = strstr(path_base(*words), "++") || g_str_has_suffix(*words, "xx");
        g_free(*words);
        *words = g_strdup(is_cxx ? "c++" : "cc");
    }
    g_autofree char *named = path_from(base, directory), *folder = realpath(named, NULL);
    g_autoptr(GArray) found = units_new();
    if (folder)
        units_add_command(found, folder, (const char *const *)words);
    ARRAY_EACH(struct unit, unit, found) {
        units_add(units, unit);
    }
    return true;
}

static bool add_entries(GArray *units, const json_t *entries, const char *folder, GError **error) {
    if (!json_is_array(entries))
        return fail(error, "it is not a list");
    if (json_array_size(entries) > UNITS_MAX)
        return fail_with(error, ERROR_UNAVAILABLE, "it lists over %d files", UNITS_MAX);
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!add_entry(units, json_array_get(entries, i), folder))
            return fail(error, "entry %zu lacks a directory or a command that can be read", i + 1);
    return true;
}

GArray *database_parse(const char *text, size_t size, const char *folder, GError **error) {
    g_autoptr(GString) valid = hide_raw_bytes(text ?: "", size);
    json_error_t syntax;
    json_auto_t *entries = json_loadb(valid->str, valid->len, 0, &syntax);
    g_autoptr(GArray) units = units_new();
    g_autoptr(GError) cause = NULL;
    if (entries ? add_entries(units, entries, folder, &cause)
                : fail(&cause, "line %d: %s", syntax.line, syntax.text))
        return g_steal_pointer(&units);
    (void)fail(error, "cannot use %s/compile_commands.json: %s; %s", folder, cause->message,
               cause->code == ERROR_UNAVAILABLE
                   ? "configure a smaller build, or make the change by hand"
                   : "generate it again, or delete it");
    return NULL;
}

GArray *database_read(const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, "compile_commands.json", NULL), *text = NULL;
    size_t size;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return units_new();
    g_autoptr(GError) cause = NULL;
    if (g_file_get_contents(path, &text, &size, &cause))
        return database_parse(text, size, folder, error);
    (void)fail(error, "%s; make it readable, or delete it", cause->message);
    return NULL;
}
