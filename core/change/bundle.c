#include "core/change/bundle.h"

uint64_t bundle_part_size(const struct stream *stream) {
    return MAX(stream->index_bytes, stream->element_size);
}

static bool is_indexed_at_random(const struct profile *profile, const struct stream *stream) {
    const struct field *field = stream_field(profile, stream);
    bool scattered = stream->order == ORDER_UNKNOWN || stream->order == ORDER_RANDOM ||
                     stream->order == ORDER_DEPENDENT ||
                     (stream->order == ORDER_INDIRECT && !stream_follows_pointers(profile, stream));
    return scattered && (stream->in_array || stream->type == NONE) && !stream_is_ordered(stream) &&
           stream->index != NONE && field && field->served_from != LEVEL_PEER &&
           stream->element_size && bundle_part_size(stream) < profile->run.geometry.line_size;
}

static bool bundle_has(const struct profile *profile, const struct bundle *bundle,
                       const struct stream *stream) {
    for (size_t i = 0; i < bundle->streams->len; i++) {
        const struct stream *member = bundle->streams->pdata[i];
        if (stream->type != NONE ? member->type == stream->type
                                 : stream_field(profile, member) == stream_field(profile, stream))
            return true;
    }
    return false;
}

static uint64_t element_align(const struct profile *profile, const struct stream *stream) {
    return stream->type != NONE ? MAX(profile->types.items[stream->type].align, 1)
                                : stream->element_size & -stream->element_size;
}

/* The most aligned first, and then in their order of declaration. */
static int compare_arrays(const void *left, const void *right, void *profile) {
    const struct stream *a = *(const struct stream *const *)left,
                        *b = *(const struct stream *const *)right;
    if (element_align(profile, a) != element_align(profile, b))
        return COMPARE(element_align(profile, b), element_align(profile, a));
    return COMPARE(stream_field(profile, a)->offset, stream_field(profile, b)->offset);
}

/* Arrays with few samples of their own are taken to be as long as the costliest. */
static void bundle_fill(struct bundle *bundle, const struct profile *profile,
                        const struct stream *first) {
    LIST_EACH(stream, bundle->loop->streams) {
        if (stream->index != first->index || !is_indexed_at_random(profile, stream) ||
            bundle_has(profile, bundle, stream))
            continue;
        g_ptr_array_add(bundle->streams, (void *)stream);
        bundle->size += bundle_part_size(stream);
        bundle->share += stream->share;
        bundle->footprint += first->footprint * bundle_part_size(stream) / bundle_part_size(first);
        bundle->lines += stream->lines_per_element > 1 ? stream->lines_per_element : 1;
    }
    g_ptr_array_sort_with_data(bundle->streams, compare_arrays, (void *)profile);
    uint64_t align = element_align(profile, bundle->streams->pdata[0]);
    bundle->size = (bundle->size + align - 1) / align * align;
}

struct bundle *bundle_new(const struct profile *profile, const struct loop *loop,
                          const struct stream *stream) {
    if (!stream_is_judged(profile, stream) || !is_indexed_at_random(profile, stream))
        return NULL;
    struct bundle *bundle = g_new(struct bundle, 1);
    *bundle = (struct bundle){.loop = loop, .streams = g_ptr_array_new()};
    bundle_fill(bundle, profile, stream);
    if (bundle->streams->len < 2)
        g_clear_pointer(&bundle, bundle_free);
    return bundle;
}

void bundle_free(struct bundle *bundle) {
    if (bundle)
        g_ptr_array_unref(bundle->streams);
    g_free(bundle);
}

double bundle_saving(const struct profile *profile, const struct bundle *bundle,
                     const struct loop *loop) {
    const struct geometry *geometry = &profile->run.geometry;
    const struct stream *first = NULL;
    double share = 0, arrays = 0, lines = 0;
    LIST_EACH(stream, loop->streams) {
        if (!stream_field(profile, stream) || !bundle_has(profile, bundle, stream))
            continue;
        first = first ? first : stream;
        lines += demand_of(profile, loop, stream).lines;
        share += stream->share;
        arrays++;
    }
    if (!first)
        return 0;
    struct demand before = demand_of(profile, loop, first);
    before.lines = lines;
    if (loop == bundle->loop)
        before.footprint = MAX(before.footprint, bundle->footprint);

    struct demand after = before;
    before.new_pages *= arrays;
    after.footprint = MAX(before.footprint, bundle->footprint);
    after.lines = stream_is_ordered(first) ? (double)bundle->size / geometry->line_size
                                           : straddled_lines(bundle->size, geometry->line_size);
    return model_saving(profile, loop, share, demand_time(profile, loop, before),
                        demand_time(profile, loop, after));
}
