#include "cli/tune/expectation.h"
#include "cli/tune/verdict.h"
#include "tests/support/unit.h"

#include <math.h>

/* A noisy machine: a drifting speed, jitter, and now and then a long stall. */
static double noisy(GRand *random, double seconds, double drift) {
    double stall = g_rand_double(random) < 0.1 ? g_rand_double_range(random, 1, 3) : 1;
    return seconds * drift * stall * g_rand_double_range(random, 0.95, 1.05);
}

static int count_verdicts(double new_seconds, enum speed_change wanted, size_t *pairs) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int count = 0;
    for (int trial = 0; trial < 1000; trial++) {
        struct timings timings = {0};
        for (; timings.pairs < timings_pairs_for(1) && !timings_are_plain(&timings);
             timings.pairs++) {
            double drift = 1 + 0.3 * sin(trial + (double)timings.pairs / 3);
            timings.old[timings.pairs] = noisy(random, 1, drift);
            timings.new[timings.pairs] = noisy(random, new_seconds, drift);
        }
        count += timings_judge(&timings).change == wanted;
        *pairs = timings.pairs;
    }
    return count;
}

TEST(noise_is_not_taken_for_a_change) {
    size_t pairs;
    assert_in_range(count_verdicts(1, SPEED_UNCLEAR, &pairs), 990, 1000);
}

TEST(real_changes_show_through_noise) {
    size_t pairs;
    assert_in_range(count_verdicts(0.85, SPEED_FASTER, &pairs), 900, 1000);
    assert_in_range(count_verdicts(1.2, SPEED_SLOWER, &pairs), 900, 1000);
    assert_int_equal(count_verdicts(0.2, SPEED_FASTER, &pairs), 1000);
    assert_int_equal(pairs, 8);
}

static bool with_output(bool learn, struct expectation *expectation, const char *text,
                        GError **error) {
    g_autoptr(GBytes) output = g_bytes_new(text, strlen(text));
    return learn ? expectation_learn(expectation, output)
                 : expectation_check(expectation, output, error);
}

TEST(only_words_that_vary_are_forgiven) {
    g_autoptr(GBytes) first = g_bytes_new_static("done\nsum 42 in 1.5 s\n", 21);
    SCOPED(expectation) expectation = expectation_new(first);
    assert_false(with_output(false, expectation, "done\nsum 42 in 0.7 s\n", NULL));
    assert_false(with_output(false, expectation, "done sum 42 in 1.5 s\n", NULL));
    assert_true(with_output(true, expectation, "done\nsum 42 in 1.62 s\n", NULL));
    assert_true(with_output(false, expectation, "done\nsum 42 in 0.7 s\n", NULL));
    assert_false(with_output(false, expectation, "done\nsum 42 in", NULL));

    g_autoptr(GError) error = NULL;
    assert_false(with_output(false, expectation, "done\nsum 43 in 0.7 s\n", &error));
    assert_string_equal(error->message, "the output changed: line 2 had '42' and now has '43'");
    assert_false(with_output(true, expectation, "done\n", NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_is_not_taken_for_a_change),
        cmocka_unit_test(real_changes_show_through_noise),
        cmocka_unit_test(only_words_that_vary_are_forgiven),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
