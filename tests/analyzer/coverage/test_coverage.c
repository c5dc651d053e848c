/* Timer recordings that are made by hand, so that the schedule is exact. */
#include "analyzer/coverage/coverage.h"
#include "tests/support/unit.h"

#include <signal.h>

enum { PID = 100, OTHER_PID = 200, PERIOD = 250000, SLICE = 12, CODE = 0x1000, JIT = 0x2000 };
enum { DATA = 0x10000, ELSEWHERE = 0x80000, SEGMENT = 0x4000, LINE = 64 };

#define ADD(kind, ...) recording_add(recording, &(struct record){kind, __VA_ARGS__})

static void start_program(struct recording *recording, uint32_t pid, uint64_t tick) {
    ADD(RECORD_EXEC, .exec = {tick * PERIOD, pid});
    ADD(RECORD_THREAD, .thread = {tick * PERIOD, pid, pid, .name = "prog"});
    ADD(RECORD_MAPPING, .mapping = {tick * PERIOD, pid, 0, CODE, JIT, 0});
}

static struct recording *timer_run(void) {
    struct recording *recording = recording_new();
    ADD(RECORD_RUN, .run = {.frequency = 4000, .geometry = GEOMETRY_TYPICAL});
    ADD(RECORD_MODULE, .module = {.path = "/bin/prog", .build_id = ""});
    ADD(RECORD_RUN_END, .run_end = {0});
    start_program(recording, PID, 0);
    return recording;
}

static void start_thread(struct recording *recording, uint32_t tid, uint64_t tick) {
    ADD(RECORD_THREAD, .thread = {tick * PERIOD, PID, tid, .name = ""});
}

static struct sample writer(uint32_t tid, uint16_t cpu) {
    return (struct sample){.pid = PID,
                           .tid = tid,
                           .cpu = cpu,
                           .ip = CODE,
                           .address = DATA + tid * LINE,
                           .access = ACCESS_WRITE};
}

static void work(struct recording *recording, struct sample sample, uint64_t from, uint64_t ticks) {
    for (uint64_t tick = from; tick < from + ticks; tick++) {
        sample.time = tick * PERIOD + sample.tid;
        ADD(RECORD_SAMPLE, .sample = sample);
    }
}

static void take_turns(struct recording *recording, struct sample a, struct sample b) {
    for (uint64_t turn = 0; turn < 80; turn++)
        work(recording, turn % 2 ? a : b, turn * SLICE, SLICE);
}

static struct recording *two_threads(struct sample a, struct sample b) {
    struct recording *recording = timer_run();
    work(recording, a, 0, 1000);
    work(recording, b, 0, 1000);
    return recording;
}

/* Takes the recording. */
static void expect(struct recording *taken, const struct sample_filter *filter, enum seen seen,
                   const char *why) {
    SCOPED(recording) recording = taken;
    SCOPED(profile) profile = profile_new();
    profile->run = recording->run;
    coverage_judge(profile, recording, filter, 0);
    if (!strstr(profile->coverage.sharing.why, why) || profile->coverage.sharing.seen != seen)
        fail_msg("seen %d: %s", profile->coverage.sharing.seen, profile->coverage.sharing.why);
    assert_int_equal(profile->coverage.gain.seen == SEEN_ALL, seen == SEEN_ALL);
}

TEST(clean_schedules_are_seen_whole) {
    expect(two_threads(writer(1, 0), writer(2, 1)), NULL, SEEN_ALL, "");

    struct recording *helped = timer_run();
    start_thread(helped, 1, 0);
    work(helped, writer(PID, 0), 0, 1000);
    expect(helped, NULL, SEEN_ALL, "");

    struct recording *joined = timer_run();
    for (uint32_t tid = 1; tid < 4; tid++) {
        work(joined, writer(PID, 0), tid * 600UL, 100);
        start_thread(joined, tid, tid * 600UL + 101);
        work(joined, writer(tid, 0), tid * 600UL + 101, 490);
    }
    expect(joined, NULL, SEEN_ALL, "");
}

TEST(threads_that_took_turns_are_not) {
    for (uint16_t cpu = 0; cpu < 2; cpu++) {
        struct recording *recording = timer_run();
        take_turns(recording, writer(PID, 0), writer(1, cpu));
        expect(recording, NULL, cpu ? SEEN_PART : SEEN_NONE, "at the same time");
    }

    struct recording *starved = timer_run();
    start_thread(starved, 1, 0);
    start_thread(starved, 2, 0);
    work(starved, writer(1, 0), 0, 500);
    work(starved, writer(2, 0), 500, 500);
    expect(starved, NULL, SEEN_NONE, "never ran at the same time");
}

TEST(a_third_thread_elsewhere_does_not_vouch_for_two_on_one_cpu) {
    struct recording *recording = timer_run();
    struct sample neighbour = writer(2, 0);
    neighbour.address = writer(1, 0).address + 8;
    take_turns(recording, writer(1, 0), neighbour);
    work(recording, writer(3, 1), 0, 1000);
    expect(recording, NULL, SEEN_PART, "took turns on one CPU");
}

TEST(samples_count_for_their_own_program_alone) {
    struct recording *recording = timer_run();
    work(recording, writer(PID, 0), 0, 8000);
    start_program(recording, PID, 8000);
    start_thread(recording, 1, 8001);
    expect(recording, NULL, SEEN_PART, "too few samples in prog");

    struct sample in_kernel = writer(PID, 0);
    in_kernel.flags = SAMPLE_IN_KERNEL;
    work(recording = timer_run(), in_kernel, 0, 8000);
    expect(recording, NULL, SEEN_NONE, "too few samples");

    work(recording = timer_run(), writer(PID, 0), 0, 8000);
    start_thread(recording, 1, 8000);
    start_thread(recording, 2, 8000);
    expect(recording, NULL, SEEN_PART, "side by side");
}

TEST(samples_must_show_accesses) {
    struct sample a = writer(1, 0), b = writer(2, 1);
    a.address = b.address = 0;
    expect(two_threads(a, b), NULL, SEEN_NONE, "have an address");
    a.access = b.access = 0;
    expect(two_threads(a, b), NULL, SEEN_ALL, "");
    a.flags = SAMPLE_UNDECIDED;
    b.ip = JIT;
    expect(two_threads(a, b), NULL, SEEN_PART, "do not show an access");
}

TEST(losses_and_crashes_leave_a_part) {
    struct recording *recording = two_threads(writer(1, 0), writer(2, 1));
    recording->lost = 1000;
    expect(recording, NULL, SEEN_PART, "33% of the samples were lost");
    (recording = two_threads(writer(1, 0), writer(2, 1)))->end.wait_status = SIGSEGV;
    expect(recording, NULL, SEEN_PART, "signal 11");
    (recording = two_threads(writer(1, 0), writer(2, 1)))->end.wait_status = SIGTERM;
    expect(recording, NULL, SEEN_ALL, "");
}

TEST(without_data_mappings_forks_share_if_each_has_its_own_bytes_of_a_line) {
    for (uint64_t offset = 0; offset <= 8; offset += 8) {
        struct sample child = writer(PID, 1);
        child.pid = child.tid = OTHER_PID;
        child.address += offset;
        struct recording *recording = two_threads(writer(PID, 0), child);
        ADD(RECORD_FORK, .fork = {1, OTHER_PID, PID});
        expect(recording, NULL, offset ? SEEN_PART : SEEN_ALL, offset ? "share memory" : "");
    }
}

/* A fork, whose page at `address` is the parent's at DATA if `backing` is 1. */
static struct sample forked(struct recording *recording, uint16_t cpu, uint32_t backing,
                            uint64_t address, uint64_t tick) {
    recording->run.abilities |= RUN_SEES_SHARED_MEMORY;
    ADD(RECORD_DATA_MAPPING, .mapping = {0, PID, 1, DATA, DATA + SEGMENT, 0});
    ADD(RECORD_FORK, .fork = {tick * PERIOD + 1, OTHER_PID, PID});
    ADD(RECORD_DATA_MAPPING,
        .mapping = {tick * PERIOD + 2, OTHER_PID, backing, address, address + SEGMENT, 0});
    struct sample child = writer(PID, cpu);
    child.pid = child.tid = OTHER_PID;
    child.address += address - DATA + 8;
    return child;
}

TEST(processes_in_one_backing_are_judged_as_threads_are) {
    struct recording *recording = timer_run();
    work(recording, writer(PID, 0), 0, 1000);
    work(recording, forked(recording, 1, 1, DATA, 0), 0, 1000);
    expect(recording, NULL, SEEN_ALL, "");

    recording = timer_run();
    take_turns(recording, writer(PID, 0), forked(recording, 0, 1, ELSEWHERE, 0));
    expect(recording, NULL, SEEN_NONE,
           "prog (process 100) and the processes that share its memory never ran at the same time");

    recording = timer_run();
    work(recording, writer(PID, 0), 0, 1000);
    work(recording, forked(recording, 1, 1, DATA, 970), 970, 30);
    expect(recording, NULL, SEEN_PART, "side by side");

    /* The parent only prepares the memory. */
    recording = timer_run();
    work(recording, writer(PID, 0), 0, 500);
    work(recording, forked(recording, 0, 1, DATA, 500), 500, 500);
    expect(recording, NULL, SEEN_ALL, "");
}

TEST(processes_in_other_backings_or_private_memory_may_take_turns) {
    for (uint32_t backing = 0; backing <= 2; backing += 2) {
        struct recording *recording = timer_run();
        take_turns(recording, writer(PID, 0), forked(recording, 0, backing, DATA, 0));
        expect(recording, NULL, SEEN_ALL, "");
    }
}

TEST(a_line_of_two_processes_on_one_cpu_is_known_by_its_backing) {
    struct recording *recording = timer_run();
    take_turns(recording, writer(PID, 0), forked(recording, 0, 1, ELSEWHERE, 0));
    work(recording, writer(3, 1), 0, 1000);
    expect(recording, NULL, SEEN_PART, "share its memory took turns on one CPU");
}

TEST(a_filter_must_keep_processes_that_share_memory_together) {
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_vals(pids, &(uint32_t){PID}, 1);
    for (uint32_t backing = 1; backing <= 2; backing++) {
        struct recording *recording = timer_run();
        work(recording, writer(PID, 0), 0, 1000);
        work(recording, forked(recording, 1, backing, DATA, 0), 0, 1000);
        expect(recording, &(struct sample_filter){.pids = pids},
               backing == 1 ? SEEN_PART : SEEN_ALL, backing == 1 ? "leaves out process 200" : "");
    }
}

/* Half of the run is memory cost. */
static void expect_of_suspect(enum acquittal acquittal, double share, uint32_t abilities,
                              const char *why) {
    SCOPED(recording) recording = two_threads(writer(1, 0), writer(2, 1));
    SCOPED(profile) profile = profile_new();
    profile->run = recording->run;
    profile->run.abilities = abilities;
    profile->totals.memory_share = 0.5;
    PROFILE_RESERVE(profile, profile->suspects, 1);
    profile->suspects.items[0] = (struct suspect_lines){acquittal, PID, DATA, .share = share};
    coverage_judge(profile, recording, NULL, 0);
    assert_int_equal(profile->coverage.sharing.seen, why ? SEEN_PART : SEEN_ALL);
    assert_non_null(strstr(profile->coverage.sharing.why, why ?: ""));
}

TEST(a_costly_suspect_that_was_not_cleared_leaves_a_part) {
    expect_of_suspect(ACQUITTAL_UNDECIDED, 0.09, RUN_WATCHES, "to tell; record a longer run");
    expect_of_suspect(ACQUITTAL_UNDECIDED, 0.09, 0, "to tell; record with watchpoints");
    expect_of_suspect(ACQUITTAL_NOT_TOUCHED, 0.09, RUN_WATCHES, "line 0x10000 is costly");
    expect_of_suspect(ACQUITTAL_UNDECIDED, 0.07, RUN_WATCHES, NULL);
    expect_of_suspect(ACQUITTAL_NOT_TOUCHED, 0.07, RUN_WATCHES, NULL);
    expect_of_suspect(ACQUITTAL_NO_TRANSFERS, 0.9, RUN_WATCHES, NULL);
    expect_of_suspect(ACQUITTAL_HANDED_OVER, 0.9, RUN_WATCHES, NULL);
}

TEST(a_filter_must_keep_the_threads_together) {
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_vals(tids, &(uint32_t){1}, 1);
    expect(two_threads(writer(1, 0), writer(2, 1)), &(struct sample_filter){.tids = tids},
           SEEN_PART, "--tid leaves out thread 2");
    expect(two_threads(writer(1, 0), writer(2, 1)), &(struct sample_filter){.from = 500UL * PERIOD},
           SEEN_ALL, "");
    struct recording *recording = two_threads(writer(1, 0), writer(2, 1));
    work(recording, writer(PID, 0), 1000, 1000);
    expect(recording, &(struct sample_filter){.from = 1000UL * PERIOD}, SEEN_PART, "the filter");
}

TEST(unnamed_cost_hides_gains_but_not_sharing) {
    SCOPED(recording) recording = two_threads(writer(1, 0), writer(2, 1));
    SCOPED(profile) profile = profile_new();
    profile->run = recording->run;
    profile->totals = (struct totals){.weight = 1e9, .named_share = 0.03};
    coverage_judge(profile, recording, NULL, 0);
    assert_int_equal(profile->coverage.sharing.seen, SEEN_ALL);
    assert_int_equal(profile->coverage.gain.seen, SEEN_PART);
    assert_non_null(strstr(profile->coverage.gain.why, "most of the memory cost has no name"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clean_schedules_are_seen_whole),
        cmocka_unit_test(threads_that_took_turns_are_not),
        cmocka_unit_test(a_third_thread_elsewhere_does_not_vouch_for_two_on_one_cpu),
        cmocka_unit_test(samples_count_for_their_own_program_alone),
        cmocka_unit_test(samples_must_show_accesses),
        cmocka_unit_test(losses_and_crashes_leave_a_part),
        cmocka_unit_test(without_data_mappings_forks_share_if_each_has_its_own_bytes_of_a_line),
        cmocka_unit_test(processes_in_one_backing_are_judged_as_threads_are),
        cmocka_unit_test(processes_in_other_backings_or_private_memory_may_take_turns),
        cmocka_unit_test(a_line_of_two_processes_on_one_cpu_is_known_by_its_backing),
        cmocka_unit_test(a_filter_must_keep_processes_that_share_memory_together),
        cmocka_unit_test(a_costly_suspect_that_was_not_cleared_leaves_a_part),
        cmocka_unit_test(a_filter_must_keep_the_threads_together),
        cmocka_unit_test(unnamed_cost_hides_gains_but_not_sharing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
