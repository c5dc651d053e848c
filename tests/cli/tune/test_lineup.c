/* The rewriter is replaced by a table of its answers for three prefetches. */
#include "cli/tune/lineup.h"
#include "core/profile/encoding.h"
#include "tests/support/unit.h"

/* The new content for the distances 16, 4 and 64. NULL is a refusal, and "!" has a hazard. */
static const char *const *answers;
static unsigned calls;

bool plan_is_possible(G_GNUC_UNUSED const struct profile *profile, const struct change *change) {
    return change->kind == ADVICE_PREFETCH;
}

static struct patch *patch_to(const char *content) {
    struct patch *patch = patch_new("/project");
    if (!content) {
        patch->refusal = g_strdup("refused");
        return patch;
    }
    g_autoptr(GBytes) before = g_bytes_new("", 0), after = g_bytes_new(content, strlen(content));
    file_changes_add(patch->changes, *content == '/' ? content : "/project/a.c", before, after);
    if (*content == '!')
        patch_add_hazard(patch, true, "hazard");
    return patch;
}

GPtrArray *plan_patches(G_GNUC_UNUSED const struct profile *profile,
                        G_GNUC_UNUSED const struct change *changes, size_t count,
                        G_GNUC_UNUSED const struct plan_options *options, GError **error) {
    calls++;
    if (!answers) {
        g_set_error(error, DODPROF_ERROR, ERROR_FAILED, "install the rewriter");
        return NULL;
    }
    GPtrArray *patches = g_ptr_array_new_with_free_func((GDestroyNotify)patch_free);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(patches, patch_to(answers[i]));
    return patches;
}

/* The distances of the starters, with a * after the favourite; or the error. */
static char *starters_for(enum advice_kind kind, GHashTable *tried) {
    g_autofree char *text = g_strdup_printf(
        "{'loops': [{'streams': [{'target': 'a', 'order': %d}]}], 'advice': [{'kind': %d,"
        " 'target': 'a', 'loops': [0], 'amount': 16, 'speedup': {'value': 1}}]}",
        ORDER_INDIRECT, kind);
    g_autoptr(GBytes) bytes = g_bytes_new(g_strdelimit(text, "'", '"'), strlen(text));
    SCOPED(profile) profile = profile_decode(bytes, NULL);
    SCOPED(lineup) lineup = lineup_new(profile, profile->advice.items);
    g_autoptr(GError) error = NULL;
    calls = 0;
    lineup_plan(lineup, profile, &(struct plan_options){0}, "/project", tried, &error);
    assert_int_equal(calls, 1);
    assert_int_equal(lineup_advised(lineup)->rival->change.kind, kind);
    GString *listed = g_string_new(error ? error->message : "");
    g_autoptr(GPtrArray) starters = lineup_starters(lineup);
    for (guint i = 0; i < starters->len; i++) {
        const struct entry *entry = starters->pdata[i];
        g_string_append_printf(listed, "%s%d%s", i ? " " : "", (int)entry->rival->change.amount,
                               entry == lineup_favourite(lineup) ? "*" : "");
        g_hash_table_add(tried, g_bytes_new(entry->diff->str, entry->diff->len));
    }
    return g_string_free(listed, false);
}

static GHashTable *tried_new(void) {
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static void expect_after(GHashTable *tried, enum advice_kind kind, const char *const *given,
                         const char *wanted) {
    answers = given;
    g_autofree char *starters = starters_for(kind, tried);
    answers = NULL;
    assert_string_equal(starters, wanted);
}

static void expect(enum advice_kind kind, const char *const *given, const char *wanted) {
    g_autoptr(GHashTable) tried = tried_new();
    expect_after(tried, kind, given, wanted);
}

TEST(rivals_with_one_diff_start_once) {
    expect(ADVICE_PREFETCH, (const char *[]){"a", "b", "c"}, "16* 4 64");
    expect(ADVICE_PREFETCH, (const char *[]){"a", "b", "b"}, "16* 4");
    expect(ADVICE_PREFETCH, (const char *[]){"a", "a", "a"}, "16*");
}

TEST(a_rival_stands_in_for_advice_that_has_no_patch) {
    expect(ADVICE_PREFETCH, (const char *[]){NULL, "b", "c"}, "4* 64");
    expect(ADVICE_PREFETCH, (const char *[]){"/elsewhere/a.h", NULL, "c"}, "64*");
    expect(ADVICE_LINEARIZE, (const char *[]){"a", "b", NULL}, "16* 4");
    expect(ADVICE_PREFETCH, (const char *[]){NULL, NULL, NULL}, "");
}

TEST(a_hazard_starts_only_as_the_one_that_is_shown) {
    expect(ADVICE_PREFETCH, (const char *[]){"!a", "!b", "c"}, "64*");
    expect(ADVICE_PREFETCH, (const char *[]){"!a", "!b", "!c"}, "16*");
}

TEST(a_diff_gets_one_chance) {
    g_autoptr(GHashTable) tried = tried_new();
    expect_after(tried, ADVICE_LINEARIZE, (const char *[]){"a", "b", NULL}, "16* 4");
    expect_after(tried, ADVICE_PREFETCH, (const char *[]){"a", "b", "c"}, "64*");
}

TEST(a_missing_rewriter_gives_its_own_message) {
    expect(ADVICE_PREFETCH, NULL, "install the rewriter");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rivals_with_one_diff_start_once),
        cmocka_unit_test(a_rival_stands_in_for_advice_that_has_no_patch),
        cmocka_unit_test(a_hazard_starts_only_as_the_one_that_is_shown),
        cmocka_unit_test(a_diff_gets_one_chance),
        cmocka_unit_test(a_missing_rewriter_gives_its_own_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
