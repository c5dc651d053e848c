/* How shares, gains and source lines are written, so that every view writes them alike. */
#pragma once
#include "core/base/text.h"
#include "report/page/page.h"

/* "57.2%", "100%", "<0.1%", "0%". */
struct short_text figure_share(double share);
/* "3.1×", "1.08×", "12×". */
struct short_text figure_gain(double ratio);
/* "16.7 ms", "850 us", "1.25 s". */
struct short_text figure_seconds(double seconds);
/* For an offset, where neighbours must not look alike. */
struct short_text figure_exact(double value);
/* Exact below 100,000, and then as "1.2M". */
struct short_text figure_integer(double value);
/* Rounded for "%g". */
double figure_lines(double lines);
/* "s", unless the count is 1. */
const char *figure_plural(double count);
/* "1 line", "3 lines". The noun is a word or two. */
struct short_text figure_counted(double count, const char *noun);

/* The colour of a share of all memory cost. */
enum role figure_role(double share);
void figure_put_bar(struct page *page, enum role role, double share, int width);

/* "game.c:41": the file's own name, and the line unless it is 0. */
int figure_source_width(const char *path, uint32_t line);
void figure_put_source(struct page *page, enum role role, const char *path, uint32_t line,
                       int width);
