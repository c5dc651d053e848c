/* An event that cannot follow a task, as IBS before Linux 6.2, with page faults standing in. */
#include "core/base/list.h"
#include "core/recording/recording.h"
#include "probe/sources/sampler.h"
#include "tests/support/unit.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OFFSET = 1234, PAGE = 4096 };

static pid_t start_faulting(char *page) {
    pid_t pid = fork();
    if (pid)
        return pid;
    for (;;) {
        (void)*(volatile char *)(page + OFFSET);
        madvise(page, PAGE, MADV_DONTNEED);
        g_usleep(100);
    }
}

static void expect_only_the_target(enum transport transport) {
    char *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pid_t children[] = {start_faulting(page), start_faulting(page)};
    struct sampled_event event = {.attr = {.type = PERF_TYPE_SOFTWARE,
                                           .config = PERF_COUNT_SW_PAGE_FAULTS,
                                           .sample_period = 1,
                                           .sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC,
                                           .exclude_kernel = true},
                                  .whole_cpu = true,
                                  .access = ACCESS_READ};
    struct sampling_plan plan = {SOURCE_HARDWARE, transport, RUN_SEES_HITM, 1000, &event, 1};
    struct probe_options options = {.pids = children,
                                    .pid_count = 1,
                                    .duration = 0.5,
                                    .geometry = GEOMETRY_TYPICAL,
                                    .leave_signals = true};
    SCOPED(recording) recording = recording_new();
    struct probe_outcome outcome = {0};
    struct session session = {
        .options = &options, .sink = recording_sink(recording), .outcome = &outcome};
    g_autoptr(GError) error = NULL;
    bool recorded = sampler_record(&session, &plan, &error);
    g_free(session.command);
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
        kill(children[i], SIGKILL);
        waitpid(children[i], NULL, 0);
    }
    if (g_error_matches(error, DODPROF_ERROR, ERROR_UNAVAILABLE)) {
        print_message("%s\n", error->message);
        g_clear_error(&error);
        g_clear_pointer(&recording, recording_free);
        skip();
        return;
    }

    assert_true(recorded);
    size_t at_the_page = 0;
    ARRAY_EACH(struct sample, sample, recording->samples) {
        assert_int_equal(sample->pid, children[0]);
        at_the_page += sample->address == (uintptr_t)page + OFFSET && sample->size == 1;
    }
    assert_true(at_the_page > 0);
}

TEST(filtered_in_the_kernel) {
    expect_only_the_target(TRANSPORT_BPF);
}

TEST(filtered_after_the_ring) {
    expect_only_the_target(TRANSPORT_PERF);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filtered_in_the_kernel),
        cmocka_unit_test(filtered_after_the_ring),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
