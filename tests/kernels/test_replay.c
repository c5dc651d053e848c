/* Generated loops are checked by what they do to memory: an atomic access adds 1 where it lands. */
#include "kernels/replay/replay.h"
#include "tests/support/unit.h"

static const uint8_t COUNTING = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC;

/* One cursor over one array, counting visits in each element's first byte. */
static struct pattern counting_pattern(struct pattern_cursor cursor, uint64_t element_size) {
    return (struct pattern){
        .arrays = {{.element_size = element_size}},
        .array_count = 1,
        .loops = {{.cursors = {cursor},
                   .cursor_count = 1,
                   .accesses = {{.size = 1, .access = COUNTING}},
                   .access_count = 1}},
        .loop_count = 1,
    };
}

static unsigned visits(const struct replay *replay, size_t array, size_t offset) {
    size_t size;
    const uint8_t *bytes = replay_array(replay, array, &size);
    return offset < size ? bytes[offset] : 0;
}

static unsigned all_visits(const struct replay *replay, size_t array) {
    size_t size;
    unsigned total = 0;
    const uint8_t *bytes = replay_array(replay, array, &size);
    for (size_t i = 0; i < size; i++)
        total += bytes[i];
    return total;
}

TEST(a_strided_cursor_follows_its_nested_loops_and_starts_again) {
    struct pattern pattern = counting_pattern(
        (struct pattern_cursor){CURSOR_STRIDED, .levels = {{2, 3}, {3, 1}, {2, 6}}}, 24);
    SCOPED(replay) replay = replay_new(&pattern, 1, NULL);
    static const size_t order[] = {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11};
    for (unsigned pass = 1; pass <= 3; pass++)
        for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
            replay_iteration(replay, 0, 1);
            assert_int_equal(visits(replay, 0, order[i] * 24), pass);
        }
    assert_int_equal(all_visits(replay, 0), 3 * G_N_ELEMENTS(order));
}

TEST(a_listed_cursor_visits_the_same_scattered_elements_each_pass) {
    struct pattern pattern = counting_pattern(
        (struct pattern_cursor){CURSOR_LISTED, .slots = 1000, .count = 100, .prefetch = 8}, 40);
    SCOPED(replay) replay = replay_new(&pattern, 1, NULL);
    replay_iteration(replay, 0, 300);
    for (size_t stretch = 0; stretch < 100; stretch++) {
        unsigned most = 0;
        for (size_t i = 0; i < 10; i++)
            most = MAX(most, visits(replay, 0, (stretch * 10 + i) * 40));
        assert_int_equal(most, 3);
    }
    assert_int_equal(all_visits(replay, 0), 300);
}

TEST(arrays_on_one_random_cursor_are_visited_alike_and_evenly) {
    struct pattern pattern =
        counting_pattern((struct pattern_cursor){CURSOR_RANDOM, .slots = 50}, 4);
    pattern.arrays[pattern.array_count++] = (struct pattern_array){56, .phase = 16};
    pattern.loops[0].accesses[pattern.loops[0].access_count++] =
        (struct pattern_access){.array = 1, .offset = 9, .size = 1, .access = COUNTING};
    SCOPED(replay) replay = replay_new(&pattern, 1, NULL);
    replay_iteration(replay, 0, 5000);
    for (size_t i = 0; i < 50; i++) {
        assert_in_range(visits(replay, 0, i * 4), 60, 140);
        assert_int_equal(visits(replay, 1, i * 56 + 9), visits(replay, 0, i * 4));
    }
    size_t size;
    assert_int_equal((uintptr_t)replay_array(replay, 1, &size) % 64, 16);
}

static struct pattern_cursor any_cursor(GRand *random) {
    struct pattern_cursor cursor = {.kind = g_rand_int_range(random, 0, CURSOR_LISTED + 1)};
    for (int i = g_rand_int_range(random, 0, PATTERN_LEVELS); i >= 0; i--)
        cursor.levels[i] =
            (struct pattern_level){g_rand_int_range(random, 1, 9), g_rand_int_range(random, 1, 30)};
    cursor.slots = g_rand_int_range(random, 1, 300);
    cursor.count = g_rand_int_range(random, 1, cursor.slots + 1);
    cursor.sorted = g_rand_boolean(random);
    cursor.prefetch = g_rand_int_range(random, 0, 3);
    return cursor;
}

/* Array 0 only counts iterations; the others get every kind of access. */
static struct pattern any_pattern(GRand *random) {
    struct pattern pattern = counting_pattern(any_cursor(random), 3);
    struct pattern_loop *loop = pattern.loops;
    while (loop->cursor_count < PATTERN_MAX_CURSORS && g_rand_int_range(random, 0, 4))
        loop->cursors[loop->cursor_count++] = any_cursor(random);
    while (pattern.array_count < 4)
        pattern.arrays[pattern.array_count++].element_size = g_rand_int_range(random, 1, 70);
    while (loop->access_count < PATTERN_MAX_ACCESSES && g_rand_int_range(random, 0, 20))
        loop->accesses[loop->access_count++] = (struct pattern_access){
            .cursor = g_rand_int_range(random, NONE, loop->cursor_count),
            .array = g_rand_int_range(random, 1, pattern.array_count),
            .offset = g_rand_int_range(random, 0, 200),
            .size = 1 << g_rand_int_range(random, 0, 5),
            .access = g_rand_int_range(random, 0, (ACCESS_READ | ACCESS_WRITE) + 1),
            .is_link = g_rand_int_range(random, 0, 5) == 0,
        };
    loop->work = (struct pattern_work){g_rand_int_range(random, 0, 9), 2, 3};
    return pattern;
}

TEST(any_pattern_makes_its_iterations_and_writes_only_within_its_arrays) {
    enum { ITERATIONS = 150, GUARD = 256 };
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int trial = 0; trial < 300; trial++) {
        struct pattern pattern = any_pattern(random);
        SCOPED(replay) replay = replay_new(&pattern, trial, NULL);
        assert_non_null(replay);
        while (replay_fill_some(replay))
            ;
        size_t size;
        uint8_t *counts = replay_array(replay, 0, &size);
        memset(counts, 0, size);
        replay_iteration(replay, 0, ITERATIONS);
        assert_int_equal(all_visits(replay, 0), ITERATIONS);
        const uint8_t *last = replay_array(replay, pattern.array_count - 1, &size);
        assert_memory_equal(last + size, (uint8_t[GUARD]){0}, GUARD);
    }
}

static void assert_refused(struct pattern_cursor cursor, uint64_t element_size) {
    struct pattern pattern = counting_pattern(cursor, element_size);
    g_autoptr(GError) error = NULL;
    assert_null(replay_new(&pattern, 1, &error));
    assert_true(g_error_matches(error, DODPROF_ERROR, ERROR_UNAVAILABLE));
}

TEST(patterns_that_cannot_be_built_are_refused) {
    assert_refused((struct pattern_cursor){CURSOR_RANDOM, .slots = 0}, 8);
    assert_refused((struct pattern_cursor){CURSOR_RANDOM, .slots = 1 << 20}, 1 << 20);
    assert_refused((struct pattern_cursor){CURSOR_RANDOM, .slots = 1}, UINT64_MAX);
    assert_refused((struct pattern_cursor){CURSOR_LISTED, .slots = 4, .count = 5}, 8);
    assert_refused((struct pattern_cursor){CURSOR_STRIDED, .levels = {{4, 0}}}, 8);
    assert_refused((struct pattern_cursor){CURSOR_STRIDED, .levels = {{1, UINT64_MAX}}}, 8);
    assert_refused((struct pattern_cursor){CURSOR_STRIDED, .levels = {{1, 1}, {1 << 24, 1}}}, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_strided_cursor_follows_its_nested_loops_and_starts_again),
        cmocka_unit_test(a_listed_cursor_visits_the_same_scattered_elements_each_pass),
        cmocka_unit_test(arrays_on_one_random_cursor_are_visited_alike_and_evenly),
        cmocka_unit_test(any_pattern_makes_its_iterations_and_writes_only_within_its_arrays),
        cmocka_unit_test(patterns_that_cannot_be_built_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
