/* The state of a running TUI, which its loop, its key handlers and its drawing share. */
#pragma once
#include "tui/frame.h"
#include "tui/keys.h"
#include "tui/tui.h"

enum prompt { PROMPT_NONE, PROMPT_SEARCH, PROMPT_FILTER };

struct tui {
    const struct tui_host *host;
    struct page_style style;
    struct view_context view_context;
    struct heat_map *heat;
    struct profile *live;        /* the view context's profile, if the TUI owns it */
    const struct profile *whole; /* as given; NULL in a live view */
    struct period range;         /* that is shown; `to` is 0 for the whole run */
    bool paused;

    struct frame *tabs[TAB_COUNT];
    int tab;
    GPtrArray *stack;      /* the frames opened from the current tab */
    struct editor *editor; /* kept after its view closes, until another type is edited */

    enum prompt prompt;
    GString *typed;
    char *needle;     /* the last search */
    GString *message; /* shown in place of the key bar until the next key */
    double done;      /* of the work that the message tells of; NAN if there is none */
    bool leaving;
};

struct frame *tui_frame(const struct tui *tui);
/* Whether the what-if editor is among the open views. It holds a live view still. */
bool tui_is_editing(const struct tui *tui);
/* Whether a request can do something now. */
bool tui_allows(const struct tui *tui, enum request request);
/* Shows another profile of the same target, and takes `owned`, which is it or NULL. */
void tui_replace_profile(struct tui *tui, const struct profile *profile, struct profile *owned);
/* Draws the part done of some work. A tui_progress whose context is the TUI. */
bool tui_show_progress(void *tui, double done);
/* For the requests that choose a part of the run. */
bool tui_allows_range(const struct tui *tui, enum request request);
void tui_choose_range(struct tui *tui, enum request request);
void tui_handle_key(struct tui *tui, int key);
void tui_draw(struct tui *tui);
/* The top and bottom rows; part of tui_draw. */
void tui_draw_bars(struct tui *tui);
