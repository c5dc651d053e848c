#include "cli/commands/self_test.h"

#include "cli/options/command.h"
#include "cli/run/machine_speeds.h"
#include "cli/run/recorder.h"
#include "core/profile/names.h"
#include "kernels/timing/landing.h"
#include "kernels/timing/threads.h"
#include "kernels/workloads/kernels.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* Of all memory cost; the rest is setting the data up. */
#define HOT_SHARE_MIN 0.6

enum result { RESULT_RIGHT, RESULT_WRONG, RESULT_SKIPPED };

/* What the fields that the kernel names as hot add up to. */
struct hot {
    double share;
    int64_t l1_misses, tlb_misses, hitm;
};

struct subject {
    const struct kernel *kernel;
    const struct profile *profile;
    struct hot hot;
};

/* A check says what it saw. */
typedef enum result check(const struct subject *subject, GString *seen);

static enum result result_of(bool right) {
    return right ? RESULT_RIGHT : RESULT_WRONG;
}

static enum result check_fields(const struct subject *subject, GString *seen) {
    g_string_printf(seen, "%.0f%% of the memory cost is at %s", 100 * subject->hot.share,
                    subject->kernel->answer.hot_fields);
    return result_of(subject->hot.share >= HOT_SHARE_MIN);
}

static enum result check_advice(const struct subject *subject, GString *seen) {
    const struct kernel_answer *answer = &subject->kernel->answer;
    bool given = false;
    LIST_EACH(advice, subject->profile->advice) {
        given |= advice->change.kind == answer->advice &&
                 g_str_equal(advice->change.target, answer->target);
    }
    g_string_printf(seen, "`%s` is %sadvised for %s", advice_kind_name(answer->advice),
                    given ? "" : "not ", answer->target);
    return result_of(given);
}

/* Most of a kind of event must be at the hot fields. */
static enum result check_count(const char *what, int64_t hot, int64_t total, GString *seen) {
    if (total == COUNT_UNKNOWN) {
        g_string_printf(seen, "this source counts no %s", what);
        return RESULT_SKIPPED;
    }
    g_string_printf(seen, "%" PRId64 " of %" PRId64 " %s are at those fields", hot, total, what);
    return result_of(hot > total / 2);
}

static enum result check_l1(const struct subject *subject, GString *seen) {
    return check_count("L1 misses", subject->hot.l1_misses, subject->profile->totals.misses.l1,
                       seen);
}

static enum result check_tlb(const struct subject *subject, GString *seen) {
    return check_count("TLB misses", subject->hot.tlb_misses, subject->profile->totals.misses.tlb,
                       seen);
}

static enum result check_hitm(const struct subject *subject, GString *seen) {
    return check_count("HITMs", subject->hot.hitm, subject->profile->totals.misses.hitm, seen);
}

static bool has_false_sharing(const struct profile *profile, GString *seen) {
    bool found = false;
    LIST_EACH(sharing, profile->sharing) {
        found |= sharing->kind == SHARING_FALSE && sharing->confirmed;
    }
    g_string_printf(seen, "%sfalse sharing is confirmed", found ? "" : "no ");
    return found;
}

static enum result check_sharing(const struct subject *subject, GString *seen) {
    return result_of(has_false_sharing(subject->profile, seen));
}

static enum result check_no_sharing(const struct subject *subject, GString *seen) {
    return result_of(!has_false_sharing(subject->profile, seen));
}

static const struct workload {
    const char *kernel, *layout;
    check *checks[5]; /* ends with NULL */
} workloads[] = {
    {"particles", "slow", {check_fields, check_l1, check_advice}},
    {"pages", "slow", {check_fields, check_tlb}},
    {"counters", "slow", {check_fields, check_hitm, check_sharing, check_advice}},
    {"counters", "fast", {check_no_sharing}},
};

static struct hot sum_hot_fields(const struct kernel *kernel, const struct profile *profile) {
    struct hot hot = {0};
    g_auto(GStrv) patterns = g_strsplit(kernel->answer.hot_fields, " ", -1);
    LIST_EACH(field, profile->fields) {
        char **pattern = patterns;
        while (*pattern && !g_pattern_match_simple(*pattern, field->name))
            pattern++;
        if (!*pattern)
            continue;
        hot.share += field->share;
        hot.l1_misses += MAX(field->misses.l1, 0);
        hot.tlb_misses += MAX(field->misses.tlb, 0);
        hot.hitm += MAX(field->misses.hitm, 0);
    }
    return hot;
}

struct progress_so_far {
    unsigned results[RESULT_SKIPPED + 1];
    const char *source; /* NULL before the first profile */
};

/* Every run would name its source in the same words. */
static void tell_first_run(void *context, const char *line) {
    if (!((struct progress_so_far *)context)->source)
        command_say("%s", line);
}

static struct profile *profile_workload(const struct workload *workload,
                                        struct probe_options options, GError **error) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    const char *argv[] = {self,       "kernels",        "run",         workload->kernel,
                          "--layout", workload->layout, "--seconds=1", NULL};
    options.argv = (char **)argv;
    options.output_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    struct probe_outcome outcome;
    SCOPED(profile) profile = recorder_run(&options, NULL, &outcome, error);
    close(options.output_fd);
    if (profile && probe_exit_status(&outcome) != 0) {
        (void)fail(error, "the workload %s ended early, with status %d; try dodprof kernels run %s",
                   workload->kernel, probe_exit_status(&outcome), workload->kernel);
        return NULL;
    }
    return g_steal_pointer(&profile);
}

static void report(struct progress_so_far *so_far, const struct workload *workload,
                   enum result result, const char *seen) {
    static const char *const words[] = {"ok", "WRONG", "skipped"};
    so_far->results[result]++;
    printf("%-8s %-10s %-5s %s\n", words[result], workload->kernel, workload->layout, seen);
    fflush(stdout);
}

static bool test_workload(const struct workload *workload, const struct probe_options *options,
                          struct progress_so_far *so_far, GError **error) {
    const struct kernel *kernel = kernel_find(workload->kernel);
    if (kernel->threads > threads_core_count()) {
        report(so_far, workload, RESULT_SKIPPED, "sharing needs two cores");
        return true;
    }
    SCOPED(profile) profile = profile_workload(workload, *options, error);
    if (!profile)
        return false;
    so_far->source = source_name(profile->run.source);
    struct subject subject = {kernel, profile, sum_hot_fields(kernel, profile)};
    g_autoptr(GString) seen = g_string_new(NULL);
    for (check *const *next = workload->checks; *next; next++) {
        enum result result = (*next)(&subject, seen);
        report(so_far, workload, result, seen->str);
    }
    return true;
}

/* Only the timer steps back from an interrupt. */
static void test_landing(struct progress_so_far *so_far) {
    if (g_strcmp0(so_far->source, source_name(SOURCE_TIMER)) != 0)
        return;
    enum landing found = landing_measure(), used = machine_landing();
    g_autoptr(GString) seen = g_string_new("interrupts land ");
    g_string_append(seen, landing_describe(found));
    if (found != used)
        g_string_append_printf(seen, ", and are taken to land %s", landing_describe(used));
    report(so_far, &(struct workload){"chase", "", {NULL}}, result_of(found && found == used),
           seen->str);
}

bool self_test_run(const struct probe_options *given, GError **error) {
    struct progress_so_far so_far = {0};
    struct probe_options options = {.source = given->source,
                                    .transport = given->transport,
                                    .frequency = given->frequency,
                                    .listener = {.notice = tell_first_run, .context = &so_far}};
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++)
        if (!test_workload(&workloads[i], &options, &so_far, error))
            return false;
    test_landing(&so_far);
    unsigned right = so_far.results[RESULT_RIGHT], wrong = so_far.results[RESULT_WRONG];
    if (wrong)
        return fail(error,
                    "the %s source got %u of %u known answers wrong; try again on an idle machine, "
                    "and see the whole profile with dodprof kernels profile NAME",
                    so_far.source, wrong, right + wrong);
    printf("The %s source gave all %u known answers.\n", so_far.source, right);
    return true;
}
