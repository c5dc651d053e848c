/* Each view is a few callbacks, so that moving, searching and sorting exist only once. */
#pragma once
#include "tui/editor.h"

/* What a view shows. */
struct subject {
    const struct view_context *view_context;
    struct place place;
    const struct editor *editor;
    double mark; /* the second at which a range is to start; or NAN */
    bool roomy;  /* the screen is tall */
};

/* A view without a list is one page that scrolls. */
struct view {
    const char *title;
    void (*heading)(struct page *page, const struct subject *subject);
    struct table *(*list)(const struct subject *subject);
    /* `chosen` is the list's current row, or else the subject. */
    void (*body)(struct page *page, const struct subject *subject, struct place chosen);
    void (*empty)(struct page *page, const struct subject *subject); /* shown when the list is */
    int list_percent; /* of a narrow screen's height; 0 puts the body above the list */
    bool keeps_order; /* its rows mean nothing if they are sorted */
};

enum { TAB_CALLS = 6, TAB_TIME, TAB_FRAMES, TAB_COUNT };

extern const struct view view_tabs[TAB_COUNT];
extern const struct view view_map, view_usage, view_detail, view_editor, view_code, view_help;
extern const struct view view_callers, view_callees, view_source;
