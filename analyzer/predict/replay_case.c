#include "analyzer/predict/replay_case.h"

#include "kernels/replay/code.h"

#include <math.h>

enum {
    LINE = 64,
    WORD = 8,
    VECTOR = 16,
    MAX_LINES_PER_USE = 8,
    CALL_INSTRUCTIONS = 20, /* a small function, with its call and return */
    MAX_LISTED = 1 << 21,
};

bool replay_case_concerns_field(const struct change *change, int32_t field) {
    LIST_EACH(each, change->fields)
        if (*each == field)
            return true;
    return false;
}

bool replay_case_concerns(const struct change *change, const struct stream *stream) {
    if (stream->type != NONE && stream->type == change->type)
        return true;
    LIST_EACH(use, stream->uses)
        if (replay_case_concerns_field(change, use->field))
            return true;
    return false;
}

uint8_t replay_case_word_within(uint64_t size) {
    uint8_t word = WORD;
    while (word > size && word > 1)
        word /= 2;
    return word;
}

static void add_access(struct pattern_loop *loop, struct pattern_access access, uint64_t skip) {
    access.offset += skip;
    if (loop->access_count < PATTERN_MAX_ACCESSES)
        loop->accesses[loop->access_count++] = access;
}

void replay_case_add_accesses(struct pattern_loop *loop, struct pattern_access first,
                              uint64_t size) {
    size = CLAMP(size, 1, MAX_LINES_PER_USE * LINE);
    first.size = size == VECTOR ? VECTOR : replay_case_word_within(size);
    add_access(loop, first, 0);
    first.is_link = false;
    for (uint64_t skip = LINE; skip + first.size < size; skip += LINE)
        add_access(loop, first, skip);
    if (size > first.size)
        add_access(loop, first, size - first.size);
}

static uint32_t instructions_of(double count) {
    return lround(fmax(0, fmin(count, PATTERN_MAX_WORK)));
}

void replay_case_add_work(struct pattern_loop *replayed, const struct loop *loop,
                          uint32_t elements) {
    struct pattern_work *work = &replayed->work;
    /* Any loop's counter makes a chain of one cycle. */
    work->carried_latency = loop->carried_latency > elements
                                ? instructions_of((double)loop->carried_latency / elements)
                                : 0;
    /* The processor takes the closing test and jump as one operation. */
    double operations = loop->instructions - 1.0;
    if (loop->calls)
        operations += CALL_INSTRUCTIONS;
    uint32_t left = instructions_of(operations / elements - loop_code_operations(replayed));
    work->arithmetic = MIN(left, loop->arithmetic / elements);
    work->other = left - work->arithmetic;
}

/* The count that decides how far the cursor ranges, and the elements that each unit of it spans. */
static uint64_t *extent_of(struct pattern_cursor *cursor, double *step) {
    *step = 1;
    if (cursor->kind != CURSOR_STRIDED)
        return &cursor->slots;
    struct pattern_level *widest = cursor->levels;
    for (struct pattern_level *level = widest; level < cursor->levels + PATTERN_LEVELS; level++)
        if ((double)level->count * level->step > (double)widest->count * widest->step)
            widest = level;
    *step = widest->step;
    return &widest->count;
}

static double bytes_under(const struct pattern *pattern, struct pattern_loop *loop,
                          int32_t cursor) {
    bool seen[PATTERN_MAX_ARRAYS] = {false};
    double element = 0, step;
    for (size_t i = 0; i < loop->access_count; i++) {
        uint32_t array = loop->accesses[i].array;
        if (loop->accesses[i].cursor == cursor && !seen[array]) {
            seen[array] = true;
            element += pattern->arrays[array].element_size;
        }
    }
    uint64_t count = *extent_of(&loop->cursors[cursor], &step);
    return element * step * count;
}

static void shrink_loop(const struct pattern *pattern, struct pattern_loop *loop, double most) {
    unsigned large = 0;
    for (size_t i = 0; i < loop->cursor_count; i++)
        large += bytes_under(pattern, loop, i) > most / PATTERN_MAX_CURSORS;
    for (size_t i = 0; i < loop->cursor_count; i++) {
        struct pattern_cursor *cursor = &loop->cursors[i];
        double step, factor = fmin(1, most / MAX(large, 1) / bytes_under(pattern, loop, i));
        uint64_t *extent = extent_of(cursor, &step);
        *extent = ceil(*extent * factor);
        cursor->count = fmin(ceil(cursor->count * factor), MAX_LISTED);
    }
}

void replay_case_shrink(struct pattern *pattern, uint64_t max_bytes) {
    for (size_t i = 0; i < pattern->loop_count; i++)
        shrink_loop(pattern, &pattern->loops[i], max_bytes);
}
