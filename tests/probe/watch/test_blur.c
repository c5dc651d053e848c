#include "probe/watch/blur.h"
#include "tests/support/unit.h"

enum { TABLE = 0x10000, COUNT = 8 };
static const struct memory_operand LOOKUP = {.index = 1, .scale = 1, .size = 1},
                                   MEMBER = {.index = NONE, .size = 1};

static void look_up(struct hit *hits, const char *text, uint64_t row,
                    const struct memory_operand *operand) {
    for (size_t i = 0; i < COUNT; i++)
        hits[i] = (struct hit){.address = TABLE + i % 2 * row + (uint8_t)text[i]};
    blur_burst(hits, COUNT, operand, 64);
}

TEST(a_small_table_does_not_spell_its_input) {
    struct hit hits[COUNT];
    look_up(hits, "password", 0, &MEMBER);
    for (size_t i = 1; i < COUNT; i++)
        assert_int_equal(hits[i].address, 0);
}

TEST(a_large_table_shows_only_lines) {
    struct hit hits[COUNT];
    look_up(hits, "password", 1 << 20, &LOOKUP);
    for (size_t i = 1; i < COUNT; i++)
        assert_int_equal(hits[i].address, TABLE + i % 2 * (1 << 20) + 64);
}

TEST(a_sweep_and_scattered_objects_keep_their_addresses) {
    struct hit hits[COUNT];
    look_up(hits, "abcdefgh", 0, &LOOKUP);
    assert_int_equal(hits[3].address, TABLE + 'd');
    look_up(hits, "password", 1 << 20, &MEMBER);
    assert_int_equal(hits[2].address, TABLE + 's');
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_table_does_not_spell_its_input),
        cmocka_unit_test(a_large_table_shows_only_lines),
        cmocka_unit_test(a_sweep_and_scattered_objects_keep_their_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
