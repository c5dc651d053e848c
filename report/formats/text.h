/* The text report: the answer first, then the figures behind it. */
#pragma once
#include "report/describe/describe.h"

struct text_options {
    bool verbose;
    double min_share; /* list all that costs this much; 0 for a short report */
};

void report_text(struct page *page, const struct view_context *view, struct text_options options);
/* Its first lines: the answer, and what it rests on. */
void report_summary(struct page *page, const struct profile *profile);
