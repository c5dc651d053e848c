/* Turns keys into named requests. The help and the key bar are drawn from the same list. */
#pragma once
#include "report/page/page.h"

enum request {
    REQUEST_NONE,
    REQUEST_UP,
    REQUEST_DOWN,
    REQUEST_PAGE_UP,
    REQUEST_PAGE_DOWN,
    REQUEST_HALF_UP,
    REQUEST_HALF_DOWN,
    REQUEST_FIRST,
    REQUEST_LAST,
    REQUEST_OPEN,
    REQUEST_BACK,
    REQUEST_TAB, /* the key is its number */
    REQUEST_NEXT_TAB,
    REQUEST_PREVIOUS_TAB,
    REQUEST_MAP,
    REQUEST_USAGE,
    REQUEST_ADVICE,
    REQUEST_EDIT,
    REQUEST_PREDICT,
    REQUEST_CALLERS,
    REQUEST_CALLEES,
    REQUEST_SOURCE,
    REQUEST_RANGE_START,
    REQUEST_RANGE_END,
    REQUEST_RANGE_PHASE,
    REQUEST_WHOLE_RUN,
    REQUEST_SEARCH,
    REQUEST_NEXT_MATCH,
    REQUEST_PREVIOUS_MATCH,
    REQUEST_FILTER,
    REQUEST_SORT_NEXT,
    REQUEST_SORT_PREVIOUS,
    REQUEST_INVERT,
    REQUEST_PAUSE,
    REQUEST_REDRAW,
    REQUEST_HELP,
    REQUEST_QUIT,
    /* Only in the what-if editor, where they come before the others. */
    REQUEST_MOVE_UP,
    REQUEST_MOVE_DOWN,
    REQUEST_COLD,
    REQUEST_PAD,
    REQUEST_TAKE_ADVICE,
    REQUEST_UNDO,
    REQUEST_RESET,
    REQUEST_WRITE,
    REQUEST_COUNT,
};

enum request request_of_key(int key, bool editing);
/* The key as the key bar names it. */
const char *request_key_name(enum request request);
void keys_describe(struct page *page);
/* One entry in the style of that help. */
void keys_put_entry(struct page *page, const char *name, const char *meaning);

bool key_is_enter(int key);
bool key_is_backspace(int key);
