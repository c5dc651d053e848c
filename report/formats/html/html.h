/* A profile as one web page that loads nothing. */
#pragma once
#include "core/base/error.h"
#include "report/describe/describe.h"

/* For one piece of advice: its diff, or else why there is none. Each may be NULL. */
struct shown_patch {
    char *diff, *remark;
};

bool html_check_output(const char *path, GError **error);
/* `patches` has one for each piece of advice. */
bool html_write(const struct view_context *view, const struct shown_patch *patches,
                const char *path, GError **error);
