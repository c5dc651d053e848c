#include "core/machine/speeds.h"
#include "tests/support/unit.h"

#include <math.h>

enum { MB = 1 << 20 };
/* Its latency rises to memory's between 16 and 64 MB, where page walks add 20 ns. */
static const struct speeds SHARED = {.cycle = 300,
                                     .fault = 900000,
                                     .window = 200,
                                     .at = {{{500, 500, 500, 1000}, 1, 1},
                                            {{1000, 1000, 1000, 4000}, 1, 1},
                                            {{1000, 1000, 1000, 4000}, 1, 1},
                                            {{1000, 1000, 1000, 8000}, 1, 1},
                                            {{2000, 2000, 2000, 20000}, 1, 1},
                                            {{2000, 2000, 2000, 25000}, 1, 1},
                                            {{8000, 9000, 12000, 100000}, 3000, 20000},
                                            {{8000, 9000, 13000, 110000}, 3000, 20000}}};

static double latency(const struct speeds *speeds, double bytes) {
    return speeds_line(speeds, &GEOMETRY_TYPICAL, WALK_SERIAL, bytes) +
           speeds_page(speeds, &GEOMETRY_TYPICAL, WALK_SERIAL, bytes / 4096);
}

TEST(speeds_lie_between_those_measured) {
    assert_float_equal(latency(&SHARED, 1), 0, 0.001);
    assert_float_equal(latency(&SHARED, 32 * MB), 49, 0.001);
    assert_float_equal(latency(&SHARED, 1e12), 109, 0.001);
    assert_float_equal(speeds_bandwidth(&SHARED, 64 * MB) / 1e9, 8, 0.001);
}

TEST(a_page_walk_costs_what_huge_pages_were_seen_to_save) {
    assert_float_equal(speeds_page(&SHARED, &GEOMETRY_TYPICAL, WALK_SERIAL, 16384), 20, 0.001);
    assert_float_equal(speeds_page(&SHARED, &GEOMETRY_TYPICAL, WALK_SCATTERED, 16384), 3, 0.001);
    assert_float_equal(speeds_page(&SHARED, &GEOMETRY_TYPICAL, WALK_SERIAL, 1000), 0, 0.001);
}

TEST(an_unmeasured_machine_goes_by_its_caches) {
    const struct speeds none = {0};
    assert_float_equal(latency(&none, (double)GEOMETRY_TYPICAL.l1.size), 0, 0.001);
    assert_in_range(latency(&none, 1e12), 70, 100);
    assert_true(isnan(speeds_bandwidth(&none, MB)));
}

TEST(a_shared_cache_counts_as_far_as_it_helps) {
    struct geometry told = GEOMETRY_TYPICAL;
    told.llc.size = 300ULL * MB;
    assert_in_range(speeds_usable_geometry(&SHARED, told).llc.size, 16 * MB, 24 * MB);
    assert_int_equal(speeds_usable_geometry(&(struct speeds){0}, told).llc.size, told.llc.size);
    told.llc.size = 8ULL * MB;
    assert_int_equal(speeds_usable_geometry(&SHARED, told).llc.size, told.llc.size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(speeds_lie_between_those_measured),
        cmocka_unit_test(a_page_walk_costs_what_huge_pages_were_seen_to_save),
        cmocka_unit_test(an_unmeasured_machine_goes_by_its_caches),
        cmocka_unit_test(a_shared_cache_counts_as_far_as_it_helps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
