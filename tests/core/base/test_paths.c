#include "core/base/paths.h"
#include "tests/support/unit.h"

TEST(only_the_systems_library_folders_hold_its_binaries) {
    assert_true(path_is_system_binary("/lib/x86_64-linux-gnu/libc.so.6"));
    assert_true(path_is_system_binary("/usr/lib64/libm.so.6"));
    assert_false(path_is_system_binary("/libs/physics.so"));
    assert_false(path_is_system_binary("/usr/libexec/game/server"));
    assert_false(path_is_system_binary("/opt/game/lib/physics.so"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_systems_library_folders_hold_its_binaries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
