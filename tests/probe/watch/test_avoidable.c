/* Which transfers padding would end, and which accesses make none. */
#include "core/base/list.h"
#include "core/recording/recording.h"
#include "probe/watch/transfers.h"
#include "tests/support/unit.h"

enum { LINE = 64, ROUNDS = 10, R = ACCESS_READ, W = ACCESS_WRITE };

struct step {
    uint32_t tid, cpu, offset;
    uint16_t size;
    uint8_t access;
};

/* The steps repeat ROUNDS times. */
static void expect(uint64_t transfers, uint64_t avoidable, const struct step *steps) {
    SCOPED(transfer_counter) counter = transfer_counter_new(LINE);
    uint64_t time = 0;
    for (int round = 0; round < ROUNDS; round++)
        for (const struct step *step = steps; step->tid; step++)
            transfer_counter_add(counter, time++, step->cpu,
                                 &(struct touch){.tid = step->tid,
                                                 .ip = step - steps,
                                                 .address = LINE + step->offset,
                                                 .size = step->size,
                                                 .access = step->access});
    SCOPED(recording) recording = recording_new();
    assert_int_equal(
        transfer_counter_put(counter, (struct burst){.line = LINE}, 0, recording_sink(recording)),
        transfers);
    struct touch sum = {0};
    ARRAY_EACH(const struct touch, touch, recording->touches) {
        sum.count += touch->count;
        sum.transfers += touch->transfers;
        sum.avoidable += touch->avoidable;
    }
    assert_int_equal(sum.count, time);
    assert_int_equal(sum.transfers, transfers);
    assert_int_equal(sum.avoidable, avoidable);
}
#define EXPECT(transfers, avoidable, ...)                                                          \
    expect(transfers, avoidable, (const struct step[]){__VA_ARGS__, {0}})

TEST(all_are_avoidable_between_separate_bytes) {
    EXPECT(19, 19, {1, 0, 0, 8, W}, {2, 1, 8, 8, W});
    EXPECT(19, 19, {1, 0, 0, 1, W}, {2, 1, 1, 1, R});
}

TEST(none_is_where_a_byte_is_common) {
    EXPECT(19, 0, {1, 0, 0, 8, W}, {2, 1, 0, 8, W});
    EXPECT(19, 0, {1, 0, 0, 8, W}, {2, 1, 7, 1, R});
}

TEST(a_neighbour_adds_avoidable_ones_to_true_sharing) {
    /* The first write to bytes 0 to 7 finds the line with nobody. */
    EXPECT(29, 10, {1, 0, 0, 8, W}, {2, 1, 0, 8, W}, {3, 2, 8, 8, W});
}

TEST(an_access_that_crosses_the_line_counts_up_to_its_end) {
    EXPECT(19, 19, {1, 0, 60, 8, W}, {2, 1, 0, 4, W});
}

TEST(threads_on_one_cpu_move_nothing) {
    EXPECT(0, 0, {1, 0, 0, 8, W}, {2, 0, 8, 8, W});
    EXPECT(19, 19, {1, 0, 0, 8, W}, {2, 0, 8, 8, W}, {3, 1, 16, 8, W});
}

TEST(cpus_with_high_numbers_stay_apart) {
    EXPECT(19, 19, {1, 3, 0, 8, W}, {2, 67, 8, 8, W});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_are_avoidable_between_separate_bytes),
        cmocka_unit_test(none_is_where_a_byte_is_common),
        cmocka_unit_test(a_neighbour_adds_avoidable_ones_to_true_sharing),
        cmocka_unit_test(an_access_that_crosses_the_line_counts_up_to_its_end),
        cmocka_unit_test(threads_on_one_cpu_move_nothing),
        cmocka_unit_test(cpus_with_high_numbers_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
