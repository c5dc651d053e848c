/* Splits a program's output for comparing. A word is a run of letters and numbers, or any other
 * single character but a blank; in binary output, each byte is one. */
#pragma once
#include <glib.h>
#include <stdbool.h>

struct words {
    const char *blanks, *start, *end; /* the present word, and the blanks before it */
    const char *limit;
    size_t number, line; /* both from 1 */
    bool binary;
};

struct words words_of(GBytes *output, bool binary);
/* False at the end of the output, where the word is empty. */
bool words_next(struct words *words);
bool words_have_same_blanks(const struct words *a, const struct words *b);

/* These give a bit for each number in the word, so that "1920x1080" has two. */
size_t words_numbers(const struct words *word);
/* The numbers that differ. It is all bits if there is only one, or if the letters differ. */
size_t words_difference(const struct words *a, const struct words *b);

/* Whether two texts differ at most in the order of their lines. */
bool lines_are_same_set(GBytes *a, GBytes *b);
