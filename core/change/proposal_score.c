/* What a proposed layout would do to the profile's loops and contended lines. */
#include "core/change/proposal.h"

#include "core/profile/streams.h"

#include <stdlib.h>

struct range {
    uint64_t from, to;
};

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static int compare_ranges(const void *a, const void *b) {
    return COMPARE(((const struct range *)a)->from, ((const struct range *)b)->from);
}

/* The bytes of one struct that the stream uses, in rising order. */
static GArray *ranges_used(const struct proposed_struct *made, const struct type *type,
                           const struct stream *stream) {
    GArray *ranges = g_array_new(false, false, sizeof(struct range));
    LIST_EACH(placement, made->placements) {
        const struct member *member = &type->members.items[placement->member];
        LIST_EACH(use, stream->uses) {
            uint64_t from = MAX(use->offset, member->offset);
            uint64_t to = MIN(use->offset + MAX(use->size, 1), member->offset + member->size);
            if (from >= to)
                continue;
            struct range moved = {from - member->offset + placement->offset,
                                  to - member->offset + placement->offset};
            g_array_append_val(ranges, moved);
        }
    }
    g_array_sort(ranges, compare_ranges);
    return ranges;
}

/* Counts the lines from *next on that an element at `start` touches, and moves *next past them. */
static uint64_t new_lines(GArray *ranges, uint64_t start, uint32_t line_size, uint64_t *next) {
    uint64_t count = 0;
    ARRAY_EACH(struct range, range, ranges) {
        uint64_t first = MAX((start + range->from) / line_size, *next);
        uint64_t end = (start + range->to - 1) / line_size + 1;
        if (end > first) {
            count += end - first;
            *next = end;
        }
    }
    return count;
}

/* The mean for elements visited `step` bytes apart, or each alone if `step` is 0. They start at
 * `phase` plus any multiple of `spacing` within a line. */
static double mean_lines(GArray *ranges, uint64_t step, uint64_t phase, uint64_t spacing,
                         uint32_t line_size) {
    uint64_t total = 0, places = 0;
    for (uint64_t start = phase % spacing; start < line_size; start += spacing, places++) {
        uint64_t next = 0;
        if (step)
            new_lines(ranges, start, line_size, &next);
        total += new_lines(ranges, start + step, line_size, &next);
    }
    return (double)total / MAX(places, 1);
}

/* How many elements an ordered stream advances from one that it visits to the next; else 0. */
static uint64_t elements_apart(const struct stream *stream, const struct type *type) {
    if (stream->order != ORDER_STRIDED)
        return stream_is_ordered(stream);
    uint64_t iteration = MAX(type->size, 1) * MAX(stream->elements_per_iteration, 1);
    uint64_t stride = stream->stride < 0 ? -(uint64_t)stream->stride : (uint64_t)stream->stride;
    return MAX(stride / iteration, 1);
}

struct traffic proposal_traffic(const struct proposal *proposal, const struct type *type,
                                const struct stream *stream, uint32_t line_size) {
    struct traffic traffic = {0};
    uint64_t apart = elements_apart(stream, type);
    bool scattered = stream->phase == NONE;
    LIST_EACH(made, *proposal) {
        g_autoptr(GArray) ranges = ranges_used(made, type, stream);
        if (!ranges->len)
            continue;
        /* The arrays of a split are new, and are taken to start on a line. */
        bool in_place = proposal->count == 1;
        uint64_t align = MAX(made->align, 1);
        uint64_t spacing = common_divisor(line_size, made->size);
        if (in_place && scattered)
            spacing = MIN(spacing, MAX(align, MALLOC_ALIGN));
        uint64_t phase = in_place && stream->phase != NONE ? stream->phase / align * align : 0;

        uint64_t step = made->size * MAX(apart, 1);
        traffic.lines += mean_lines(ranges, apart ? step : 0, phase, spacing, line_size);
        traffic.resident += mean_lines(ranges, step, phase, spacing, line_size) * line_size;
        traffic.arrays++;
    }
    return traffic;
}

/* The bytes of an accessor's field in the proposal. False if the field is not in the type. */
static bool locate(const struct proposal *proposal, const struct profile *profile, int32_t type,
                   const struct accessor *accessor, size_t *part, struct range *range) {
    const struct field *field =
        accessor->field == NONE ? NULL : &profile->fields.items[accessor->field];
    if (!field || field->type != type || field->kind != FIELD_MEMBER)
        return false;
    if (field_is_any_member(field)) {
        *part = 0;
        *range = (struct range){0, proposal->items[0].size};
        return proposal->count == 1;
    }
    const struct placement *placement = proposal_find(proposal, field->member, part);
    if (!placement)
        return false;
    uint64_t old = profile->types.items[type].members.items[field->member].offset;
    range->from = placement->offset + (field->offset > old ? field->offset - old : 0);
    range->to = range->from + MAX(field->size, 1);
    return true;
}

/* Whether two ranges of a struct lie on different lines wherever its alignment lets it start. */
static bool always_apart(struct range a, struct range b, uint32_t align, uint32_t line_size) {
    if (a.from > b.from)
        return always_apart(b, a, align, line_size);
    for (uint64_t start = 0; start < line_size; start += MAX(align, 1)) {
        if ((start + a.to - 1) / line_size >= (start + b.from) / line_size)
            return false;
    }
    return true;
}

static struct range shifted(struct range range, uint64_t by) {
    return (struct range){range.from + by, range.to + by};
}

/* Whether it shares no line with what lies before or after the struct. */
static bool is_shielded(const struct proposed_struct *made, struct range range,
                        uint32_t line_size) {
    struct range before = {line_size - 1, line_size}, after = {made->size, made->size + 1};
    return always_apart(before, shifted(range, line_size), made->align, line_size) &&
           always_apart(range, after, made->align, line_size);
}

static bool pair_fixed(const struct proposal *proposal, const struct profile *profile, int32_t type,
                       enum neighbours neighbours, const struct accessor *a,
                       const struct accessor *b) {
    uint32_t line_size = profile->run.geometry.line_size;
    size_t part_a, part_b;
    struct range range_a, range_b;
    bool has_a = locate(proposal, profile, type, a, &part_a, &range_a);
    bool has_b = locate(proposal, profile, type, b, &part_b, &range_b);
    bool pads = profile->types.items[type].language == LANGUAGE_GO;
    if (!has_a && !has_b)
        return false;
    const struct proposed_struct *made = &proposal->items[has_a ? part_a : part_b];
    if (!has_a || !has_b)
        return pads ? is_shielded(made, has_a ? range_a : range_b, line_size)
                    : made->align >= line_size;
    if (part_a != part_b)
        return true;
    uint32_t align = made->align;
    bool one_array = a->field == b->field && profile->fields.items[a->field].element_size;
    if (neighbours == NEIGHBOURS_FIELDS || one_array)
        return always_apart(range_a, range_b, align, line_size);
    if (!pads)
        return align >= line_size;
    return always_apart(range_a, shifted(range_b, made->size), align, line_size) &&
           always_apart(range_b, shifted(range_a, made->size), align, line_size);
}

static bool owner_writes(const struct sharing *sharing, int64_t owner,
                         const struct accessor *bytes) {
    LIST_EACH(accessor, sharing->accessors) {
        if (accessor_owner(accessor) == owner && accessor->offset < bytes->offset + bytes->size &&
            bytes->offset < accessor->offset + accessor->size && (accessor->access & ACCESS_WRITE))
            return true;
    }
    return false;
}

bool proposal_fixes(const struct proposal *proposal, const struct profile *profile, int32_t type,
                    const struct sharing *sharing) {
    if (sharing->kind != SHARING_FALSE)
        return false;
    bool any = false;
    LIST_EACH(a, sharing->accessors) {
        LIST_EACH(b, sharing->accessors) {
            bool overlap = a->offset < b->offset + b->size && b->offset < a->offset + a->size;
            if (accessor_owner(a) == accessor_owner(b) || overlap || !(a->access & ACCESS_WRITE))
                continue;
            if (pair_fixed(proposal, profile, type, sharing->neighbours, a, b))
                any = true;
            else if (!owner_writes(sharing, accessor_owner(a), b))
                return false;
        }
    }
    return any;
}
