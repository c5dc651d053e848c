/* Cuts a line's history where its use changes: an incident starts or ends, or the memory is put to
 * another use. Each piece is judged alone, so that a long calm does not outweigh a short fight. */
#include "analyzer/sharing/visits.h"

enum {
    /* A change is looked for in steps of so many samples, and of so much time, at least. */
    STEP_SAMPLES = 48,
    STEP_NS = 100000000,
    RATE_CHANGE = 3,
    PAUSE_NS = 250000000,
    PAUSE_OVER_USUAL = 20,
};
/* Bytes are in use with the first part of the samples, and out of use with under the second. */
static const double IN_USE = 0.15, OUT_OF_USE = 0.01;

struct usage {
    uint32_t *by_offset;
    uint64_t samples, from, to;
};

static void usage_add(struct usage *usage, const struct visit *visit) {
    usage->from = usage->samples++ ? usage->from : visit->time;
    usage->to = visit->time;
    usage->by_offset[visit->offset]++;
}

static double interval_of(const struct usage *usage) {
    return (double)(usage->to - usage->from) / (double)usage->samples;
}

static bool has_left(const struct usage *old, const struct usage *new, uint32_t line_size) {
    for (uint32_t offset = 0; offset < line_size; offset++)
        if (old->by_offset[offset] >= IN_USE * (double)old->samples &&
            new->by_offset[offset] < OUT_OF_USE *(double)new->samples)
            return true;
    return interval_of(new) > RATE_CHANGE * interval_of(old);
}

static bool is_pause(const struct usage *usage, uint64_t gap) {
    return usage->samples >= STEP_SAMPLES / 4 && gap > PAUSE_NS &&
           (double)gap > PAUSE_OVER_USUAL * interval_of(usage);
}

size_t window_length(struct visits visits, uint32_t line_size) {
    if (visits.count <= STEP_SAMPLES / 4)
        return visits.count;
    g_autofree uint32_t *counts = g_new0(uint32_t, 2 * line_size);
    struct usage before = {.by_offset = counts}, step = {.by_offset = counts + line_size};
    size_t step_start = 0;
    for (size_t i = 0; i < visits.count; i++) {
        const struct visit *visit = &visits.items[i];
        if (!visit_is_sample(visit))
            continue;
        const struct usage *latest = step.samples ? &step : &before;
        if (is_pause(before.samples ? &before : &step, visit->time - latest->to))
            return i;
        step_start = step.samples ? step_start : i;
        usage_add(&step, visit);
        if (step.samples < STEP_SAMPLES || step.to - step.from < STEP_NS)
            continue;
        if (before.samples &&
            (has_left(&before, &step, line_size) || has_left(&step, &before, line_size)))
            return step_start;
        for (uint32_t offset = 0; offset < line_size; offset++)
            before.by_offset[offset] += step.by_offset[offset];
        before = (struct usage){counts, before.samples + step.samples,
                                before.samples ? before.from : step.from, step.to};
        step = (struct usage){.by_offset = memset(step.by_offset, 0, line_size * sizeof *counts)};
    }
    return visits.count;
}
