#include "core/change/study.h"

#include "core/change/model.h"

/* A smaller change in the lines fetched, or held in cache, is within the model's error. */
static const double MIN_TRAFFIC_GAIN = 1.2;

static int compare_usages(const void *a, const void *b) {
    return COMPARE(((const struct usage *)b)->stream->share,
                   ((const struct usage *)a)->stream->share);
}

struct study *study_new(const struct profile *profile, int32_t type) {
    GArray *usages = g_array_new(false, false, sizeof(struct usage));
    LIST_EACH(loop, profile->loops) {
        LIST_EACH(stream, loop->streams) {
            struct usage usage = {loop, stream};
            if (stream->type == type && stream_is_judged(profile, stream))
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

    double saving = model_saving(study->profile, usage->loop, stream, stream->share,
                                 demand_cycles(geometry, usage->loop, before),
                                 demand_cycles(geometry, usage->loop, after));
    bool slight = present.lines < MIN_TRAFFIC_GAIN * proposed.lines &&
                  present.resident < MIN_TRAFFIC_GAIN * proposed.resident;
    return slight || demand_fits(geometry, before) ? MIN(saving, 0) : saving;
}

double study_saving(const struct study *study, const struct proposal *proposal) {
    double saving = 0;
    ARRAY_EACH(const struct usage, usage, study->usages) {
        saving += usage_saving(study, usage, proposal);
    }
    return saving;
}
