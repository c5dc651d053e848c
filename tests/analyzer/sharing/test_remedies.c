/* The advice for hand-built findings, on a struct of eight 8-byte members that holds a smaller one.
 */
#include "analyzer/advice/advice.h"
#include "core/change/proposal.h"
#include "tests/support/unit.h"

/* A field for each member of the outer type, and one for the inner type's only member. */
enum { OUTER, INNER, MEMBERS = 8, INNER_FIELD = MEMBERS };

static void add_type(struct profile *profile, int32_t index, const char *name, int count) {
    struct type *type = &profile->types.items[index];
    *type = (struct type){name, name, .size = 8UL * count, .align = 8};
    PROFILE_RESERVE(profile, type->members, count);
    for (int i = 0; i < count; i++) {
        type->members.items[i] = (struct member){profile_format(profile, "m%d", i),
                                                 profile_format(profile, "long m%d", i),
                                                 .offset = 8UL * i, .size = 8, .align = 8};
        profile->fields.items[index * MEMBERS + i] =
            (struct field){profile_format(profile, "%s.m%d", name, i),
                           name,
                           .type = index,
                           .member = i,
                           .offset = 8UL * i,
                           .size = 8,
                           .element_type = "long",
                           .declaration = ""};
    }
}

/* Two threads write, the first at the start of the line. */
static struct profile *contended(enum sharing_kind kind, int32_t one, int32_t other,
                                 uint32_t other_offset) {
    struct profile *profile = profile_new();
    profile->run.geometry = GEOMETRY_TYPICAL;
    profile->totals = (struct totals){.samples = 4000, .memory_share = 0.9, .threads = 2};
    PROFILE_RESERVE(profile, profile->types, 2);
    PROFILE_RESERVE(profile, profile->fields, MEMBERS + 1);
    add_type(profile, OUTER, "outer", MEMBERS);
    add_type(profile, INNER, "inner", 1);
    PROFILE_RESERVE(profile, profile->sites, 1);
    profile->sites.items[0] = (struct site){.source = {"/src/work.c", 7},
                                            .instruction = "lock addq $0x01, (%rax)",
                                            .access = ACCESS_WRITE,
                                            .loop = NONE};

    PROFILE_RESERVE(profile, profile->sharing, 1);
    struct sharing *sharing = profile->sharing.items;
    *sharing = (struct sharing){kind, NEIGHBOURS_FIELDS, .lines = 1, .share = 0.9};
    PROFILE_RESERVE(profile, sharing->accessors, 2);
    sharing->accessors.items[0] = (struct accessor){1, "", one, 0, 0, 8, ACCESS_WRITE, 0.5, 0};
    sharing->accessors.items[1] =
        (struct accessor){2, "", other, 0, other_offset, 8, ACCESS_WRITE, 0.4, 0};
    PROFILE_RESERVE(profile, sharing->fields, 2);
    sharing->fields.items[0] = one;
    sharing->fields.items[1] = other;
    sharing->fields.count = (one != NONE) + (other != NONE && other != one);
    PROFILE_RESERVE(profile, profile->fields.items[0].sites, 1);
    return profile;
}

static const struct advice *only_advice(struct profile *profile, enum advice_kind kind) {
    advice_give(profile);
    assert_int_equal(profile->advice.count, 1);
    assert_int_equal(profile->advice.items[0].change.kind, kind);
    return profile->advice.items;
}

static uint64_t new_offset(const struct advice *advice, int32_t member) {
    assert_int_equal(advice->change.type, OUTER);
    return proposal_find(&advice->change.structs, member, NULL)->offset;
}

TEST(a_rival_by_another_name_or_none_is_moved_with_its_member) {
    const int32_t names[] = {INNER_FIELD, NONE};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        SCOPED(profile) profile = contended(SHARING_FALSE, 0, names[i], 16);
        assert_int_equal(new_offset(only_advice(profile, ADVICE_PAD), 2), 64);
    }
}

TEST(the_outer_type_is_padded_rather_than_its_base) {
    SCOPED(profile) profile = contended(SHARING_FALSE, INNER_FIELD, 1, 8);
    assert_int_equal(new_offset(only_advice(profile, ADVICE_PAD), 1), 64);
}

TEST(a_buffer_does_not_stay_on_a_writers_line) {
    SCOPED(profile) profile = contended(SHARING_FALSE, 0, 1, 8);
    profile->types.items[OUTER].members.items[MEMBERS - 1].size = 1024;
    profile->types.items[OUTER].size += 1016;
    assert_int_equal(new_offset(only_advice(profile, ADVICE_PAD), MEMBERS - 1), 128);
}

TEST(parts_of_one_field_cannot_be_padded_apart) {
    SCOPED(profile) profile = contended(SHARING_FALSE, 0, 0, 4);
    LIST_EACH(accessor, profile->sharing.items[0].accessors) {
        accessor->size = 4;
    }
    advice_give(profile);
    assert_int_equal(profile->advice.count, 0);
}

TEST(unnamed_data_goes_by_its_source_line) {
    for (uint32_t lines = 1; lines <= 100; lines *= 100) {
        SCOPED(profile) profile = contended(SHARING_FALSE, NONE, NONE, 8);
        profile->sharing.items[0].lines = lines;
        assert_string_equal(
            only_advice(profile, lines == 1 ? ADVICE_PAD : ADVICE_CHUNK)->change.target,
            "the data at work.c:7");
    }
}

static void walk_by_stride(struct profile *profile, int64_t stride) {
    PROFILE_RESERVE(profile, profile->loops, 1);
    struct loop *loop = profile->loops.items;
    PROFILE_RESERVE(profile, loop->streams, 1);
    struct stream *stream = loop->streams.items;
    *stream = (struct stream){
        "outer",          OUTER,       .element_size = 8,          .order = ORDER_STRIDED,
        .stride = stride, .via = NONE, .elements_per_iteration = 1};
    PROFILE_RESERVE(profile, stream->uses, 1);
    stream->uses.items[0] = (struct use){0, 0, 8, ACCESS_WRITE, 1};
    profile->sites.items[0].loop = 0;
}

TEST(a_loop_that_skips_elements_is_interleaved_in_a_task_as_in_a_thread) {
    const struct {
        enum ownership ownership;
        int64_t stride;
        uint32_t lines;
        bool is_interleaved;
    } cases[] = {
        {OWNED_BY_THREADS, 16, 1, true}, {OWNED_BY_THREADS, 8, 1, false},
        {OWNED_BY_TASKS, 16, 1, true},   {OWNED_BY_TASKS, 8, 100, false},
        {OWNED_BY_NONE, 16, 100, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SCOPED(profile) profile = contended(SHARING_FALSE, 0, 0, 8);
        profile->fields.items[0].element_size = 8;
        struct sharing *sharing = profile->sharing.items;
        sharing->neighbours = NEIGHBOURS_ELEMENTS;
        sharing->ownership = cases[i].ownership;
        sharing->lines = cases[i].lines;
        walk_by_stride(profile, cases[i].stride);
        advice_give(profile);
        assert_int_equal(profile->advice.count, 1);
        assert_int_equal(profile->advice.items[0].change.kind,
                         cases[i].is_interleaved ? ADVICE_CHUNK : ADVICE_PAD);
    }
}

static void repeat_finding(struct profile *profile, int32_t one, int32_t other) {
    struct sharing first = profile->sharing.items[0];
    PROFILE_RESERVE(profile, profile->sharing, 2);
    first.share /= 2;
    profile->sharing.items[0] = profile->sharing.items[1] = first;
    struct sharing *second = &profile->sharing.items[1];
    second->accessors.items =
        profile_copy(profile, first.accessors.items, 2, sizeof *first.accessors.items);
    second->fields.items = profile_copy(profile, (int32_t[]){one, other}, 2, sizeof one);
    for (int i = 0; i < 2; i++) {
        second->accessors.items[i].field = second->fields.items[i];
        second->accessors.items[i].offset = 8 * second->fields.items[i];
    }
}

TEST(members_of_one_writer_share_a_line_however_many_findings_name_them) {
    SCOPED(profile) profile = contended(SHARING_FALSE, 0, 2, 16);
    repeat_finding(profile, 1, 2);
    struct sharing twice[] = {profile->sharing.items[0], profile->sharing.items[0],
                              profile->sharing.items[1]};
    profile->sharing.items = twice;
    profile->sharing.count = G_N_ELEMENTS(twice);
    const struct advice *advice = only_advice(profile, ADVICE_PAD);
    assert_int_equal(new_offset(advice, 1), 8);
    assert_int_equal(new_offset(advice, 2), 64);
}

TEST(only_a_total_is_told_to_accumulate) {
    const struct {
        enum content content;
        enum write_kind write_kind;
        bool library;
        const char *remedy;
    } cases[] = {
        {CONTENT_OTHER, WRITE_UPDATE, false, "accumulate"},
        {CONTENT_FLOATING, WRITE_EXCHANGE, false, "accumulate"},
        {CONTENT_OTHER, WRITE_EXCHANGE, false, "coordinate"},
        {CONTENT_SPIN_LOCK, WRITE_NONE, false, "a lock for each part"},
        {CONTENT_SHARED_LOCK, WRITE_NONE, false, "each reader"},
        {CONTENT_REFERENCE_COUNT, WRITE_UPDATE, false, "references"},
        {CONTENT_OTHER, WRITE_UPDATE, true, "library's own"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SCOPED(profile) profile = contended(SHARING_TRUE, 0, 0, 0);
        profile->fields.items[0].content = cases[i].content;
        profile->sites.items[0].write_kind = cases[i].write_kind;
        profile->types.items[OUTER].library = cases[i].library;
        const struct advice *advice = only_advice(profile, ADVICE_SHARD);
        assert_non_null(strstr(advice->why, cases[i].remedy));
        assert_int_equal(advice->change.privatizes, g_str_equal(cases[i].remedy, "accumulate"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rival_by_another_name_or_none_is_moved_with_its_member),
        cmocka_unit_test(the_outer_type_is_padded_rather_than_its_base),
        cmocka_unit_test(a_buffer_does_not_stay_on_a_writers_line),
        cmocka_unit_test(parts_of_one_field_cannot_be_padded_apart),
        cmocka_unit_test(unnamed_data_goes_by_its_source_line),
        cmocka_unit_test(a_loop_that_skips_elements_is_interleaved_in_a_task_as_in_a_thread),
        cmocka_unit_test(members_of_one_writer_share_a_line_however_many_findings_name_them),
        cmocka_unit_test(only_a_total_is_told_to_accumulate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
