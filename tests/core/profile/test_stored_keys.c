/* What format 1 stored in a profile must keep its spelling and its meaning. The decoder ignores a
 * key that it does not know, so nothing else would report the loss. */
#include "core/profile/encoding.h"
#include "core/profile/schema.h"
#include "core/recording/reader.h"
#include "tests/support/unit.h"

#include <glob.h>
#include <jansson.h>

static const struct schema_slot *find_slot(const struct schema_slot *slot, char **path) {
    if (!*path)
        return slot;
    slot = slot->kind == SLOT_LIST ? slot->inner : slot;
    for (const struct schema_slot *member = slot->inner; member && member->key; member++) {
        if (g_str_equal(member->key, *path))
            return find_slot(member, path + 1);
    }
    return NULL;
}

TEST(every_released_key_is_in_the_schema) {
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents("tests/fixtures/v1/keys.txt", &text, NULL, NULL));
    g_auto(GStrv) keys = g_strsplit(g_strchomp(text), "\n", 0);
    assert_non_null(*keys);
    for (char **key = keys; *key; key++) {
        g_auto(GStrv) path = g_strsplit(*key, ".", 0);
        if (!find_slot(&profile_schema, path))
            fail_msg("%s is no longer read", *key);
    }
}

static void assert_kept(const char *key, json_t *old, json_t *new) {
    if (json_is_object(old)) {
        const char *inner;
        json_t *value;
        json_object_foreach(old, inner, value) {
            assert_kept(inner, value, json_object_get(new, inner));
        }
    } else if (json_is_array(old) && json_array_size(old) == json_array_size(new)) {
        for (size_t i = 0; i < json_array_size(old); i++)
            assert_kept(key, json_array_get(old, i), json_array_get(new, i));
    } else if (!json_equal(old, new)) {
        fail_msg("\"%s\" was lost or changed", key);
    }
}

static json_t *parse(GBytes *bytes) {
    json_t *json = json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
    assert_true(json_object_size(json) > 0);
    return json;
}

TEST(a_released_profile_is_read_and_written_without_loss) {
    glob_t found;
    assert_int_equal(glob("tests/fixtures/v1{-,/}*.data", GLOB_BRACE, NULL, &found), 0);
    for (char **path = found.gl_pathv; *path; path++) {
        g_autoptr(GBytes) stored = NULL;
        assert_true(recording_read_profile(*path, &stored, NULL) && stored);
        SCOPED(profile) profile = profile_decode(stored, NULL);
        assert_non_null(profile);
        g_autoptr(GBytes) again = profile_encode(profile);
        json_auto_t *old = parse(stored);
        json_auto_t *new = parse(again);
        assert_kept(*path, old, new);
    }
    globfree(&found);
}

#define ASSERT_NUMBERED(...)                                                                       \
    do {                                                                                           \
        const int values[] = {__VA_ARGS__};                                                        \
        for (size_t i = 0; i < G_N_ELEMENTS(values); i++)                                          \
            assert_int_equal(values[i], i);                                                        \
    } while (0)

/* Enumerations are stored as numbers. */
TEST(released_enumerations_keep_their_numbers) {
    ASSERT_NUMBERED(SOURCE_TIMER, SOURCE_HARDWARE, SOURCE_SIM);
    ASSERT_NUMBERED(TRANSPORT_BPF, TRANSPORT_PERF, TRANSPORT_FILE, TRANSPORT_VALGRIND);
    ASSERT_NUMBERED(LEVEL_UNKNOWN, LEVEL_L1, LEVEL_L2, LEVEL_LLC, LEVEL_DRAM, LEVEL_PEER);
    ASSERT_NUMBERED(LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_RUST, LANGUAGE_GO);
    ASSERT_NUMBERED(TYPE_STRUCT, TYPE_CLASS, TYPE_UNION);
    ASSERT_NUMBERED(MEMBER_DATA, MEMBER_FLEXIBLE, MEMBER_BASE, MEMBER_VIRTUAL_BASE, MEMBER_VPTR);
    ASSERT_NUMBERED(FIELD_MEMBER, FIELD_BEHIND, FIELD_VARIABLE, FIELD_LOCAL);
    ASSERT_NUMBERED(EVIDENCE_ADDRESS, EVIDENCE_FLOW, EVIDENCE_CALLER, EVIDENCE_NEIGHBOUR);
    ASSERT_NUMBERED(ORDER_UNKNOWN, ORDER_INVARIANT, ORDER_STRIDED, ORDER_RANDOM, ORDER_INDIRECT,
                    ORDER_DEPENDENT, ORDER_CHASE);
    ASSERT_NUMBERED(CODE_SCALAR, CODE_PACKED, CODE_GATHER);
    ASSERT_NUMBERED(SHARING_FALSE, SHARING_TRUE);
    ASSERT_NUMBERED(NEIGHBOURS_UNKNOWN, NEIGHBOURS_FIELDS, NEIGHBOURS_ELEMENTS, NEIGHBOURS_GLOBALS,
                    NEIGHBOURS_ALLOCATIONS);
    ASSERT_NUMBERED(ADVICE_PAD, ADVICE_SHARD, ADVICE_CHUNK, ADVICE_SPLIT, ADVICE_SOA, ADVICE_MERGE,
                    ADVICE_REORDER, ADVICE_ALIGN, ADVICE_TRAVERSAL, ADVICE_STRIDE, ADVICE_LINEARIZE,
                    ADVICE_PREFETCH, ADVICE_HUGEPAGES);
    ASSERT_NUMBERED(SPEEDUP_MODEL, SPEEDUP_REPLAY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_released_key_is_in_the_schema),
        cmocka_unit_test(a_released_profile_is_read_and_written_without_loss),
        cmocka_unit_test(released_enumerations_keep_their_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
