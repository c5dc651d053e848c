#include "report/page/page.h"

#include "report/page/columns.h"

enum { TAB_COLUMNS = 4, MIN_WIDTH = 20 };

static struct page_line *line_new(void) {
    struct page_line *line = g_new(struct page_line, 1);
    *line = (struct page_line){g_string_new(NULL), g_byte_array_new(), 0};
    return line;
}

static void line_free(void *data) {
    struct page_line *line = data;
    g_string_free(line->text, true);
    g_byte_array_unref(line->roles);
    g_free(line);
}

struct page *page_new(struct page_style style) {
    struct page *page = g_new(struct page, 1);
    style.width = MAX(style.width, MIN_WIDTH);
    *page = (struct page){style, g_ptr_array_new_with_free_func(line_free), line_new(), -1};
    return page;
}

struct page *page_like(const struct page *page, int width) {
    struct page_style style = page->style;
    style.width = width;
    return page_new(style);
}

void page_free(struct page *page) {
    g_ptr_array_unref(page->lines);
    line_free(page->open);
    g_free(page);
}

static char *spell(const struct page *page, const char *text) {
    return page->style.ascii ? columns_ascii(text) : g_strdup(text);
}

static void put_bytes(struct page *page, enum role role, const char *text, size_t length) {
    struct page_line *line = page->open;
    size_t start = line->text->len;
    if (!length)
        return;
    g_string_append_len(line->text, text, length);
    g_byte_array_set_size(line->roles, line->text->len);
    memset(line->roles->data + start, role, length);
    line->columns += columns_of(line->text->str + start);
}

void page_put(struct page *page, enum role role, const char *text) {
    g_autofree char *spelled = spell(page, text);
    put_bytes(page, role, spelled, strlen(spelled));
}

void page_putf(struct page *page, enum role role, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    page_put(page, role, text);
}

void page_name(struct page *page, enum role role, const char *name, int width) {
    g_autofree char *spelled = spell(page, name);
    g_autofree char *shortened = columns_shorten(spelled, width);
    page_put(page, role, shortened);
}

void page_clip(struct page *page, enum role role, const char *text, int width) {
    g_autofree char *spelled = spell(page, text);
    put_bytes(page, role, spelled, columns_prefix(spelled, width));
}

void page_cut(struct page *page, enum role role, const char *text, int width) {
    g_autofree char *spelled = spell(page, text);
    bool fits = columns_of(spelled) <= width;
    page_clip(page, role, spelled, width - !fits);
    page_put(page, role, fits ? "" : "…");
}

void page_fill_to(struct page *page, enum role role, const char *glyph, int column) {
    g_autofree char *spelled = spell(page, glyph);
    while (page->open->columns < column)
        put_bytes(page, role, spelled, strlen(spelled));
}

void page_tab(struct page *page, int column) {
    page_fill_to(page, ROLE_PLAIN, " ", column);
}

int page_column(const struct page *page) {
    return page->open->columns;
}

int page_room(const struct page *page) {
    return page->style.width - page->open->columns;
}

void page_end(struct page *page) {
    g_ptr_array_add(page->lines, page->open);
    page->open = line_new();
}

/* On a screen, what does not fit goes on in the next line. Elsewhere it stays whole, for copying.
 */
static void put_folded(struct page *page, int indent, enum role role, const char *text) {
    indent = MIN(indent, page->style.width / 2);
    size_t length;
    while (page->style.screen && text[length = columns_prefix(text, page_room(page))]) {
        put_bytes(page, role, text, length);
        text += length;
        page_end(page);
        page_tab(page, indent);
    }
    put_bytes(page, role, text, strlen(text));
}

void page_flow(struct page *page, int indent, enum role role, const char *text) {
    g_autofree char *spelled = spell(page, text);
    g_auto(GStrv) words = g_strsplit_set(spelled, " \t\n", 0);
    page_tab(page, indent);
    for (char **word = words; *word; word++) {
        bool spaced = word != words;
        if (page_column(page) > indent && spaced + columns_of(*word) > page_room(page)) {
            page_end(page);
            page_tab(page, indent);
        } else if (spaced) {
            put_bytes(page, role, " ", 1);
        }
        put_folded(page, indent, role, *word);
    }
}

void page_flowf(struct page *page, int indent, enum role role, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    page_flow(page, indent, role, text);
}

void page_gap(struct page *page) {
    if (page->lines->len && page_line_at(page, page->lines->len - 1)->columns)
        page_end(page);
}

void page_heading(struct page *page, const char *title, const char *remark) {
    page_gap(page);
    page_name(page, ROLE_HEADING, title, page_room(page));
    if (remark)
        page_flowf(page, 2, ROLE_DIM, "  %s", remark);
    page_end(page);
}

void page_code(struct page *page, int indent, const char *code) {
    g_autofree char *spelled = g_strchomp(spell(page, code));
    g_autoptr(GString) untabbed = g_string_new(NULL);
    for (const char *at = spelled; *at; at++)
        g_string_append_printf(untabbed, "%*c", *at == '\t' ? TAB_COLUMNS : 1,
                               *at == '\t' ? ' ' : *at);
    g_auto(GStrv) lines = g_strsplit(untabbed->str, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (**line)
            page_tab(page, indent);
        put_folded(page, indent + 2 * TAB_COLUMNS, ROLE_CODE, *line);
        page_end(page);
    }
}

static void put_line(struct page *page, const struct page *from, guint index) {
    struct page_run run = {0};
    while (index < from->lines->len && page_next_run(from->lines->pdata[index], &run))
        put_bytes(page, run.role, run.text, run.length);
}

void page_beside(struct page *page, const struct page *left, const struct page *right) {
    guint rows = MAX(left->lines->len, right ? right->lines->len : 0);
    for (guint row = 0; row < rows; row++) {
        put_line(page, left, row);
        if (right && row < right->lines->len) {
            page_tab(page, page->style.width - right->style.width);
            put_line(page, right, row);
        }
        page_end(page);
    }
}

const struct page_line *page_line_at(const struct page *page, size_t index) {
    return page->lines->pdata[index];
}

bool page_next_run(const struct page_line *line, struct page_run *run) {
    size_t start = run->text ? run->text - line->text->str + run->length : 0;
    if (start == line->text->len)
        return false;
    const guint8 *roles = line->roles->data;
    size_t end = start;
    while (end < line->text->len && roles[end] == roles[start])
        end++;
    *run = (struct page_run){line->text->str + start, end - start, roles[start]};
    return true;
}
