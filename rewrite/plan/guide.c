/* What to change by hand, where no diff can be given. */
#include "core/base/text.h"
#include "core/change/proposal.h"
#include "rewrite/files/sources.h"
#include "rewrite/plan/plan.h"
#include "rewrite/plan/project.h"

#include <stdio.h>

enum { LINES_SHOWN = 60, COLUMNS_SHOWN = 120 };
static const double HOT_SHARE = 0.01;

/* "src/game.c:12: its text", or NULL if the file has no such line. */
static char *describe_line(const char *path, const char *root, uint32_t line) {
    g_autoptr(GBytes) content = source_read(path, NULL);
    const char *text = content && line ? g_bytes_get_data(content, NULL) : NULL;
    for (uint32_t at = 1; text && at < line; at++)
        text = strchr(text, '\n') ? strchr(text, '\n') + 1 : NULL;
    if (!text)
        return NULL;
    text += strspn(text, " \t");
    g_autofree char *shown = g_strndup(text, MIN(strcspn(text, "\r\n"), COLUMNS_SHOWN));
    g_autofree char *raw = g_strdup_printf("%s:%u: %s", source_relative(path, root), line,
                                           g_strdelimit(shown, "\t", ' '));
    return text_printable(raw);
}

static void print_hot_lines(const struct profile *profile, const struct change *change,
                            const struct change_place *place) {
    g_autofree char *root = project_patch_root(place);
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    LIST_EACH(field, change->fields) {
        LIST_EACH(index, profile->fields.items[*field].sites) {
            const struct site *site = &profile->sites.items[*index];
            g_autofree char *path =
                site->share >= HOT_SHARE
                    ? change_place_resolve(place, site->source.file, place->build_folder)
                    : NULL;
            char *line =
                path && path_is_within(path, root) && g_hash_table_size(shown) < LINES_SHOWN
                    ? describe_line(path, root, site->source.line)
                    : NULL;
            if (line && g_hash_table_add(shown, line))
                printf("%s  %s\n",
                       g_hash_table_size(shown) == 1 ? "\nLines where the time goes:\n" : "", line);
        }
    }
}

void guide_print(const struct profile *profile, const struct advice *advice) {
    g_autofree char *code = advice_code_abridged(profile, advice);
    fputs(code, stdout);
    struct change_place place = change_place_of(profile, &advice->change);
    if (place.path)
        print_hot_lines(profile, &advice->change, &place);
    g_free(place.path);
}
