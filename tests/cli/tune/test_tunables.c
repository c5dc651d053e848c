#include "cli/tune/tunables.h"
#include "core/profile/encoding.h"
#include "tests/support/unit.h"

#define PAGES "glibc.malloc.hugetlb=1"
#define TRIM "glibc.malloc.trim_threshold=1073741824"
#define GROW "glibc.malloc.mmap_threshold=1073741824:glibc.malloc.top_pad=67108864"

static const struct child_outcome CALM = {.user_seconds = 1, .page_faults = 50000};
static const struct child_outcome FAULTING = {
    .user_seconds = 1, .kernel_seconds = 0.5, .page_faults = 50000};
static const struct child_outcome TINY = {.kernel_seconds = 0.001, .page_faults = 100};

static void expect(enum order order, int pages, struct child_outcome run, struct tunables_host host,
                   const char *wanted) {
    g_autofree char *text = g_strdup_printf(
        "{'run': {'geometry': {'tlb': {'size': 2048}}}, 'totals': {'memory_share': 0.8},"
        " 'loops': [{'streams': [{'order': %d, 'stride': 8, 'pages': %d, 'share': 0.5}]}]}",
        order, pages);
    g_autoptr(GBytes) bytes = g_bytes_new(g_strdelimit(text, "'", '"'), strlen(text));
    SCOPED(profile) profile = profile_decode(bytes, NULL);
    g_autoptr(GPtrArray) values = tunables_to_try(profile, &run, host);
    g_ptr_array_add(values, NULL);
    g_autofree char *joined = g_strjoinv(" ", (char **)values->pdata);
    assert_string_equal(joined, wanted);
}

TEST(nothing_is_tried_without_a_reason) {
    struct tunables_host host = {NULL, true};
    expect(ORDER_RANDOM, 100, CALM, host, "");
    expect(ORDER_RANDOM, 100, TINY, host, "");
    expect(ORDER_STRIDED, 50000, CALM, host, "");
}

TEST(scattered_data_gets_huge_pages_where_they_can_be_had) {
    expect(ORDER_RANDOM, 50000, CALM, (struct tunables_host){NULL, true},
           PAGES " " PAGES ":" TRIM ":" GROW);
    expect(ORDER_RANDOM, 50000, CALM, (struct tunables_host){NULL, false}, "");
}

TEST(page_faults_get_the_thresholds) {
    expect(ORDER_RANDOM, 100, FAULTING, (struct tunables_host){NULL, false}, TRIM ":" GROW);
    expect(ORDER_RANDOM, 100, FAULTING, (struct tunables_host){"", true},
           PAGES " " TRIM ":" GROW " " PAGES ":" TRIM ":" GROW);
}

TEST(the_users_own_settings_stay) {
    const char *own = "glibc.malloc.hugetlb=0:glibc.malloc.trim_threshold=1";
    g_autofree char *wanted = g_strconcat(own, ":" GROW, NULL);
    expect(ORDER_RANDOM, 50000, FAULTING, (struct tunables_host){own, true}, wanted);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_tried_without_a_reason),
        cmocka_unit_test(scattered_data_gets_huge_pages_where_they_can_be_had),
        cmocka_unit_test(page_faults_get_the_thresholds),
        cmocka_unit_test(the_users_own_settings_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
