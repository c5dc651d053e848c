/* Every piece of code that advice prints must compile, in every language. */
#include "analyzer/advice/wording.h"
#include "tests/support/compile.h"
#include "tests/support/unit.h"

static char *all_snippets(enum language language, const char *prelude, const char *type) {
    SCOPED(profile) profile = profile_new();
    GString *code = g_string_new(prelude);
    for (enum snippet snippet = 0; snippet < SNIPPET_COUNT; snippet++)
        g_string_append(code, snippet_fill(profile, snippet, language,
                                           (struct blanks){type, "node", "next", 64, 7, 56}));
    return g_string_free(code, false);
}

TEST(c_and_cxx_compile) {
    for (enum language language = LANGUAGE_C; language <= LANGUAGE_CXX; language++) {
        g_autofree char *code =
            all_snippets(language, "struct node { struct node *next; };\n", "struct node");
        assert_true(code_compiles(code, language, "gcc"));
        assert_true(code_compiles(code, language, "clang"));
    }
}

TEST(rust_compiles) {
    skip_without_rustc();
    g_autofree char *code = all_snippets(LANGUAGE_RUST, "pub struct Node(pub u64);\n", "Node");
    assert_true(code_compiles(code, LANGUAGE_RUST, "rustc"));
}

TEST(go_compiles) {
    skip_without_go();
    g_autofree char *code = all_snippets(LANGUAGE_GO,
                                         "package code\nimport (\"sort\"; \"syscall\"; "
                                         "\"unsafe\")\ntype Node struct{ next *Node }\n",
                                         "Node");
    assert_true(code_compiles(code, LANGUAGE_GO, "go"));
}

TEST(names_become_identifiers) {
    SCOPED(profile) profile = profile_new();
    assert_string_equal(spell_name(profile, "game::WorkerStats"), "worker_stats");
    assert_string_equal(spell_name(profile, "Pool<std::string>.slots[]"), "slots");
    assert_string_equal(spell_name(profile, "<lambda()>"), "item");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_and_cxx_compile),
        cmocka_unit_test(rust_compiles),
        cmocka_unit_test(go_compiles),
        cmocka_unit_test(names_become_identifiers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
