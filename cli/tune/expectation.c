#include "cli/tune/expectation.h"

#include "cli/tune/words.h"

enum { VARYING_WORDS_MAX = 100000, WORD_SHOWN = 40 };
/* A binary output in which more than one byte in this many varies has no fixed format. */
enum { BYTES_PER_VARYING_MIN = 4 };

struct expectation {
    GBytes *output;
    bool binary;
    GHashTable *varying;       /* word number to the parts of it that vary */
    GHashTable *varying_lines; /* their blanks vary too, where columns are padded */
    GHashTable *moving;        /* text to count: varying words that have only changed places */
    bool same_words;           /* all outputs had as many words, on the same lines */
    bool same_lines;           /* all had the same lines, in whatever order */
    bool varies;
};

static GHashTable *counts_new(void) {
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static size_t count_of(GHashTable *counts, const void *text) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(counts, text));
}

/* Borrows the word's text. */
static void count_word(GHashTable *counts, const struct words *word) {
    GBytes *text = g_bytes_new_static(word->start, word->end - word->start);
    g_hash_table_insert(counts, text, GSIZE_TO_POINTER(count_of(counts, text) + 1));
}

struct expectation *expectation_new(GBytes *output) {
    size_t size;
    const char *text = g_bytes_get_data(output, &size);
    bool binary = size && memchr(text, '\0', size);
    struct expectation *expectation = g_new(struct expectation, 1);
    *expectation = (struct expectation){.output = g_bytes_ref(output),
                                        .binary = binary,
                                        .varying = g_hash_table_new(NULL, NULL),
                                        .varying_lines = g_hash_table_new(NULL, NULL),
                                        .moving = counts_new(),
                                        .same_words = true,
                                        .same_lines = !binary};
    return expectation;
}

void expectation_free(struct expectation *expectation) {
    g_bytes_unref(expectation->output);
    g_hash_table_unref(expectation->varying);
    g_hash_table_unref(expectation->varying_lines);
    g_hash_table_unref(expectation->moving);
    g_free(expectation);
}

static size_t varying_parts(const struct expectation *expectation, const struct words *word) {
    return GPOINTER_TO_SIZE(
        g_hash_table_lookup(expectation->varying, GSIZE_TO_POINTER(word->number)));
}

static bool line_varies(const struct expectation *expectation, size_t line) {
    return g_hash_table_contains(expectation->varying_lines, GSIZE_TO_POINTER(line));
}

/* For comparing with `moving`. That is usually empty, which saves a pass over the output. */
static GHashTable *count_varying(const struct expectation *expectation, GBytes *output) {
    GHashTable *counts = counts_new();
    if (!g_hash_table_size(expectation->moving))
        return counts;
    for (struct words word = words_of(output, expectation->binary); words_next(&word);)
        if (varying_parts(expectation, &word))
            count_word(counts, &word);
    return counts;
}

static gboolean has_other_count(void *text, void *count, void *counts) {
    return count_of(counts, text) != GPOINTER_TO_SIZE(count);
}

static bool learn_words(struct expectation *expectation, GBytes *output) {
    struct words old = words_of(expectation->output, expectation->binary);
    struct words new = words_of(output, expectation->binary);
    size_t most =
        expectation->binary ? g_bytes_get_size(output) / BYTES_PER_VARYING_MIN : G_MAXSIZE;
    for (bool more = true; more;) {
        more = words_next(&old);
        if (more != words_next(&new) || old.line != new.line)
            return false;
        size_t parts = words_difference(&old, &new);
        if (parts && !varying_parts(expectation, &old))
            count_word(expectation->moving, &old);
        if (parts)
            g_hash_table_insert(expectation->varying, GSIZE_TO_POINTER(old.number),
                                GSIZE_TO_POINTER(parts | varying_parts(expectation, &old)));
        if (parts || !words_have_same_blanks(&old, &new))
            g_hash_table_add(expectation->varying_lines, GSIZE_TO_POINTER(old.line));
        if (g_hash_table_size(expectation->varying) > MIN(most, VARYING_WORDS_MAX))
            return false;
    }
    /* Where timed lines come in any order, their results seem to vary too, but are all there. */
    g_autoptr(GHashTable) counts = count_varying(expectation, output);
    g_hash_table_foreach_remove(expectation->moving, has_other_count, counts);
    return true;
}

void expectation_learn(struct expectation *expectation, GBytes *output) {
    if (g_bytes_equal(expectation->output, output))
        return;
    expectation->varies = true;
    expectation->same_lines =
        expectation->same_lines && lines_are_same_set(expectation->output, output);
    expectation->same_words = expectation->same_words && learn_words(expectation, output);
}

/* As when threads print their results. By position, those would all pass for values that vary. */
static bool is_shuffled(const struct expectation *expectation) {
    return expectation->varies && expectation->same_lines;
}

bool expectation_is_comparable(const struct expectation *expectation) {
    return expectation->same_lines || expectation->same_words;
}

bool expectation_has_results(const struct expectation *expectation) {
    if (!expectation_is_comparable(expectation))
        return false;
    if (expectation->binary || is_shuffled(expectation))
        return true;
    for (struct words word = words_of(expectation->output, false); words_next(&word);)
        if (line_varies(expectation, word.line)
                ? words_numbers(&word) & ~varying_parts(expectation, &word)
                : !g_ascii_isspace(*word.start))
            return true;
    return false;
}

static void subtract_count(G_GNUC_UNUSED void *text, void *count, void *total) {
    *(unsigned *)total -= GPOINTER_TO_UINT(count);
}

char *expectation_describe_gaps(const struct expectation *expectation) {
    unsigned count = g_hash_table_size(expectation->varying);
    g_hash_table_foreach(expectation->moving, subtract_count, &count);
    bool moves = g_hash_table_size(expectation->moving);
    if (is_shuffled(expectation))
        return g_strdup(" (but for the order of its lines)");
    if (!count)
        return g_strdup(moves ? " (but for the order of some values)" : "");
    return g_strdup_printf(" (but for %u %s%s that var%s%s)", count,
                           expectation->binary ? "byte" : "value", count == 1 ? "" : "s",
                           count == 1 ? "ies" : "y", moves ? ", and the order of others" : "");
}

static bool fail_on_word(const struct words *old, const struct words *new, GError **error) {
    if (old->binary)
        return fail(error, "it differs at byte %zu", old->number);
    return fail(error, "line %zu had '%.*s' and now has '%.*s'", old->line,
                (int)MIN(old->end - old->start, WORD_SHOWN), old->start,
                (int)MIN(new->end - new->start, WORD_SHOWN), new->start);
}

static bool check_moving(const struct expectation *expectation, GBytes *output, GError **error) {
    g_autoptr(GHashTable) counts = count_varying(expectation, output);
    for (struct words old = words_of(expectation->output, expectation->binary); words_next(&old);) {
        if (!varying_parts(expectation, &old))
            continue;
        g_autoptr(GBytes) text = g_bytes_new_static(old.start, old.end - old.start);
        if (count_of(counts, text) >= count_of(expectation->moving, text))
            continue;
        return old.binary ? fail(error, "the value at byte %zu is gone", old.number)
                          : fail(error, "line %zu had '%.*s', which is gone", old.line,
                                 (int)MIN(old.end - old.start, WORD_SHOWN), old.start);
    }
    return true;
}

bool expectation_check(const struct expectation *expectation, GBytes *output, GError **error) {
    if (!expectation_is_comparable(expectation) || g_bytes_equal(expectation->output, output))
        return true;
    if (is_shuffled(expectation))
        return lines_are_same_set(expectation->output, output) || fail(error, "it has other lines");
    struct words old = words_of(expectation->output, expectation->binary);
    struct words new = words_of(output, expectation->binary);
    for (bool more = true; more;) {
        more = words_next(&old);
        if (more != words_next(&new) || old.line != new.line ||
            words_difference(&old, &new) & ~varying_parts(expectation, &old))
            return fail_on_word(&old, &new, error);
        if (!words_have_same_blanks(&old, &new) && !line_varies(expectation, old.line))
            return fail(error, "line %zu is spaced differently", old.line);
    }
    return !g_hash_table_size(expectation->moving) || check_moving(expectation, output, error);
}
