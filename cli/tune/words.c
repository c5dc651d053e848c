#include "cli/tune/words.h"

#include <stdint.h>
#include <zlib.h>

struct words words_of(GBytes *output, bool binary) {
    size_t size;
    const char *text = g_bytes_get_data(output, &size);
    text = text ? text : "";
    return (struct words){text, text, text, text + size, 0, 1, binary};
}

static const char *skip_digits(const char *at, const char *limit) {
    while (at < limit && g_ascii_isdigit(*at))
        at++;
    return at;
}

/* Past the digits that follow `mark`, or else `at`. */
static const char *skip_digits_after(const char *mark, const char *at, const char *limit) {
    size_t length = strlen(mark);
    bool found = (size_t)(limit - at) > length && !g_ascii_strncasecmp(at, mark, length) &&
                 g_ascii_isdigit(at[length]);
    return found ? skip_digits(at + length, limit) : at;
}

/* As in 1,250,000. */
static const char *skip_thousands(const char *at, const char *limit) {
    enum { GROUP = sizeof ",000" - 1, GROUPS_MAX = 6 };
    for (int i = 0; i < GROUPS_MAX && skip_digits_after(",", at, limit) - at == GROUP; i++)
        at += GROUP;
    return at;
}

/* Past the number that starts here, such as -1.5e-07, or else `at`. */
static const char *skip_number(const char *at, const char *limit) {
    const char *end = skip_digits(skip_digits_after("-", at, limit), limit);
    if (end == at)
        return at;
    end = skip_digits_after(".", skip_thousands(end, limit), limit);
    return skip_digits_after("e+", skip_digits_after("e-", end, limit), limit);
}

static const char *skip_letters(const char *at, const char *limit) {
    while (at < limit && g_ascii_isalpha(*at))
        at++;
    return at;
}

bool words_next(struct words *words) {
    const char *at = words->blanks = words->end, *limit = words->limit;
    words->line += !words->binary && words->start < at && *words->start == '\n';
    while (!words->binary && at < limit && (*at == ' ' || *at == '\t'))
        at++;
    words->start = at;
    if (!words->binary)
        for (at = skip_number(at, limit); at < limit && g_ascii_isalnum(*at);)
            at = g_ascii_isdigit(*at) ? skip_number(at, limit) : skip_letters(at, limit);
    /* With no blank before it, a comma more likely parts two columns. */
    if (words->blanks == words->start && at > words->start)
        at = memchr(words->start, ',', at - words->start) ?: at;
    words->end = at + (at == words->start && at < limit);
    words->number++;
    return words->end > words->start;
}

static bool same_text(const char *a, const char *a_end, const char *b, const char *b_end) {
    return a_end - a == b_end - b && !memcmp(a, b, a_end - a);
}

bool words_have_same_blanks(const struct words *a, const struct words *b) {
    return same_text(a->blanks, a->start, b->blanks, b->start);
}

static size_t bit_of(unsigned number) {
    return (size_t)1 << MIN(number, sizeof(size_t) * CHAR_BIT - 1);
}

size_t words_numbers(const struct words *word) {
    size_t bits = 0;
    const char *at = skip_letters(word->start, word->end), *end;
    for (unsigned count = 0; (end = skip_number(at, word->end)) > at; count++) {
        bits |= bit_of(count);
        at = skip_letters(end, word->end);
    }
    return bits;
}

size_t words_difference(const struct words *a, const struct words *b) {
    if (same_text(a->start, a->end, b->start, b->end))
        return 0;
    /* The unit of a single number may vary with it, as in 1.2s and 900ms. */
    size_t numbers = words_numbers(a), bits = 0;
    if (numbers <= 1 || numbers != words_numbers(b))
        return SIZE_MAX;
    const char *x = a->start, *y = b->start;
    for (unsigned count = 0; x < a->end || y < b->end; count++) {
        const char *x_number = skip_letters(x, a->end), *y_number = skip_letters(y, b->end);
        if (!same_text(x, x_number, y, y_number))
            return SIZE_MAX;
        x = skip_number(x_number, a->end);
        y = skip_number(y_number, b->end);
        bits |= same_text(x_number, x, y_number, y) ? 0 : bit_of(count);
    }
    return bits;
}

/* A sum does not depend on the order. Each term is scrambled, as a CRC alone is linear. */
static uint64_t sum_of_line_hashes(GBytes *text) {
    size_t size;
    const unsigned char *at = g_bytes_get_data(text, &size);
    uint64_t sum = 0;
    for (size_t length; size; at += length, size -= length) {
        const unsigned char *end = memchr(at, '\n', size);
        length = end ? (size_t)(end - at) + 1 : size;
        uint64_t hash = (uint64_t)adler32_z(1, at, length) << 32 | crc32_z(0, at, length);
        hash *= UINT64_C(0x9e3779b97f4a7c15);
        sum += hash ^ hash >> 29;
    }
    return sum;
}

bool lines_are_same_set(GBytes *a, GBytes *b) {
    return g_bytes_get_size(a) == g_bytes_get_size(b) &&
           sum_of_line_hashes(a) == sum_of_line_hashes(b);
}
