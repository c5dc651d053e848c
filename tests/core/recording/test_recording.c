#include "core/recording/recording.h"
#include "tests/support/unit.h"

#define ADD(recording, record_kind, ...)                                                           \
    recording_add(recording, &(struct record){.kind = record_kind, __VA_ARGS__})

TEST(dangling_references_are_refused) {
    SCOPED(recording) recording = recording_new();
    assert_false(ADD(recording, RECORD_SAMPLE, .sample.callers = 1));
    assert_false(ADD(recording, RECORD_COUNTER_SET, .counter_set.callers = 1));
    assert_false(ADD(recording, RECORD_TOUCH, .touch.burst = 0));
    assert_false(ADD(recording, RECORD_MAPPING, .mapping.end = 1));
    assert_false(ADD(recording, RECORD_RUN, .run.source = 9));
    assert_true(ADD(recording, RECORD_CALLERS, .callers.count = 99));
    assert_true(ADD(recording, RECORD_SAMPLE, .sample.callers = 1));
    assert_int_equal(g_array_index(recording->callers, struct callers, 1).count, CALLERS_MAX);
}

TEST(impossible_values_are_left_out) {
    SCOPED(recording) recording = recording_new();
    ADD(recording, RECORD_MODULE, .module.build_id = "../../etc");
    ADD(recording, RECORD_RUN, .run.geometry.line_size = 0);
    assert_string_equal(g_array_index(recording->modules, struct module, 0).build_id, "");
    assert_int_equal(recording->run.geometry.line_size, 64);
    ADD(recording, RECORD_SAMPLE, .sample.access = 0xf0 | ACCESS_WRITE);
    assert_int_equal(g_array_index(recording->samples, struct sample, 0).access, ACCESS_WRITE);
}

TEST(a_source_goes_on_after_a_trim) {
    SCOPED(recording) recording = recording_new();
    ADD(recording, RECORD_THREAD, .thread = {.time = 0, .tid = 7, .name = "audio"});
    for (uint32_t time = 0; time < 10; time++) {
        ADD(recording, RECORD_THREAD, .thread = {.time = time, .tid = 7, .tls_base = time});
        ADD(recording, RECORD_SAMPLE, .sample.time = time);
        ADD(recording, RECORD_BURST, .burst = {.time = time, .line = time});
        assert_true(ADD(recording, RECORD_TOUCH, .touch = {.burst = time, .address = time}));
        recording_trim(recording, MAX(time, 2) - 2);
    }
    assert_false(ADD(recording, RECORD_TOUCH, .touch.burst = 3));
    SCOPED(recording) copy = recording_copy(recording);
    recording_free(g_steal_pointer(&recording));

    assert_int_equal(copy->samples->len, 3);
    assert_int_equal(copy->touches->len, 3);
    const struct touch *touch = &g_array_index(copy->touches, struct touch, 1);
    assert_int_equal(g_array_index(copy->bursts, struct burst, touch->burst).line, touch->address);
    assert_int_equal(copy->threads->len, 4);
    assert_string_equal(g_array_index(copy->threads, struct thread, 0).name, "audio");
    assert_int_equal(g_array_index(copy->threads, struct thread, 0).tls_base, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dangling_references_are_refused),
        cmocka_unit_test(impossible_values_are_left_out),
        cmocka_unit_test(a_source_goes_on_after_a_trim),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
