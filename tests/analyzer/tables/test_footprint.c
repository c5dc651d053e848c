/* Footprints of made-up data, whose true size is known. */
#include "analyzer/tables/footprint.h"
#include "tests/support/unit.h"

#include <math.h>

enum { LINE = 64, BURST = 16, BASE = 0x10000000, SEEDS = 20 };

struct data {
    uint32_t lines;
    uint32_t one_in;        /* lines of its span are its own */
    uint32_t stalls_one_in; /* of its lines can be sampled */
    bool is_skewed;
    uint32_t samples, bursts;
    uint32_t hot_lines; /* if not 0, they get nine accesses of ten */
};

static int by_address(const void *left, const void *right) {
    const struct sighting *a = left, *b = right;
    return COMPARE(a->address, b->address) ?: COMPARE(a->burst, b->burst);
}

static struct footprint estimate(struct data data, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct sighting));
    for (uint32_t i = 0; i < data.samples + data.bursts * BURST; i++) {
        uint64_t line = g_rand_int_range(random, 0, (gint32)data.lines);
        line >>= data.is_skewed ? g_rand_int_range(random, 0, 12) : 0;
        line %= data.hot_lines && i % 10 ? data.hot_lines : data.lines;
        line -= i < data.samples ? line % data.stalls_one_in : 0;
        struct sighting sighting = {BASE + line * data.one_in * LINE,
                                    i < data.samples ? 0 : 1 + (i - data.samples) / BURST};
        g_array_append_val(all, sighting);
    }
    g_array_sort(all, by_address);
    struct spread spread = {.all = {(void *)all->data, all->len}};
    return footprint_of(&spread, &(struct coverage){LINE, LINE, 1, 1, false}, &GEOMETRY_TYPICAL);
}

static void assert_mostly_held(struct data data, double widest) {
    int held = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        struct amount bytes = estimate(data, seed).bytes;
        assert_true(bytes.low <= bytes.value && bytes.value <= bytes.high);
        held += bytes.low <= (double)data.lines * LINE && (double)data.lines * LINE <= bytes.high &&
                bytes.high <= widest * bytes.low;
    }
    if (held < SEEDS * 4 / 5)
        fail_msg("%u lines, one in %u: %d of %d", data.lines, data.one_in, held, SEEDS);
}

TEST(the_range_holds_an_array_of_any_size) {
    for (uint32_t lines = 1600; lines < 20000000; lines *= 10)
        assert_mostly_held((struct data){lines, 1, 1, false, 3000, 120, 0}, 3);
}

TEST(sparse_data_is_not_taken_for_its_span) {
    assert_mostly_held((struct data){6000, 64, 1, false, 3000, 120, 0}, 2);
    assert_mostly_held((struct data){60000, 5, 1, false, 3000, 120, 0}, 2);
}

TEST(bursts_correct_samples_that_fall_on_few_lines) {
    struct data data = {100000, 1, 10, false, 3000, 120, 0};
    assert_mostly_held(data, 3);
    data.bursts = 0;
    assert_true(estimate(data, 0).bytes.value < 0.2 * data.lines * LINE);
}

TEST(bursts_alone_give_a_size) {
    assert_mostly_held((struct data){300000, 1, 1, false, 0, 150, 0}, 3);
}

TEST(hot_lines_do_not_hide_the_cold) {
    struct data data = {50000, 1, 1, true, 3000, 120, 0};
    assert_mostly_held(data, 3);
    assert_true(estimate(data, 0).hot_part > 0.2);
    data.is_skewed = false;
    assert_true(estimate(data, 0).hot_part == 0);
}

TEST(a_few_addresses_give_no_size) {
    assert_true(isnan(estimate((struct data){1000, 1, 1, false, 5, 0, 0}, 0).bytes.value));
}

TEST(a_small_hot_part_is_not_taken_for_the_whole) {
    struct data data = {500000, 1, 1, false, 0, 250, 256};
    for (guint32 seed = 0; seed < SEEDS; seed++)
        assert_true(estimate(data, seed).bytes.value > 0.3 * data.lines * LINE);
}

TEST(a_hot_part_shows_in_its_pages_before_any_line_repeats) {
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        struct footprint skewed = estimate((struct data){500000, 1, 1, false, 0, 10, 256}, seed);
        assert_float_equal(skewed.hot_part, 0.85, 0.15);
        assert_true(skewed.hot_bytes < 4 * 256 * LINE &&
                    skewed.bytes.value > 100 * skewed.hot_bytes);
        assert_true(estimate((struct data){500000, 1, 1, false, 0, 10, 0}, seed).hot_part == 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_range_holds_an_array_of_any_size),
        cmocka_unit_test(sparse_data_is_not_taken_for_its_span),
        cmocka_unit_test(bursts_correct_samples_that_fall_on_few_lines),
        cmocka_unit_test(bursts_alone_give_a_size),
        cmocka_unit_test(hot_lines_do_not_hide_the_cold),
        cmocka_unit_test(a_few_addresses_give_no_size),
        cmocka_unit_test(a_small_hot_part_is_not_taken_for_the_whole),
        cmocka_unit_test(a_hot_part_shows_in_its_pages_before_any_line_repeats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
