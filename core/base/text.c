#include "core/base/text.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

static bool steers_terminal(gunichar c) {
    GUnicodeType type = g_unichar_type(c);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

static char *escape(const char *raw, bool keep_lines) {
    size_t plain = 0;
    while (g_ascii_isprint(raw[plain]))
        plain++;
    GString *safe = g_string_new_len(raw, (gssize)plain);
    for (raw += plain; *raw;) {
        gunichar c = g_utf8_get_char_validated(raw, -1);
        bool valid = c < (gunichar)-2;
        if (valid && (!steers_terminal(c) || (keep_lines && (c == '\n' || c == '\t')))) {
            g_string_append_unichar(safe, c);
            raw = g_utf8_next_char(raw);
        } else {
            g_string_append_printf(safe, "\\x%02x", (unsigned char)*raw++);
        }
    }
    return g_string_free(safe, false);
}

char *text_printable(const char *raw) {
    return escape(raw, false);
}

char *text_printable_lines(const char *raw) {
    return escape(raw, true);
}

static struct short_text scaled(double value, double step, const char *const units[5]) {
    int unit = 0;
    for (; value >= 999.5 && unit < 4; unit++)
        value /= step;
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.3g%s", value, units[unit]);
    return result;
}

struct short_text text_bytes(double bytes) {
    return scaled(bytes, 1024, (const char *[]){" B", " KB", " MB", " GB", " TB"});
}

double count_roughly(double count) {
    double step = pow(10, MAX(floor(log10(count)) - 1, 0));
    return count > 0 ? round(count / step) * step : count;
}

double bytes_roughly(double bytes) {
    double unit = pow(1024, floor(log(MAX(bytes, 1) * 1.03) / log(1024)));
    return count_roughly(100 * bytes / unit) / 100 * unit;
}

struct short_text text_bytes_roughly(double bytes) {
    return text_bytes(bytes_roughly(bytes));
}

struct short_text text_count(double count) {
    return scaled(count, 1000, (const char *[]){"", "k", "M", "G", "T"});
}
