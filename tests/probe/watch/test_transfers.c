#include "core/base/list.h"
#include "core/recording/recording.h"
#include "probe/watch/transfers.h"
#include "tests/support/unit.h"

/* A letter is a thread's access: upper case writes. They are added backwards, as order is by time.
 */
static struct recording *replay(const char *accesses) {
    SCOPED(transfer_counter) transfers = transfer_counter_new(64);
    for (size_t i = strlen(accesses); i--;) {
        struct touch touch = {.tid = g_ascii_tolower(accesses[i]),
                              .ip = accesses[i],
                              .address = 64,
                              .size = 8,
                              .access = g_ascii_isupper(accesses[i]) ? ACCESS_WRITE : ACCESS_READ};
        transfer_counter_add(transfers, i, touch.tid, &touch);
    }
    struct recording *recording = recording_new();
    transfer_counter_put(transfers, (struct burst){.line = 64}, 0, recording_sink(recording));
    return recording;
}

static uint64_t count_transfers(const char *accesses) {
    SCOPED(recording) recording = replay(accesses);
    return g_array_index(recording->bursts, struct burst, 0).transfers;
}

TEST(one_thread_or_only_readers_hand_nothing_over) {
    assert_int_equal(count_transfers(""), 0);
    assert_int_equal(count_transfers("AaAaA"), 0);
    assert_int_equal(count_transfers("abcabc"), 0);
}

TEST(a_write_on_either_side_hands_the_line_over) {
    assert_int_equal(count_transfers("ABAB"), 3);
    assert_int_equal(count_transfers("bA"), 1);
    assert_int_equal(count_transfers("Aab"), 1);
    assert_int_equal(count_transfers("AbAb"), 3);
}

TEST(readers_keep_their_copies_until_the_next_write) {
    assert_int_equal(count_transfers("Abcbcabc"), 2);
    assert_int_equal(count_transfers("AbcbcAbc"), 5);
}

TEST(like_accesses_add_up_in_one_touch) {
    SCOPED(recording) recording = replay("AAbbbAb");
    assert_int_equal(recording->touches->len, 2);
    ARRAY_EACH(struct touch, touch, recording->touches) {
        assert_int_equal(touch->count, touch->tid == 'a' ? 3 : 4);
        assert_int_equal(touch->transfers, touch->tid == 'a' ? 1 : 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_or_only_readers_hand_nothing_over),
        cmocka_unit_test(a_write_on_either_side_hands_the_line_over),
        cmocka_unit_test(readers_keep_their_copies_until_the_next_write),
        cmocka_unit_test(like_accesses_add_up_in_one_touch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
