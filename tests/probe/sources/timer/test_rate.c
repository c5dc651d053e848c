#include "probe/sources/timer/rate.h"
#include "tests/support/unit.h"

TEST(a_slow_interrupt_lowers_the_rate) {
    assert_int_equal(rate_within_budget(997, 6000), 997);
    assert_int_equal(rate_within_budget(997, 7500), 751);
    assert_int_equal(rate_within_budget(997, 11000), 499);
    assert_int_equal(rate_within_budget(997, 25000), 251);
    assert_int_equal(rate_within_budget(997, 100000), 251);
}

TEST(an_event_that_cannot_be_opened_leaves_the_usual_rate) {
    uint64_t interrupt = rate_measure_interrupt((struct perf_event_attr){.type = UINT32_MAX});
    assert_int_equal(rate_within_budget(997, interrupt), 997);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_interrupt_lowers_the_rate),
        cmocka_unit_test(an_event_that_cannot_be_opened_leaves_the_usual_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
