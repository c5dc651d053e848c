/* Go's debug information names a package by its import path, and source by its last word. */
#pragma once

/* "map[string]*url.URL" for "map[string]*net/url.URL", as written in the package of `owner`, which
 * is the full name of a type or variable. The caller frees it. */
char *go_as_written(const char *text, const char *owner);
