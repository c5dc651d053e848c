#include "core/machine/speeds.h"
#include "tests/support/unit.h"

enum { MB = 1 << 20 };
/* Its latency rises to memory's between 16 and 64 MB. */
static const struct speeds SHARED = {300,
                                     900000,
                                     {1000, 4000, 4000, 8000, 20000, 25000, 100000, 110000},
                                     {500, 1000, 1000, 1000, 2000, 2000, 8000, 8000}};

TEST(speeds_lie_between_those_measured) {
    assert_float_equal(speeds_latency(&SHARED, 1), 1, 0.001);
    assert_float_equal(speeds_latency(&SHARED, 32 * MB), 50, 0.001);
    assert_float_equal(speeds_latency(&SHARED, 1e12), 110, 0.001);
    assert_float_equal(speeds_bandwidth(&SHARED, 64 * MB) / 1e9, 8, 0.001);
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
        cmocka_unit_test(a_shared_cache_counts_as_far_as_it_helps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
