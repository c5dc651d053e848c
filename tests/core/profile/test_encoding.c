#include "core/profile/encoding.h"
#include "core/profile/schema.h"
#include "tests/support/unit.h"

#include <math.h>

static struct profile *decode_text(const char *text, GError **error) {
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return profile_decode(bytes, error);
}

TEST(values_survive_the_round_trip) {
    SCOPED(profile)
    before = decode_text(
        "{\"sharing\": [{\"line\": -4096, \"pid\": 4294967295, \"share\": 0.1, \"fields\": [0]}],"
        " \"fields\": [{\"name\": \"x\", \"reads\": 0}], \"warnings\": [\"\"],"
        " \"loops\": [{\"streams\": [{\"stride\": -8, \"phase\": 0, \"footprint\": 0}]}]}",
        NULL);
    g_autoptr(GBytes) bytes = profile_encode(before);
    SCOPED(profile) after = profile_decode(bytes, NULL);
    assert_int_equal(after->sharing.items->line, 0xfffffffffffff000);
    assert_int_equal(after->sharing.items->pid, UINT32_MAX);
    assert_true(after->sharing.items->share == 0.1);
    assert_int_equal(after->sharing.items->fields.items[0], 0);
    assert_int_equal(after->fields.items->reads, 0);
    assert_int_equal(after->warnings.count, 1);
    const struct stream *stream = after->loops.items->streams.items;
    assert_true(stream->stride == -8 && stream->phase == 0 && stream->footprint == 0);
}

TEST(a_profile_that_is_written_can_be_read_however_large) {
    enum { WARNINGS = 80, LENGTH = 1 << 20 };
    SCOPED(profile) before = profile_new();
    g_autofree char *text = g_strnfill(LENGTH, 'x');
    PROFILE_RESERVE(before, before->warnings, WARNINGS);
    LIST_EACH(warning, before->warnings)
        *warning = text;
    g_autoptr(GBytes) bytes = profile_encode(before);
    assert_true(g_bytes_get_size(bytes) > (size_t)WARNINGS * LENGTH);
    SCOPED(profile) after = profile_decode(bytes, NULL);
    assert_non_null(after);
    assert_int_equal(after->warnings.count, WARNINGS);
}

TEST(a_revision_leaves_its_base_alone_and_may_outlive_it) {
    struct profile *base = decode_text(
        "{\"advice\": [{\"target\": \"T\", \"speedup\": {\"value\": 2}}], \"warnings\": [\"a\"]}",
        NULL);
    SCOPED(profile) revision = profile_revise(base);
    revision->advice.items->speedup.value = 3;
    profile_warn(revision, "b");
    assert_true(base->advice.items->speedup.value == 2);
    assert_int_equal(base->warnings.count, 1);
    profile_free(base);
    assert_string_equal(revision->advice.items->change.target, "T");
    assert_int_equal(revision->warnings.count, 2);
}

TEST(missing_keys_are_unknown_and_new_ones_are_ignored) {
    SCOPED(profile) profile = decode_text("{\"fields\": [{\"later\": [1]}]}", NULL);
    const struct field *field = profile->fields.items;
    assert_string_equal(field->name, "");
    assert_true(field->type == NONE && field->misses.l1 == COUNT_UNKNOWN && isnan(field->latency));
}

TEST(what_would_mislead_a_view_is_refused) {
    const char *const texts[] = {
        "",
        "[]",
        "{\"fields\": 3}",
        "{\"fields\": [{\"type\": 0}]}",
        "{\"fields\": [{\"member\": 0}]}",
        "{\"fields\": [{\"sites\": [-1]}]}",
        "{\"fields\": [{\"evidence\": 99}]}",
        "{\"fields\": [{\"offset\": -1}]}",
        "{\"fields\": [{\"name\": 1}]}",
        "{\"run\": {\"geometry\": {\"line_size\": 0}}}",
        "{\"types\": [{\"align\": 3}]}",
        "{\"types\": [{\"size\": 4, \"members\": [{\"offset\": 2, \"size\": 4}]}]}",
        "{\"advice\": [{\"structs\": [{}]}]}",
        ("{\"types\": [{\"members\": [{}, {}]}],"
         " \"advice\": [{\"type\": 0, \"structs\": [{\"placements\": [{}, {}]}]}]}"),
        ("{\"types\": [{\"members\": [{}, {}]}],"
         " \"advice\": [{\"type\": 0, \"structs\": [{\"placements\": [{}]}]}]}"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        if (decode_text(texts[i], &error) || !error)
            fail_msg("accepted %s", texts[i]);
    }
}

/* Any gap but the padding before the next slot is a member that the cache would drop. */
static void assert_covered(const struct schema_slot *slot, size_t size) {
    if (slot->kind == SLOT_LIST)
        assert_covered(slot->inner, slot->inner->size);
    if (slot->kind != SLOT_STRUCT)
        return;
    size_t end = 0, widest = 1;
    for (const struct schema_slot *member = slot->inner; member->key; member++) {
        size_t align = MIN(member->size, sizeof(void *));
        if (member->offset < end || member->offset - end >= align)
            fail_msg("schema.c lacks the member before \"%s\", or is out of order", member->key);
        assert_covered(member, member->size);
        end = member->offset + member->size;
        widest = MAX(widest, align);
    }
    if (size - end >= widest)
        fail_msg("schema.c lacks the last member of the struct with \"%s\"", slot->inner->key);
}

TEST(the_schema_covers_every_member) {
    assert_covered(&profile_schema, offsetof(struct profile, blocks));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_survive_the_round_trip),
        cmocka_unit_test(a_profile_that_is_written_can_be_read_however_large),
        cmocka_unit_test(a_revision_leaves_its_base_alone_and_may_outlive_it),
        cmocka_unit_test(missing_keys_are_unknown_and_new_ones_are_ignored),
        cmocka_unit_test(what_would_mislead_a_view_is_refused),
        cmocka_unit_test(the_schema_covers_every_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
