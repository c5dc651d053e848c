/* Looks through source for code that a change of layout may break. It goes by names, so it can
 * miss a use, and can point at an innocent one. */
#pragma once
#include "cli/patch/editor.h"

struct hazard {
    char *text;
    bool silent; /* the program may go wrong with no sign of it, so a person must decide */
};

GArray *hazards_new(void);
void hazards_add(GArray *hazards, bool silent, const char *format, ...) G_GNUC_PRINTF(3, 4);

struct hazard_search;

/* Borrows the change. `new_align` is the alignment that the struct will have. */
struct hazard_search *hazard_search_new(const struct layout_change *change, uint32_t new_align);
void hazard_search_free(struct hazard_search *search);
DEFINE_SCOPED(hazard_search, hazard_search_free)

/* Give the file with the definition first. `name` is for messages. */
void hazard_search_file(struct hazard_search *search, const char *name, const char *text,
                        size_t size);
/* Adds what was found, and what follows from the type alone. */
void hazard_search_report(const struct hazard_search *search, GArray *hazards);
