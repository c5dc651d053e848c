/* Makes text from a target safe to show, and writes quantities as people read them. */
#pragma once
#include <stdint.h>

/* Valid UTF-8 in which every control or direction character is spelled as an escape such as \x1b.
 * The caller frees it. Applying it twice changes nothing more. */
char *text_printable(const char *raw);
/* The same, but newlines and tabs stay. */
char *text_printable_lines(const char *raw);

struct short_text {
    char text[24];
};
/* "248 B", "1.5 KB", "142 MB": powers of 1024, up to three digits. */
struct short_text text_bytes(double bytes);
/* The same with two digits, for an estimate: "19 MB", "180 MB". */
struct short_text text_bytes_roughly(double bytes);
double bytes_roughly(double bytes);
/* To two digits. */
double count_roughly(double count);
/* "950", "24.1M": powers of 1000. */
struct short_text text_count(double count);
