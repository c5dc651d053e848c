/* Lines of text in which each part has a role, such as "heading" or "hot". The TUI paints a page
 * with ncurses and the text report prints it, so both say the same thing in the same words. */
#pragma once
#include "core/base/scoped.h"

#include <glib.h>
#include <stdbool.h>

enum role {
    ROLE_PLAIN,
    ROLE_DIM,
    ROLE_STRONG,
    ROLE_HEADING,
    ROLE_CODE,
    ROLE_GOOD,
    ROLE_BAD,
    ROLE_HOT,
    ROLE_WARM,
    ROLE_COLD,
    /* Blocks of a map. Each has a second shade, which sets it off from its neighbours. */
    ROLE_BLOCK_HOT,
    ROLE_BLOCK_HOT_SHADE,
    ROLE_BLOCK_WARM,
    ROLE_BLOCK_WARM_SHADE,
    ROLE_BLOCK_COLD,
    ROLE_BLOCK_COLD_SHADE,
    ROLE_BLOCK_CHOSEN,
    /* The frame around the TUI's views. */
    ROLE_BAR,
    ROLE_BAR_KEY,
    ROLE_BAR_CURRENT,
    ROLE_COUNT,
};

struct page_style {
    int width;
    bool ascii;
    bool shaded; /* blocks get a background colour; without it they are filled with a pattern */
    bool screen; /* it is for the TUI: keys may be named, and code is folded to the width */
};

struct page_line {
    GString *text;
    GByteArray *roles; /* one for each byte */
    int columns;
};

struct page {
    struct page_style style;
    GPtrArray *lines; /* the finished ones */
    struct page_line *open;
    int focus; /* the line to keep in sight, or -1 */
};

struct page *page_new(struct page_style style);
/* An empty page in the same style. */
struct page *page_like(const struct page *page, int width);
void page_free(struct page *page);
DEFINE_SCOPED(page, page_free)

/* These add to the open line. Their text must be printable, as a profile's is. */
void page_put(struct page *page, enum role role, const char *text);
void page_putf(struct page *page, enum role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* At most `width` columns, shortened as a name is. */
void page_name(struct page *page, enum role role, const char *name, int width);
/* At most `width` columns from the start of the text. */
void page_clip(struct page *page, enum role role, const char *text, int width);
/* The same, but an ellipsis shows that there was more. */
void page_cut(struct page *page, enum role role, const char *text, int width);
void page_fill_to(struct page *page, enum role role, const char *glyph, int column);
void page_tab(struct page *page, int column);
/* Words, continued at `indent` on new lines as needed. The last line stays open. */
void page_flow(struct page *page, int indent, enum role role, const char *text);
void page_flowf(struct page *page, int indent, enum role role, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

int page_column(const struct page *page);
int page_room(const struct page *page);
void page_end(struct page *page);
/* One empty line, unless the page is empty or ends with one. */
void page_gap(struct page *page);
/* After a gap, a line with a title and a remark, which may be NULL. */
void page_heading(struct page *page, const char *title, const char *remark);
void page_code(struct page *page, int indent, const char *code);
/* Copies two pages in, side by side; `right` may be NULL. */
void page_beside(struct page *page, const struct page *left, const struct page *right);

const struct page_line *page_line_at(const struct page *page, size_t index);

/* Steps through a line's stretches of one role: start with a zeroed run. */
struct page_run {
    const char *text;
    size_t length;
    enum role role;
};
bool page_next_run(const struct page_line *line, struct page_run *run);
