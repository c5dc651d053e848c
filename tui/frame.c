#include "tui/frame.h"

struct frame *frame_new(const struct view *view, struct subject subject) {
    struct frame *frame = g_new(struct frame, 1);
    *frame = (struct frame){.view = view,
                            .subject = subject,
                            .sorting = {NONE, false},
                            .filter = g_strdup(""),
                            .cursor = view->list ? 0 : NONE};
    return frame;
}

void frame_free(struct frame *frame) {
    frame_forget_table(frame);
    g_free(frame->filter);
    g_free(frame);
}

void frame_forget_table(struct frame *frame) {
    g_clear_pointer(&frame->table, table_free);
}

static void keep_cursor_in_list(struct frame *frame) {
    frame->cursor = MAX(MIN(frame->cursor, (int)table_rows(frame->table) - 1), 0);
}

static void arrange(struct frame *frame) {
    table_arrange(frame->table, frame->filter, frame->sorting);
    keep_cursor_in_list(frame);
}

struct table *frame_table(struct frame *frame) {
    if (!frame->table && frame->view->list) {
        frame->table = frame->view->list(&frame->subject);
        arrange(frame);
    }
    return frame->table;
}

struct place frame_chosen(struct frame *frame) {
    const struct table *table = frame_table(frame);
    return table && table_rows(table) ? table_place(table, frame->cursor) : frame->subject.place;
}

void frame_choose(struct frame *frame, struct place place) {
    const struct table *table = frame_table(frame);
    for (size_t row = 0; table && row < table_rows(table); row++) {
        struct place other = table_place(table, row);
        if (other.kind == place.kind && other.index == place.index &&
            other.member == place.member) {
            frame->cursor = row;
            return;
        }
    }
}

void frame_move(struct frame *frame, int rows) {
    if (!frame_table(frame)) {
        frame->top = MAX(frame->top + rows, 0);
        frame->cursor = NONE;
        return;
    }
    frame->cursor += rows;
    keep_cursor_in_list(frame);
}

void frame_sort(struct frame *frame, struct sorting sorting) {
    frame->sorting = sorting;
    frame->cursor = 0;
    arrange(frame);
}

void frame_filter(struct frame *frame, const char *needle) {
    struct place chosen = frame_chosen(frame);
    g_free(frame->filter);
    frame->filter = g_strdup(needle);
    frame->cursor = 0;
    arrange(frame);
    frame_choose(frame, chosen);
}

bool frame_search(struct frame *frame, struct page_style style, const char *needle, int direction,
                  int skip) {
    const struct table *table = frame_table(frame);
    style.width = frame->width;
    SCOPED(page) page = page_new(style);
    if (!table)
        frame->view->body(page, &frame->subject, frame->subject.place);
    int count = table ? table_rows(table) : page->lines->len;
    int start = frame->cursor == NONE ? frame->top : frame->cursor;
    for (int step = skip; step < count + skip; step++) {
        int row = ((start + direction * step) % count + count) % count;
        if (table ? table_matches(table, row, needle)
                  : strcasestr(page_line_at(page, row)->text->str, needle) != NULL) {
            frame->cursor = row;
            return true;
        }
    }
    return false;
}
