#include "cli/tune/expectation.h"
#include "tests/support/unit.h"

/* A '~' stands for a zero byte. */
static GBytes *bytes_of(const char *text) {
    return g_bytes_new_take(g_strdelimit(g_strdup(text), "~", '\0'), strlen(text));
}

static struct expectation *learnt(const char *first, const char *second) {
    g_autoptr(GBytes) one = bytes_of(first), other = bytes_of(second);
    struct expectation *expectation = expectation_new(one);
    expectation_learn(expectation, other);
    return expectation;
}

static bool passes(const struct expectation *expectation, const char *text, GError **error) {
    g_autoptr(GBytes) output = bytes_of(text);
    return expectation_check(expectation, output, error);
}

TEST(only_what_varies_is_forgiven) {
    static const struct {
        const char *first, *second, *alike, *changed;
    } cases[] = {
        {"sum 42 in 1.5 s\n", "sum 42 in 1.62 s\n", "sum 42 in 7 s\n", "sum 43 in 1.5 s\n"},
        {"{\"id\":7,\"us\":1200}", "{\"id\":7,\"us\":990}", "{\"id\":7,\"us\":5}",
         "{\"id\":0,\"us\":1200}"},
        {"42,0.25,7\n", "42,0.31,7\n", "42,9e-05,7\n", "42,0.25,-7\n"},
        {"n=5;t=1.2s", "n=5;t=1.3s", "n=5;t=900ms", "n=6;t=1.2s"},
        {"sum42us1200", "sum42us990", "sum42us7", "sum41us1200"},
        {"7 at 1,020,300/s", "7 at 1,110,000/s", "7 at 998,100/s", "8 at 1,020,300/s"},
        {"42,120\n", "42,130\n", "42,99\n", "43,120\n"},
        {"drift -0.5 of 3", "drift 0.25 of 3", "drift -7 of 3", "drift -0.5 of -3"},
        {"|  12.5 | 3 |\n", "|  13.5 | 3 |\n", "|   9.5 | 3 |\n", "|  12.5 | 4 |\n"},
        {"t 1\na b\n", "t 2\na b\n", "t 3\na b\n", "t 3\na  b\n"},
        {"t 1\na\nb\n", "t 2\na\nb\n", "t 3\na\nb\n", "t 3\na b\n"},
        {"t 1 ok", "t 2 ok", "t 3 ok", "t 3"},
        {"at 0x7f3a20 is 5", "at 0x55c1be is 5", "at 0xffe is 5", "at 0x7f3a20 is 6"},
        {"a 1\nb 2\n", "b 2\na 1\n", "b 2\na 1\n", "b 1\na 2\n"},
        {"ann,1.5,700\nbob,2.5,800\n", "bob,2.6,800\nann,1.4,700\n", "bob,0.9,800\nann,0.8,700\n",
         "bob,0.9,80\nann,0.8,700\n"},
        {"0 11 5\n1 12 7\n2 13 6\n", "2 14 6\n0 15 5\n1 16 7\n", "1 3 7\n2 5 6\n0 4 5\n",
         "1 3 6\n2 3 6\n0 4 5\n"},
        {"~~~~~~~~~a1~b2", "~~~~~~~~~b3~a2", "~~~~~~~~~b9~a2", "~~~~~~~~~c9~a2"},
        {"~~head1body", "~~head2body", "~~head9body", "~~head1bodz"},
        {"same\n", "same\n", "same\n", "same\r\n"},
        {"", "", "", "\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SCOPED(expectation) expectation = learnt(cases[i].first, cases[i].second);
        if (!passes(expectation, cases[i].alike, NULL) ||
            passes(expectation, cases[i].changed, NULL))
            fail_msg("%s", cases[i].first);
    }
}

TEST(the_first_difference_is_told) {
    SCOPED(expectation) expectation = learnt("done\nsum 42 in 1.5 s\n", "done\nsum 42 in 2 s\n");
    g_autoptr(GError) error = NULL;
    assert_false(passes(expectation, "done\nsum 43 in 0.7 s\n", &error));
    assert_string_equal(error->message, "line 2 had '42' and now has '43'");
}

TEST(a_timing_alone_is_no_result) {
    static const struct {
        const char *first, *second;
        bool comparable, has_results;
    } cases[] = {
        {"", "", true, false},
        {"\n", "\n", true, false},
        {"took 1.5 s\n", "took 1.6 s\n", true, false},
        {"5 took 1.5 s\n", "5 took 1.6 s\n", true, true},
        {"passed\ntook 1.5 s\n", "passed\ntook 1.6 s\n", true, true},
        {"5\ntick\n", "5\ntick\ntick\n", false, false},
        {"~abcdefg", "~hijklmn", false, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SCOPED(expectation) expectation = learnt(cases[i].first, cases[i].second);
        if (expectation_is_comparable(expectation) != cases[i].comparable ||
            expectation_has_results(expectation) != cases[i].has_results)
            fail_msg("%s", cases[i].first);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_varies_is_forgiven),
        cmocka_unit_test(the_first_difference_is_told),
        cmocka_unit_test(a_timing_alone_is_no_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
