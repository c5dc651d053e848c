/* The one GError domain. A message names the cause and then the remedy:
 * "cannot run ./game: no such file; check the path". */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define DODPROF_ERROR (g_quark_from_static_string("dodprof"))

enum error_code {
    ERROR_FAILED,
    ERROR_USAGE,       /* the command line is wrong: exit status 2 */
    ERROR_UNAVAILABLE, /* this machine or user cannot use a source, so another may be tried */
    ERROR_CANCELLED,
};

/* Sets the error and yields false, for `return fail(error, ...)`. */
#define fail(error, ...) fail_with(error, ERROR_FAILED, __VA_ARGS__)
#define fail_with(error, code, ...) (g_set_error(error, DODPROF_ERROR, code, __VA_ARGS__), false)
