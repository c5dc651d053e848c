/* Hand-built profiles of one struct, for the rules that real programs seldom reach. */
#include "analyzer/advice/advice.h"
#include "core/change/model.h"
#include "core/change/proposal.h"
#include "tests/support/unit.h"

#include <math.h>

/* The struct has 32 members of 8 bytes, and a field for each. */
enum { MEMBERS = 32, SIZE = 8 * MEMBERS, MANY = 1 << 20, LOOPS_MAX = 4 };

static struct profile *profile_of_struct(void) {
    struct profile *profile = profile_new();
    profile->run.geometry = GEOMETRY_TYPICAL;
    profile->totals = (struct totals){.samples = 4000, .memory_share = 0.9, .threads = 1};
    PROFILE_RESERVE(profile, profile->types, 1);
    struct type *type = profile->types.items;
    *type = (struct type){"row", "row", .size = SIZE, .align = 8, .share = 1};
    PROFILE_RESERVE(profile, type->members, MEMBERS);
    PROFILE_RESERVE(profile, profile->fields, MEMBERS);
    for (int i = 0; i < MEMBERS; i++) {
        type->members.items[i] = (struct member){profile_format(profile, "m%d", i),
                                                 profile_format(profile, "long m%d", i),
                                                 .offset = 8UL * i, .size = 8, .align = 8};
        profile->fields.items[i] = (struct field){profile_format(profile, "row.m%d", i),
                                                  "row",
                                                  .member = i,
                                                  .offset = 8UL * i,
                                                  .size = 8,
                                                  .element_type = "long",
                                                  .declaration = ""};
    }
    PROFILE_RESERVE(profile, profile->loops, LOOPS_MAX);
    profile->loops.count = 0;
    return profile;
}

/* `used` has a bit for each member. */
static struct stream *add_loop(struct profile *profile, enum order order, uint32_t used,
                               double elements, double share) {
    struct loop *loop = &profile->loops.items[profile->loops.count++];
    *loop = (struct loop){"f",
                          {"", 0},
                          .is_loop = true,
                          .share = share,
                          .run_share = 0.95 * share,
                          .instructions = 12,
                          .threads = 1};
    PROFILE_RESERVE(profile, loop->streams, 1);
    struct stream *stream = loop->streams.items;
    *stream = (struct stream){"row",          .element_size = SIZE, .in_array = true,
                              .order = order, .stride = SIZE,       .elements_per_iteration = 1,
                              .index = NONE,  .via = NONE,          .outer_via = NONE,
                              .share = share, .addresses = 1000,    .misses.tlb = COUNT_UNKNOWN};
    size_t count = __builtin_popcount(used);
    PROFILE_RESERVE(profile, stream->uses, count);
    struct use *use = stream->uses.items;
    for (int i = 0; i < MEMBERS; i++) {
        if (!(used >> i & 1))
            continue;
        *use++ = (struct use){i, 8UL * i, 8, ACCESS_READ, 1};
        profile->fields.items[i].share += share / count;
        profile->fields.items[i].reads += 100;
        profile->types.items[0].members.items[i].share += share / count;
    }
    SCOPED(proposal) present = proposal_of_type(profile->types.items);
    stream->lines_per_element = proposal_traffic(present, profile->types.items, stream, 64).lines;
    stream->footprint = elements * stream->lines_per_element * 64;
    stream->line_use = count * 8 / (stream->lines_per_element * 64);
    stream->span = elements * SIZE;
    stream->pages = stream->span / 4096;
    return stream;
}

static const struct advice *first_advice(struct profile *profile, enum advice_kind kind) {
    advice_give(profile);
    assert_true(profile->advice.count > 0);
    const struct advice *advice = profile->advice.items;
    assert_string_equal(advice_kind_name(advice->change.kind), advice_kind_name(kind));
    assert_true(1 < advice->speedup.low && advice->speedup.low < advice->speedup.value &&
                advice->speedup.value < advice->speedup.high);
    return advice;
}

static void assert_no_advice(struct profile *profile, const char *reason) {
    advice_give(profile);
    assert_int_equal(profile->advice.count, 0);
    assert_int_equal(profile->verdicts.count, 1);
    if (!strstr(profile->verdicts.items[0].why, reason))
        fail_msg("%s", profile->verdicts.items[0].why);
}

TEST(one_loop_over_a_few_members_splits) {
    SCOPED(profile) profile = profile_of_struct();
    add_loop(profile, ORDER_STRIDED, 0x101, MANY, 1);
    const struct advice *advice = first_advice(profile, ADVICE_SPLIT);
    assert_int_equal(advice->change.structs.items[0].size, 16);
    assert_float_equal(advice->lines_before, 2, 0.001);
    assert_float_equal(advice->lines_after, 0.25, 0.001);
    assert_non_null(strstr(advice->code, "struct row_cold {"));
    assert_int_equal(profile->verdicts.count, 0);
}

TEST(one_proposal_serves_loops_that_use_different_members) {
    SCOPED(profile) profile = profile_of_struct();
    add_loop(profile, ORDER_STRIDED, 0x7, MANY, 0.5);
    add_loop(profile, ORDER_STRIDED, 0x70000, MANY, 0.5);
    const struct advice *advice = first_advice(profile, ADVICE_SOA);
    assert_int_equal(profile->advice.count, 1);
    assert_int_equal(advice->change.structs.count, 3);
    assert_int_equal(advice->change.loops.count, 2);
}

TEST(a_split_keeps_together_what_a_random_loop_needs) {
    SCOPED(profile) profile = profile_of_struct();
    add_loop(profile, ORDER_RANDOM, 0x3, MANY, 0.8);
    add_loop(profile, ORDER_STRIDED, 0x1, MANY, 0.2);
    const struct advice *advice = first_advice(profile, ADVICE_SPLIT);
    assert_int_equal(advice->change.structs.items[0].placements.count, 2);
}

TEST(what_cannot_be_split_is_reordered) {
    for (int flexible = 0; flexible <= 1; flexible++) {
        SCOPED(profile) profile = profile_of_struct();
        add_loop(profile, flexible ? ORDER_RANDOM : ORDER_CHASE, 0x1010101, 3000 + 50000 * flexible,
                 1);
        if (flexible)
            profile->types.items[0].members.items[MEMBERS - 1].kind = MEMBER_FLEXIBLE;
        const struct advice *advice = first_advice(profile, ADVICE_REORDER);
        assert_float_equal(advice->lines_after, 1, 0.001);
        assert_int_equal(advice->change.structs.items[0].placements.items[MEMBERS - 1].member,
                         MEMBERS - 1);
    }
}

TEST(a_loop_that_fetches_fewer_lines_is_no_drawback) {
    SCOPED(profile) profile = profile_of_struct();
    add_loop(profile, ORDER_CHASE, 0x1010101, 50000, 0.6)->in_array = false;
    add_loop(profile, ORDER_RANDOM, 0x101, MANY, 0.4)->in_array = false;
    profile->loops.items[1].instructions = 200;
    advice_give(profile);
    size_t reorders = 0;
    LIST_EACH(advice, profile->advice) {
        if (advice->change.kind != ADVICE_REORDER)
            continue;
        reorders++;
        assert_int_equal(advice->change.loops.count, 2);
        assert_null(strstr(advice->drawbacks, "instead of"));
    }
    assert_int_equal(reorders, 1);
}

TEST(huge_pages_come_after_the_layout) {
    SCOPED(profile) profile = profile_of_struct();
    add_loop(profile, ORDER_DEPENDENT, 0x1, 1000, 0.8)->pages = 100000;
    add_loop(profile, ORDER_STRIDED, 0x1, MANY, 0.15);
    first_advice(profile, ADVICE_SPLIT);
    assert_int_equal(profile->advice.items[1].change.kind, ADVICE_HUGEPAGES);
    assert_true(profile->advice.items[1].speedup.value > profile->advice.items[0].speedup.value);
}

TEST(a_column_walk_is_judged_by_its_length_and_pitch) {
    const struct {
        uint64_t pitch, trips;
        enum advice_kind kind;
    } cases[] = {
        {8000, 0, ADVICE_TRAVERSAL}, {8192, 48, ADVICE_STRIDE}, {8000, 16, ADVICE_KIND_COUNT}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SCOPED(profile) profile = profile_of_struct();
        struct stream *stream = add_loop(profile, ORDER_STRIDED, 0x1, MANY / 100.0, 1);
        stream->type = NONE;
        stream->element_size = stream->outer_stride = 8;
        stream->stride = cases[i].pitch;
        stream->span = 4000.0 * cases[i].pitch;
        profile->loops.items[0].trips = cases[i].trips;
        if (cases[i].kind == ADVICE_KIND_COUNT)
            assert_no_advice(profile, "");
        else
            first_advice(profile, cases[i].kind);
    }
}

TEST(leaving_alone_has_its_reason) {
    const struct {
        uint32_t used;
        bool library;
        double elements, share;
        const char *reason;
    } cases[] = {
        {0x1, false, 200, 1, "fits in cache"},
        {UINT32_MAX, false, MANY, 1, "well used"},
        {0x1, false, MANY, 0.02, "Too small a share"},
        {0x1, true, MANY, 1, "library's type"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SCOPED(profile) profile = profile_of_struct();
        add_loop(profile, ORDER_STRIDED, cases[i].used, cases[i].elements, cases[i].share);
        profile->types.items[0].library = cases[i].library;
        assert_no_advice(profile, cases[i].reason);
        assert_int_equal(profile->verdicts.items->is_unsolved,
                         cases[i].elements == MANY && cases[i].share == 1);
    }
}

/* Gives the one loop a rate, as this many times what the model makes of it. */
static void set_misfit(struct profile *profile, double misfit) {
    struct loop *loop = profile->loops.items;
    profile->run.source = SOURCE_TIMER;
    profile->totals.weight = 0.9e9;
    loop->iterations = loop->run_share * 1e9 / (misfit * loop_modelled_time(profile, loop));
    assert_float_equal(loop_misfit(profile, loop), misfit, 0.001);
}

static struct speedup split_gain_at(double misfit) {
    SCOPED(profile) profile = profile_of_struct();
    add_loop(profile, ORDER_STRIDED, 0x1, MANY, 1);
    set_misfit(profile, misfit);
    return first_advice(profile, ADVICE_SPLIT)->speedup;
}

TEST(time_that_the_model_cannot_explain_is_not_promised_and_widens_the_range) {
    struct speedup explained = split_gain_at(1), unexplained = split_gain_at(9);
    assert_true(explained.value > 3 && unexplained.value < 1.5);
    assert_float_equal((unexplained.high - 1) / (unexplained.value - 1),
                       3 * (explained.high - 1) / (explained.value - 1), 0.01);
}

TEST(only_an_array_is_split_and_only_the_real_class_changed) {
    for (int kind = 0; kind < 4; kind++) {
        SCOPED(profile) profile = profile_of_struct();
        struct stream *stream = add_loop(profile, ORDER_RANDOM, 0x1010101, MANY, 1);
        stream->residence = kind == 0 ? RESIDENCE_SEPARATE : kind == 1 ? RESIDENCE_POOL : 0;
        stream->is_lookup = kind == 2;
        stream->dynamic_types.items = &(struct dynamic_type){"derived", 0.5};
        stream->dynamic_types.count = kind == 3;
        advice_give(profile);
        size_t layouts = 0;
        LIST_EACH(advice, profile->advice) {
            assert_true(advice->change.structs.count <= 1);
            layouts += advice->change.structs.count;
        }
        assert_int_equal(layouts, kind != 3);
    }
}

TEST(a_gain_near_the_threshold_is_told_on_both_sides_of_it) {
    for (int percent = 5; percent <= 12; percent++) {
        SCOPED(profile) profile = profile_of_struct();
        add_loop(profile, ORDER_STRIDED, 0x1, MANY, percent * 0.007);
        advice_give(profile);
        assert_non_null(strstr(profile->advice.count ? profile->advice.items->why
                                                     : profile->verdicts.items->why,
                               "the least that is advised"));
    }
}

TEST(a_few_samples_justify_nothing) {
    SCOPED(profile) profile = profile_of_struct();
    add_loop(profile, ORDER_STRIDED, 0x1, MANY, 1)->addresses = 5;
    profile->fields.items[0].reads = 5;
    assert_no_advice(profile, "Too few samples");
}

/* Thread writers[i] writes member i; 0 is for a member that thread 9 only reads. */
static void add_false_sharing(struct profile *profile, const uint32_t *writers, size_t count,
                              double share) {
    PROFILE_RESERVE(profile, profile->sharing, 1);
    struct sharing *sharing = profile->sharing.items;
    *sharing = (struct sharing){SHARING_FALSE, NEIGHBOURS_FIELDS, .lines = 1, .share = share};
    PROFILE_RESERVE(profile, sharing->fields, count);
    PROFILE_RESERVE(profile, sharing->accessors, count);
    for (size_t i = 0; i < count; i++) {
        sharing->fields.items[i] = i;
        sharing->accessors.items[i] =
            (struct accessor){writers[i] ? writers[i] : 9,
                              "",
                              i,
                              NONE,
                              8 * i,
                              8,
                              .access = writers[i] ? ACCESS_WRITE : ACCESS_READ};
    }
}

TEST(padding_groups_members_by_writer) {
    SCOPED(profile) profile = profile_of_struct();
    add_false_sharing(profile, (const uint32_t[]){1, 2, 1, 0, 2}, 5, 0.9);
    const struct advice *advice = first_advice(profile, ADVICE_PAD);
    const uint64_t offsets[] = {0, 64, 8, 128, 72};
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
        assert_int_equal(proposal_find(&advice->change.structs, i, NULL)->offset, offsets[i]);
    assert_non_null(strstr(advice->code, "aligned_alloc(64"));

    SCOPED(proposal) present = proposal_of_type(profile->types.items);
    assert_false(proposal_fixes(present, profile, 0, profile->sharing.items));
    assert_true(proposal_fixes(&advice->change.structs, profile, 0, profile->sharing.items));
}

TEST(locks_that_are_many_already_are_not_divided_again) {
    for (uint32_t lines = 1; lines <= 500; lines *= 500) {
        SCOPED(profile) profile = profile_of_struct();
        add_loop(profile, ORDER_RANDOM, 0x1, 100, 1);
        add_false_sharing(profile, (const uint32_t[]){1}, 1, 0.9);
        profile->sharing.items->kind = SHARING_TRUE;
        profile->sharing.items->lines = lines;
        profile->fields.items->is_lock = true;
        profile->fields.items->served_from = LEVEL_PEER;
        if (lines == 1)
            first_advice(profile, ADVICE_SHARD);
        else
            assert_no_advice(profile, "its own part of the data");
    }
}

TEST(sharing_that_costs_little_is_not_advice) {
    SCOPED(profile) profile = profile_of_struct();
    add_false_sharing(profile, (const uint32_t[]){1, 2}, 2, 0.02);
    advice_give(profile);
    assert_int_equal(profile->advice.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_loop_over_a_few_members_splits),
        cmocka_unit_test(one_proposal_serves_loops_that_use_different_members),
        cmocka_unit_test(a_split_keeps_together_what_a_random_loop_needs),
        cmocka_unit_test(what_cannot_be_split_is_reordered),
        cmocka_unit_test(a_loop_that_fetches_fewer_lines_is_no_drawback),
        cmocka_unit_test(huge_pages_come_after_the_layout),
        cmocka_unit_test(a_column_walk_is_judged_by_its_length_and_pitch),
        cmocka_unit_test(leaving_alone_has_its_reason),
        cmocka_unit_test(time_that_the_model_cannot_explain_is_not_promised_and_widens_the_range),
        cmocka_unit_test(only_an_array_is_split_and_only_the_real_class_changed),
        cmocka_unit_test(a_gain_near_the_threshold_is_told_on_both_sides_of_it),
        cmocka_unit_test(a_few_samples_justify_nothing),
        cmocka_unit_test(padding_groups_members_by_writer),
        cmocka_unit_test(locks_that_are_many_already_are_not_divided_again),
        cmocka_unit_test(sharing_that_costs_little_is_not_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
