#include "report/page/figures.h"

#include "report/page/columns.h"

#include <math.h>
#include <stdio.h>

static const double HOT_SHARE = 0.10, WARM_SHARE = 0.02;

G_GNUC_PRINTF(1, 2) static struct short_text short_text(const char *format, ...) {
    struct short_text result;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct short_text figure_share(double share) {
    double percent = 100 * CLAMP(share, 0, 1);
    if (percent > 0 && percent < 0.05)
        return short_text("<0.1%%");
    return short_text("%.*f%%", percent > 0 && percent < 99.95, percent);
}

struct short_text figure_gain(double ratio) {
    return short_text("%.*f×", ratio < 1.195 ? 2 : ratio < 9.95, MIN(ratio, 1e6));
}

struct short_text figure_seconds(double seconds) {
    return seconds >= 0.9995      ? short_text("%.*f s", seconds < 10 ? 2 : 0, seconds)
           : seconds >= 0.0009995 ? short_text("%.3g ms", seconds * 1e3)
                                  : short_text("%.0f us", seconds * 1e6);
}

struct short_text figure_exact(double value) {
    return short_text("%.0f", value);
}

struct short_text figure_integer(double value) {
    return value < 1e5 ? figure_exact(value) : text_count(value);
}

double figure_lines(double lines) {
    return round(100 * lines) / 100;
}

const char *figure_plural(double count) {
    return count == 1 ? "" : "s";
}

struct short_text figure_counted(double count, const char *noun) {
    return short_text("%s %s%s", figure_integer(count).text, noun, figure_plural(count));
}

enum role figure_role(double share) {
    return share >= HOT_SHARE ? ROLE_HOT : share >= WARM_SHARE ? ROLE_WARM : ROLE_COLD;
}

void figure_put_bar(struct page *page, enum role role, double share, int width) {
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int length = ceil(CLAMP(share, 0, 1) * width * 8);
    page_fill_to(page, role, "█", page_column(page) + length / 8);
    page_put(page, role, eighths[length % 8]);
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int figure_source_width(const char *path, uint32_t line) {
    int width = columns_of(base_name(path)) + (line > 0);
    for (; line; line /= 10)
        width++;
    return width;
}

void figure_put_source(struct page *page, enum role role, const char *path, uint32_t line,
                       int width) {
    g_autofree char *text =
        line ? g_strdup_printf("%s:%u", base_name(path), line) : g_strdup(base_name(path));
    page_name(page, role, text, width);
}
