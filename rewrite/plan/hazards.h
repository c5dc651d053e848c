/* The warnings that go with a patch. */
#pragma once
#include "rewrite/lexer/hazard_search.h"

#include "rewrite/files/patch.h"

GArray *hazards_new(void);
void hazards_add(GArray *hazards, bool silent, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds what was found, and what follows from the type alone. */
void hazard_search_report(const struct hazard_search *search, GArray *hazards);
