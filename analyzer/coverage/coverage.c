#include "analyzer/coverage/coverage.h"

#include "analyzer/coverage/overlap.h"
#include "analyzer/coverage/sharers.h"
#include "core/change/model.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

enum {
    /* sim: a program has done real work after this many accesses, and so has a thread. */
    WORKING_PROGRAM_ACCESSES = 1000000,
    WORKING_THREAD_ACCESSES = 5000,
    /* sim without fair scheduling: threads overlapped if each had this many. */
    QUANTA_PER_THREAD = 8,
    /* What a shell exits with if it cannot run a command, cannot find it, or a signal ended it. */
    SHELL_CANNOT_RUN = 126,
    SHELL_NOT_FOUND = 127,
    SHELL_SIGNALLED = 128,
};
/* Parts of the samples. */
static const double LOST_MAX = 0.1, OPAQUE_MAX = 0.5, PARALLEL_MIN = 0.5, ADDRESSED_MIN = 0.2,
                    ACCESSES_THAT_MATTER = 0.1;
static const double NAMED_SHARE_MIN = 0.5;

static const struct sight ALL_SEEN = {SEEN_ALL, ""};

#define BLIND(seen, ...) ((struct sight){seen, profile_format(profile, __VA_ARGS__)})

/* The first reason is the one to give. */
static void narrow(struct sight *sight, struct sight other) {
    if (sight->seen == SEEN_ALL)
        *sight = other;
}

static bool is_simulated(const struct census *census) {
    return census->recording->run.source == SOURCE_SIM;
}

static bool is_filtered(const struct census *census) {
    const struct sample_filter *filter = census->filter;
    return filter && (filter->from || filter->to || filter->pids || filter->tids);
}

static const char *title_of(struct profile *profile, const struct program *program) {
    return *program->name ? profile_format(profile, "%s (process %u)", program->name, program->pid)
                          : profile_format(profile, "process %u", program->pid);
}

static struct sight judge_notes(struct profile *profile, const struct recording *recording,
                                enum blind_spot blind_spot) {
    ARRAY_EACH(const struct note, note, recording->notes) {
        if (note->blind_spots & blind_spot)
            return (struct sight){SEEN_PART, profile_text(profile, note->text)};
    }
    return ALL_SEEN;
}

/* Threads besides the first that did enough to show sharing. */
static guint count_workers(const struct census *census, const struct program *program,
                           bool filtered) {
    uint64_t least = is_simulated(census) ? WORKING_THREAD_ACCESSES : BUSY_SAMPLES;
    guint workers = 0;
    for (guint i = 0; i < program->threads->len; i++) {
        const struct census_thread *thread = program->threads->pdata[i];
        workers +=
            thread->tid != program->pid && (filtered ? thread->work : thread->all_work) >= least;
    }
    return workers;
}

static bool did_real_work(const struct census *census, const struct program *program) {
    if (!is_simulated(census))
        return program->all_work >= SAMPLES_TO_JUDGE;
    return program->all_work >= WORKING_PROGRAM_ACCESSES || count_workers(census, program, false);
}

/* Ctrl-C and -d end a run on purpose. */
static bool is_crash(int signal_number) {
    return signal_number > 0 && signal_number < SIGRTMIN && signal_number != SIGINT &&
           signal_number != SIGTERM;
}

/* A status alone is no failure, as grep and diff answer with it. In a script it is most likely that
 * of the last program, so that is the one which must have worked. */
static struct sight judge_ending(struct profile *profile, const struct census *census) {
    int status = census->recording->end.wait_status;
    if (status <= 0)
        return ALL_SEEN;
    bool worked = !census->last_started;
    for (guint i = 0; i < census->programs->len; i++) {
        const struct program *program = census->programs->pdata[i];
        worked |= program->image == census->last_started && did_real_work(census, program);
    }
    enum seen seen = worked ? SEEN_PART : SEEN_NONE;
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    int signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : code - SHELL_SIGNALLED;
    if (is_crash(signal_number))
        return BLIND(
            seen,
            "the program was ended by signal %d (%s), so the rest of its work did not run; "
            "fix that, and record again",
            signal_number, g_strsignal(signal_number));
    if (code == SHELL_CANNOT_RUN || code == SHELL_NOT_FOUND)
        return BLIND(seen,
                     "the program exited with status %d, as a shell does that cannot run a "
                     "command; check the command, and record again",
                     code);
    if (!worked && code)
        return BLIND(seen,
                     "the program exited with status %d before %s did real work; check its "
                     "arguments and input, and record again",
                     code, title_of(profile, census->last_started));
    return ALL_SEEN;
}

static const char *remedy_for_few(const struct census *census) {
    return is_filtered(census) ? "widen --time, --tid or --pid"
                               : "record a longer run, or use --source sim";
}

static struct program sum_programs(const struct census *census) {
    struct program sum = {0};
    for (guint i = 0; i < census->programs->len; i++)
        program_add_counts(&sum, census->programs->pdata[i]);
    return sum;
}

static struct sight judge_simulated_amount(struct profile *profile, const struct census *census,
                                           uint64_t work) {
    if (!work)
        return BLIND(SEEN_NONE, "no access of the program's was counted; %s",
                     is_filtered(census) ? "widen --tid or --pid" : "record it again");
    for (guint i = 0; i < census->programs->len; i++)
        if (did_real_work(census, census->programs->pdata[i]))
            return ALL_SEEN;
    return BLIND(SEEN_NONE,
                 "the program did next to no work, under %d accesses in any process and %d in any "
                 "thread that it started; check its arguments, or give it a larger input",
                 WORKING_PROGRAM_ACCESSES, WORKING_THREAD_ACCESSES);
}

static struct sight judge_amount(struct profile *profile, const struct census *census,
                                 uint64_t work) {
    const struct recording *recording = census->recording;
    if (is_simulated(census))
        return judge_simulated_amount(profile, census, work);
    if (work < SAMPLES_TO_JUDGE)
        return BLIND(SEEN_NONE,
                     "too few samples in the program's own code: %" PRIu64
                     ", where %d are needed; %s",
                     work, SAMPLES_TO_JUDGE, remedy_for_few(census));
    double lost = (double)recording->lost / ((double)recording->lost + recording->samples->len);
    if (lost > LOST_MAX)
        return BLIND(SEEN_PART, "%.0f%% of the samples were lost; lower the rate with -F",
                     100 * lost);
    return ALL_SEEN;
}

static struct sight judge_addresses(struct profile *profile, const struct census *census,
                                    const struct program *program, const char *title) {
    if (is_simulated(census))
        return ALL_SEEN;
    const char *remedy =
        program->is_group
            ? "record with hardware samples, or run the workers as threads under --source sim"
            : "use --source sim";
    double work = (double)program->work, accesses = (double)program->accesses;
    if ((double)program->opaque > OPAQUE_MAX * work)
        return BLIND(SEEN_PART,
                     "%.0f%% of the samples of %s do not show an access, being in JIT code, in a "
                     "file that could not be read, or where branches meet; %s",
                     100 * (double)program->opaque / work, title, remedy);
    if (accesses > ACCESSES_THAT_MATTER * work &&
        (double)program->addressed < ADDRESSED_MIN * accesses)
        return BLIND(program->addressed ? SEEN_PART : SEEN_NONE,
                     "only %.0f%% of the sampled accesses of %s have an address; %s",
                     100 * (double)program->addressed / accesses, title, remedy);
    return ALL_SEEN;
}

/* One thread with little to do is a helper. Several are workers that were given too little. */
static bool has_only_brief_workers(const struct census *census, const struct program *program) {
    guint workers = count_workers(census, program, false);
    return workers < 2 && program->threads->len - 1 - workers >= 2;
}

static struct sight judge_simulated_threads(struct profile *profile, const struct census *census,
                                            const struct program *program) {
    const char *title = title_of(profile, program);
    guint workers = count_workers(census, program, true);
    if (census->filter && (census->filter->from || census->filter->to))
        return BLIND(SEEN_PART, "the simulator finds sharing over the whole run; leave out --time");
    if (!workers && has_only_brief_workers(census, program))
        return BLIND(SEEN_PART,
                     "the threads of %s did too little to show sharing, under %d accesses each; "
                     "give it a larger input, or leave it out with --pid",
                     title, WORKING_THREAD_ACCESSES);
    if (workers && !(profile->run.abilities & RUN_FAIR_SCHEDULING) &&
        overlap_of_threads(census, program).switches < QUANTA_PER_THREAD * (workers + 1ULL))
        return BLIND(SEEN_PART,
                     "the threads of %s hardly took turns in the older simulator that made this "
                     "recording; record it again",
                     title);
    return ALL_SEEN;
}

static struct sight judge_sampled_threads(struct profile *profile, const struct census *census,
                                          const struct program *program) {
    const char *title = title_of(profile, program);
    if (program->is_group)
        title = profile_format(profile, "%s and the processes that share its memory", title);
    const char *who =
        program->is_group ? title : profile_format(profile, "the threads of %s", title);
    /* The simulator does not see between processes. */
    const char *or_simulate = program->is_group ? "" : ", or use --source sim";
    const char *for_few =
        program->is_group && !is_filtered(census) ? "record a longer run" : remedy_for_few(census);
    struct overlap overlap = overlap_of_threads(census, program);
    bool competed = overlap.possible >= BUSY_SAMPLES;
    if (program->work < SAMPLES_TO_JUDGE)
        return BLIND(SEEN_PART, "too few samples in %s%s: %" PRIu64 ", where %d are needed; %s",
                     title, program->is_group ? "" : ", which has threads", program->work,
                     SAMPLES_TO_JUDGE, for_few);
    if (competed && (double)overlap.parallel < PARALLEL_MIN * (double)overlap.possible)
        return BLIND(overlap.parallel ? SEEN_PART : SEEN_NONE,
                     "%s %s ran at the same time on different CPUs; record on an idle machine with "
                     "two or more%s",
                     who, overlap.parallel ? "too seldom" : "never", or_simulate);
    if (overlap.line_on_one_cpu)
        return BLIND(SEEN_PART, "%s took turns on one CPU at one line; give each a CPU%s", who,
                     or_simulate);
    if (overlap.parallel < SAMPLES_TO_JUDGE &&
        (competed || has_only_brief_workers(census, program)))
        return BLIND(SEEN_PART,
                     "too few samples while %s ran side by side: %" PRIu64
                     ", where %d are needed; %s",
                     who, overlap.parallel, SAMPLES_TO_JUDGE, for_few);
    struct sight sight = judge_notes(profile, census->recording, BLIND_TO_OVERLAP);
    narrow(&sight, judge_addresses(profile, census, program, title));
    return sight;
}

static bool is_chosen(const struct census *census, const struct program *program) {
    if (!is_filtered(census))
        return true;
    for (guint i = 0; i < program->threads->len; i++) {
        const struct census_thread *thread = program->threads->pdata[i];
        if (thread->work || (!census->filter->from && !census->filter->to &&
                             filter_passes_thread(census->filter, thread->pid, thread->tid)))
            return true;
    }
    return false;
}

/* A filter may choose among the processes and phases that have threads, but not part the threads
 * of one, nor leave none. */
static struct sight judge_filter(struct profile *profile, const struct census *census) {
    uint64_t least = is_simulated(census) ? WORKING_THREAD_ACCESSES : 1;
    guint workers = 0, kept_workers = 0;
    for (guint i = 0; i < census->programs->len; i++) {
        const struct program *program = census->programs->pdata[i];
        guint all = count_workers(census, program, false);
        guint kept = count_workers(census, program, true);
        workers += all;
        kept_workers += kept >= MIN(all, 2) ? kept : 0;
        for (guint k = 0; k < program->threads->len && program->work; k++) {
            const struct census_thread *thread = program->threads->pdata[k];
            if (thread->all_work >= least &&
                !filter_passes_thread(census->filter, program->pid, thread->tid))
                return BLIND(SEEN_PART, "--tid leaves out thread %u of %s; use --pid instead",
                             thread->tid, title_of(profile, program));
        }
    }
    if (workers && !kept_workers)
        return BLIND(SEEN_NONE, "the filter leaves out the threads that could share a line; widen "
                                "--time, --tid or --pid");
    return ALL_SEEN;
}

static struct sight judge_sharers(struct profile *profile, const struct census *census,
                                  const struct program *group) {
    for (guint i = 0; i < group->threads->len; i++) {
        const struct census_thread *thread = group->threads->pdata[i];
        if (thread->all_work && !filter_passes_thread(census->filter, thread->pid, thread->tid))
            return BLIND(SEEN_PART,
                         "the filter leaves out process %u, which shares memory with "
                         "one that it keeps; widen --tid or --pid",
                         thread->pid);
    }
    return judge_sampled_threads(profile, census, group);
}

static struct sight judge_sharing(struct profile *profile, const struct census *census) {
    struct sight sight = judge_filter(profile, census);
    g_autoptr(GPtrArray) groups = sharers_of(census), all = g_ptr_array_new();
    g_ptr_array_extend(all, census->programs, NULL, NULL);
    g_ptr_array_extend(all, groups, NULL, NULL);
    bool some_seen = false;
    for (guint i = 0; i < all->len; i++) {
        const struct program *program = all->pdata[i];
        if (program->threads->len < 2 || !is_chosen(census, program))
            continue;
        struct sight own = is_simulated(census) ? judge_simulated_threads(profile, census, program)
                           : program->is_group  ? judge_sharers(profile, census, program)
                                                : judge_sampled_threads(profile, census, program);
        some_seen |= own.seen != SEEN_NONE;
        narrow(&sight, own);
    }
    if (sight.seen == SEEN_NONE && some_seen)
        sight.seen = SEEN_PART;
    return sight;
}

static struct sight judge_unmapped_processes(struct profile *profile, const struct census *census) {
    /* A simulator with fair scheduling follows mappings itself, and notes the shared ones. */
    if (profile->run.abilities & (RUN_SEES_SHARED_MEMORY | RUN_FAIR_SCHEDULING))
        return ALL_SEEN;
    const struct program *sharer = overlap_of_processes(census);
    if (!sharer)
        return ALL_SEEN;
    return BLIND(SEEN_PART,
                 "%s seems to share memory with another, and this recording does not say what "
                 "they map; record again with %s",
                 title_of(profile, sharer),
                 profile->run.transport == TRANSPORT_FILE ? "perf record -d, or with dodprof record"
                 : is_simulated(census)                   ? "--source timer"
                                                          : "this dodprof");
}

/* A costly line that was neither convicted nor cleared may be the very fault. */
static struct sight judge_suspects(struct profile *profile, const struct census *census) {
    LIST_EACH(suspect, profile->suspects) {
        bool untouched = suspect->acquittal == ACQUITTAL_NOT_TOUCHED;
        if ((!untouched && suspect->acquittal != ACQUITTAL_UNDECIDED) ||
            runtime_fraction(profile, suspect->share) < ADVICE_MIN_SAVING)
            continue;
        const char *name = suspect->fields.count
                               ? profile->fields.items[suspect->fields.items[0]].name
                               : profile_format(profile, "line 0x%" PRIx64, suspect->line);
        bool watched = profile->run.abilities & RUN_WATCHES;
        return BLIND(SEEN_PART, "%s is costly and may be shared, but %s; %s", name,
                     untouched ? "watchpoints saw no access at its sampled address"
                               : "too few samples met there to tell",
                     watched ? remedy_for_few(census)
                             : "record with watchpoints (see dodprof doctor), or use --source sim");
    }
    return ALL_SEEN;
}

void coverage_judge(struct profile *profile, const struct recording *recording,
                    const struct sample_filter *filter, double min_gain) {
    SCOPED(census) census = census_new(recording, filter);
    struct program sum = sum_programs(census);
    struct sight run = judge_notes(profile, recording, BLIND_TO_PART);
    narrow(&run, judge_ending(profile, census));
    narrow(&run, judge_amount(profile, census, sum.work));

    struct sight sharing = run, gain = run;
    narrow(&sharing, judge_sharing(profile, census));
    narrow(&sharing, judge_unmapped_processes(profile, census));
    narrow(&sharing, judge_suspects(profile, census));
    narrow(&gain, judge_notes(profile, recording, BLIND_TO_ADDRESSES));
    narrow(&gain, judge_addresses(profile, census, &sum, "the run"));
    if (profile->totals.weight > 0 && !(profile->totals.named_share >= NAMED_SHARE_MIN))
        narrow(&gain, BLIND(SEEN_PART, "most of the memory cost has no name; build with -g"));
    /* Sharing that was not seen is a gain that was not. */
    if (sharing.seen != SEEN_ALL)
        narrow(&gain, (struct sight){SEEN_PART, sharing.why});

    struct gain_limit limit = {min_gain, "smaller gains are not worked out; raise the rule"};
    double resolved = is_simulated(census) ? 0 : (double)SAMPLES_TO_ADVISE / MAX(sum.work, 1);
    if (resolved > limit.least)
        limit = (struct gain_limit){
            resolved, profile_format(profile, "%" PRIu64 " samples show no smaller one; %s",
                                     sum.work, remedy_for_few(census))};
    else if (min_gain >= gain_of_saving(ADVICE_MIN_SAVING))
        limit.why = "an older dodprof stored this profile without its smaller advice; record "
                    "again, or add --reanalyze";
    profile->coverage = (struct run_coverage){sharing, gain, limit};
}
