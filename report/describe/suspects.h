/* Lines that were suspected of sharing and made no finding. */
#pragma once
#include "report/describe/describe.h"

struct acquittal_words {
    const char *name;  /* as the JSON spells it */
    const char *brief; /* for a table */
    const char *why;
};

struct acquittal_words acquittal_words_of(enum acquittal acquittal);

void describe_suspect(struct page *page, const struct profile *profile, int32_t index);
/* A heading, and a sentence on each of the costliest `count`. */
void describe_suspects(struct page *page, const struct profile *profile, size_t count);
