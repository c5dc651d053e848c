/* The top bar, with the tabs, and the bottom one, with the keys that work now. */
#include "report/page/columns.h"
#include "report/page/figures.h"
#include "tui/session.h"
#include "tui/terminal.h"

enum { PROGRESS_COLUMNS = 20 };

static void put_right(struct page *page, enum role role, const char *text) {
    page_fill_to(page, ROLE_BAR, " ", page->style.width - columns_of(text) - 1);
    page_clip(page, role, text, page_room(page));
    page_fill_to(page, ROLE_BAR, " ", page->style.width);
    page_end(page);
}

static char *status_of(const struct tui *tui) {
    if (tui->host->status)
        return g_strdup(tui->paused || tui_is_editing(tui) ? "paused"
                                                           : tui->host->status(tui->host->context));
    if (tui->range.to)
        return g_strdup_printf("%.4g–%.4g s", tui->range.from, tui->range.to);
    return g_strdup(tui->stack->len ? tui_frame(tui)->view->title : "");
}

/* Where room is short, the last tabs keep only their numbers. */
static void put_tabs(struct page *page, const struct tui *tui) {
    g_autofree char *status = status_of(tui);
    int room = page_room(page) - columns_of(status) - 2, full = 0;
    for (int tab = 0; tab < TAB_COUNT; tab++)
        full += columns_of(view_tabs[tab].title) + 4;
    const char *gap = full <= room ? " " : "";
    room -= 2 * TAB_COUNT + columns_of(view_tabs[tui->tab].title) + 1;
    for (int tab = 0; tab < TAB_COUNT; tab++) {
        bool current = tab == tui->tab;
        room -= current ? 0 : columns_of(view_tabs[tab].title) + 1;
        page_putf(page, current ? ROLE_BAR_CURRENT : ROLE_BAR_KEY, " %d", tab + 1);
        if (current || room >= 0)
            page_putf(page, current ? ROLE_BAR_CURRENT : ROLE_BAR, " %s%s", view_tabs[tab].title,
                      gap);
    }
    put_right(page, ROLE_BAR_KEY, status);
}

struct hint {
    enum request request;
    const char *label;
};

static int hint_width(struct hint hint) {
    return columns_of(request_key_name(hint.request)) + columns_of(hint.label) + 3;
}

static void put_hint(struct page *page, struct hint hint) {
    page_putf(page, ROLE_BAR_KEY, " %s", request_key_name(hint.request));
    page_putf(page, ROLE_BAR, " %s ", hint.label);
}

static char *position_of(const struct frame *frame) {
    if (frame->table)
        return g_strdup_printf("%s%s%d/%d", frame->filter, *frame->filter ? ": " : "",
                               MIN(frame->cursor + 1, frame->count), frame->count);
    if (frame->count <= frame->height)
        return g_strdup("");
    return g_strdup_printf("%d%%", 100 * (frame->top + frame->height) / frame->count);
}

/* The most useful come first, and those that do not fit are left to the help. */
static void put_keys(struct page *page, const struct tui *tui) {
    const struct frame *frame = tui_frame(tui);
    const struct hint hints[] = {
        {REQUEST_MOVE_UP, "move"},
        {REQUEST_COLD, "cold"},
        {REQUEST_PAD, "pad"},
        {REQUEST_UNDO, "undo"},
        {REQUEST_OPEN, frame->view == &view_editor ? "code" : "open"},
        {REQUEST_WRITE, "patch"},
        {REQUEST_TAKE_ADVICE, "advised"},
        {REQUEST_RESET, "reset"},
        {REQUEST_PAUSE, tui->paused ? "resume" : "pause"},
        {REQUEST_WHOLE_RUN, "whole run"},
        {REQUEST_RANGE_PHASE, "only this"},
        {REQUEST_RANGE_START, "from here"},
        {REQUEST_RANGE_END, "to here"},
        {REQUEST_PREDICT, "predict"},
        {REQUEST_ADVICE, "advice"},
        {REQUEST_EDIT, "what if"},
        {REQUEST_MAP, "map"},
        {REQUEST_SEARCH, "search"},
        {REQUEST_CALLERS, "callers"},
        {REQUEST_CALLEES, "callees"},
        {REQUEST_SOURCE, "source"},
        {REQUEST_USAGE, "by loop"},
        {REQUEST_SORT_NEXT, "sort"},
        {REQUEST_FILTER, "filter"},
        {REQUEST_NEXT_TAB, "next view"},
    };
    struct hint help = {REQUEST_HELP, "help"};
    struct hint back = {REQUEST_BACK, *frame->filter    ? "all rows"
                                      : tui->stack->len ? "back"
                                                        : "quit"};
    g_autofree char *position = position_of(frame);
    int reserved = hint_width(help) + hint_width(back) + columns_of(position) + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        if (tui_allows(tui, hints[i].request) && hint_width(hints[i]) <= page_room(page) - reserved)
            put_hint(page, hints[i]);
    if (tui_allows(tui, REQUEST_HELP))
        put_hint(page, help);
    put_hint(page, back);
    put_right(page, ROLE_BAR, position);
}

static void put_prompt(struct page *page, const struct tui *tui) {
    page_put(page, ROLE_BAR_KEY, tui->prompt == PROMPT_SEARCH ? " Search: " : " Filter: ");
    page_name(page, ROLE_BAR, tui->typed->str, page_room(page) / 2);
    page_put(page, ROLE_BAR_CURRENT, " ");
    put_right(page, ROLE_BAR, tui->message->len ? "no match" : "Enter keeps, Esc cancels");
}

static void put_message(struct page *page, const struct tui *tui) {
    page_flow(page, 1, ROLE_STRONG, tui->message->str);
    if (!isnan(tui->done)) {
        int end = page_column(page) + 2 + PROGRESS_COLUMNS;
        page_put(page, ROLE_PLAIN, "  ");
        figure_put_bar(page, ROLE_HEADING, tui->done, PROGRESS_COLUMNS);
        page_fill_to(page, ROLE_DIM, "·", end);
        page_putf(page, ROLE_PLAIN, " %.0f%%", 100 * tui->done);
    }
    page_end(page);
}

void tui_draw_bars(struct tui *tui) {
    struct page_style style = tui->style;
    style.width = terminal_columns();
    SCOPED(page) top = page_new(style);
    put_tabs(top, tui);
    terminal_paint(0, 0, style.width, page_line_at(top, 0), false);

    SCOPED(page) bottom = page_new(style);
    bool is_message = !tui->prompt && tui->message->len;
    if (tui->prompt)
        put_prompt(bottom, tui);
    else if (is_message)
        put_message(bottom, tui);
    else
        put_keys(bottom, tui);
    int count = bottom->lines->len;
    for (int i = 0; i < count; i++)
        terminal_paint(terminal_rows() - count + i, 0, style.width, page_line_at(bottom, i),
                       is_message);
}
