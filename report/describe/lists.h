/* A profile's lists as tables. Each borrows from the profile. */
#pragma once
#include "report/describe/describe.h"

/* What is most worth a look, best first: advice, sharing, the hottest fields, and warnings. */
struct table *list_findings(const struct scene *scene);
struct table *list_types(const struct scene *scene);
/* With the holes between them. */
struct table *list_members(const struct scene *scene, int32_t type);
/* The costliest `count` fields, and then the unnamed share. */
struct table *list_fields(const struct scene *scene, size_t count);
struct table *list_loops(const struct scene *scene);
/* Some loops, each with the facts of its walk over one type. */
struct table *list_loops_over(const struct scene *scene, int32_t type, const int32_t *loops,
                              size_t count);
struct table *list_sharing(const struct scene *scene);
/* The advice, and then what to leave alone. */
struct table *list_advice(const struct scene *scene);

/* What a share is, or what the columns of list_fields are, and how they were come by. */
const char *list_share_remark(enum source source);
const char *list_fields_remark(enum source source);
