#pragma once
#include "report/formats/html/html.h"

#include <jansson.h>

/* What page/types.d.ts declares: the JSON report without its nulls, and a few lists more. */
json_t *page_data(const struct view_context *view, const struct shown_patch *patches);
