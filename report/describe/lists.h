/* A profile's lists as tables. Each borrows from the profile. */
#pragma once
#include "report/describe/describe.h"

/* What is most worth a look, best first: advice, sharing, the hottest fields, and warnings. */
struct table *list_findings(const struct view_context *view);
struct table *list_types(const struct view_context *view);
/* With the holes between them. */
struct table *list_members(const struct view_context *view, int32_t type);
/* The costliest `count` fields, and then the unnamed share. */
struct table *list_fields(const struct view_context *view, size_t count);
struct table *list_loops(const struct view_context *view);
/* Some loops, each with the facts of its walk over one type. */
struct table *list_loops_over(const struct view_context *view, int32_t type, const int32_t *loops,
                              size_t count);
/* The findings, and then the suspects. */
struct table *list_sharing(const struct view_context *view);
/* The advice, and then what to leave alone. */
struct table *list_advice(const struct view_context *view);

/* What a share is, or what the columns of list_fields are, and how they were come by. */
const char *list_share_remark(enum source source);
const char *list_fields_remark(const struct profile *profile);
