/* Writes constants as clang does in the arguments of a template. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Appends "3UL", "'a'" or "true". False, with nothing added, for a type that needs a cast. */
bool literal_append(GString *text, const char *type, uint64_t value);
