#include "cli/tune/expectation.h"

enum { VARYING_WORDS_MAX = 100000, WORD_SHOWN = 40 };

struct expectation {
    GBytes *output;
    GHashTable *varying; /* word numbers */
};

struct words {
    const char *start, *end, *limit;
    size_t line;
};

static struct words words_of(GBytes *output) {
    size_t size;
    const char *text = g_bytes_get_data(output, &size);
    text = text ? text : "";
    return (struct words){text, text, text + size, 1};
}

/* At the end of the output, the word is empty. */
static bool next_word(struct words *words) {
    for (; words->end < words->limit && g_ascii_isspace(*words->end); words->end++)
        words->line += *words->end == '\n';
    words->start = words->end;
    while (words->end < words->limit && !g_ascii_isspace(*words->end))
        words->end++;
    return words->end > words->start;
}

static bool same_word(const struct words *a, const struct words *b) {
    return a->end - a->start == b->end - b->start && !memcmp(a->start, b->start, a->end - a->start);
}

struct expectation *expectation_new(GBytes *output) {
    struct expectation *expectation = g_new(struct expectation, 1);
    *expectation = (struct expectation){g_bytes_ref(output), g_hash_table_new(NULL, NULL)};
    return expectation;
}

void expectation_free(struct expectation *expectation) {
    g_bytes_unref(expectation->output);
    g_hash_table_unref(expectation->varying);
    g_free(expectation);
}

bool expectation_learn(struct expectation *expectation, GBytes *output) {
    struct words old = words_of(expectation->output), new = words_of(output);
    for (size_t number = 0;; number++) {
        bool has_old = next_word(&old), has_new = next_word(&new);
        if (!has_old || !has_new)
            return has_old == has_new;
        if (!same_word(&old, &new))
            g_hash_table_add(expectation->varying, GSIZE_TO_POINTER(number));
        if (expectation_varying_words(expectation) > VARYING_WORDS_MAX)
            return false;
    }
}

unsigned expectation_varying_words(const struct expectation *expectation) {
    return g_hash_table_size(expectation->varying);
}

bool expectation_check(const struct expectation *expectation, GBytes *output, GError **error) {
    struct words old = words_of(expectation->output), new = words_of(output);
    for (size_t number = 0;; number++) {
        bool has_old = next_word(&old), has_new = next_word(&new);
        if (!has_old && !has_new)
            return expectation_varying_words(expectation) ||
                   g_bytes_equal(expectation->output, output) ||
                   fail(error, "the white space in the output changed");
        if (has_old != has_new ||
            (!same_word(&old, &new) &&
             !g_hash_table_contains(expectation->varying, GSIZE_TO_POINTER(number))))
            return fail(error, "the output changed: line %zu had '%.*s' and now has '%.*s'",
                        old.line, (int)MIN(old.end - old.start, WORD_SHOWN), old.start,
                        (int)MIN(new.end - new.start, WORD_SHOWN), new.start);
    }
}
