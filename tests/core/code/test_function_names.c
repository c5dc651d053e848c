#include "core/code/function_names.h"
#include "tests/support/unit.h"

TEST(a_name_is_made_bare) {
    static const char *const cases[][2] = {
        {"tick", "tick"},
        {"tick.constprop.0.isra.0", "tick"},
        {"tick.cold", NULL},
        {"game::World::step(float) const", "game::World::step"},
        {"void game::run<std::pair<int, int> >(int) [clone .isra.0]", "game::run"},
        {"(anonymous namespace)::Pool<4ul>::take[abi:cxx11]()", "Pool::take"},
        {"Job::operator()(int)", "Job::operator()"},
        {"game::step(float)::{lambda()#1}::operator()() const", NULL},
        {"mygame::world::World::tick::h0123456789abcdef", "mygame::world::World::tick"},
        {"_$LT$mygame..World$u20$as$u20$mygame..System$GT$::run::h0123456789abcdef",
         "mygame::World::run"},
        {"<World as System>::run", "World::run"},
        {"::game::Scope::~Scope()", "game::Scope::~Scope"},
        {"crate::step::<u8>", "step"},
        {"main.(*World).Tick", "main::World::Tick"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *bare = function_name_bare(cases[i][0]);
        assert_string_equal(bare ?: "(none)", cases[i][1] ?: "(none)");
    }
}

TEST(rusts_newer_symbols_give_their_path) {
    static const char *const cases[][2] = {
        {"_RNvNtCs1a_4game6render7present", "game::render::present"},
        {"_RNvMCs1a_4gameNtB2_5World4tick", "game::World::tick"},
        {"_RNvXs_Cs1a_4gameNtB4_5WorldNtB4_6System3run", "game::World::run"},
        {"_RNvXs0_Cs1a_4gameNtB5_5WorldNtNtCs2b_4core3fmt7Display3fmt", "game::World::fmt"},
        {"_RINvCs1a_4game4stepNtB2_5WorldEB2_", "game::step"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = function_name_demangled(cases[i][0]);
        assert_string_equal(path, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_name_is_made_bare),
                                       cmocka_unit_test(rusts_newer_symbols_give_their_path)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
