/* Checks the patterns that advice is turned into. How near their timings come is a benchmark. */
#include "analyzer/predict/predict.h"
#include "analyzer/predict/replay_case.h"
#include "kernels/timing/threads.h"
#include "tests/support/unit.h"

#include <math.h>

enum { READ = ACCESS_READ, UPDATE = ACCESS_READ | ACCESS_WRITE, PAGE = 4096, COUNT = 4096 };

/* One loop steps through 200-byte structs, updating the member at 0 and reading the one at 192. */
struct story {
    struct member members[3];
    struct type type;
    struct field fields[2];
    struct use uses[2];
    struct stream streams[2];
    struct loop loop;
    struct site site;
    struct accessor accessors[2];
    struct sharing sharing;
    struct change change;
    int32_t indexes[2];
    struct profile profile;
    struct replay_case replay_case;
};

static void cover(struct stream *stream, double bytes) {
    stream->span = bytes - stream->element_size;
    stream->pages = bytes / PAGE;
    stream->footprint = bytes;
}

static struct story *story_new(enum advice_kind kind) {
    struct story *s = g_new(struct story, 1);
    *s = (struct story){
        .members = {{.offset = 0, .size = 8},
                    {.offset = 8, .size = 184},
                    {.offset = 192, .size = 4}},
        .type = {.size = 200, .members = {s->members, 3}},
        .fields = {{.element_size = 4}, {.element_size = 8}},
        .uses = {{0, 0, 8, UPDATE, 1}, {1, 192, 4, READ, 1}},
        .streams = {{.element_size = 200,
                     .order = ORDER_STRIDED,
                     .stride = 200,
                     .via = NONE,
                     .elements_per_iteration = 1,
                     .uses = {s->uses, 2},
                     .phase = NONE,
                     .lines_per_element = 1}},
        .loop = {.function = "step",
                 .is_loop = true,
                 .run_share = 0.5,
                 .instructions = 12,
                 .arithmetic = 3,
                 .carried_latency = 1,
                 .streams = {s->streams, 1}},
        .change = {kind, "T", .sharing = NONE, .fields = {s->indexes, 2}, .loops = {s->indexes, 1}},
        .indexes = {0, 1},
        .profile = {.run.geometry = {.line_size = 64, .page_size = PAGE},
                    .types = {&s->type, 1},
                    .fields = {s->fields, 2},
                    .sites = {&s->site, 1},
                    .loops = {&s->loop, 1},
                    .sharing = {&s->sharing, 1}},
    };
    cover(s->streams, 200 * COUNT);
    return s;
}

/* Makes the nth stream one over scalars, whose only use is the nth field. */
static struct stream *scalar_stream(struct story *s, size_t n, enum order order, int64_t stride) {
    uint32_t size = s->fields[n].element_size;
    s->uses[n] = (struct use){n, 0, size, READ, 1};
    s->streams[n] = (struct stream){.type = NONE,
                                    .element_size = size,
                                    .order = order,
                                    .stride = stride,
                                    .elements_per_iteration = 1,
                                    .via = NONE,
                                    .uses = {&s->uses[n], 1},
                                    .lines_per_element = 1};
    cover(&s->streams[n], size * COUNT * 64);
    s->loop.streams.count = n + 1;
    return &s->streams[n];
}

static const struct pattern_loop *stage(struct story *s) {
    assert_true(s->change.sharing == NONE
                    ? replay_case_of_loop(&s->profile, &s->change, &s->loop, &s->replay_case, NULL)
                    : replay_case_of_sharing(&s->profile, &s->change, &s->replay_case, NULL));
    return s->replay_case.after.loops;
}

static void assert_level(struct pattern_level level, uint64_t count, uint64_t step) {
    assert_int_equal(level.count, count);
    assert_int_equal(level.step, step);
}

TEST(a_split_moves_uses_to_the_hot_struct_and_keeps_the_work) {
    g_autofree struct story *s = story_new(ADVICE_SPLIT);
    struct placement hot[] = {{.member = 0}, {.member = 2, .offset = 8}}, cold[] = {{.member = 1}};
    struct proposed_struct structs[] = {{"Hot", 16, 8, {hot, 2}}, {"Cold", 184, 1, {cold, 1}}};
    s->change.structs.items = structs;
    s->change.structs.count = 2;
    const struct pattern_loop *after = stage(s), *before = s->replay_case.before.loops;
    assert_int_equal(s->replay_case.before.arrays[0].element_size, 200);
    assert_int_equal(before->accesses[1].offset, 192);
    assert_int_equal(s->replay_case.after.array_count, 1);
    assert_int_equal(s->replay_case.after.arrays[0].element_size, 16);
    assert_int_equal(after->accesses[1].offset, 8);
    assert_level(after->cursors[0].levels[0], COUNT, 1);
    assert_memory_equal(&before->work, &((struct pattern_work){0, 3, 1}), sizeof before->work);
    assert_memory_equal(&before->work, &after->work, sizeof before->work);
}

TEST(a_merge_puts_parallel_arrays_into_one_without_holes) {
    g_autofree struct story *s = story_new(ADVICE_MERGE);
    scalar_stream(s, 0, ORDER_RANDOM, 0);
    scalar_stream(s, 1, ORDER_RANDOM, 0);
    const struct pattern_loop *after = stage(s);
    assert_int_equal(s->replay_case.before.array_count, 2);
    assert_int_equal(s->replay_case.before.loops[0].cursor_count, 1);
    assert_int_equal(s->replay_case.after.array_count, 1);
    assert_int_equal(s->replay_case.after.arrays[0].element_size, 16);
    assert_int_equal(after->cursors[0].kind, CURSOR_RANDOM);
    assert_int_equal(after->accesses[0].offset, 8);
    assert_int_equal(after->accesses[1].offset, 0);
}

TEST(a_column_walk_is_swapped_or_padded) {
    g_autofree struct story *s = story_new(ADVICE_TRAVERSAL);
    scalar_stream(s, 0, ORDER_STRIDED, 4 * COUNT)->outer_stride = 4;
    assert_level(stage(s)->cursors[0].levels[0], COUNT, 1);
    assert_level(s->replay_case.before.loops[0].cursors[0].levels[0], 64, COUNT);
    assert_level(s->replay_case.before.loops[0].cursors[0].levels[1], COUNT, 1);

    s->change.kind = ADVICE_STRIDE;
    s->change.amount = 4 * COUNT + 64;
    assert_level(stage(s)->cursors[0].levels[0], 64, COUNT + 16);
}

TEST(a_transpose_is_tiled) {
    g_autofree struct story *s = story_new(ADVICE_TRAVERSAL);
    scalar_stream(s, 0, ORDER_STRIDED, 4 * COUNT)->outer_stride = 4;
    scalar_stream(s, 1, ORDER_STRIDED, 8)->outer_stride = 8 * 64;
    const struct pattern_cursor *cursors = stage(s)->cursors;
    assert_level(cursors[0].levels[0], 16, COUNT);
    assert_level(cursors[0].levels[2], 4, 16 * COUNT);
    assert_level(cursors[1].levels[1], COUNT, 64);
}

TEST(a_chase_waits_for_its_link_in_any_order) {
    g_autofree struct story *s = story_new(ADVICE_LINEARIZE);
    s->streams[0].order = ORDER_CHASE;
    s->streams[0].via = 1;
    s->fields[1].element_size = 0;
    const struct pattern_loop *after = stage(s), *before = s->replay_case.before.loops;
    assert_int_equal(before->cursors[0].kind, CURSOR_LISTED);
    assert_true(before->accesses[1].is_link && !before->accesses[0].is_link);
    assert_level(after->cursors[0].levels[0], COUNT, 1);
    assert_true(after->accesses[1].is_link);
}

TEST(a_sparse_gather_keeps_its_lines_and_pages) {
    g_autofree struct story *s = story_new(ADVICE_HUGEPAGES);
    struct stream *table = scalar_stream(s, 0, ORDER_INDIRECT, 0);
    table->footprint = table->pages * 64;
    table->via = 1;
    scalar_stream(s, 1, ORDER_STRIDED, 8);
    const struct pattern_loop *after = stage(s);
    assert_int_equal(after->cursor_count, 1);
    assert_int_equal(after->cursors[0].count, table->pages);
    assert_int_equal(after->cursors[0].slots, table->pages * PAGE / 4);
    assert_int_equal(s->replay_case.before.arrays[0].paging, PAGING_SMALL);
    assert_int_equal(s->replay_case.after.arrays[0].paging, PAGING_HUGE);

    s->change.kind = ADVICE_PREFETCH;
    s->change.amount = 12;
    assert_int_equal(stage(s)->cursors[0].prefetch, 12);
    assert_int_equal(s->replay_case.before.loops[0].cursors[0].prefetch, 0);
}

TEST(huge_arrays_are_cut_down) {
    g_autofree struct story *s = story_new(ADVICE_ALIGN);
    cover(s->streams, 2e11);
    stage(s);
    replay_case_shrink(&s->replay_case.before, 200 << 20);
    assert_in_range(s->replay_case.before.loops[0].cursors[0].levels[0].count, 1 << 20,
                    (1 << 20) + 1);
}

static struct story *contended_story(enum advice_kind kind, uint32_t second_offset) {
    if (threads_core_count() < 2) {
        print_message("needs two cores\n");
        skip();
    }
    struct story *s = story_new(kind);
    s->accessors[0] = (struct accessor){.tid = 7, .size = 8, .access = UPDATE | ACCESS_ATOMIC};
    s->accessors[1] = s->accessors[0];
    s->accessors[1].tid = 9;
    s->accessors[1].offset = second_offset;
    s->sharing = (struct sharing){.accessors = {s->accessors, 2}};
    s->change.sharing = 0;
    return s;
}

TEST(padding_parts_the_threads_and_shards_drop_the_lock_too) {
    g_autofree struct story *s = contended_story(ADVICE_PAD, 8);
    const struct pattern_loop *after = stage(s);
    assert_int_equal(s->replay_case.before.loops[1].accesses[0].offset, 8);
    assert_true(after[1].accesses[0].offset >= after[0].accesses[0].offset + 128);
    assert_true(after[1].accesses[0].access & ACCESS_ATOMIC);
    s->change.kind = ADVICE_SHARD;
    s->change.privatizes = true;
    assert_int_equal(stage(s)[1].accesses[0].access, UPDATE);
}

TEST(chunks_replace_alternate_elements) {
    g_autofree struct story *s = contended_story(ADVICE_CHUNK, 8);
    const struct pattern_loop *after = stage(s), *before = s->replay_case.before.loops;
    assert_level(before[1].cursors[0].levels[0], COUNT / 2, 2);
    assert_int_equal(before[1].accesses[0].offset, 200);
    assert_level(after[1].cursors[0].levels[0], COUNT / 2, 1);
    assert_int_not_equal(after[0].accesses[0].array, after[1].accesses[0].array);
}

static void assert_fails(const struct story *s, const struct progress *progress, int code) {
    struct speedup speedup = {.value = 7};
    g_autoptr(GError) error = NULL;
    assert_false(predict_speedup(&s->profile, &s->change, progress, &speedup, &error));
    assert_true(g_error_matches(error, DODPROF_ERROR, code));
    assert_true(speedup.value == 7 && speedup.basis == SPEEDUP_MODEL);
}

TEST(the_model_stays_when_the_profile_tells_too_little) {
    g_autofree struct story *s = story_new(ADVICE_ALIGN);
    s->streams[0].order = ORDER_UNKNOWN;
    assert_fails(s, NULL, ERROR_UNAVAILABLE);
    s->streams[0].order = ORDER_RANDOM;
    cover(s->streams, NAN);
    assert_fails(s, NULL, ERROR_UNAVAILABLE);
    cover(s->streams, PAGE);
    s->loop.run_share = NAN;
    assert_fails(s, NULL, ERROR_UNAVAILABLE);
    s->change.loops.count = 0;
    assert_fails(s, NULL, ERROR_UNAVAILABLE);
}

static bool count_down(void *context, double done) {
    assert_true(done >= 0 && done <= 1);
    return --*(int *)context > 0;
}

TEST(a_prediction_can_be_cancelled_after_a_round) {
    g_autofree struct story *s = story_new(ADVICE_ALIGN);
    int calls = 5;
    assert_fails(s, &(struct progress){count_down, &calls}, ERROR_CANCELLED);
    assert_int_equal(calls, 0);
}

TEST(a_tree_and_a_divided_lock_keep_the_models_figure) {
    g_autofree struct story *tree = story_new(ADVICE_LINEARIZE);
    tree->streams[0].order = ORDER_CHASE;
    assert_fails(tree, NULL, ERROR_UNAVAILABLE);
    g_autofree struct story *lock = contended_story(ADVICE_SHARD, 0);
    lock->sharing.share = lock->profile.totals.memory_share = 0.5;
    assert_fails(lock, NULL, ERROR_UNAVAILABLE);
    lock->change.privatizes = true;
    assert_fails(lock, &(struct progress){count_down, &(int){1}}, ERROR_CANCELLED);
}

TEST(the_whole_run_gains_what_its_parts_save) {
    const struct timed_part faster = {0.5, 10, 2}, slower = {0.25, 4, 12}, most = {0.75, 10, 5};
    assert_float_equal(predict_whole_run(&faster, 1), 1 / 0.6, 1e-6);
    assert_float_equal(predict_whole_run(&slower, 1), 1 / 1.5, 1e-6);
    assert_float_equal(predict_whole_run((struct timed_part[]){faster, slower}, 2), 1 / 1.1, 1e-6);
    /* Estimated shares may add up to more than the run. */
    assert_float_equal(predict_whole_run((struct timed_part[]){most, most}, 2), 2, 1e-6);
}

TEST(a_list_is_replayed) {
    g_autofree struct story *s = story_new(ADVICE_LINEARIZE);
    s->streams[0].order = ORDER_CHASE;
    s->streams[0].has_one_link = true;
    struct speedup speedup;
    assert_true(predict_speedup(&s->profile, &s->change, NULL, &speedup, NULL));
    assert_int_equal(speedup.basis, SPEEDUP_REPLAY);
    assert_true(0 < speedup.low && speedup.low <= speedup.value && speedup.value <= speedup.high);
    assert_true(speedup.high < 1 / (1 - s->loop.run_share));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_moves_uses_to_the_hot_struct_and_keeps_the_work),
        cmocka_unit_test(a_merge_puts_parallel_arrays_into_one_without_holes),
        cmocka_unit_test(a_column_walk_is_swapped_or_padded),
        cmocka_unit_test(a_transpose_is_tiled),
        cmocka_unit_test(a_chase_waits_for_its_link_in_any_order),
        cmocka_unit_test(a_sparse_gather_keeps_its_lines_and_pages),
        cmocka_unit_test(huge_arrays_are_cut_down),
        cmocka_unit_test(padding_parts_the_threads_and_shards_drop_the_lock_too),
        cmocka_unit_test(chunks_replace_alternate_elements),
        cmocka_unit_test(the_model_stays_when_the_profile_tells_too_little),
        cmocka_unit_test(a_prediction_can_be_cancelled_after_a_round),
        cmocka_unit_test(a_tree_and_a_divided_lock_keep_the_models_figure),
        cmocka_unit_test(the_whole_run_gains_what_its_parts_save),
        cmocka_unit_test(a_list_is_replayed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
