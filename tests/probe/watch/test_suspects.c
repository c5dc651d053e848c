#include "probe/target/clock.h"
#include "probe/watch/suspects.h"
#include "tests/support/unit.h"

#include <glib.h>

enum { LINE = 0x10000, OTHER_LINE = 0x20000, PID = 7, NOW = 1000 };

struct seen {
    uint32_t pid, tid;
    uint64_t address;
    uint8_t access;
};

static void see(struct suspects *suspects, uint64_t time, int times, struct seen a, struct seen b) {
    for (int i = 0; i < 2 * times; i++) {
        struct seen seen = i % 2 ? b : a;
        suspects_add(suspects, &(struct sample){.time = time,
                                                .pid = seen.pid,
                                                .tid = seen.tid,
                                                .cpu = seen.tid % 2,
                                                .address = seen.address,
                                                .access = seen.access});
    }
}

static const struct seen writer = {PID, 1, LINE + 8, ACCESS_WRITE};
static const struct seen rival = {PID, 2, LINE + 52, ACCESS_READ};
static const struct seen computing = {PID, 2, 0, 0};

TEST(one_thread_makes_no_suspect_nor_do_two_processes) {
    SCOPED(suspects) suspects = suspects_new(64, NULL);
    struct nomination nomination;
    see(suspects, NOW, 100, writer, writer);
    assert_false(suspects_nominate(suspects, NOW, &nomination));
    see(suspects, NOW, 100, writer, (struct seen){PID + 1, 2, LINE + 16, ACCESS_WRITE});
    assert_false(suspects_nominate(suspects, NOW, &nomination));
}

TEST(old_samples_make_no_suspect) {
    SCOPED(suspects) suspects = suspects_new(64, NULL);
    struct nomination nomination;
    see(suspects, NOW, 100, writer, rival);
    assert_false(suspects_nominate(suspects, 5 * NS_IN_SECOND, &nomination));
}

TEST(a_contested_line_comes_before_a_merely_costly_one) {
    SCOPED(suspects) suspects = suspects_new(64, NULL);
    see(suspects, NOW, 100, (struct seen){PID, 1, OTHER_LINE, ACCESS_WRITE}, computing);
    see(suspects, NOW, 20, writer, rival);
    struct nomination nomination;
    assert_true(suspects_nominate(suspects, NOW, &nomination));
    assert_int_equal(nomination.line.offset, LINE);
    assert_int_equal(nomination.thread_count, 2);
    assert_int_equal(nomination.spans[0].offset, 8);
    assert_int_equal(nomination.spans[1].offset, 48);
}

TEST(bursts_keep_the_sampled_word_cover_the_line_and_then_rest) {
    for (uint32_t line_size = 32; line_size <= 256; line_size *= 2) {
        SCOPED(suspects) suspects = suspects_new(line_size, NULL);
        see(suspects, NOW, 100, writer, computing);
        uint64_t words = 0;
        struct nomination nomination;
        for (size_t bursts = 0; suspects_nominate(suspects, NOW, &nomination); bursts++) {
            assert_true(bursts * (WATCHPOINTS - 1) < line_size / 8);
            /* After a quiet burst it goes last, where its hits cannot stop the others. */
            assert_int_equal(nomination.spans[bursts ? nomination.span_count - 1 : 0].offset,
                             writer.address - LINE);
            for (size_t i = 0; i < nomination.span_count; i++)
                words |= 1ULL << nomination.spans[i].offset / 8;
            suspects_watched(suspects, &nomination, NOW, 0);
        }
        assert_int_equal(words, (1ULL << line_size / 8) - 1);
        assert_true(suspects_nominate(suspects, NS_IN_SECOND / 2, &nomination));
    }
}

TEST(an_unclear_burst_is_repeated_for_longer_but_not_for_ever) {
    SCOPED(suspects) suspects = suspects_new(64, NULL);
    see(suspects, NOW, 100, writer, rival);
    struct nomination tries[4];
    for (size_t i = 0; i < G_N_ELEMENTS(tries); i++) {
        assert_true(suspects_nominate(suspects, NOW, &tries[i]));
        suspects_watched(suspects, &tries[i], NOW, 1);
    }
    assert_int_equal(tries[2].hits_each, 4 * tries[0].hits_each);
    assert_int_equal(tries[2].spans[3].offset, tries[0].spans[3].offset);
    assert_int_equal(tries[3].hits_each, tries[0].hits_each);
    assert_int_not_equal(tries[3].spans[3].offset, tries[0].spans[3].offset);
}

TEST(a_burst_that_missed_is_repeated_as_it_was_until_one_hits) {
    SCOPED(suspects) suspects = suspects_new(64, NULL);
    see(suspects, NOW, 100, writer, rival);
    struct nomination first, next;
    assert_true(suspects_nominate(suspects, NOW, &first));
    for (int i = 0; i < 20; i++) {
        suspects_missed(suspects, &first);
        assert_true(suspects_nominate(suspects, NOW, &next) && next.doubtful);
        assert_int_equal(next.hits_each, first.hits_each);
        assert_int_equal(next.spans[3].offset, first.spans[3].offset);
    }
    suspects_watched(suspects, &next, NOW, CLEAR_TRANSFERS);
    assert_true(suspects_nominate(suspects, NOW, &next) && !next.doubtful);
}

TEST(threads_run_together_only_on_two_cpus_at_once) {
    SCOPED(suspects) suspects = suspects_new(64, NULL);
    assert_false(suspects_ran_together(suspects, 0));
    see(suspects, NOW, 1, writer, rival);
    assert_true(suspects_ran_together(suspects, NOW));
    see(suspects, 2ULL * NOW, 1, writer, (struct seen){PID, writer.tid + 2, 0, 0});
    assert_false(suspects_ran_together(suspects, 2ULL * NOW));
}

TEST(a_narrowed_word_is_watched_in_parts) {
    SCOPED(suspects) suspects = suspects_new(64, NULL);
    see(suspects, NOW, 100, writer, computing);
    struct nomination nomination;
    assert_true(suspects_nominate(suspects, NOW, &nomination));
    struct span word = nomination.spans[1];
    suspects_narrow(suspects, &nomination, word, 2);
    suspects_watched(suspects, &nomination, NOW, 0);
    unsigned parts = 0;
    while (suspects_nominate(suspects, NOW, &nomination)) {
        for (size_t i = 0; i < nomination.span_count; i++)
            parts += nomination.spans[i].offset - word.offset < 8 && nomination.spans[i].size == 2;
        suspects_watched(suspects, &nomination, NOW, 0);
    }
    assert_int_equal(parts, 4);
}

TEST(among_many_threads_those_at_the_line_are_watched) {
    SCOPED(suspects) suspects = suspects_new(64, NULL);
    see(suspects, NOW, 20, writer, rival);
    for (uint32_t tid = 100; tid < 200; tid += 2)
        see(suspects, NOW, 1, (struct seen){PID, tid, 0, 0}, (struct seen){PID, tid + 1, 0, 0});
    struct nomination nomination;
    assert_true(suspects_nominate(suspects, NOW, &nomination));
    assert_int_equal(nomination.thread_count, 8);
    assert_int_equal(nomination.threads[0].tid + nomination.threads[1].tid, writer.tid + rival.tid);
}

TEST(a_resting_line_is_watched_again_when_a_second_thread_comes) {
    SCOPED(suspects) suspects = suspects_new(64, NULL);
    see(suspects, NOW, 100, writer, computing);
    struct nomination nomination;
    while (suspects_nominate(suspects, NOW, &nomination)) {
        assert_false(nomination.is_urgent);
        suspects_watched(suspects, &nomination, NOW, 0);
    }
    see(suspects, NOW, 2, writer, rival);
    assert_true(suspects_nominate(suspects, NOW, &nomination) && nomination.is_urgent);
}

TEST(each_process_is_watched_where_it_has_the_line) {
    SCOPED(address_spaces) data = address_spaces_new();
    address_spaces_add(
        data, &(struct record){RECORD_MAPPING, .mapping = {0, PID, 1, LINE, LINE + 4096, 0}});
    address_spaces_add(data, &(struct record){RECORD_MAPPING, .mapping = {0, PID + 1, 1, OTHER_LINE,
                                                                          OTHER_LINE + 4096, 0}});
    SCOPED(suspects) suspects = suspects_new(64, data);
    see(suspects, NOW, 20, writer, (struct seen){PID + 1, 2, OTHER_LINE + 16, ACCESS_WRITE});
    see(suspects, NOW, 1, (struct seen){PID + 2, 3, LINE, ACCESS_WRITE}, writer);
    struct nomination nomination;
    assert_true(suspects_nominate(suspects, NOW, &nomination) && nomination.doubtful);
    assert_int_equal(nomination.thread_count, 2);
    assert_int_equal(nomination.threads[0].line, LINE);
    assert_int_equal(nomination.threads[1].line, OTHER_LINE);
}

TEST(a_store_before_a_plain_access_is_suspect_only_with_a_rival) {
    SCOPED(suspects) suspects = suspects_new(64, NULL);
    struct nomination nomination;
    for (uint32_t rival_line = OTHER_LINE; rival_line >= LINE; rival_line -= LINE) {
        for (uint32_t i = 0; i < 200; i++)
            suspects_add(suspects, &(struct sample){.time = NOW,
                                                    .pid = PID,
                                                    .tid = 1 + i % 2,
                                                    .store_address = i % 2 ? rival_line + 8 : LINE,
                                                    .access = ACCESS_READ});
        assert_int_equal(suspects_nominate(suspects, NOW, &nomination), rival_line == LINE);
    }
}

TEST(a_thread_is_watched_at_the_mapping_that_it_uses) {
    SCOPED(address_spaces) data = address_spaces_new();
    for (uint64_t start = LINE; start <= OTHER_LINE; start += LINE)
        address_spaces_add(
            data, &(struct record){RECORD_MAPPING, .mapping = {0, PID, 1, start, start + 4096, 0}});
    SCOPED(suspects) suspects = suspects_new(64, data);
    see(suspects, NOW, 20, writer, (struct seen){PID, 2, OTHER_LINE + 16, ACCESS_WRITE});
    struct nomination nomination;
    assert_true(suspects_nominate(suspects, NOW, &nomination));
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(nomination.threads[i].line,
                         nomination.threads[i].tid == 1 ? LINE : OTHER_LINE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_makes_no_suspect_nor_do_two_processes),
        cmocka_unit_test(old_samples_make_no_suspect),
        cmocka_unit_test(a_contested_line_comes_before_a_merely_costly_one),
        cmocka_unit_test(bursts_keep_the_sampled_word_cover_the_line_and_then_rest),
        cmocka_unit_test(an_unclear_burst_is_repeated_for_longer_but_not_for_ever),
        cmocka_unit_test(a_burst_that_missed_is_repeated_as_it_was_until_one_hits),
        cmocka_unit_test(threads_run_together_only_on_two_cpus_at_once),
        cmocka_unit_test(a_narrowed_word_is_watched_in_parts),
        cmocka_unit_test(among_many_threads_those_at_the_line_are_watched),
        cmocka_unit_test(a_resting_line_is_watched_again_when_a_second_thread_comes),
        cmocka_unit_test(each_process_is_watched_where_it_has_the_line),
        cmocka_unit_test(a_store_before_a_plain_access_is_suspect_only_with_a_rival),
        cmocka_unit_test(a_thread_is_watched_at_the_mapping_that_it_uses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
