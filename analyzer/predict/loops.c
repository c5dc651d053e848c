/* Builds the patterns of one loop, with its data where it is and where the advice would put it. */
#include "analyzer/predict/cursors.h"
#include "core/change/model.h"

enum { WORD = 8 };

struct builder {
    const struct profile *profile;
    const struct loop *loop;
    const struct change *change;
    bool advised; /* the advice has been followed */
    struct pattern *pattern;
    const struct stream *leaders[PATTERN_MAX_CURSORS]; /* the stream that each cursor is from */
};

static bool is_changed(const struct builder *builder, const struct stream *stream) {
    return builder->advised && replay_case_concerns(builder->change, stream);
}

/* A listed cursor brings its own table of indexes, which stands for this stream. */
static bool only_supplies_indexes(const struct builder *builder, const struct stream *stream) {
    if (stream->order != ORDER_STRIDED || stream->uses.count != 1 ||
        (builder->change->structs.count && replay_case_concerns(builder->change, stream)))
        return false;
    LIST_EACH(other, builder->loop->streams)
        if (other->order == ORDER_INDIRECT && other->via != NONE &&
            other->via == stream->uses.items[0].field)
            return true;
    return false;
}

static bool move_together(const struct stream *a, const struct stream *b) {
    if (a->index == NONE || a->index != b->index || a->order != b->order)
        return false;
    return a->order != ORDER_STRIDED ||
           ((double)a->stride * b->element_size == (double)b->stride * a->element_size &&
            (double)a->outer_stride * b->element_size == (double)b->outer_stride * a->element_size);
}

/* NONE if the stream stays in one place, or if it has to be replayed as though it did. */
static int32_t cursor_for(struct builder *builder, const struct stream *stream) {
    const struct geometry *geometry = &builder->profile->run.geometry;
    struct pattern_loop *loop = &builder->pattern->loops[0];
    for (size_t i = 0; i < loop->cursor_count; i++)
        if (builder->leaders[i] && move_together(builder->leaders[i], stream))
            return i;
    struct pattern_cursor cursor;
    if (stream->order == ORDER_INVARIANT || loop->cursor_count == PATTERN_MAX_CURSORS ||
        !cursor_before(geometry, builder->loop, stream, &cursor))
        return NONE;
    if (builder->advised)
        cursor_after(geometry, builder->change, builder->loop, stream, &cursor);
    builder->leaders[loop->cursor_count] = stream;
    loop->cursors[loop->cursor_count] = cursor;
    return loop->cursor_count++;
}

static int32_t add_array(struct pattern *pattern, struct pattern_array array) {
    if (pattern->array_count == PATTERN_MAX_ARRAYS)
        return NONE;
    pattern->arrays[pattern->array_count] = array;
    return pattern->array_count++;
}

static struct pattern_array array_of(const struct builder *builder, const struct stream *stream) {
    struct pattern_array array = {stream->element_size, MAX(stream->phase, 0), PAGING_DEFAULT};
    if (change_effect(builder->change) == EFFECT_HUGE_PAGES &&
        replay_case_concerns(builder->change, stream))
        array.paging = builder->advised ? PAGING_HUGE : PAGING_SMALL;
    /* Elements whose phase varies, or was not seen, lie half a line out at worst. */
    if (builder->change->kind == ADVICE_ALIGN && stream->phase == NONE)
        array.phase = builder->profile->run.geometry.line_size / 2;
    if (builder->change->kind == ADVICE_ALIGN && is_changed(builder, stream))
        array.phase = 0;
    return array;
}

static bool is_link(const struct profile *profile, const struct stream *stream,
                    const struct use *use) {
    if (stream->order != ORDER_CHASE && stream->order != ORDER_DEPENDENT)
        return false;
    /* One of an array of links is chosen by what else the element holds. */
    if (stream->via != NONE && profile->fields.items[stream->via].element_size)
        return use->access == ACCESS_READ;
    LIST_EACH(other, stream->uses) {
        if (stream->via != NONE && other->field == stream->via)
            return other == use;
    }
    return use == stream->uses.items;
}

/* Packed code covers neighbouring fields with one instruction. */
static bool widen_last(struct pattern_loop *loop, struct pattern_access next, uint64_t size) {
    if (loop->access_count == 0)
        return false;
    struct pattern_access *last = &loop->accesses[loop->access_count - 1];
    if (last->array != next.array || last->access != next.access || last->is_link || next.is_link ||
        last->offset + last->size != next.offset || last->size != size || size > WORD)
        return false;
    last->size *= 2;
    return true;
}

static void add_use(struct builder *builder, const struct stream *stream, const struct use *use,
                    struct pattern_access access) {
    struct pattern_loop *loop = &builder->pattern->loops[0];
    access.access = use->access;
    access.is_link = is_link(builder->profile, stream, use);
    if (builder->loop->shape != CODE_PACKED || !widen_last(loop, access, use->size))
        replay_case_add_accesses(loop, access, use->size);
}

/* The proposed struct that the byte at `*offset` moves to, and its offset there; or NULL. */
static const struct proposed_struct *find_placement(const struct type *type,
                                                    const struct change *change, uint64_t *offset) {
    LIST_EACH(proposed, change->structs)
        LIST_EACH(placement, proposed->placements) {
            const struct member *member = &type->members.items[placement->member];
            if (member->offset <= *offset && *offset < member->offset + member->size) {
                *offset += placement->offset - member->offset;
                return proposed;
            }
        }
    return NULL;
}

/* Each proposed struct that the stream uses becomes an array of its own. */
static bool add_rearranged(struct builder *builder, const struct stream *stream, int32_t cursor) {
    const struct type *type = &builder->profile->types.items[stream->type];
    LIST_EACH(proposed, builder->change->structs) {
        struct pattern_array shape = array_of(builder, stream);
        shape.element_size = proposed->size;
        shape.phase -= shape.phase % MAX(proposed->align, 1);
        int32_t array = NONE;
        LIST_EACH(use, stream->uses) {
            uint64_t offset = use->offset;
            if (find_placement(type, builder->change, &offset) != proposed)
                continue;
            if (array == NONE && (array = add_array(builder->pattern, shape)) == NONE)
                return false;
            add_use(builder, stream, use,
                    (struct pattern_access){.cursor = cursor, .array = array, .offset = offset});
        }
    }
    return true;
}

static bool same_array(const struct stream *a, const struct stream *b) {
    return a->type == b->type &&
           (a->type != NONE || a->uses.items[0].field == b->uses.items[0].field);
}

static uint64_t alignment_of(const struct stream *stream) {
    return MIN(stream->element_size & -stream->element_size, WORD);
}

/* One stream for each of the arrays that the advice merges. */
static GPtrArray *merged_streams(const struct builder *builder) {
    GPtrArray *parts = g_ptr_array_new();
    LIST_EACH(loop, builder->profile->loops)
        LIST_EACH(stream, loop->streams) {
            bool wanted = stream->uses.count && replay_case_concerns(builder->change, stream);
            for (size_t i = 0; wanted && i < parts->len; i++)
                wanted = !same_array(parts->pdata[i], stream);
            if (wanted && parts->len < PATTERN_MAX_ARRAYS)
                g_ptr_array_add(parts, (void *)stream);
        }
    return parts;
}

/* The most aligned parts go first, which leaves no holes. Returns the new element's size. */
static uint64_t place_merged(const struct builder *builder, const struct stream *stream,
                             uint64_t *offset) {
    g_autoptr(GPtrArray) parts = merged_streams(builder);
    uint64_t size = 0, widest = 1;
    for (uint64_t align = WORD; align > 0; align /= 2)
        for (size_t i = 0; i < parts->len; i++) {
            const struct stream *part = parts->pdata[i];
            if (alignment_of(part) != align)
                continue;
            if (same_array(part, stream))
                *offset = size;
            size += part->element_size;
            widest = MAX(widest, align);
        }
    return size + -size % widest;
}

static int32_t merged_array(struct builder *builder, int32_t cursor, uint64_t size) {
    const struct pattern_loop *loop = &builder->pattern->loops[0];
    for (size_t i = 0; i < loop->access_count; i++) {
        uint32_t array = loop->accesses[i].array;
        if (loop->accesses[i].cursor == cursor &&
            builder->pattern->arrays[array].element_size == size)
            return array;
    }
    return add_array(builder->pattern, (struct pattern_array){.element_size = size});
}

static bool add_stream(struct builder *builder, const struct stream *stream, int32_t cursor) {
    const struct change *change = builder->change;
    if (builder->advised && change->structs.count && stream->type != NONE &&
        stream->type == change->type)
        return add_rearranged(builder, stream, cursor);

    uint64_t offset = 0;
    int32_t array;
    if (change_effect(change) == EFFECT_MERGE && is_changed(builder, stream))
        array = merged_array(builder, cursor, place_merged(builder, stream, &offset));
    else
        array = add_array(builder->pattern, array_of(builder, stream));
    if (array == NONE)
        return false;
    LIST_EACH(use, stream->uses)
        add_use(builder, stream, use,
                (struct pattern_access){cursor, array, .offset = offset + use->offset});
    return true;
}

/* Where the advice is to fix the order, an unknown one is scattered. Elsewhere the gain would
 * depend too much on the guess. */
static bool order_is_clear(const struct change *change, const struct stream *stream) {
    return stream->order != ORDER_UNKNOWN || change_effect(change) == EFFECT_SEQUENTIAL ||
           change_effect(change) == EFFECT_PREFETCH || change_effect(change) == EFFECT_HUGE_PAGES;
}

static bool build(struct builder builder, GError **error) {
    bool moves = false;
    builder.pattern->loop_count = 1;
    LIST_EACH(stream, builder.loop->streams) {
        if (stream->element_size == 0 || stream->uses.count == 0 ||
            only_supplies_indexes(&builder, stream))
            continue;
        int32_t cursor = cursor_for(&builder, stream);
        moves |= cursor != NONE && replay_case_concerns(builder.change, stream) &&
                 order_is_clear(builder.change, stream);
        if (!add_stream(&builder, stream, cursor))
            return fail_with(error, ERROR_UNAVAILABLE, "%s uses too many arrays to replay",
                             builder.loop->function);
    }
    return moves || fail_with(error, ERROR_UNAVAILABLE,
                              "the order or the extent of the accesses in %s is unknown",
                              builder.loop->function);
}

static uint32_t elements_per_iteration(const struct change *change, const struct loop *loop) {
    LIST_EACH(stream, loop->streams)
        if (replay_case_concerns(change, stream))
            return MAX(stream->elements_per_iteration, 1);
    return 1;
}

bool replay_case_of_loop(const struct profile *profile, const struct change *change,
                         const struct loop *loop, struct replay_case *replay_case, GError **error) {
    *replay_case = (struct replay_case){.run_share = loop_runtime_fraction(profile, loop)};
    if (!build((struct builder){profile, loop, change, .pattern = &replay_case->before}, error) ||
        !build((struct builder){profile, loop, change, true, .pattern = &replay_case->after},
               error))
        return false;
    replay_case_add_work(replay_case->before.loops, loop, elements_per_iteration(change, loop));
    replay_case->after.loops[0].work = replay_case->before.loops[0].work;
    if (change_effect(change) == EFFECT_ROW_ORDER)
        /* The dependency ran down a column, and now spans many iterations. */
        replay_case->after.loops[0].work.carried_latency = 0;
    return true;
}
