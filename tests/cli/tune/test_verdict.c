#include "cli/tune/verdict.h"
#include "tests/support/unit.h"

#include <glib.h>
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
        for (size_t planned = timings_pairs_for(1); timings.pairs < planned;
             timings.pairs++, planned = timings_pairs_wanted(&timings, planned)) {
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
    assert_in_range(count_verdicts(0.93, SPEED_FASTER, &pairs), 850, 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_is_not_taken_for_a_change),
        cmocka_unit_test(real_changes_show_through_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
