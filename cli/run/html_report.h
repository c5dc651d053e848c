#pragma once
#include "core/base/error.h"
#include "core/profile/profile.h"

/* Writes the page, with whatever source lines and diffs can be had on this machine. */
bool html_report_write(const struct profile *profile, const char *path, GError **error);
