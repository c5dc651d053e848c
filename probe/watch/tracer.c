#include "probe/watch/tracer.h"

#include "core/code/paths.h"
#include "probe/target/clock.h"
#include "probe/watch/breakpoints.h"
#include "probe/watch/mixer.h"
#include "probe/watch/objects.h"
#include "probe/watch/traced_sites.h"

#include <errno.h>
#include <unistd.h>

/* The part of one CPU's time that bursts may take from the target. */
static const double LAUNCH_SHARE = 0.012, ATTACH_SHARE = 0.002;

enum {
    SAVINGS_NS = 1500000,
    PAUSE_US = 2000,
    IDLE_US_MAX = 100000,     /* between looks while the target shows no costly access */
    FIRST_HIT_COST_NS = 5000, /* until one is measured */
    SETUP_HITS = 3,           /* what the interrupts that set and clear a breakpoint cost */
    WAIT_US = 100,
    PATIENCE_MAX = 16,
    TIMINGS_MAX = 40,
    REST_US = 400,
    LATE_NS = 30000,
    LATE_GAPS = 4,
};

struct tracer {
    struct session *session;
    struct code_map *code;
    struct tasks *tasks;
    struct paces *paces;
    struct objects *objects;
    struct mixer *mixer;
    struct traced_sites *sites;
    double share, credit_ns, hit_cost_ns;
    uint64_t credited_at, due; /* by the clock */
    uint64_t samples;          /* since then */
    int64_t idle_us;
    long cpus;
    uint64_t bursts;
    int refusal;

    /* The latest burst. */
    struct traced_site *site;
    struct hit hits[TRACE_HITS];
    uint64_t bases[TRACE_HITS];
    size_t count, anchor_hits;
    struct progress_in_loops progress;
};

struct tracer *tracer_new(struct session *session, struct code_map *code, struct tasks *tasks,
                          struct paces *paces) {
    struct tracer *tracer = g_new(struct tracer, 1);
    *tracer = (struct tracer){session,
                              code,
                              tasks,
                              paces,
                              objects_new(code),
                              mixer_new(session->sink, &session->options->geometry),
                              traced_sites_new(),
                              .share = session->program ? LAUNCH_SHARE : ATTACH_SHARE,
                              .credit_ns = SAVINGS_NS,
                              .hit_cost_ns = FIRST_HIT_COST_NS,
                              .credited_at = clock_now(),
                              .cpus = sysconf(_SC_NPROCESSORS_ONLN)};
    return tracer;
}

void tracer_free(struct tracer *tracer) {
    g_clear_pointer(&tracer->mixer, mixer_free);
    objects_free(tracer->objects);
    traced_sites_free(tracer->sites);
    g_free(tracer);
}

static bool fell_in_a_hit(const struct tracer *tracer, const struct sample *sample) {
    if (!tracer->count || sample->tid != tracer->hits->tid)
        return false;
    for (size_t i = 0; i < tracer->count; i++) {
        /* The thread also stands still while the breakpoint is set, and while it is cleared. */
        double hits = !i || i + 1 == tracer->count ? SETUP_HITS : 1;
        if (ABS((double)sample->time - (double)tracer->hits[i].time) < hits * tracer->hit_cost_ns)
            return true;
    }
    return false;
}

bool tracer_see(struct tracer *tracer, const struct sample *sample) {
    tracer->samples++;
    if (fell_in_a_hit(tracer, sample))
        return false;
    traced_sites_add(tracer->sites, sample);
    return true;
}

static void time_the_rest(struct tracer *tracer, uint64_t time) {
    struct hit *last = &tracer->hits[TRACE_HITS - 1];
    const struct loop_position *position = tracer->progress.loops;
    if (last->rest || last->loop != tracer->site->loop || !position->is_read ||
        !position->is_bounded || !(position->left >= 0 && position->left < UINT32_MAX))
        return;
    last->left = (uint32_t)position->left;
    last->rest = (uint32_t)MIN(time - last->time, UINT32_MAX);
    tracer->site->timings++;
}

static void take_hit(void *context, const struct trap *trap) {
    struct tracer *tracer = context;
    struct sample access = {.time = code_map_time(tracer->code, trap->clock_time),
                            .raw_ip = trap->frame.ip,
                            .pid = tracer->site->pid,
                            .tid = trap->tid};
    tracer->anchor_hits += access.raw_ip == tracer->site->anchor;
    struct code_place place = code_map_resolve(tracer->code, &trap->frame, &access);
    struct registers registers = trap->frame.registers;
    registers.tls_base = tasks_tls_base(tracer->tasks, &access);
    if (access.raw_ip == tracer->site->exit && tracer->count == TRACE_HITS)
        time_the_rest(tracer, access.time);
    if (!place.blamer || tracer->count == TRACE_HITS || access.raw_ip != tracer->site->ip)
        return;
    struct address_expression operand = expression_of_operand(&tracer->site->operand, 0);
    if (!expression_locate(&operand, &registers, place.bias, &access.address))
        return;
    struct progress_in_loops progress = code_map_progress(tracer->code, trap->frame, &access);
    double advance = 0;
    bool advanced = tracer->count && progress.count &&
                    progress_between(&tracer->progress, &progress, 0, &advance) && advance >= 0 &&
                    advance <= UINT32_MAX;
    int base = tracer->site->operand.index == NONE ? tracer->site->operand.base : NONE;
    tracer->progress = progress;
    tracer->bases[tracer->count] =
        base == NONE ? 0 : registers.values[base] & registers.arch->address_bits;
    tracer->hits[tracer->count] = (struct hit){
        .time = access.time,
        .ip = access.raw_ip,
        .address = access.address,
        .loop = progress.count ? progress.loops[0].header : 0,
        .advance = advanced ? (uint32_t)advance : 0,
        .pid = access.pid,
        .tid = access.tid,
        .callers = access.callers,
        .position = tracer->count,
        .flags = (advanced ? HIT_ADVANCED : 0) |
                 (tasks_on_stack(tracer->tasks, &access, &registers) ? HIT_ON_STACK : 0)};
    tracer->count++;
}

/* Reads the site's operand, and takes the next of the blocks beside it that are yet to be counted.
 * False if it has no one address. */
static bool prepare(struct tracer *tracer, struct traced_site *site, struct trace *trace) {
    struct sample at = {.time = site->seen_at, .raw_ip = site->ip, .pid = site->pid};
    if (site->bursts && site->blocks_counted == site->blocks_wanted)
        return true;
    struct code_place place = code_map_resolve(tracer->code, NULL, &at);
    const struct decoded *decoded =
        place.blamer ? decoder_around(blamer_decoder(place.blamer), site->ip - place.bias) : NULL;
    int32_t index = decoded ? function_index_at(decoded->function, site->ip - place.bias) : NONE;
    if (index == NONE)
        return false;
    const struct instruction *instruction = &decoded->function->instructions.items[index];
    site->operand = instruction->memory;
    uint64_t exit = site->bursts ? 0 : path_out_of_loop(decoded->function, index);
    if (exit) {
        const struct function *function = decoded->function;
        int32_t header = function->loops.items[function_loop_at(function, index)].header;
        site->loop =
            function->instructions.items[function->blocks.items[header].first].address + place.bias;
        site->exit = exit + place.bias;
    }
    site->anchor = path_anchor(decoded->function, index) + place.bias;
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(uint64_t));
    paths_beside(decoded->function, index, blocks);
    site->blocks_wanted = blocks->len <= TRACED_BLOCKS_MAX ? blocks->len * BURSTS_A_BLOCK : 0;
    /* Not in every burst, as they cost hits that show no address. */
    bool counts_blocks = site->anchor == site->ip ? site->bursts % 3 : site->bursts % 2;
    while (counts_blocks && trace->block_count < MIN(TRACE_BLOCKS_MAX, blocks->len) &&
           site->blocks_counted < site->blocks_wanted)
        trace->blocks[trace->block_count++] =
            g_array_index(blocks, uint64_t, site->blocks_counted++ % blocks->len) + place.bias;
    trace->ip = trace->block_count ? site->anchor : site->ip;
    /* A breakpoint would make an exclusive pair fail, and so run again. */
    return instruction->operation != OP_REPEAT && !instruction->is_exclusive &&
           expression_of_operand(&instruction->memory, 0).possible;
}

static void put(const struct tracer *tracer, struct record record) {
    tracer->session->sink.put(tracer->session->sink.context, &record);
}

/* Also learns what a hit costs: no two can come closer together. */
static bool began_late(struct tracer *tracer, uint64_t armed_at) {
    double longest = 0, shortest = 2 * tracer->hit_cost_ns;
    for (size_t i = 1; i < tracer->count; i++) {
        double gap = (double)(tracer->hits[i].time - tracer->hits[i - 1].time);
        longest = MAX(longest, gap);
        shortest = MIN(shortest, gap);
    }
    if (tracer->count == TRACE_HITS)
        tracer->hit_cost_ns += (shortest - tracer->hit_cost_ns) / 8;
    double wait = (double)tracer->hits->time - (double)code_map_time(tracer->code, armed_at);
    return tracer->count > 1 && wait > LATE_NS + LATE_GAPS * longest;
}

static void put_burst(struct tracer *tracer, const struct trace *trace) {
    struct traced_site *site = tracer->site;
    bool is_late = began_late(tracer, trace->armed_at), stays = tracer->count > 1;
    objects_describe(tracer->objects, tracer->hits, tracer->bases, tracer->count);
    for (struct hit *hit = tracer->hits; hit < tracer->hits + tracer->count; hit++) {
        hit->flags |= is_late ? HIT_WAITED : 0;
        stays &= hit->address == site->last_address;
    }
    mixer_add(tracer->mixer, tracer->hits, tracer->count);
    if (tracer->paces)
        paces_add_hit(tracer->paces, &tracer->hits[tracer->count - 1], &tracer->progress);
    site->last_address = tracer->hits->address;
    site->still_bursts = stays ? site->still_bursts + 1 : 0;
    /* A burst that was cut short is longer next time, unless its loop had not been running. */
    if (tracer->count < TRACE_HITS && !is_late)
        site->patience = MIN(2 * site->patience, PATIENCE_MAX);
    else
        site->patience = MAX(site->patience * 3 / 4, 1);
}

static void run_burst(struct tracer *tracer, struct traced_site *site) {
    struct trace trace = {.tid = site->tid, .ip = site->ip};
    site->is_refused = !prepare(tracer, site, &trace);
    site->bursts++;
    if (site->is_refused)
        return;
    trace.wait_us =
        (uint64_t)(TRACE_HITS * (1 + trace.block_count) * tracer->hit_cost_ns / NS_IN_US) +
        (uint64_t)WAIT_US * site->patience;
    if (site->exit && !trace.block_count && site->bursts % 4 && site->bursts > 1 &&
        site->timings < TIMINGS_MAX && tracer->paces &&
        paces_find_brief(tracer->paces, site->pid, site->loop)) {
        trace.exit = site->exit;
        trace.wait_us += REST_US;
    }
    tracer->site = site;
    tracer->count = tracer->anchor_hits = 0;
    int cause = breakpoints_trace(&trace, take_hit, tracer);
    if (cause) {
        tracer->refusal = cause == ESRCH ? tracer->refusal : cause;
        return;
    }
    tracer->bursts++;
    double hits = (double)(MAX(tracer->count, tracer->anchor_hits) +
                           SETUP_HITS * (1 + trace.block_count + !!trace.exit));
    for (size_t i = 0; i < trace.block_count; i++)
        hits += (double)trace.runs[i];
    tracer->credit_ns -= hits * tracer->hit_cost_ns;
    for (size_t i = 0; i < trace.block_count && tracer->anchor_hits; i++)
        put(tracer,
            (struct record){RECORD_PATH,
                            .path = {code_map_time(tracer->code, trace.armed_at), trace.blocks[i],
                                     site->pid, tracer->anchor_hits, (uint32_t)trace.runs[i]}});
    if (tracer->count)
        put_burst(tracer, &trace);
}

int64_t tracer_step(struct tracer *tracer) {
    uint64_t now = clock_now(), elapsed = now - tracer->credited_at;
    if (now < tracer->due)
        return (int64_t)((tracer->due - now) / NS_IN_US) + 1;
    uint64_t period = NS_IN_SECOND / tracer->session->run.frequency;
    double busy_cpus = (double)(tracer->samples * period) / (double)MAX(elapsed, 1);
    tracer->credit_ns = MIN(tracer->credit_ns + (double)elapsed * tracer->share, SAVINGS_NS);
    tracer->credited_at = now;
    tracer->samples = 0;

    uint64_t spent_before = clock_read(CLOCK_THREAD_CPUTIME_ID),
             time = code_map_time(tracer->code, now);
    struct traced_site *site = traced_sites_choose(tracer->sites, time - MIN(time, 4 * period));
    if (site)
        run_burst(tracer, site);
    /* dodprof's own work takes from the target only where no CPU is spare. */
    if (busy_cpus > (double)tracer->cpus - 0.5)
        tracer->credit_ns -= (double)(clock_read(CLOCK_THREAD_CPUTIME_ID) - spent_before);
    int64_t pause_us = (int64_t)(PAUSE_US * LAUNCH_SHARE / tracer->share);
    bool is_idle = !site && (busy_cpus < 0.05 || !traced_sites_want_more(tracer->sites));
    tracer->idle_us = is_idle ? MIN(tracer->idle_us * 2 + 100, IDLE_US_MAX) : 0;
    /* At random, so as not to keep step with the target. */
    int64_t sleep_us = (int64_t)((double)pause_us * g_random_double_range(0.5, 1.5) +
                                 MAX(-tracer->credit_ns, 0) / tracer->share / NS_IN_US) +
                       tracer->idle_us;
    tracer->due = clock_now() + sleep_us * NS_IN_US;
    return sleep_us;
}

void tracer_finish(struct tracer *tracer) {
    g_clear_pointer(&tracer->mixer, mixer_free);
    if (tracer->bursts || !tracer->refusal)
        return;
    session_revise(tracer->session, RUN_TRACES, false);
    if (tracer->refusal == ENOSPC)
        session_note(
            tracer->session, 0,
            "no breakpoint was free, so sizes and orders rest on the samples alone; detach "
            "the debugger or profiler that holds them");
    else
        session_note(tracer->session, 0,
                     "could not set a breakpoint (%s), so sizes and orders rest on the samples "
                     "alone; see dodprof doctor",
                     g_strerror(tracer->refusal));
}
