/* Divides the screen among a view's heading, list and body, and paints them. */
#include "report/page/columns.h"
#include "tui/session.h"
#include "tui/terminal.h"

enum {
    WIDE_COLUMNS = 150, /* from here on, the list and the body are side by side */
    LIST_PERCENT_OF_WIDE = 45,
    MIN_LIST_COLUMNS = 48,
    MAX_TEXT_COLUMNS = 140,
    ROOMY_ROWS = 34,
    MIN_LIST_ROWS = 3,
    FOCUS_MARGIN = 2, /* lines kept in sight around a map's chosen member */
    MIN_COLUMNS = 40,
    MIN_ROWS = 10,
};

struct area {
    int row, column, height, width;
};

/* Each takes a part off the area, and returns it. */
static struct area take_top(struct area *area, int rows) {
    struct area top = *area;
    top.height = CLAMP(rows, 0, area->height);
    area->row += top.height;
    area->height -= top.height;
    return top;
}

static struct area take_left(struct area *area, int columns) {
    struct area left = *area;
    left.width = columns;
    area->column += columns;
    area->width -= columns;
    return left;
}

static struct page *new_page(const struct tui *tui, int width) {
    struct page_style style = tui->style;
    style.width = width;
    return page_new(style);
}

static void paint(const struct page *page, struct area area, int top, int highlighted) {
    for (int i = 0; i < area.height && top + i < (int)page->lines->len; i++)
        terminal_paint(area.row + i, area.column, area.width, page_line_at(page, top + i),
                       top + i == highlighted);
}

static void draw_rule(const struct tui *tui, struct area area, const char *remark) {
    SCOPED(page) page = new_page(tui, area.width);
    page_fill_to(page, ROLE_DIM, "─", area.width - columns_of(remark) - 2);
    page_put(page, ROLE_DIM, remark);
    page_fill_to(page, ROLE_DIM, "─", area.width);
    page_end(page);
    paint(page, area, 0, NONE);
}

static void draw_divider(const struct tui *tui, struct area area) {
    SCOPED(page) page = new_page(tui, area.width);
    for (int i = 0; i < area.height; i++) {
        page_put(page, ROLE_DIM, "│");
        page_end(page);
    }
    paint(page, area, 0, NONE);
}

/* Scrolls as little as keeps the cursor in sight and the area full. */
static void scroll_frame(struct frame *frame, int height, int count) {
    frame->height = MAX(height, 1);
    if (frame->cursor != NONE)
        frame->top = CLAMP(frame->top, frame->cursor - frame->height + 1, frame->cursor);
    frame->top = MAX(MIN(frame->top, count - frame->height), 0);
    frame->count = count;
}

static void draw_list(const struct tui *tui, struct frame *frame, struct area area) {
    int count = table_rows(frame->table);
    scroll_frame(frame, area.height - 1, count);
    SCOPED(page) page = new_page(tui, area.width);
    table_put_titles(frame->table, page);
    for (int row = frame->top; row < MIN(count, frame->top + frame->height); row++) {
        if (row == frame->cursor)
            page_put(page, ROLE_HEADING, "›");
        table_put_row(frame->table, page, row);
    }
    paint(page, area, 0, 1 + frame->cursor - frame->top);
}

static struct page *body_of(const struct tui *tui, struct frame *frame, int width) {
    struct page *page = new_page(tui, MIN(width, MAX_TEXT_COLUMNS));
    frame->view->body(page, &frame->subject, frame_chosen(frame));
    return page;
}

static void paint_body(struct frame *frame, const struct page *body, struct area area) {
    int top = frame->body_top;
    if (body->focus != NONE)
        top = MAX(MIN(top, body->focus - FOCUS_MARGIN), body->focus + FOCUS_MARGIN - area.height);
    frame->body_top = MAX(MIN(top, (int)body->lines->len - area.height), 0);
    paint(body, area, frame->body_top, NONE);
}

static void draw_side_by_side(const struct tui *tui, struct frame *frame, struct area area) {
    int list_width = table_fit(frame->table, area.width * LIST_PERCENT_OF_WIDE / 100);
    draw_list(tui, frame, take_left(&area, MAX(list_width + 1, MIN_LIST_COLUMNS)));
    draw_divider(tui, take_left(&area, 2));
    SCOPED(page) body = body_of(tui, frame, area.width);
    paint_body(frame, body, area);
}

static void draw_stacked(const struct tui *tui, struct frame *frame, struct area area) {
    SCOPED(page) body = body_of(tui, frame, area.width);
    int list_rows = table_rows(frame->table) + 1, body_rows = body->lines->len;
    table_fit(frame->table, area.width);
    if (!frame->view->list_percent) {
        int room = MAX(area.height / 2, area.height - 1 - list_rows);
        paint_body(frame, body, take_top(&area, MIN(body_rows, room)));
        draw_rule(tui, take_top(&area, 1), "");
        draw_list(tui, frame, area);
        return;
    }
    int room = MAX(area.height * frame->view->list_percent / 100, MIN_LIST_ROWS);
    draw_list(tui, frame, take_top(&area, MIN(list_rows, room)));
    struct area rule = take_top(&area, 1);
    draw_rule(tui, rule, body_rows > area.height ? " more: Enter " : "");
    paint_body(frame, body, area);
}

static void draw_text(const struct tui *tui, struct area area, const char *text) {
    SCOPED(page) page = new_page(tui, area.width);
    page_end(page);
    page_flow(page, 2, ROLE_PLAIN, text);
    page_end(page);
    paint(page, area, 0, NONE);
}

static void draw_frame(const struct tui *tui, struct frame *frame, struct area area) {
    frame->subject.roomy = area.height >= ROOMY_ROWS;
    if (!frame_table(frame)) {
        SCOPED(page) body = body_of(tui, frame, area.width);
        frame->width = body->style.width;
        scroll_frame(frame, area.height, body->lines->len);
        paint(body, area, frame->top, frame->cursor);
        return;
    }
    if (!table_rows(frame->table)) {
        frame->count = 0;
        SCOPED(page) page = new_page(tui, area.width);
        page_end(page);
        if (*frame->filter) {
            page_flow(page, 0, ROLE_DIM, "No row matches the filter.");
            page_end(page);
        } else if (frame->view->empty) {
            frame->view->empty(page, &frame->subject);
        }
        paint(page, area, 0, NONE);
        return;
    }
    if (frame->view->heading) {
        SCOPED(page) heading = new_page(tui, area.width);
        frame->view->heading(heading, &frame->subject);
        if (frame->subject.roomy)
            page_gap(heading);
        paint(heading, take_top(&area, MIN((int)heading->lines->len, area.height / 2)), 0, NONE);
    }
    if (area.width >= WIDE_COLUMNS)
        draw_side_by_side(tui, frame, area);
    else
        draw_stacked(tui, frame, area);
}

void tui_draw(struct tui *tui) {
    struct area screen = {0, 0, terminal_rows(), terminal_columns()};
    terminal_erase();
    if (screen.width < MIN_COLUMNS || screen.height < MIN_ROWS) {
        draw_text(tui, screen, "The window is too small.");
    } else if (tui->host->refresh && !tui->live) {
        draw_text(tui, (struct area){1, 0, screen.height - 2, screen.width},
                  "Sampling, and reading the debug information…");
        tui_draw_bars(tui);
    } else {
        draw_frame(tui, tui_frame(tui), (struct area){1, 0, screen.height - 2, screen.width});
        tui_draw_bars(tui);
    }
    terminal_show();
}
