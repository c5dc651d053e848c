#include "report/page/columns.h"
#include "tests/support/unit.h"

#include <glib.h>

static void assert_shortened(const char *name, int width, const char *wanted) {
    g_autofree char *shortened = columns_shorten(name, width);
    assert_string_equal(shortened, wanted);
}

TEST(template_arguments_go_first_and_from_the_inside) {
    const char *name = "Map<pair<int, vector<float>>>.size";
    assert_shortened(name, 34, name);
    assert_shortened(name, 33, "Map<pair<int, vector<…>>>.size");
    assert_shortened(name, 20, "Map<pair<…>>.size");
    assert_shortened(name, 11, "Map<…>.size");
    assert_shortened(name, 14, "Map<pai…>.size");
    assert_shortened(name, 8, "Ma….size");
}

TEST(other_brackets_are_not_arguments) {
    assert_shortened("game::Body.<vptr>", 14, "game:…y.<vptr>");
    assert_shortened("Key::operator<(Key)", 16, "Key::o…tor<(Key)");
}

TEST(no_name_overruns_any_width) {
    const char *name = "粒子<e\u0301, 位置>.速度";
    assert_int_equal(columns_of(name), 18);
    for (int width = 0; width <= 18; width++) {
        g_autofree char *shortened = columns_shorten(name, width);
        assert_true(g_utf8_validate(shortened, -1, NULL));
        assert_in_range(columns_of(shortened), 0, width);
    }
}

TEST(ascii_keeps_identifiers_valid) {
    g_autofree char *ascii = columns_ascii("2× größe ▲");
    assert_string_equal(ascii, "2x gr\\u00f6\\u00dfe ^");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(template_arguments_go_first_and_from_the_inside),
        cmocka_unit_test(other_brackets_are_not_arguments),
        cmocka_unit_test(no_name_overruns_any_width),
        cmocka_unit_test(ascii_keeps_identifiers_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
