#include "probe/live/perf_open.h"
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

TEST(the_usual_rate_stays_well_under_the_kernels_limit) {
    assert_int_equal(rate_within_limit(3989, 100000), 3989);
    assert_int_equal(rate_within_limit(3989, 3000), 1499);
    assert_int_equal(rate_within_limit(997, 1000), 499);
    assert_int_equal(rate_within_limit(997, 1), 1);
}

TEST(root_is_told_of_a_capability_that_is_enough) {
    assert_non_null(strstr(privilege_remedy(true, 2), "PERFMON"));
    assert_non_null(strstr(privilege_remedy(true, 3), "SYS_ADMIN"));
    assert_null(strstr(privilege_remedy(true, 4), "sudo"));
    assert_string_equal(privilege_remedy(false, 4), "use sudo");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_interrupt_lowers_the_rate),
        cmocka_unit_test(the_usual_rate_stays_well_under_the_kernels_limit),
        cmocka_unit_test(root_is_told_of_a_capability_that_is_enough),
        cmocka_unit_test(an_event_that_cannot_be_opened_leaves_the_usual_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
