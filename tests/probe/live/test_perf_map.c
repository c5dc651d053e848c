#include "core/base/list.h"
#include "core/recording/recording.h"
#include "probe/live/perf_map.h"
#include "tests/support/unit.h"

#include <inttypes.h>
#include <sys/mman.h>

/* The symbols for a few addresses, from a map whose text starts at that offset. */
static void expect(const char *text, off_t offset, const char *expected) {
    static const uint64_t sampled[] = {0x100, 0x108, 0x110, 0x120, 0x200};
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_vals(addresses, sampled, G_N_ELEMENTS(sampled));
    SCOPED_FD fd = memfd_create("map", MFD_CLOEXEC);
    assert_int_equal(pwrite(fd, "200 1 first\n", offset ? 12 : 0, 0), offset ? 12 : 0);
    assert_int_equal(pwrite(fd, text, strlen(text), offset), strlen(text));
    SCOPED(recording) recording = recording_new();
    perf_map_read(fd, 1, addresses, recording_sink(recording));
    g_autoptr(GString) found = g_string_new(NULL);
    ARRAY_EACH(struct jit_symbol, symbol, recording->jit_symbols)
        g_string_append_printf(found, "%" PRIx64 "-%" PRIx64 " %s;", symbol->start, symbol->end,
                               symbol->name);
    assert_string_equal(found->str, expected);
}

TEST(only_sampled_functions_are_kept) {
    expect("100 10 JS:*step a.js:1\n300 8 cold\n0x0200 0x8\tloop\r\n", 0,
           "100-109 JS:*step a.js:1;200-201 loop;");
}

TEST(the_last_line_for_an_address_wins) {
    expect("110 1 gone\n100 100 outer\n10c 8 inner\n", 0,
           "100-109 outer;110-111 inner;120-121 outer;");
}

TEST(lines_that_are_damaged_or_unfinished_are_passed_over) {
    expect("100 8 kept\n\n100\n100 8\n100 8 \nx 8 a\n100 -8 a\n100 8x a\n100 0 a\n"
           "10000000000000100 8 a\n100 ffffffffffffffff a\n100 8 unfini",
           0, "100-101 kept;");
}

TEST(a_name_is_bounded_and_cannot_steer_a_terminal) {
    expect("100 8 a\033]0;b\a\n", 0, "100-101 a\\x1b]0;b\\x07;");
    g_autofree char *name = g_strnfill(100000, 'n');
    g_autofree char *text = g_strdup_printf("100 8 %s\n", name);
    g_autofree char *expected = g_strdup_printf("100-101 %.*s;", PERF_MAP_NAME_MAX, name);
    expect(text, 0, expected);
}

TEST(of_a_huge_map_the_end_is_read) {
    expect("\n100 8 last\n", (off_t)1 << 40, "100-101 last;");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_sampled_functions_are_kept),
        cmocka_unit_test(the_last_line_for_an_address_wins),
        cmocka_unit_test(lines_that_are_damaged_or_unfinished_are_passed_over),
        cmocka_unit_test(a_name_is_bounded_and_cannot_steer_a_terminal),
        cmocka_unit_test(of_a_huge_map_the_end_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
