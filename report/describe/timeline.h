/* The run over time. */
#pragma once
#include "report/describe/describe.h"

/* The slice that starts at `mark` is picked out. */
struct table *list_slices(const struct profile *profile, double mark);
/* A strip for each of the costliest fields and threads, and for phases and sharing. */
void describe_timeline(struct page *page, const struct profile *profile, bool is_roomy);
void describe_slice(struct page *page, const struct profile *profile, int32_t slice);
void describe_phases(struct page *page, const struct profile *profile);
