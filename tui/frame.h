/* One open view: its list, and where the user is in it. */
#pragma once
#include "tui/views.h"

struct frame {
    const struct view *view;
    struct subject subject;
    struct table *table; /* NULL for a view without a list, and until frame_table is called */
    struct sorting sorting;
    char *filter;
    int cursor;   /* the chosen row; on a page, the line that a search found, or NONE */
    int top;      /* the first row or line in sight */
    int body_top; /* the first line in sight of the body beside a list */
    int height;   /* rows or lines in sight, when last drawn */
    int count;    /* rows or lines in all, when last drawn */
    int width;    /* of a page, when last drawn */
};

struct frame *frame_new(const struct view *view, struct subject subject);
void frame_free(struct frame *frame);

struct table *frame_table(struct frame *frame);
/* The place of the chosen row; for a page, its subject. */
struct place frame_chosen(struct frame *frame);
/* Leaves the cursor where it is if no row has that place. */
void frame_choose(struct frame *frame, struct place place);
/* The list is built again when it is next needed. */
void frame_forget_table(struct frame *frame);

void frame_move(struct frame *frame, int rows);
void frame_sort(struct frame *frame, struct sorting sorting);
void frame_filter(struct frame *frame, const char *needle);
/* Goes to the nearest match at least `skip` rows away, wrapping around. */
bool frame_search(struct frame *frame, struct page_style style, const char *needle, int direction,
                  int skip);
