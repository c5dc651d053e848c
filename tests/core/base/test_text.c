#include "core/base/text.h"
#include "tests/support/unit.h"

#include <glib.h>

TEST(escapes_never_survive) {
    g_autofree char *safe = text_printable("a\033[2J\xc2\x9b\xff\n\xc3\xa9");
    assert_string_equal(safe, "a\\x1b[2J\\xc2\\x9b\\xff\\x0a\xc3\xa9");
    g_autofree char *again = text_printable(safe);
    assert_string_equal(again, safe);
}

TEST(code_keeps_its_lines) {
    g_autofree char *safe = text_printable_lines("a\n\tb\r");
    assert_string_equal(safe, "a\n\tb\\x0d");
}

TEST(quantities_have_three_digits) {
    assert_string_equal(text_bytes(248).text, "248 B");
    assert_string_equal(text_bytes(1536).text, "1.5 KB");
    assert_string_equal(text_bytes(148800000).text, "142 MB");
    assert_string_equal(text_count(999999).text, "1M");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_never_survive),
        cmocka_unit_test(code_keeps_its_lines),
        cmocka_unit_test(quantities_have_three_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
