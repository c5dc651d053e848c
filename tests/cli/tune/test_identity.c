#include "cli/tune/identity.h"
#include "core/profile/encoding.h"
#include "tests/support/unit.h"

/* Advice of one kind for one array, in each of the functions. */
static char **identities(const char *first, const char *second) {
    g_autofree char *text = g_strdup_printf(
        "{'loops': [{'function': '%s', 'streams': [{}]}, {'function': '%s', 'streams': [{}]}],"
        " 'advice': [{'kind': %d, 'target': 'grid', 'loops': [0]},"
        "            {'kind': %d, 'target': 'grid', 'loops': [1]}]}",
        first, second, ADVICE_TRAVERSAL, ADVICE_TRAVERSAL);
    g_autoptr(GBytes) bytes = g_bytes_new(g_strdelimit(text, "'", '"'), strlen(text));
    SCOPED(profile) profile = profile_decode(bytes, NULL);
    char **keys = g_new0(char *, 3);
    for (size_t i = 0; i < 2; i++) {
        profile->advice.items[i].change.stream = 0;
        keys[i] = identity_of_advice(profile, &profile->advice.items[i]);
    }
    return keys;
}

TEST(advice_of_one_kind_and_target_is_told_apart_in_any_order) {
    g_auto(GStrv) before = identities("blur", "sharpen");
    g_auto(GStrv) after = identities("sharpen", "blur");
    assert_string_not_equal(before[0], before[1]);
    assert_string_equal(before[0], after[1]);
    assert_string_equal(before[1], after[0]);
}

TEST(two_loops_of_one_function_are_both_offered) {
    g_auto(GStrv) keys = identities("blur", "blur");
    assert_string_not_equal(keys[0], keys[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(advice_of_one_kind_and_target_is_told_apart_in_any_order),
        cmocka_unit_test(two_loops_of_one_function_are_both_offered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
