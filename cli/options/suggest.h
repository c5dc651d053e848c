/* Guesses which name a mistyped one stands for. */
#pragma once
#include <glib.h>

/* One of the strings in `names`, or NULL if none is close. */
const char *suggest_among(const char *typed, const GPtrArray *names);
