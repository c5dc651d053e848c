#include "core/base/statistics.h"
#include "tests/support/unit.h"

#include <glib.h>
#include <math.h>

TEST(the_median_ignores_order_and_outliers) {
    assert_float_equal(statistics_median((double[]){1000, 1, 2}, 3), 2, 0);
    assert_float_equal(statistics_median((double[]){4, 1, 3, 2}, 4), 2.5, 0);
    assert_float_equal(statistics_median((double[]){7}, 1), 7, 0);
    assert_true(isnan(statistics_median(NULL, 0)));
}

TEST(the_bounds_are_the_ranks_of_the_sign_test) {
    static const struct {
        size_t count, low_rank;
    } table[] = {{1, 1}, {5, 1}, {6, 1}, {8, 1}, {9, 2}, {12, 3}, {20, 6}, {100, 40}, {2000, 956}};
    static double ranks[2000];
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++)
        ranks[i] = i + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        struct interval interval = statistics_interval(ranks, table[i].count);
        assert_int_equal(interval.low, table[i].low_rank);
        assert_int_equal(interval.high, table[i].count + 1 - table[i].low_rank);
    }
}

TEST(the_interval_holds_the_true_ratio_despite_drift_and_spikes) {
    enum { TRIALS = 2000, PAIRS = 10 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int held = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double times[2][PAIRS];
        for (int i = 0; i < PAIRS; i++)
            for (int side = 0; side < 2; side++)
                times[side][i] = (1 + i) * (side ? 1 : 1.5) / g_rand_double_range(random, 0.05, 1);
        struct interval ratio = statistics_ratio(times[0], times[1], PAIRS);
        held += ratio.low <= 1.5 && 1.5 <= ratio.high;
    }
    assert_in_range(held, TRIALS * 95 / 100, TRIALS * 99 / 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_median_ignores_order_and_outliers),
        cmocka_unit_test(the_bounds_are_the_ranks_of_the_sign_test),
        cmocka_unit_test(the_interval_holds_the_true_ratio_despite_drift_and_spikes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
