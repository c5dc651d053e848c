#include "report/page/print.h"

/* Only the sixteen basic colours, which follow the terminal's theme. */
static const char *const graphic_renditions[ROLE_COUNT] = {
    [ROLE_DIM] = "2",
    [ROLE_STRONG] = "1",
    [ROLE_HEADING] = "1;36",
    [ROLE_GOOD] = "1;32",
    [ROLE_BAD] = "1;31",
    [ROLE_HOT] = "31",
    [ROLE_WARM] = "33",
    [ROLE_BLOCK_HOT] = "1;31",
    [ROLE_BLOCK_HOT_SHADE] = "1;31",
    [ROLE_BLOCK_WARM] = "33",
    [ROLE_BLOCK_WARM_SHADE] = "33",
};

void page_print(const struct page *page, bool color, FILE *out) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < page->lines->len; i++) {
        struct page_run run = {0};
        while (page_next_run(page_line_at(page, i), &run)) {
            const char *rendition = color ? graphic_renditions[run.role] : NULL;
            if (rendition)
                g_string_append_printf(text, "\033[%sm%.*s\033[m", rendition, (int)run.length,
                                       run.text);
            else
                g_string_append_len(text, run.text, run.length);
        }
        fprintf(out, "%s\n", g_strchomp(text->str));
        g_string_truncate(text, 0);
    }
}
