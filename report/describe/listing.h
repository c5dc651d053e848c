/* The source, with the cost and the fields of each line. */
#pragma once
#include "report/describe/describe.h"

/* The lines around every costly one in this site's file. A costly line's place is its first site.
 */
struct table *list_source(const struct view_context *view, int32_t site);
int32_t first_site_of_line(const struct profile *profile, int32_t site);
void describe_line(struct page *page, const struct profile *profile, int32_t site);
