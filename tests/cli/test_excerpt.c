#include "cli/run/excerpt.h"
#include "core/base/list.h"
#include "tests/support/unit.h"

enum { MS = 1000000, SAMPLES_MAX = 4000 };

/* One sample a millisecond. The first quarter of each 16 ms is at address 1, and the rest at 2. */
static struct recording *excerpt_of(uint64_t count) {
    SCOPED(recording) whole = recording_new();
    SCOPED(excerpt) excerpt = excerpt_new(SAMPLES_MAX, recording_sink(whole));
    struct record_sink sink = excerpt_sink(excerpt);
    for (uint64_t i = 0; i < count; i++) {
        struct sample sample = {.time = i * MS, .weight = MS, .address = i % 16 < 4 ? 1 : 2};
        sink.put(sink.context, &(struct record){RECORD_SAMPLE, .sample = sample});
        assert_int_equal(whole->samples->len, i + 1);
    }
    return excerpt_finish(excerpt);
}

TEST(a_short_run_is_kept_whole) {
    SCOPED(recording) recording = excerpt_of(SAMPLES_MAX);
    assert_int_equal(recording->samples->len, SAMPLES_MAX);
    assert_int_equal(recording->notes->len, 0);
}

TEST(a_long_run_keeps_its_time_and_its_shares) {
    enum { COUNT = 100000 };
    SCOPED(recording) recording = excerpt_of(COUNT);
    assert_in_range(recording->samples->len, SAMPLES_MAX / 3, SAMPLES_MAX);
    uint64_t total = 0, periodic = 0, first_half = 0;
    ARRAY_EACH(struct sample, sample, recording->samples) {
        total += sample->weight;
        periodic += sample->address == 1 ? sample->weight : 0;
        first_half += sample->time < (uint64_t)COUNT / 2 * MS ? sample->weight : 0;
    }
    assert_in_range(total / MS, COUNT - 1, COUNT);
    assert_in_range(100 * periodic / MS / COUNT, 23, 26);
    assert_in_range(100 * first_half / MS / COUNT, 48, 51);
    assert_non_null(strstr(g_array_index(recording->notes, struct note, 0).text,
                           "of the file's 100000 samples"));
}

TEST(bursts_and_faults_are_bounded_too) {
    enum { COUNT = 100000 };
    SCOPED(recording) whole = recording_new();
    SCOPED(excerpt) excerpt = excerpt_new(SAMPLES_MAX, recording_sink(whole));
    struct record_sink sink = excerpt_sink(excerpt);
    for (uint64_t i = 0; i < COUNT; i++) {
        sink.put(sink.context, &(struct record){RECORD_HIT, .hit.time = i * MS});
        sink.put(sink.context,
                 &(struct record){RECORD_FAULT, .sample = {.time = i * MS, .period = 100}});
    }
    SCOPED(recording) recording = excerpt_finish(excerpt);
    assert_in_range(recording->hits->len + recording->faults->len, 100, SAMPLES_MAX);
    uint64_t faults = 0;
    ARRAY_EACH(struct sample, fault, recording->faults)
        faults += fault->period;
    assert_in_range(faults / 100, COUNT - 10, COUNT);
}

TEST(watchpoint_bursts_are_bounded_and_keep_their_touches) {
    SCOPED(recording) whole = recording_new();
    SCOPED(excerpt) excerpt = excerpt_new(SAMPLES_MAX, recording_sink(whole));
    struct record_sink sink = excerpt_sink(excerpt);
    for (uint32_t i = 0; i < 10000; i++) {
        sink.put(sink.context,
                 &(struct record){RECORD_BURST, .burst = {.time = 10ULL * i * MS, .line = i}});
        for (int k = 0; k < 2; k++)
            sink.put(sink.context, &(struct record){RECORD_TOUCH, .touch = {i, .address = i}});
    }
    SCOPED(recording) recording = excerpt_finish(excerpt);
    assert_in_range(recording->bursts->len, 10, SAMPLES_MAX / 16);
    assert_int_equal(recording->touches->len, 2 * recording->bursts->len);
    ARRAY_EACH(struct touch, touch, recording->touches)
        assert_int_equal(g_array_index(recording->bursts, struct burst, touch->burst).line,
                         touch->address);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_run_is_kept_whole),
        cmocka_unit_test(a_long_run_keeps_its_time_and_its_shares),
        cmocka_unit_test(watchpoint_bursts_are_bounded_and_keep_their_touches),
        cmocka_unit_test(bursts_and_faults_are_bounded_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
