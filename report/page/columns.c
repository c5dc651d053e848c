#include "report/page/columns.h"

#include <glib.h>
#include <stdbool.h>

#define ELLIPSIS "…"

enum { DEEPEST_ARGUMENTS_KEPT = 3 };

static int character_columns(const char *at) {
    if ((unsigned char)*at < 0x80)
        return 1;
    gunichar c = g_utf8_get_char(at);
    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

int columns_of(const char *text) {
    int columns = 0;
    for (; *text; text = g_utf8_next_char(text))
        columns += character_columns(text);
    return columns;
}

size_t columns_prefix(const char *text, int width) {
    const char *end = text;
    for (; *end && (width -= character_columns(end)) >= 0; end = g_utf8_next_char(end))
        continue;
    return end - text;
}

static const char *suffix_within(const char *text, int width) {
    for (int excess = columns_of(text) - width; *text && excess > 0; text = g_utf8_next_char(text))
        excess -= character_columns(text);
    return text;
}

/* Arguments nested deeper than `kept` become an ellipsis. In "Body.<vptr>" and "operator<", the
 * bracket opens none. */
static char *without_arguments(const char *name, int kept) {
    GString *result = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at; at++) {
        bool opens = *at == '<' && (at == name || at[-1] != '.');
        depth -= *at == '>' && depth > 0 && at[-1] != '-';
        if (depth <= kept)
            g_string_append_c(result, *at);
        if (opens && depth++ == kept)
            g_string_append(result, ELLIPSIS);
    }
    if (depth)
        g_string_assign(result, name);
    return g_string_free(result, false);
}

/* Spends spare columns on the start of the first arguments that were dropped. */
static char *with_start_of_arguments(const char *bare, const char *name, int spare) {
    const char *dropped = strstr(bare, "<" ELLIPSIS);
    if (!dropped)
        return g_strdup(bare);
    int head = dropped + 1 - bare;
    return g_strdup_printf("%.*s%s", head + (int)columns_prefix(name + head, spare), name,
                           dropped + 1);
}

char *columns_shorten(const char *name, int width) {
    g_autofree char *best = g_strdup(name);
    int kept = DEEPEST_ARGUMENTS_KEPT + 1;
    while (kept > 0 && columns_of(best) > width) {
        g_free(best);
        best = without_arguments(name, --kept);
    }
    int spare = width - columns_of(best);
    if (spare >= 0)
        return kept ? g_steal_pointer(&best) : with_start_of_arguments(best, name, spare);
    if (width < 1)
        return g_strdup("");
    int head = (width - 1) * 2 / 5;
    return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)columns_prefix(best, head), best,
                           suffix_within(best, width - 1 - head));
}

static char ascii_like(gunichar c) {
    static const char drawing[] = "×·–…→←↑↓─│▏▎▍▌▋▊▉█▒░▾▴›⋮▲├";
    static const char likes[] = "x.-~><^v-|||||####=-v^>:^+";
    const char *found = g_utf8_strchr(drawing, -1, c);
    return found ? likes[g_utf8_pointer_to_offset(drawing, found)] : '\0';
}

char *columns_ascii(const char *text) {
    GString *result = g_string_new(NULL);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        char like = c < 0x80 ? (char)c : ascii_like(c);
        if (like)
            g_string_append_c(result, like);
        else
            g_string_append_printf(result, c > 0xffff ? "\\U%08x" : "\\u%04x", c);
    }
    return g_string_free(result, false);
}
