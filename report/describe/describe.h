/* Writes the parts of a profile onto a page, for the TUI and for the text report. */
#pragma once
#include "core/profile/heat.h"
#include "report/page/table.h"

/* A profile, and what is needed to describe it. */
struct view_context {
    const struct profile *profile;
    const struct heat_map *heat; /* NULL draws types without their costs */
    /* The text of a source line, or NULL. The callback may be NULL too. */
    const char *(*source_text)(void *context, struct source_line line);
    void *context;
};

/* Everything about one place. */
void describe_place(struct page *page, const struct view_context *view, struct place place);

/* What ran, and how much of it the profile explains. */
void describe_run(struct page *page, const struct profile *profile);
/* "None found", or why some may have gone unseen; nothing if all that there is was found. */
void describe_sharing_coverage(struct page *page, const struct profile *profile);
void describe_unnamed(struct page *page, const struct profile *profile, size_t max_causes);
/* The first `count` of them, and the totals. */
void describe_allocations(struct page *page, const struct profile *profile, size_t count);
/* Of the run, in the allocator and in page faults. */
double allocation_share(const struct profile *profile);
/* Of all memory cost; NAN if there was none. */
double unnamed_share(const struct profile *profile);

/* Its title and its map, with one member picked out unless that is NONE. */
void describe_type(struct page *page, const struct view_context *view, int32_t type,
                   int32_t member);
void describe_field(struct page *page, const struct view_context *view, int32_t field);
void describe_loop(struct page *page, const struct view_context *view, int32_t loop);
/* The field-by-loop table. */
void describe_usage(struct page *page, const struct view_context *view, int32_t type);

enum detail { DETAIL_BRIEF, DETAIL_FULL };

void describe_sharing(struct page *page, const struct view_context *view, int32_t sharing,
                      enum detail detail);
void describe_advice(struct page *page, const struct view_context *view, int32_t advice,
                     enum detail detail);
/* "split Entity: about 3.1× as fast (...)", on the open line. */
void describe_advice_title(struct page *page, const struct advice *advice);
