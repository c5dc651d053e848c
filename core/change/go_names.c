#include "core/change/go_names.h"

#include <glib.h>

/* An import path and its dot. The word leaves out "go-", "/v2", and ".v3", whose dot is escaped. */
#define QUALIFIER                                                                                  \
    "\\b(?:[\\w.~%-]+/)*?(?:[\\w-]*-)?(?<word>\\w+)(?:%2e\\w+|/v\\d+)*\\.(?=[\\pL_][\\w.-]*+(?!/"  \
    "))"

static gboolean shorten(const GMatchInfo *match, GString *text, void *own) {
    g_autofree char *qualifier = g_match_info_fetch(match, 0);
    g_autofree char *word = g_match_info_fetch_named(match, "word");
    if (g_strcmp0(qualifier, own) != 0 && !g_str_equal(qualifier, "main."))
        g_string_append_printf(text, "%s.", word);
    return FALSE;
}

char *go_as_written(const char *text, const char *owner) {
    g_autoptr(GRegex) qualifier = g_regex_new(QUALIFIER, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *own = g_regex_match(qualifier, owner, G_REGEX_MATCH_ANCHORED, &match)
                               ? g_match_info_fetch(match, 0)
                               : NULL;
    return g_regex_replace_eval(qualifier, text, -1, 0, 0, shorten, own, NULL) ?: g_strdup(text);
}
