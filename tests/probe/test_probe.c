/* Samples a real program, through eBPF and through a plain ring, and checks the records. */
#include "core/base/list.h"
#include "core/recording/address_spaces.h"
#include "kernels/timing/landing.h"
#include "probe/bpf/programs.h"
#include "probe/probe.h"
#include "probe/sources/timer/timer.h"
#include "probe/watch/watchpoints.h"
#include "tests/probe/programs/subject.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30, NS_IN_MILLISECOND = 1000000 };

struct trial {
    const char *transport;
    struct probe_options options;
    struct probe_outcome outcome;
    struct recording *recording;
    /* Called after each record. True ends the run, so that no test depends on the machine's pace.
     */
    bool (*seen_enough)(struct trial *trial, const struct record *record);
    int input[2];
    GSubprocess *running;
};

static int set_up(void **state) {
    struct trial *trial = g_new0(struct trial, 1);
    trial->transport = *state;
    trial->recording = recording_new();
    *state = trial;
    int status = pipe2(trial->input, O_CLOEXEC);
    trial->options =
        (struct probe_options){.source = "timer",
                               .transport = trial->transport,
                               .duration = PATIENCE_SECONDS,
                               .landing = host_architecture->landing ?: landing_measure(),
                               .stop = g_cancellable_new(),
                               .input_fd = trial->input[0],
                               .output_fd = open("/dev/null", O_WRONLY | O_CLOEXEC)};
    return status;
}

static int tear_down(void **state) {
    struct trial *trial = *state;
    close(trial->input[0]);
    close(trial->input[1]);
    close(trial->options.output_fd);
    if (trial->running)
        g_subprocess_wait(trial->running, NULL, NULL);
    g_clear_object(&trial->running);
    g_object_unref(trial->options.stop);
    g_strfreev(trial->options.argv);
    recording_free(trial->recording);
    g_free(trial);
    return 0;
}

static bool uses_bpf(const struct trial *trial) {
    return strcmp(trial->transport, "bpf") == 0;
}

static void skip_unless(bool present, const char *missing) {
    if (present)
        return;
    print_message("%s\n", missing);
    skip();
}

static void require_transport(const struct trial *trial) {
    skip_unless(timer_available(NULL), "perf events are not permitted");
    if (!uses_bpf(trial))
        return;
    /* Only a lack of privilege excuses it: a program that the verifier refuses must fail. */
    GError *error = NULL;
    struct programs *programs = programs_load(getpid(), false, &error);
    bool forbidden = error && !strstr(error->message, "the kernel refused");
    g_clear_pointer(&programs, programs_free);
    g_clear_error(&error);
    skip_unless(!forbidden, "eBPF is not permitted");
}

static void require_real_core(void) {
    skip_unless(host_architecture->landing || landing_measure(),
                "interrupts do not land by the instruction that stalled, as under emulation");
}

static void require_watchpoints(void) {
    require_real_core();
    skip_unless(g_get_num_processors() > 1, "there is only one CPU");
    skip_unless(watchpoints_try() == 0, "there are no watchpoints");
}

static char **subject(const char *mode, const char *argument) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self);
    g_autofree char *path = g_build_filename(folder, "subject", NULL);
    return g_strdupv((char *[]){path, (char *)mode, (char *)argument, NULL});
}

static void put(void *context, const struct record *record) {
    struct trial *trial = context;
    assert_true(recording_add(trial->recording, record));
    if (trial->seen_enough && trial->seen_enough(trial, record))
        g_cancellable_cancel(trial->options.stop);
}

static const struct recording *record(struct trial *trial) {
    g_autoptr(GError) error = NULL;
    if (!probe_run(&trial->options, (struct record_sink){put, trial}, &trial->outcome, &error))
        fail_msg("%s", error->message);
    assert_true(trial->recording->finished);
    assert_int_equal(trial->recording->run.transport,
                     uses_bpf(trial) ? TRANSPORT_BPF : TRANSPORT_PERF);
    return trial->recording;
}

static const struct recording *launch(struct trial *trial, const char *mode, const char *argument) {
    require_transport(trial);
    trial->options.argv = subject(mode, argument);
    return record(trial);
}

static const char *module_at(const struct recording *recording, const struct sample *sample,
                             uint64_t address) {
    SCOPED(address_spaces) spaces = address_spaces_of(recording, recording->mappings);
    const struct mapping *mapping =
        address_space_find(address_spaces_at(spaces, sample->pid, sample->time), address);
    return mapping ? g_array_index(recording->modules, struct module, mapping->module).path : "";
}

static void samples_add_up_to_the_cpu_time(void **state) {
    require_real_core();
    const struct recording *recording = launch(*state, "spin", "200");
    uint64_t total = 0, at_the_addition = 0;
    ARRAY_EACH(struct sample, sample, recording->samples) {
        total += sample->weight;
        if (sample->access == (ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC) && sample->size == 8 &&
            sample->address && sample->ip < sample->raw_ip + !host_architecture->landing)
            at_the_addition += sample->weight;
    }
    assert_in_range(total / NS_IN_MILLISECOND, 100, 400);
    assert_true(at_the_addition > total / 2);
    assert_int_equal(recording->end.wait_status, 0);
    assert_false(recording->run.abilities & RUN_ON_HUGE_PAGES);
}

static void follows_fork_exec_and_dlopen(void **state) {
    require_real_core();
    const struct recording *recording = launch(*state, "family", "50");
    assert_int_equal(recording->forks->len, 1);
    assert_int_equal(recording->execs->len, 2);
    const struct exec *second = &g_array_index(recording->execs, struct exec, 1);
    size_t forked = 0, executed = 0, loaded = 0;
    ARRAY_EACH(struct sample, sample, recording->samples) {
        const char *module = module_at(recording, sample, sample->ip);
        if (sample->pid == second->pid && sample->address && g_str_has_suffix(module, "/subject"))
            ++*(sample->time < second->time ? &forked : &executed);
        loaded += sample->pid != second->pid && strstr(module, "/libm");
    }
    assert_true(forked > 20 && executed > 20 && loaded > 20);
}

static void time_in_a_library_knows_its_caller(void **state) {
    require_real_core();
    const struct recording *recording = launch(*state, "lock", "100");
    size_t in_library = 0, called_by_subject = 0;
    ARRAY_EACH(struct sample, sample, recording->samples) {
        if (!strstr(module_at(recording, sample, sample->raw_ip), "/libc"))
            continue;
        const struct callers *callers =
            &g_array_index(recording->callers, struct callers, sample->callers);
        in_library++;
        called_by_subject +=
            callers->count >= 3 &&
            g_str_has_suffix(module_at(recording, sample, callers->addresses[0]), "/subject");
    }
    assert_true(in_library > 50);
    assert_true(called_by_subject > in_library * 8 / 10);
}

static void time_in_the_kernel_is_marked_or_noted(void **state) {
    require_real_core();
    const struct recording *recording = launch(*state, "kernel", "100");
    if (!(recording->run.abilities & RUN_SEES_KERNEL)) {
        assert_non_null(
            strstr(g_array_index(recording->notes, struct note, 0).text, "in the kernel"));
        return;
    }
    size_t in_kernel = 0;
    ARRAY_EACH(struct sample, sample, recording->samples) {
        in_kernel += sample->flags & SAMPLE_IN_KERNEL && !sample->access;
        assert_true((int64_t)sample->raw_ip >= 0); /* no kernel address is given away */
    }
    assert_true(in_kernel > recording->samples->len * 8 / 10);
}

static void thread_locals_get_addresses(void **state) {
    require_real_core();
    const struct recording *recording = launch(*state, "own", "100");
    uint64_t base = 0;
    ARRAY_EACH(struct thread, thread, recording->threads) {
        base = thread->tls_base ? thread->tls_base : base;
    }
    size_t near_base = 0;
    ARRAY_EACH(struct sample, sample, recording->samples) {
        near_base += base && sample->address - (base - SUBJECT_TLS_MAX) < 2ULL * SUBJECT_TLS_MAX;
    }
    assert_true(near_base > recording->samples->len / 2);
}

static bool saw_huge_pages(struct trial *trial, G_GNUC_UNUSED const struct record *record) {
    return trial->recording->run.abilities & RUN_ON_HUGE_PAGES;
}

static void notices_huge_pages(void **state) {
    struct trial *trial = *state;
    trial->seen_enough = saw_huge_pages;
    const struct recording *recording = launch(trial, "huge", "20000");
    skip_unless(trial->outcome.terminated || !trial->outcome.wait_status,
                "there are no huge pages");
    assert_true(recording->run.abilities & RUN_ON_HUGE_PAGES);
}

static bool stall_until_exit(struct trial *trial, const struct record *record) {
    siginfo_t ended;
    if (record->kind == RECORD_SAMPLE && trial->recording->samples->len == 1)
        waitid(P_PID, record->sample.pid, &ended, WEXITED | WNOWAIT);
    return false;
}

static void samples_lost_at_the_very_end_are_counted(void **state) {
    struct trial *trial = *state;
    trial->options.frequency = 10000;
    trial->seen_enough = stall_until_exit;
    const struct recording *recording = launch(trial, "spin", "1000");
    assert_true(recording->lost > 0);
    assert_in_range(recording->samples->len + recording->lost, 7500, 20000);
}

static bool saw_victim(G_GNUC_UNUSED struct trial *trial, const struct record *record) {
    return record->kind == RECORD_TOUCH && record->touch.transfers > 1 &&
           record->touch.access == ACCESS_READ;
}

static void bursts_find_the_reader_of_a_neighbouring_word(void **state) {
    struct trial *trial = *state;
    require_watchpoints();
    trial->seen_enough = saw_victim;
    const struct recording *recording = launch(trial, "neighbours", NULL);
    uint64_t by_reader = 0, by_writer = 0;
    ARRAY_EACH(struct touch, touch, recording->touches) {
        if (g_array_index(recording->bursts, struct burst, touch->burst).line != SUBJECT_LINE)
            continue;
        bool writes = touch->access & ACCESS_WRITE;
        assert_int_equal(touch->address, SUBJECT_LINE + (writes ? COUNTER_OFFSET : LIMIT_OFFSET));
        assert_int_equal(touch->size, writes ? 8 : 4);
        *(writes ? &by_writer : &by_reader) += touch->transfers;
    }
    assert_true(by_reader > 1 && by_writer > 0);
    assert_true(trial->outcome.terminated);
}

static bool saw_many_bursts(struct trial *trial, G_GNUC_UNUSED const struct record *record) {
    return trial->recording->bursts->len >= 6;
}

static void readers_hand_nothing_over(void **state) {
    struct trial *trial = *state;
    require_watchpoints();
    trial->seen_enough = saw_many_bursts;
    const struct recording *recording = launch(trial, "readers", NULL);
    assert_true(recording->touches->len > 0);
    ARRAY_EACH(struct burst, burst, recording->bursts) {
        assert_int_equal(burst->transfers, 0);
    }
}

static bool saw_many_samples(struct trial *trial, G_GNUC_UNUSED const struct record *record) {
    return trial->recording->samples->len >= 2000;
}

static void says_when_no_watchpoint_is_free(void **state) {
    struct trial *trial = *state;
    require_watchpoints();
    trial->seen_enough = saw_many_samples;
    const struct recording *recording = launch(trial, "debugged", NULL);
    assert_int_equal(recording->bursts->len, 0);
    assert_false(recording->run.abilities & RUN_WATCHES);
    assert_non_null(
        strstr(g_array_index(recording->notes, struct note, 0).text, "no watchpoint was free"));
}

static bool release_crowd(void *context) {
    struct trial *trial = context;
    return write(trial->input[1], "\n", 1) == 1;
}

static void attach_sees_old_threads_new_threads_and_children_only(void **state) {
    enum { OLD_THREADS = 5 };
    struct trial *trial = *state;
    require_real_core();
    require_transport(trial);
    g_auto(GStrv) argv = subject("crowd", "5");
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_take_stdin_fd(launcher, dup(trial->input[0]));
    trial->running = g_subprocess_launcher_spawnv(launcher, (const char *const *)argv, NULL);
    uint32_t pid = strtoul(g_subprocess_get_identifier(trial->running), NULL, 10);
    char ready;
    g_input_stream_read(g_subprocess_get_stdout_pipe(trial->running), &ready, 1, NULL, NULL);

    trial->options.pids = &(pid_t){(pid_t)pid};
    trial->options.pid_count = 1;
    trial->options.frequency = 3989;
    trial->options.listener = (struct probe_listener){.tick = release_crowd, .context = trial};
    const struct recording *recording = record(trial);
    assert_int_equal(recording->forks->len, 1);
    uint32_t child = g_array_index(recording->forks, struct fork, 0).pid;
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    ARRAY_EACH(struct sample, sample, recording->samples) {
        assert_true(sample->pid == pid || sample->pid == child);
        if (sample->access & ACCESS_ATOMIC && sample->address && sample->tid != pid)
            g_hash_table_add(tids, GUINT_TO_POINTER(sample->tid));
    }
    assert_int_equal(g_hash_table_size(tids), OLD_THREADS + 2);
    assert_int_equal(recording->end.wait_status, -1);
}

#define THROUGH(transport, test)                                                                   \
    { #test "_" transport, test, set_up, tear_down, transport }
#define BOTH_TRANSPORTS(test) THROUGH("bpf", test), THROUGH("perf", test)

int main(void) {
    const struct CMUnitTest tests[] = {
        BOTH_TRANSPORTS(samples_add_up_to_the_cpu_time),
        BOTH_TRANSPORTS(follows_fork_exec_and_dlopen),
        BOTH_TRANSPORTS(time_in_a_library_knows_its_caller),
        BOTH_TRANSPORTS(time_in_the_kernel_is_marked_or_noted),
        THROUGH("bpf", thread_locals_get_addresses),
        THROUGH("perf", notices_huge_pages),
        BOTH_TRANSPORTS(samples_lost_at_the_very_end_are_counted),
        BOTH_TRANSPORTS(bursts_find_the_reader_of_a_neighbouring_word),
        BOTH_TRANSPORTS(readers_hand_nothing_over),
        BOTH_TRANSPORTS(says_when_no_watchpoint_is_free),
        BOTH_TRANSPORTS(attach_sees_old_threads_new_threads_and_children_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
