/* The program's own frames, and what made the slow ones slow. */
#pragma once
#include "report/describe/describe.h"

/* A row for them all, and then the slowest. */
struct table *list_slow_frames(const struct profile *profile);
/* The figures, the fields of the slow frames, and so many of the slowest. */
void describe_frames(struct page *page, const struct profile *profile, size_t slowest);
void describe_slow_frame(struct page *page, const struct profile *profile, int32_t index);
