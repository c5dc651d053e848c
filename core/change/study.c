#include "core/change/study.h"

#include "core/change/model.h"

#include <math.h>

/* A smaller change in the lines fetched, or held in cache, is within the model's error. */
static const double MIN_TRAFFIC_GAIN = 1.2;

static int compare_usages(const void *a, const void *b) {
    return COMPARE(((const struct usage *)b)->stream->share,
                   ((const struct usage *)a)->stream->share);
}

/* The objects behind a base pointer have the layouts of their own classes. */
static bool is_really_of(const struct type *type, const struct stream *stream) {
    return !stream->dynamic_types.count ||
           g_str_equal(stream->dynamic_types.items[0].name, type->name);
}

struct study *study_new(const struct profile *profile, int32_t type) {
    GArray *usages = g_array_new(false, false, sizeof(struct usage));
    LIST_EACH(loop, profile->loops) {
        LIST_EACH(stream, loop->streams) {
            struct usage usage = {loop, stream};
            if (stream->type == type && stream_is_judged(profile, stream) &&
                is_really_of(&profile->types.items[type], stream))
                g_array_append_val(usages, usage);
        }
    }
    g_array_sort(usages, compare_usages);
    struct study *study = g_new(struct study, 1);
    *study = (struct study){profile, &profile->types.items[type],
                            proposal_of_type(&profile->types.items[type]), usages};
    return study;
}

void study_free(struct study *study) {
    proposal_free(study->present);
    g_array_unref(study->usages);
    g_free(study);
}

bool usage_has_member(const struct usage *usage, const struct member *member) {
    LIST_EACH(use, usage->stream->uses) {
        if (use->offset < member->offset + member->size && member->offset < use->offset + use->size)
            return true;
    }
    return false;
}

static double usage_saving_with(const struct study *study, const struct usage *usage,
                                struct demand before, struct demand after) {
    return model_saving(study->profile, usage->loop, usage->stream->share,
                        demand_time(study->profile, usage->loop, before),
                        demand_time(study->profile, usage->loop, after));
}

double usage_lines_at_size(const struct study *study, const struct usage *usage, uint64_t size) {
    const struct stream *stream = usage->stream;
    uint32_t line_size = study->profile->run.geometry.line_size;
    double apart = fmax((double)stream_step(stream) / (double)study->type->size, 1);
    return fmin(stream->lines_per_element, stream_is_ordered(stream)
                                               ? apart * (double)size / line_size
                                               : straddled_lines(size, line_size));
}

double usage_saving_at_size(const struct study *study, const struct usage *usage, uint64_t size) {
    const struct stream *stream = usage->stream;
    struct demand before = demand_of(study->profile, usage->loop, stream), after = before;
    double part = (double)size / (double)study->type->size;
    double resident =
        fmin((double)study->type->size, before.lines * study->profile->run.geometry.line_size);
    after.lines = usage_lines_at_size(study, usage, size);
    after.footprint -= stream->footprint * (1 - fmin((double)size / resident, 1));
    after.pages *= part;
    after.new_pages *= stream_is_ordered(stream) ? part : 1;
    if (after.walk == WALK_SKIPPING && after.lines < before.lines)
        after.walk = WALK_DENSE;
    return usage_saving_with(study, usage, before, after);
}

double usage_saving(const struct study *study, const struct usage *usage,
                    const struct proposal *proposal) {
    const struct geometry *geometry = &study->profile->run.geometry;
    const struct stream *stream = usage->stream;
    struct traffic present =
        proposal_traffic(study->present, study->type, stream, geometry->line_size);
    struct traffic proposed = proposal_traffic(proposal, study->type, stream, geometry->line_size);
    if (!present.arrays || !proposed.arrays)
        return 0;

    struct demand before = demand_of(study->profile, usage->loop, stream), after = before;
    before.lines = present.lines;
    after.lines = proposed.lines;
    after.footprint += stream->footprint * (proposed.resident / present.resident - 1);
    double shrinkage = (double)proposal->items[0].size / study->type->size;
    if (proposal->count > 1)
        shrinkage = MIN(1, proposed.resident / study->type->size);
    after.pages *= shrinkage;
    after.new_pages = stream_is_ordered(stream) ? before.new_pages * shrinkage : proposed.arrays;
    if (before.walk == WALK_SKIPPING && proposal->count > 1 &&
        stream_step(stream) <= study->type->size)
        after.walk = WALK_DENSE;

    double saving = usage_saving_with(study, usage, before, after);
    bool slight = present.lines < MIN_TRAFFIC_GAIN * proposed.lines &&
                  present.resident < MIN_TRAFFIC_GAIN * proposed.resident;
    return slight ? MIN(saving, 0) : saving;
}

double study_saving(const struct study *study, const struct proposal *proposal) {
    double saving = 0;
    ARRAY_EACH(const struct usage, usage, study->usages) {
        saving += usage_saving(study, usage, proposal);
    }
    return saving;
}
