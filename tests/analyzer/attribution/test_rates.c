#include "analyzer/attribution/rates.h"
#include "tests/support/unit.h"

#include <math.h>

enum { FREQUENCY = 1000, PERIOD = 1000000 };
static const struct linked_address INNER = {NULL, 0x100}, OUTER = {NULL, 0x200},
                                   SITE = {NULL, 0x110}, NOWHERE = {NULL, 0};
/* 100 samples, between which it went on by 50,000 iterations each time. */
static const struct pace STEADY = {.samples = 100,
                                   .timed = {90, 5},
                                   .iterations = 90ULL * 50000,
                                   .nanoseconds = 90ULL * PERIOD,
                                   .uneven = {10, 1}};

TEST(a_long_loop_is_timed_by_its_counter) {
    struct rates *rates = rates_new(FREQUENCY);
    rates_add_pace(rates, INNER, NOWHERE, &STEADY);
    struct loop_rate rate = rates_of_loop(rates, INNER);
    assert_true(rate.is_measured);
    assert_float_equal(rate.nanoseconds, 20, 0.01);
    assert_float_equal(rate.iterations, 5e6, 1);
    rates_free(rates);
}

TEST(a_loop_in_step_with_the_timer_is_not_believed) {
    struct rates *rates = rates_new(FREQUENCY);
    struct pace aliased = STEADY;
    aliased.uneven = (struct pairs){10, 10};
    rates_add_pace(rates, INNER, NOWHERE, &aliased);
    assert_true(isnan(rates_of_loop(rates, INNER).nanoseconds));
    rates_free(rates);
}

TEST(a_brief_loop_is_counted_by_the_one_around_it) {
    struct rates *rates = rates_new(FREQUENCY);
    rates_add_pace(rates, OUTER, NOWHERE, &STEADY);
    rates_add_pace(rates, INNER, OUTER,
                   &(struct pace){.samples = 50, .bounded = 50, .left = 100, .timed = {0, 40}});
    struct loop_rate rate = rates_of_loop(rates, INNER);
    assert_false(rate.is_measured);
    assert_float_equal(rate.trips, 5, 0.01);
    assert_float_equal(rate.nanoseconds, 2, 0.01);
    rates_free(rates);
}

TEST(the_time_to_its_end_leaves_out_a_hit_and_an_outlier) {
    struct rates *rates = rates_new(FREQUENCY);
    for (uint32_t i = 1; i <= 12; i++)
        rates_add_hit(rates, SITE, INNER,
                      &(struct hit){.left = 500 * i, .rest = i == 5 ? 900000 : 6000 + 1500 * i});
    assert_float_equal(rates_of_loop(rates, INNER).nanoseconds, 3, 0.01);
    rates_free(rates);
}

TEST(hits_tell_how_often_an_access_runs_in_an_iteration) {
    for (uint32_t every = 3; every <= 3000; every *= 1000) {
        struct rates *rates = rates_new(FREQUENCY);
        for (uint32_t i = 1; i <= 90; i++)
            rates_add_hit(rates, SITE, OUTER,
                          &(struct hit){.advance = i % every == 0, .flags = HIT_ADVANCED});
        assert_true(rates_of_site(rates, SITE).runs == (every == 3 ? 3 : INFINITY));
        rates_free(rates);
    }
}

TEST(a_loop_is_not_timed_by_its_few_slow_runs) {
    struct rates *rates = rates_new(FREQUENCY);
    struct pace seldom = STEADY;
    seldom.samples *= 10;
    rates_add_pace(rates, INNER, NOWHERE, &seldom);
    assert_true(isnan(rates_of_loop(rates, INNER).nanoseconds));
    rates_free(rates);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_loop_is_timed_by_its_counter),
        cmocka_unit_test(a_loop_in_step_with_the_timer_is_not_believed),
        cmocka_unit_test(a_brief_loop_is_counted_by_the_one_around_it),
        cmocka_unit_test(the_time_to_its_end_leaves_out_a_hit_and_an_outlier),
        cmocka_unit_test(hits_tell_how_often_an_access_runs_in_an_iteration),
        cmocka_unit_test(a_loop_is_not_timed_by_its_few_slow_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
