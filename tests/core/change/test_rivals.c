#include "core/change/proposal.h"
#include "core/change/rivals.h"
#include "core/profile/encoding.h"
#include "tests/support/unit.h"

/* Unit has hot members at 0 and 192, and one that a second loop uses at 96. */
static const char PROFILE[] =
    "{'run': {'geometry': {'l1': {'size': 32768}, 'l2': {'size': 524288},"
    "                      'llc': {'size': 33554432}, 'tlb': {'size': 2048}}},"
    " 'totals': {'memory_share': 0.9},"
    " 'types': [{'name': 'Unit', 'short_name': 'Unit', 'size': 256, 'align': 8, 'members': ["
    "    {'name': 'x', 'offset': 0, 'size': 8, 'align': 8},"
    "    {'name': 'name', 'offset': 8, 'size': 88},"
    "    {'name': 'hp', 'offset': 96, 'size': 8, 'align': 8},"
    "    {'name': 'path', 'offset': 104, 'size': 88},"
    "    {'name': 'vx', 'offset': 192, 'size': 8, 'align': 8},"
    "    {'name': 'bag', 'offset': 200, 'size': 56}]}],"
    " 'fields': [{'name': 'x'}],"
    " 'loops': ["
    "  {'is_loop': 1, 'share': 0.6, 'run_share': 0.6, 'instructions': 9, 'streams': ["
    "    {'target': 'Unit', 'share': 0.6, 'addresses': 400, 'footprint': 1e8, 'pages': 5e4, %s,"
    "     'uses': [{'field': 0, 'offset': 0, 'size': 8}, {'field': 0, 'offset': 192, 'size': "
    "8}]}]},"
    "  {'is_loop': 1, 'share': 0.3, 'run_share': 0.3, 'instructions': 9, 'streams': ["
    "    {'target': 'Unit', 'share': 0.3, 'addresses': 400, 'footprint': 5e7, 'pages': 5e4, %s,"
    "     'uses': [{'field': 0, 'offset': 96, 'size': 8}]}]}],"
    " 'advice': [{'kind': %d, 'target': 'Unit', 'loops': [0], 'speedup': {'value': 1.5}, %s}]}";

#define UNITS "'type': 0, 'element_size': 256, 'phase': 0, "
static const char SWEEP[] = UNITS "'order': 2, 'stride': 256, 'in_array': 1";
static const char BY_POINTERS[] = UNITS "'order': 4";
static const char LINKED[] = UNITS "'order': 6";
static const char COLUMNS[] =
    "'element_size': 8, 'order': 2, 'stride': 4096, 'outer_stride': 8, 'span': 2e6";

static struct profile *profile_with(const char *stream, enum advice_kind kind, const char *change) {
    g_autofree char *text = g_strdup_printf(PROFILE, stream, stream, kind, change);
    g_autoptr(GBytes) bytes = g_bytes_new(g_strdelimit(text, "'", '"'), strlen(text));
    struct profile *profile = profile_decode(bytes, NULL);
    assert_non_null(profile);
    return profile;
}

/* The advice's own is marked with a *. */
static void expect_titles(const GArray *rivals, const char *wanted) {
    g_autoptr(GString) titles = g_string_new(NULL);
    ARRAY_EACH(const struct rival, rival, rivals) {
        g_string_append_printf(titles, "%s%s%s", titles->len ? "; " : "", rival->title,
                               rival->advised ? "*" : "");
        assert_true(rival->speedup.value >= 1);
    }
    assert_string_equal(titles->str, wanted);
}

static void expect(const char *stream, enum advice_kind kind, const char *change,
                   const char *wanted) {
    SCOPED(profile) profile = profile_with(stream, kind, change);
    g_autoptr(GArray) rivals = rivals_of(profile, profile->advice.items);
    expect_titles(rivals, wanted);
}

static GArray *rivals_of_layout(const struct profile *profile, const struct proposal *proposal) {
    struct advice advice = profile->advice.items[0];
    advice.change.structs = *proposal;
    return rivals_of(profile, &advice);
}

static const struct slot HOT_AND_COLD[] = {{0, 0, 0}, {2, 0, 0}, {4, 0, 0},
                                           {1, 1, 0}, {3, 1, 0}, {5, 1, 0}};

TEST(a_layout_meets_the_best_of_each_other_kind_and_not_itself) {
    SCOPED(profile) profile = profile_with(SWEEP, ADVICE_SPLIT, "'type': 0");
    SCOPED(proposal) split = proposal_new(profile->types.items, HOT_AND_COLD, 0);
    g_autoptr(GArray) rivals = rivals_of_layout(profile, split);
    expect_titles(rivals, "reorder Unit; reorder Unit and align it to 64 B; split Unit*; soa Unit");
    const struct rival *reorder = &g_array_index(rivals, struct rival, 0);
    assert_true(reorder->speedup.value > 1);
    assert_true(reorder[3].speedup.value > reorder->speedup.value);
}

TEST(padding_is_tried_for_a_pair_of_lines_too) {
    expect(SWEEP, ADVICE_PAD, "'amount': 64", "pad Unit to 64 B*; pad Unit to 128 B");
    SCOPED(profile) profile = profile_with(SWEEP, ADVICE_PAD, "'type': 0, 'amount': 64");
    const struct slot slots[] = {{0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {3, 0, 0}, {4, 0, 64}, {5, 0, 0}};
    SCOPED(proposal) padded = proposal_new(profile->types.items, slots, 64);
    g_autoptr(GArray) rivals = rivals_of_layout(profile, padded);
    expect_titles(rivals, "pad Unit to 64 B*; pad Unit to 128 B");
    const struct proposal *wide = &g_array_index(rivals, struct rival, 1).change.structs;
    assert_int_equal(proposal_find(wide, 4, NULL)->offset, 256);
    assert_int_equal(wide->items[0].size, 384);
}

TEST(a_prefetch_needs_addresses_that_are_known_ahead) {
    expect(BY_POINTERS, ADVICE_PREFETCH, "'amount': 16",
           "prefetch Unit 16 ahead*; prefetch Unit 4 ahead; prefetch Unit 64 ahead");
    expect(
        BY_POINTERS, ADVICE_LINEARIZE, "'type': 0",
        "prefetch Unit 16 ahead; prefetch Unit 4 ahead; prefetch Unit 64 ahead; linearize Unit*");
    expect(LINKED, ADVICE_LINEARIZE, "'type': 0", "linearize Unit*");
}

TEST(a_pitch_is_tried_where_a_column_falls_in_few_sets) {
    expect(COLUMNS, ADVICE_STRIDE, "'stream': 0, 'amount': 4160",
           "stride Unit to 4160 B*; stride Unit to 4288 B");
    expect(COLUMNS, ADVICE_TRAVERSAL, "'stream': 0",
           "stride Unit to 4160 B; stride Unit to 4288 B; traversal Unit*");
    expect("'element_size': 8, 'order': 2, 'stride': 4160, 'outer_stride': 8, 'span': 2e6",
           ADVICE_TRAVERSAL, "'stream': 0", "traversal Unit*");
}

TEST(other_advice_stands_alone) {
    expect(BY_POINTERS, ADVICE_HUGEPAGES, "'type': 0", "hugepages Unit*");
    expect(SWEEP, ADVICE_CHUNK, "'amount': 64", "chunk Unit*");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_layout_meets_the_best_of_each_other_kind_and_not_itself),
        cmocka_unit_test(padding_is_tried_for_a_pair_of_lines_too),
        cmocka_unit_test(a_prefetch_needs_addresses_that_are_known_ahead),
        cmocka_unit_test(a_pitch_is_tried_where_a_column_falls_in_few_sets),
        cmocka_unit_test(other_advice_stands_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
