#include "core/profile/streams.h"

/* Shuffled addresses give a half; an ordered walk falls short of 1 at each new start. */
static const double MOSTLY_IN_ORDER = 0.7;
/* Of a stream's accesses. */
static const double RARE_TLB_MISSES = 0.01;

const struct field *stream_field(const struct profile *profile, const struct stream *stream) {
    int32_t costliest = NONE;
    LIST_EACH(use, stream->uses) {
        if (use->field != NONE && (costliest == NONE || use->field < costliest))
            costliest = use->field;
    }
    return costliest == NONE ? NULL : &profile->fields.items[costliest];
}

bool stream_is_judged(const struct profile *profile, const struct stream *stream) {
    const struct field *field = stream_field(profile, stream);
    return field && field->served_from != LEVEL_PEER &&
           stream->addresses + MAX(stream->traced, 0) >= SAMPLES_TO_ADVISE && stream->footprint > 0;
}

bool stream_follows_pointers(const struct profile *profile, const struct stream *stream) {
    if (stream->order != ORDER_INDIRECT)
        return stream->order == ORDER_CHASE;
    if (stream->via == NONE)
        return stream->type != NONE;
    enum content content = profile->fields.items[stream->via].content;
    return content == CONTENT_POINTER || content == CONTENT_LINK;
}

bool stream_is_nested(const struct profile *profile, const struct stream *stream) {
    return stream->order == ORDER_STRIDED && stream->outer_via != NONE &&
           profile->fields.items[stream->outer_via].content == CONTENT_POINTER;
}

uint64_t stream_step(const struct stream *stream) {
    uint64_t stride = stream->stride < 0 ? -(uint64_t)stream->stride : (uint64_t)stream->stride;
    return stream->order == ORDER_STRIDED ? stride / MAX(stream->elements_per_iteration, 1) : 0;
}

bool stream_may_miss_tlb(const struct profile *profile, const struct stream *stream) {
    if (stream->misses.tlb == COUNT_UNKNOWN)
        return !(profile->run.abilities & RUN_ON_HUGE_PAGES);
    int64_t accesses = stream->accesses > 0 ? stream->accesses : stream->addresses;
    return stream->misses.tlb > RARE_TLB_MISSES * accesses;
}

bool stream_is_ordered(const struct stream *stream) {
    return stream->order == ORDER_STRIDED || stream->in_order >= MOSTLY_IN_ORDER;
}

const struct field *stream_via(const struct profile *profile, const struct stream *stream) {
    return stream->via == NONE ? NULL : &profile->fields.items[stream->via];
}
