/* What a session has tried and kept, to tell at its end. */
#pragma once
#include "cli/tune/verdict.h"
#include "rewrite/files/patch.h"

struct summary {
    GPtrArray *lines; /* one for each piece of advice, and its warnings */
    GPtrArray *hints; /* what the user can do next */
    unsigned kept;
    GArray *changes; /* struct file_change, from the original source to the present one */
    char *root;      /* the folder that their diff applies from */
    /* Of all that was kept. It has no pairs while that has not been timed as a whole. */
    struct speed_verdict whole;
};

struct summary *summary_new(void);
void summary_free(struct summary *summary);
DEFINE_SCOPED(summary, summary_free)

/* `fate` is "skipped" or "undone". */
void summary_note(struct summary *summary, const char *fate, const char *title);
/* `patch` is NULL for an edit by hand. */
void summary_note_kept(struct summary *summary, const char *title, const struct patch *patch,
                       const struct speed_verdict *verdict);
/* Adds the struct file_change of a change that was kept, whose own diff applies from `root`. */
void summary_add_changes(struct summary *summary, const GArray *changes, const char *root);
/* The same hint is given only once. */
void summary_hint(struct summary *summary, const char *format, ...) G_GNUC_PRINTF(2, 3);
void summary_print(const struct summary *summary);
