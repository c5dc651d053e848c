#include "probe/sources/sampler.h"

#include "probe/live/coverage.h"
#include "probe/live/events.h"
#include "probe/live/frame_starts.h"
#include "probe/live/held_files.h"
#include "probe/live/jit_names.h"
#include "probe/live/members.h"
#include "probe/live/memory.h"
#include "probe/live/perf_open.h"
#include "probe/live/remapped_text.h"
#include "probe/live/tasks.h"
#include "probe/target/clock.h"
#include "probe/target/procfs.h"
#include "probe/target/target.h"
#include "probe/watch/tracer.h"
#include "probe/watch/watcher.h"

#include <sys/resource.h>
#include <unistd.h>

/* Not round, so that they do not keep step with a loop that runs at a round rate. */
enum { LAUNCH_FREQUENCY = 3989, ATTACH_FREQUENCY = 997 };
/* Each new thread of the target gets a copy of every CPU's events, which soon costs more than
 * timers on all CPUs do. */
enum { INHERITING_CPUS_MAX = 16 };
enum { DRAIN_INTERVAL_US = 100000, RECENT_LINES = 61 };

struct sampler {
    struct session *session;
    const struct sampling_plan *plan;
    enum event_scope scope;
    bool sees_strangers; /* some event sees every process on its CPU */
    struct programs *programs;
    struct events *events;
    struct held_files *files;
    struct code_map *code;
    struct remapped_text *remapped;
    struct jit_names *jit;
    struct tasks *tasks;
    struct members *members;     /* NULL for a launch */
    struct watcher *watcher;     /* NULL if no watchpoints are set */
    struct tracer *tracer;       /* likewise */
    struct paces *paces;         /* NULL unless samples come at a steady rate */
    struct frame_starts *frames; /* NULL unless they were asked for */
    struct coverage coverage;
    pid_t last_sampled;
    uint64_t recent_lines[RECENT_LINES];
    uint64_t huge_pages_due, crash_note_due; /* in the run's time */
    uint32_t noted_crash;
};

uint32_t sampler_frequency(const struct probe_options *options) {
    return options->frequency
               ?: rate_within_limit(options->argv ? LAUNCH_FREQUENCY : ATTACH_FREQUENCY,
                                    procfs_number(RATE_SETTING, INT_MAX));
}

static void put(const struct sampler *sampler, struct record record) {
    sampler->session->sink.put(sampler->session->sink.context, &record);
}

static void fill_timed(const struct sampled_event *event, const struct perf_item *item,
                       uint64_t user_ip, struct sample *sample) {
    bool in_user = (item->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    sample->weight = event->attr.sample_period;
    sample->flags = in_user ? 0 : SAMPLE_IN_KERNEL;
    /* Time in the kernel goes to the instruction that entered it. */
    sample->raw_ip = sample->ip = in_user ? item->sample.ip : user_ip;
}

/* A line that is sampled again so soon is in the cache, so the wait may have another cause. */
static bool is_at_cached_line(struct sampler *sampler, const struct sample *sample) {
    uint64_t line = sample->address / sampler->session->options->geometry.line_size;
    uint64_t *recent = &sampler->recent_lines[line % RECENT_LINES];
    bool repeats = *recent == line;
    *recent = line ?: *recent;
    return line && repeats;
}

/* `frame` is NULL if the sample has no registers. */
static void locate_timed(struct sampler *sampler, const struct frame *frame,
                         struct sample *sample) {
    struct code_place place = code_map_resolve(sampler->code, frame, sample);
    if (!place.blamer || !frame || sample->flags & SAMPLE_IN_KERNEL)
        return;
    blamer_fill(place.blamer, STOP_TIMER, place.bias, &frame->registers, place.return_address,
                sample);
    if (sampler->watcher && (sample->access & ACCESS_ATOMIC || is_at_cached_line(sampler, sample)))
        sample->store_address = code_map_earlier_store(sampler->code, *frame, sample);
}

static void take_fault(struct sampler *sampler, const struct sampled_event *event,
                       const struct perf_item *item, const struct frame *frame,
                       struct sample fault) {
    fault.raw_ip = fault.ip = item->sample.ip;
    fault.address = item->sample.address;
    fault.period = event->attr.sample_period;
    struct code_place place = code_map_resolve(sampler->code, frame, &fault);
    if (place.blamer)
        blamer_fill(place.blamer, STOP_EXACT, place.bias, NULL, 0, &fault);
    put(sampler, (struct record){RECORD_FAULT, .sample = fault});
}

static void take_sample(struct sampler *sampler, const struct sampled_event *event,
                        const struct perf_item *item) {
    struct sample sample = {.time = code_map_time(sampler->code, item->time),
                            .pid = item->pid,
                            .tid = item->tid,
                            .cpu = item->cpu};
    remapped_text_see(sampler->remapped, item);
    struct registers registers = {0};
    uint64_t user_ip = 0;
    bool has_registers = perf_registers_get(&item->sample.user_registers, &registers, &user_ip);
    registers.tls_base = tasks_tls_base(sampler->tasks, &sample);
    struct frame frame = frame_at(user_ip, &registers, item->sample.stack);
    if (event->counts_faults) {
        take_fault(sampler, event, item, has_registers ? &frame : NULL, sample);
        return;
    }
    if (sampler->plan->source == SOURCE_TIMER) {
        fill_timed(event, item, user_ip, &sample);
        locate_timed(sampler, has_registers ? &frame : NULL, &sample);
    } else if (memory_sample_fill(&event->attr, event->access, item, &sample)) {
        memory_sample_locate(sampler->code, &event->attr, item, &sample);
    } else {
        return;
    }
    if (!(sample.flags & SAMPLE_IN_KERNEL))
        jit_names_see(sampler->jit, sample.pid, sample.tid, sample.ip);
    sampler->last_sampled = (pid_t)sample.pid;
    sampler->coverage.sampled_weight += sample.weight;
    if (sampler->tracer && !tracer_see(sampler->tracer, &sample))
        return;
    if (has_registers && sample.address && tasks_on_stack(sampler->tasks, &sample, &registers))
        sample.flags |= SAMPLE_ON_STACK;
    put(sampler, (struct record){RECORD_SAMPLE, .sample = sample});
    if (sampler->watcher)
        watcher_see(sampler->watcher, &sample);
    if (sampler->paces && has_registers && !(sample.flags & SAMPLE_IN_KERNEL)) {
        struct progress_in_loops progress = code_map_progress(sampler->code, frame, &sample);
        paces_add_sample(sampler->paces, &sample, &progress);
    }
}

static void take_deep_sample(struct sampler *sampler, const struct perf_item *item) {
    struct registers registers;
    uint64_t ip;
    if (!perf_registers_get(&item->sample.user_registers, &registers, &ip))
        return;
    struct sample at = {.time = code_map_time(sampler->code, item->time),
                        .raw_ip = ip,
                        .ip = ip,
                        .pid = item->pid,
                        .tid = item->tid};
    registers.tls_base = tasks_tls_base(sampler->tasks, &at);
    struct code_place place = code_map_resolve(sampler->code, NULL, &at);
    if (place.blamer)
        blamer_fill(place.blamer, STOP_TIMER, place.bias, &registers, 0, &at);
    struct frame frame = frame_at(ip, &registers, item->sample.stack);
    code_map_put_stack(
        sampler->code, &frame,
        (struct deep_sample){.time = at.time, .pid = at.pid, .tid = at.tid, .address = at.address});
}

static void drain_side_rings(struct sampler *sampler, uint64_t until) {
    for (const struct perf_item *item; (item = events_next_deep(sampler->events, until));)
        if (item->type == PERF_RECORD_SAMPLE && tasks_follow(sampler->tasks, item))
            take_deep_sample(sampler, item);
    if (sampler->frames)
        frame_starts_drain(sampler->frames, until);
}

static void take_news(void *context, const struct perf_item *item) {
    struct sampler *sampler = context;
    code_map_add(sampler->code, item);
    if (sampler->frames)
        frame_starts_add(sampler->frames, item);
    remapped_text_add(sampler->remapped, item);
    tasks_add(sampler->tasks, item);
    if (item->type == PERF_RECORD_EXIT && item->tid == item->pid)
        jit_names_end(sampler->jit, item->pid);
}

/* setproctitle and its like copy the start of a new command line into the main thread's name. */
static bool is_title(const struct perf_item *item) {
    return item->type == PERF_RECORD_COMM && item->tid == item->pid &&
           !(item->misc & PERF_RECORD_MISC_COMM_EXEC);
}

static void drain(struct sampler *sampler, uint64_t until) {
    /* A process that leaves the cgroup takes its events along. */
    bool filters = sampler->sees_strangers || sampler->session->options->cgroup;
    const struct sampled_event *event = NULL;
    for (const struct perf_item *item; (item = events_next(sampler->events, until, &event));) {
        bool is_loss = item->type == PERF_RECORD_LOST || item->type == PERF_RECORD_LOST_SAMPLES;
        coverage_add(&sampler->coverage, item);
        if (filters && !is_loss && !tasks_follow(sampler->tasks, item))
            continue;
        /* After these, what is known of the process is dropped. */
        if (item->type == PERF_RECORD_EXIT || item->type == PERF_RECORD_COMM)
            drain_side_rings(sampler, item->time);
        if (item->type == PERF_RECORD_SAMPLE)
            take_sample(sampler, event, item);
        else if (sampler->session->options->keep_arguments || !is_title(item))
            take_news(sampler, item);
    }
    drain_side_rings(sampler, until);
}

static void catch_up(void *context) {
    struct sampler *sampler = context;
    if (sampler->members)
        members_look(sampler->members);
    uint64_t until = clock_now();
    drain(sampler, until);
    if (sampler->members)
        members_update(sampler->members, until);
}

static enum landing landing_of(const struct sampler *sampler) {
    return sampler->session->options->landing ?: host_architecture->landing;
}

static bool open_events(struct sampler *sampler, struct target *target, GError **error) {
    struct service *service = target_service(target);
    pid_t child = service ? 0 : target_pid(target);
    const struct sampling_plan *plan = sampler->plan;
    bool with_bpf = plan->transport == TRANSPORT_BPF;
    bool may_inherit = child && sysconf(_SC_NPROCESSORS_ONLN) <= INHERITING_CPUS_MAX;
    sampler->scope = with_bpf && !may_inherit ? SCOPE_CPUS : child ? SCOPE_CHILD : SCOPE_THREADS;
    sampler->sees_strangers = sampler->scope == SCOPE_CPUS;
    for (size_t i = 0; i < plan->event_count; i++)
        sampler->sees_strangers |= plan->events[i].whole_cpu;
    if (with_bpf) {
        sampler->programs = programs_load(target_pid(target), sampler->sees_strangers, error);
        if (!sampler->programs)
            return false;
    }
    uint64_t origin = clock_now();
    sampler->events = events_open(plan, sampler->scope, child, sampler->programs, error);
    if (!sampler->events)
        return false;
    sampler->files = held_files_new(sampler->session);
    sampler->code = code_map_new(sampler->session->sink, origin, landing_of(sampler),
                                 held_files_source(sampler->files));
    sampler->remapped = remapped_text_new(sampler->code);
    sampler->jit = jit_names_new(sampler->session, sampler->code, sampler->files);
    sampler->tasks = tasks_new(child, sampler->session->sink, sampler->code, sampler->programs);
    if (!service)
        return true;
    sampler->members =
        members_new(sampler->session, service, sampler->events, sampler->tasks, take_news, sampler);
    return members_open(sampler->members, error);
}

static void announce(struct sampler *sampler) {
    const struct sampling_plan *plan = sampler->plan;
    bool wanted = !sampler->session->options->no_watch && !(plan->abilities & RUN_SEES_HITM);
    /* Linux before 6.6 does not step past an access whose watchpoint has an eBPF program. */
    bool counts_hits = !host_architecture->traps_before_access;
    if (wanted)
        sampler->watcher = watcher_new(sampler->session, sampler->code, sampler->tasks,
                                       counts_hits ? sampler->programs : NULL);
    if (plan->source == SOURCE_TIMER)
        sampler->paces = paces_new(sampler->session->sink, NS_IN_SECOND / plan->frequency);
    if (sampler->session->options->frame_function)
        sampler->frames = frame_starts_new(sampler->session, sampler->code);
    if (!sampler->session->options->no_watch)
        sampler->tracer =
            tracer_new(sampler->session, sampler->code, sampler->tasks, sampler->paces);
    session_announce(sampler->session,
                     (struct run){.source = plan->source,
                                  .transport = plan->transport,
                                  .abilities = plan->abilities | RUN_SEES_SHARED_MEMORY |
                                               RUN_SEES_FAULTS | (wanted ? RUN_WATCHES : 0) |
                                               (sampler->tracer ? RUN_TRACES : 0) |
                                               (sampler->frames ? RUN_MARKS_FRAMES : 0),
                                  .frequency = plan->frequency});
    if (plan->source == SOURCE_TIMER && !landing_of(sampler))
        session_note(sampler->session, BLIND_TO_PART,
                     "on this machine an interrupt does not land by the load that stalled, so time "
                     "may be missed or put down to another access; use --source sim");
}

/* A launched program fills its memory as it goes, so it is looked at again, ever more rarely. */
static void look_for_huge_pages(struct sampler *sampler, pid_t pid) {
    uint64_t time = code_map_time(sampler->code, clock_now());
    if (!pid || time < sampler->huge_pages_due)
        return;
    bool found = procfs_on_huge_pages(pid);
    if (found)
        session_revise(sampler->session, RUN_ON_HUGE_PAGES, true);
    sampler->huge_pages_due = found || !sampler->session->program ? UINT64_MAX : 2 * time;
}

static void note_crash(struct sampler *sampler, bool is_at_end) {
    struct crash crash = sampler->programs ? programs_crash(sampler->programs) : (struct crash){0};
    uint64_t time = code_map_time(sampler->code, clock_now()),
             file = (uint64_t)(sampler->session->options->file_seconds * NS_IN_SECOND);
    if (!crash.signal || crash.pid == sampler->noted_crash ||
        (!is_at_end && (!file || time < sampler->crash_note_due)))
        return;
    session_note_crash(sampler->session, crash);
    sampler->noted_crash = crash.pid;
    sampler->crash_note_due = file ? (time / file + 1) * file + DRAIN_INTERVAL_US * NS_IN_US : 0;
}

static void sample_until_end(struct sampler *sampler, struct target *target) {
    size_t waker_count;
    GPollFD *wakers = events_wakers(sampler->events, &waker_count);
    int64_t sleep_us;
    do {
        catch_up(sampler);
        note_crash(sampler, false);
        /* Of a service, it is the workers' memory that counts. */
        look_for_huge_pages(sampler, sampler->members ? sampler->last_sampled : target_pid(target));
        sleep_us = sampler->watcher ? watcher_step(sampler->watcher) : DRAIN_INTERVAL_US;
        /* They take turns with the debug registers. */
        if (sampler->tracer && !(sampler->watcher && watcher_is_armed(sampler->watcher))) {
            int64_t tracer_us = tracer_step(sampler->tracer);
            sleep_us = MIN(sleep_us, tracer_us);
        }
        if (sampler->frames)
            sleep_us = MIN(sleep_us, frame_starts_patience_us(sampler->frames));
    } while (target_wait(target, wakers, waker_count, MIN(sleep_us, DRAIN_INTERVAL_US)));

    if (sampler->watcher)
        watcher_finish(sampler->watcher);
    events_stop(sampler->events);
    drain(sampler, clock_now());
    if (sampler->tracer)
        tracer_finish(sampler->tracer);
    g_clear_pointer(&sampler->paces, paces_free);
    struct run_end end = {.time = code_map_time(sampler->code, clock_now())};
    coverage_report(&sampler->coverage, events_totals(sampler->events), end.time, sampler->session);
    if (sampler->members)
        members_report(sampler->members);
    if (sampler->frames)
        frame_starts_finish(sampler->frames);
    jit_names_finish(sampler->jit);
    held_files_finish(sampler->files);
    end.wait_status = target_finish(target);
    note_crash(sampler, true);
    uint32_t child = sampler->session->program ? tasks_any_child(sampler->tasks) : 0;
    if (child)
        session_note(sampler->session, BLIND_TO_PART,
                     "the program ended, but its child %u runs on; to profile that, use -p %u",
                     child, child);
    put(sampler, (struct record){RECORD_RUN_END, .run_end = end});
}

static bool run(struct sampler *sampler, struct target *target, GError **error) {
    if (!open_events(sampler, target, error))
        return false;
    announce(sampler);
    /* The events are on already, so a mapping made meanwhile is seen one way or the other. */
    if (sampler->members && !members_describe(sampler->members, error))
        return false;
    /* The first frame may start at once. */
    if (!target_release(target, (struct launch_pause){sampler->frames ? catch_up : NULL, sampler},
                        error))
        return false;
    sample_until_end(sampler, target);
    return true;
}

bool sampler_record(struct session *session, const struct sampling_plan *plan, GError **error) {
    SCOPED(target)
    target = session->program
                 ? target_spawn(session, session->program, session->options->argv, NULL, -1, error)
                 : target_attach(session);
    if (!target)
        return false;
    /* After the fork, so that a launched target keeps the limit that it was given. */
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    struct sampler sampler = {.session = session, .plan = plan};
    bool recorded = run(&sampler, target, error);
    g_clear_pointer(&sampler.watcher, watcher_free);
    g_clear_pointer(&sampler.tracer, tracer_free);
    g_clear_pointer(&sampler.frames, frame_starts_free);
    g_clear_pointer(&sampler.paces, paces_free);
    g_clear_pointer(&sampler.members, members_free);
    g_clear_pointer(&sampler.tasks, tasks_free);
    g_clear_pointer(&sampler.jit, jit_names_free);
    g_clear_pointer(&sampler.remapped, remapped_text_free);
    g_clear_pointer(&sampler.code, code_map_free);
    g_clear_pointer(&sampler.files, held_files_free);
    g_clear_pointer(&sampler.events, events_free);
    g_clear_pointer(&sampler.programs, programs_free);
    setrlimit(RLIMIT_NOFILE, &files);
    return recorded;
}
