#include "cli/options/suggest.h"

#include <stdbool.h>
#include <stdint.h>

enum { NAME_LENGTH_MAX = 32, PREFIX_LENGTH_MIN = 3, LETTERS_A_SLIP = 3 };

/* Letters added, left out, changed or swapped with the next. */
static size_t count_slips(const char *a, const char *b) {
    size_t rows = strlen(a), columns = strlen(b);
    if (rows >= NAME_LENGTH_MAX || columns >= NAME_LENGTH_MAX)
        return NAME_LENGTH_MAX;
    size_t slips[NAME_LENGTH_MAX][NAME_LENGTH_MAX] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                slips[i][j] = i + j;
                continue;
            }
            size_t fewest = MIN(slips[i - 1][j], slips[i][j - 1]) + 1;
            fewest = MIN(fewest, slips[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                fewest = MIN(fewest, slips[i - 2][j - 2] + 1);
            slips[i][j] = fewest;
        }
    }
    return slips[rows][columns];
}

const char *suggest_among(const char *typed, const GPtrArray *names) {
    g_autofree char *lower = g_ascii_strdown(typed, -1);
    const char *best = NULL;
    size_t fewest = SIZE_MAX;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        size_t slips = count_slips(lower, name);
        bool is_close = slips <= strlen(name) / LETTERS_A_SLIP ||
                        (strlen(lower) >= PREFIX_LENGTH_MIN && g_str_has_prefix(name, lower));
        if (*name && is_close && slips < fewest) {
            best = name;
            fewest = slips;
        }
    }
    return best;
}
