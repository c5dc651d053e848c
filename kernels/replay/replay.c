#include "kernels/replay/replay.h"

#include "kernels/replay/code.h"
#include "kernels/timing/arena.h"
#include "kernels/timing/random.h"
#include "kernels/timing/threads.h"

#include <math.h>

enum {
    FILL_STEP = 4 << 20,
    FILL_BYTE = 0x5a, /* some processors treat lines of zeros specially */
    HUGE_PAGE = 2 << 20,
    ITERATIONS_BETWEEN_CLOCKS = 1 << 14,
    WARM_PASSES = 3,
    WARM_TIMES_TIMED = 2,
};

/* Each is allocated by itself and padded, so that threads share only what the pattern says. */
struct runner {
    char padding[128];
    struct loop_state state;
    struct loop_code *code;
    uint32_t *tables[PATTERN_MAX_CURSORS];
    double pass_iterations; /* after which every cursor has been everywhere */
    double nanoseconds;
};

struct replay {
    struct arena *arena;
    char *memory;
    uint64_t places[PATTERN_MAX_ARRAYS], sizes[PATTERN_MAX_ARRAYS];
    struct runner *runners[PATTERN_MAX_THREADS];
    size_t array_count, runner_count;
    size_t filled_arrays, filled_bytes;
    double seconds;
};

/* Sizes are doubles until they are checked, since a pattern may come from any file. */
static double last_index(const struct pattern_cursor *cursor) {
    if (cursor->kind != CURSOR_STRIDED)
        return cursor->slots - 1.0;
    double last = 0;
    for (size_t i = 0; i < PATTERN_LEVELS && cursor->levels[i].count; i++)
        last += (cursor->levels[i].count - 1.0) * cursor->levels[i].step;
    return last;
}

static double table_entries(const struct pattern_cursor *cursor) {
    if (cursor->kind != CURSOR_STRIDED)
        return cursor->kind == CURSOR_LISTED ? cursor->count : 0;
    double runs = 1;
    for (size_t i = 1; i < PATTERN_LEVELS && cursor->levels[i].count; i++)
        runs *= cursor->levels[i].count;
    return runs;
}

static bool cursor_is_sound(const struct pattern *pattern, const struct pattern_loop *loop,
                            int32_t number) {
    const struct pattern_cursor *cursor = &loop->cursors[number];
    double run = (double)cursor->levels[0].count * cursor->levels[0].step;
    if (cursor->kind == CURSOR_STRIDED &&
        (run == 0 || run * cursor_unit(pattern, loop, number) > REPLAY_MAX_BYTES))
        return false;
    if (cursor->kind == CURSOR_LISTED && (cursor->count == 0 || cursor->count > cursor->slots))
        return false;
    return last_index(cursor) >= 0 && last_index(cursor) < REPLAY_MAX_BYTES &&
           table_entries(cursor) + cursor->prefetch <= REPLAY_MAX_TABLE_ENTRIES;
}

/* Finds how many bytes each array needs. False if they cannot be had. */
static bool measure_arrays(const struct pattern *pattern, double *sizes) {
    for (const struct pattern_loop *loop = pattern->loops;
         loop < pattern->loops + pattern->loop_count; loop++) {
        if (MAX(loop->work.carried_latency, MAX(loop->work.arithmetic, loop->work.other)) >
            PATTERN_MAX_WORK)
            return false;
        for (size_t i = 0; i < loop->cursor_count; i++)
            if (!cursor_is_sound(pattern, loop, i))
                return false;
        for (const struct pattern_access *access = loop->accesses;
             access < loop->accesses + loop->access_count; access++) {
            uint64_t size = pattern->arrays[access->array].element_size;
            if (size == 0 || size > REPLAY_MAX_BYTES)
                return false;
            double last = access->cursor == NONE ? 0 : last_index(&loop->cursors[access->cursor]);
            sizes[access->array] =
                fmax(sizes[access->array], last * size + access->offset + access->size);
        }
    }
    return true;
}

static bool place_arrays(struct replay *replay, const struct pattern *pattern, GError **error) {
    double sizes[PATTERN_MAX_ARRAYS] = {0}, total = 0;
    bool sound = measure_arrays(pattern, sizes);
    for (size_t i = 0; i < pattern->array_count; i++)
        total += sizes[i] + pattern->arrays[i].phase + 2 * HUGE_PAGE;
    if (!sound || total > REPLAY_MAX_BYTES)
        return fail_with(error, ERROR_UNAVAILABLE, "its loops are too large to replay");
    replay->arena = arena_new(total, error);
    if (!replay->arena)
        return false;

    replay->memory = arena_take(replay->arena, 0);
    replay->array_count = pattern->array_count;
    for (size_t i = 0; i < pattern->array_count; i++) {
        const struct pattern_array *array = &pattern->arrays[i];
        replay->sizes[i] = sizes[i];
        size_t bytes = array->phase + replay->sizes[i];
        char *block = array->paging == PAGING_DEFAULT
                          ? arena_take(replay->arena, bytes)
                          : arena_take_pages(replay->arena, bytes, array->paging == PAGING_HUGE);
        replay->places[i] = block + array->phase - replay->memory;
    }
    return true;
}

static void list_runs(const struct pattern_cursor *cursor, uint32_t *table, size_t entries) {
    for (size_t run = 0; run < entries; run++) {
        size_t rest = run;
        for (size_t i = 1; i < PATTERN_LEVELS && cursor->levels[i].count; i++) {
            table[run] += rest % cursor->levels[i].count * cursor->levels[i].step;
            rest /= cursor->levels[i].count;
        }
    }
}

/* One element from each of `count` equal stretches of the slots. */
static void list_elements(const struct pattern_cursor *cursor, uint32_t *table, uint64_t *seed) {
    if (!cursor->sorted)
        random_order(seed, table, cursor->count);
    double stretch = (double)cursor->slots / cursor->count;
    for (size_t i = 0; i < cursor->count; i++) {
        size_t rank = cursor->sorted ? i : table[i];
        uint32_t first = rank * stretch, end = MIN((rank + 1) * stretch, cursor->slots);
        table[i] = first + random_below(seed, end - first);
    }
}

static void start_cursor(struct runner *runner, size_t number, const struct pattern_cursor *cursor,
                         uint64_t unit, uint64_t *seed) {
    struct cursor_state *state = &runner->state.cursors[number];
    if (cursor->kind == CURSOR_RANDOM) {
        state->position = random_below(seed, UINT32_MAX);
        runner->pass_iterations = fmax(runner->pass_iterations, cursor->slots);
        return;
    }
    size_t entries = table_entries(cursor);
    uint32_t *table = runner->tables[number] = g_new0(uint32_t, entries + cursor->prefetch);
    *state = (struct cursor_state){.table = table, .table_end = table + entries};
    if (cursor->kind == CURSOR_LISTED) {
        list_elements(cursor, table, seed);
        state->position = (uintptr_t)table;
        runner->pass_iterations = fmax(runner->pass_iterations, entries);
    } else {
        list_runs(cursor, table, entries);
        state->next_run = table + 1;
        state->run_end = cursor->levels[0].count * cursor->levels[0].step * unit;
        runner->pass_iterations = fmax(runner->pass_iterations, entries * cursor->levels[0].count);
    }
    for (size_t i = 0; i < entries; i++)
        table[i] *= unit;
}

struct replay *replay_new(const struct pattern *pattern, uint64_t seed, GError **error) {
    SCOPED(replay) replay = g_new0(struct replay, 1);
    if (!place_arrays(replay, pattern, error))
        return NULL;
    for (size_t i = 0; i < pattern->loop_count; i++) {
        const struct pattern_loop *loop = &pattern->loops[i];
        struct loop_code *code = loop_code_new(pattern, loop, replay->places, error);
        if (!code)
            return NULL;
        struct runner *runner = replay->runners[replay->runner_count++] = g_new0(struct runner, 1);
        runner->code = code;
        runner->state.multiplier = RANDOM_MULTIPLIER;
        for (size_t c = 0; c < loop->cursor_count; c++)
            start_cursor(runner, c, &loop->cursors[c], cursor_unit(pattern, loop, c), &seed);
    }
    return g_steal_pointer(&replay);
}

void replay_free(struct replay *replay) {
    for (size_t i = 0; i < replay->runner_count; i++) {
        for (size_t cursor = 0; cursor < PATTERN_MAX_CURSORS; cursor++)
            g_free(replay->runners[i]->tables[cursor]);
        loop_code_free(replay->runners[i]->code);
        g_free(replay->runners[i]);
    }
    if (replay->arena)
        arena_free(replay->arena);
    g_free(replay);
}

uint8_t *replay_array(const struct replay *replay, size_t array, size_t *bytes) {
    *bytes = replay->sizes[array];
    return (uint8_t *)replay->memory + replay->places[array];
}

bool replay_fill_some(struct replay *replay) {
    if (replay->filled_arrays == replay->array_count)
        return false;
    size_t size;
    uint8_t *array = replay_array(replay, replay->filled_arrays, &size);
    size_t bytes = MIN(size - replay->filled_bytes, FILL_STEP);
    memset(array + replay->filled_bytes, FILL_BYTE, bytes);
    replay->filled_bytes += bytes;
    if (replay->filled_bytes == size) {
        replay->filled_arrays++;
        replay->filled_bytes = 0;
    }
    return true;
}

void replay_iteration(struct replay *replay, size_t loop, uint64_t iterations) {
    struct runner *runner = replay->runners[loop];
    runner->code->run(replay->memory, iterations, &runner->state);
}

/* Returns the nanoseconds that an iteration took. */
static double iteration_until(struct replay *replay, size_t loop, double seconds,
                              double max_iterations) {
    double start = clock_seconds(), spent;
    uint64_t iterations = 0;
    do {
        replay_iteration(replay, loop, ITERATIONS_BETWEEN_CLOCKS);
        iterations += ITERATIONS_BETWEEN_CLOCKS;
        spent = clock_seconds() - start;
    } while (spent < seconds && iterations < max_iterations);
    return spent * 1e9 / iterations;
}

static void time_loop(void *context, unsigned loop) {
    struct replay *replay = context;
    struct runner *runner = replay->runners[loop];
    /* Threads must overlap throughout, so none of them may finish warming up early. */
    double warm_iterations =
        replay->runner_count > 1 ? INFINITY : WARM_PASSES * runner->pass_iterations;
    iteration_until(replay, loop, WARM_TIMES_TIMED * replay->seconds, warm_iterations);
    runner->nanoseconds = iteration_until(replay, loop, replay->seconds, INFINITY);
}

void replay_time(struct replay *replay, double seconds, double nanoseconds[PATTERN_MAX_THREADS]) {
    replay->seconds = seconds;
    threads_time(replay->runner_count, time_loop, replay);
    for (size_t i = 0; i < replay->runner_count; i++)
        nanoseconds[i] = replay->runners[i]->nanoseconds;
}
