/* The cache-line map of a struct: each member a block in the row of its line. */
#pragma once
#include "report/describe/describe.h"

/* `layout` is another arrangement of the type's members, or NULL for its own. `chosen` is a member
 * to pick out, or NONE; its line becomes the page's focus. */
void map_put(struct page *page, const struct view_context *view, int32_t type,
             const struct proposed_struct *layout, int32_t chosen);
void map_put_legend(struct page *page, const struct view_context *view, int32_t type);
/* "Entity  248 B, 4 lines", on the open line. */
void map_put_title(struct page *page, const struct view_context *view, const char *name,
                   uint64_t size);
