/* The profile's stacks as trees of functions. */
#pragma once
#include "report/describe/describe.h"

/* From a function, or for PLACE_NONE from each thread's start, down to the fields. */
struct table *list_callees(const struct profile *profile, struct place from);
/* From a field, a type's fields, a finding or a function, up to each thread's start. */
struct table *list_callers(const struct profile *profile, struct place of);
const char *calls_remark(const struct profile *profile);

/* The main branches of list_callers; nothing if there is no stack. */
void describe_callers(struct page *page, const struct profile *profile, struct place of);
/* The fields that a function reaches, itself or through others. */
void describe_function(struct page *page, const struct view_context *view, int32_t frame);
