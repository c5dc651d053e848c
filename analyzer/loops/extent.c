/* How much of the caches and the TLB a stream takes, from its layout and its sampled addresses. */
#include "analyzer/loops/region.h"
#include "analyzer/loops/steps.h"
#include "analyzer/loops/succession.h"

#include <math.h>

enum { PHASE_VOTERS = 1000 };
#define PHASE_AGREEMENT 0.9
#define SWEEP_IN_ORDER 0.85

/* An access to an array inside the element leaves several phases open, so each sample votes for
 * all that it allows. */
static int32_t common_phase(const struct cost_table *cost_table, const struct group *group,
                            uint64_t period) {
    g_autofree size_t *votes = g_new0(size_t, period);
    size_t voters = 0;
    for (guint i = 0; i < group->entries->len; i++) {
        const struct entry *entry = group->entries->pdata[i];
        const struct label *label = entry->label;
        uint64_t step = group->object ? label->parts[0].name->element_size : 0;
        uint64_t first = group->object ? label->object_offset : 0, reach = 1;
        if (step && label->varies)
            first = label->parts[0].offset + (first - label->parts[0].offset) % step,
            reach = MIN(label->parts[0].size, period);
        size_t samples = entry->samples.count, count = samples + entry->hits.count;
        for (size_t k = 0; k < count; k += count / PHASE_VOTERS + 1) {
            uint64_t address =
                k < samples ? cost_table_sample(cost_table, entry->samples.items[k])->address
                            : cost_table_hit(cost_table, entry->hits.items[k - samples])->address;
            voters += address != 0;
            for (uint64_t within = 0; address && within < reach; within += MAX(step, 1))
                votes[(address - first - within) % period]++;
        }
    }
    uint64_t best = 0;
    for (uint64_t phase = 1; phase < period; phase++)
        best = votes[phase] > votes[best] ? phase : best;
    return (double)votes[best] >= PHASE_AGREEMENT * (double)voters ? (int32_t)best : NONE;
}

static uint64_t magnitude(int64_t value) {
    return (uint64_t)greatest_divisor(value, 0);
}

/* Bytes from one element to the next that is visited; 0 if they are not visited in order. */
static uint64_t element_step(const struct stream *stream) {
    return stream->order == ORDER_STRIDED
               ? MAX(magnitude(stream->stride) / stream->elements_per_iteration,
                     stream->element_size)
               : 0;
}

/* The mean over every way that an element can lie on a line. Neighbours in a sweep share lines. */
static double lines_per_element(const struct stream *stream, uint64_t step, uint64_t line) {
    uint64_t period =
        (uint64_t)greatest_divisor((int64_t)(step ?: stream->element_size), (int64_t)line);
    uint64_t elements = line / period, phase = stream->phase == NONE ? 0 : (uint64_t)stream->phase;
    uint64_t lines = 0, next_line = 0;
    /* A first round of elements only finds the line that the second begins in. */
    for (uint64_t i = 0; i < 2 * elements; i++) {
        uint64_t start = phase + i * (step ?: period);
        lines = i == elements ? 0 : lines;
        next_line = step ? next_line : 0;
        LIST_EACH(use, stream->uses) {
            uint64_t first = MAX((start + use->offset) / line, next_line);
            uint64_t end = (start + use->offset + MAX(use->size, 1) - 1) / line + 1;
            lines += end > first ? end - first : 0;
            next_line = MAX(next_line, end);
        }
    }
    return (double)lines / (double)elements;
}

static uint64_t bytes_used(const struct stream *stream) {
    uint64_t bytes = 0, covered = 0;
    LIST_EACH(use, stream->uses) {
        uint64_t end = use->offset + use->size;
        bytes += end > MAX(covered, use->offset) ? end - MAX(covered, use->offset) : 0;
        covered = MAX(covered, end);
    }
    return bytes;
}

/* The code could not tell the order, but the addresses show a sweep over an array. */
static void recognise_sweep(const struct spread *spread, const struct steps *steps,
                            struct stream *stream) {
    if (stream->order == ORDER_STRIDED && !stream->stride)
        stream->stride = spread->stride ?: steps->stride;
    if (stream->order != ORDER_UNKNOWN && stream->order != ORDER_RANDOM)
        return;
    if (isnan(steps->one_way)
            ? stream->in_order >= SWEEP_IN_ORDER && spread_grid(spread) % stream->element_size == 0
            : steps->stride != 0) {
        stream->order = ORDER_STRIDED;
        stream->stride = steps->stride ?: (int64_t)stream->element_size;
    }
}

/* For a list or a table of pointers that leads from each element to its neighbour; else 0. */
static uint64_t steady_step(const struct stream *stream, const struct steps *steps) {
    uint64_t step = magnitude(steps->stride) / stream->elements_per_iteration;
    return step >= stream->element_size && step < 2 * stream->element_size + MALLOC_ALIGN ? step
                                                                                          : 0;
}

static struct coverage coverage_of(const struct stream *stream, const struct steps *steps,
                                   uint64_t grid, uint64_t line) {
    /* What a column walk skips on one pass, it takes on the next. */
    uint64_t step = element_step(stream) ?: steady_step(stream, steps),
             outer = magnitude(stream->outer_stride);
    uint64_t apart = step && outer ? MAX(MIN(step, outer), stream->element_size) : step ?: stream->element_size;
    /* So may any walk that starts somewhere else each time. */
    bool keeps_step =
        apart <= MAX(2 * stream->element_size + MALLOC_ALIGN, line) || grid % apart == 0;
    apart = keeps_step ? apart : stream->element_size;
    uint64_t block = MAX(stream->element_size, line);
    bool is_large = block > line;
    return (struct coverage){block, (double)MAX(apart, block),
                             is_large ? lines_per_element(stream, 0, line) : 1,
                             is_large ? lines_per_element(stream, apart, line) : 1,
                             (stream->order == ORDER_STRIDED || step) && keeps_step};
}

uint32_t extent_find(const struct tables *tables, const struct region *region, struct group *group,
                     struct stream *stream) {
    const struct geometry *geometry = &tables->cost_table->recording->run.geometry;
    uint64_t line = geometry->line_size;
    struct spread spread = spread_of(tables->cost_table, group->entries, group->object != NULL);
    struct steps steps = steps_of(tables->cost_table, group->entries, stream->element_size);
    bool enough = spread.all.count >= SPREAD_ADDRESSES_MIN;
    stream->in_order = fmax(succession_in_order(tables->cost_table, group->entries, &spread),
                            (1 + steps.one_way) / 2);
    recognise_sweep(&spread, &steps, stream);
    stream->addresses = (int64_t)spread.sampled;
    stream->traced = (int64_t)spread.traced;
    stream->reuse = steps.old_lines;
    stream->phase =
        enough
            ? common_phase(tables->cost_table, group,
                           (uint64_t)greatest_divisor((int64_t)stream->element_size, (int64_t)line))
            : NONE;
    stream->lines_per_element =
        lines_per_element(stream, element_step(stream) ?: steady_step(stream, &steps), line);
    stream->line_use =
        MIN(1, (double)bytes_used(stream) / MAX(stream->lines_per_element * (double)line, 1));
    struct coverage coverage = coverage_of(stream, &steps, spread_grid(&spread), line);
    group->footprint = footprint_of(&spread, &coverage, geometry);
    stream->hot_part = group->footprint.hot_part;
    stream->new_pages = 1 - steps.old_pages;
    stream->footprint = group->footprint.bytes.value;
    stream->footprint_low = group->footprint.bytes.low;
    stream->footprint_high = group->footprint.bytes.high;
    stream->pages = group->footprint.pages;
    stream->span = enough ? spread_span(&spread) + (double)stream->element_size : NAN;
    residence_find(tables, region, group, &spread, stream);
    spread_clear(&spread);
    return spread.threads;
}
