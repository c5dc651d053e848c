#include "core/base/list.h"
#include "core/recording/recording.h"
#include "probe/watch/handovers.h"
#include "tests/support/unit.h"

/* A letter is a thread's access: upper case writes. They are added backwards, as order is by time.
 */
static struct recording *replay(const char *accesses) {
    SCOPED(handovers) handovers = handovers_new();
    for (size_t i = strlen(accesses); i--;) {
        struct touch touch = {.tid = g_ascii_tolower(accesses[i]),
                              .ip = accesses[i],
                              .address = 64,
                              .size = 8,
                              .access = g_ascii_isupper(accesses[i]) ? ACCESS_WRITE : ACCESS_READ};
        handovers_add(handovers, i, &touch);
    }
    struct recording *recording = recording_new();
    handovers_put(handovers, (struct burst){.line = 64}, 0, recording_sink(recording));
    return recording;
}

static uint64_t count_handovers(const char *accesses) {
    SCOPED(recording) recording = replay(accesses);
    return g_array_index(recording->bursts, struct burst, 0).handovers;
}

TEST(one_thread_or_only_readers_hand_nothing_over) {
    assert_int_equal(count_handovers(""), 0);
    assert_int_equal(count_handovers("AaAaA"), 0);
    assert_int_equal(count_handovers("abcabc"), 0);
}

TEST(a_write_on_either_side_hands_the_line_over) {
    assert_int_equal(count_handovers("ABAB"), 3);
    assert_int_equal(count_handovers("bA"), 1);
    assert_int_equal(count_handovers("Aab"), 1);
    assert_int_equal(count_handovers("AbAb"), 3);
}

TEST(readers_keep_their_copies_until_the_next_write) {
    assert_int_equal(count_handovers("Abcbcabc"), 2);
    assert_int_equal(count_handovers("AbcbcAbc"), 5);
}

TEST(like_accesses_add_up_in_one_touch) {
    SCOPED(recording) recording = replay("AAbbbAb");
    assert_int_equal(recording->touches->len, 2);
    ARRAY_EACH(struct touch, touch, recording->touches) {
        assert_int_equal(touch->count, touch->tid == 'a' ? 3 : 4);
        assert_int_equal(touch->handovers, touch->tid == 'a' ? 1 : 2);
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
