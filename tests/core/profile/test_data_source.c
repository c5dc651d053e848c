#include "core/profile/data_source.h"
#include "tests/support/unit.h"

#include "core/base/perf_abi.h"

#define LOAD PERF_MEM_S(OP, LOAD)
#define FLAG(name) PERF_MEM_S(LVL, name)
#define HIT(name) (FLAG(HIT) | FLAG(name))
#define NUMBER(name) PERF_MEM_S(LVLNUM, name)
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)
#define HITM PERF_MEM_S(SNOOP, HITM)
#define TLB(name) PERF_MEM_S(TLB, name)

TEST(each_vendors_levels) {
    static const struct {
        const char *what;
        uint64_t word;
        enum level level;
        int caches_missed;
    } cases[] = {
        {"old kernel, L1", HIT(L1), LEVEL_L1, 0},
        {"fill buffer", HIT(LFB) | NUMBER(LFB), LEVEL_UNKNOWN, 1},
        {"L2", HIT(L2) | NUMBER(L2), LEVEL_L2, 1},
        {"Lion Cove's L2 miss buffer", FLAG(HIT) | 5ULL << PERF_MEM_LVLNUM_SHIFT, LEVEL_UNKNOWN, 2},
        {"clean snoop", HIT(L3) | NUMBER(L3) | PERF_MEM_S(SNOOP, HIT), LEVEL_LLC, 2},
        {"local HITM", HIT(L3) | NUMBER(L3) | HITM, LEVEL_PEER, 2},
        {"Skylake's remote HITM", FLAG(HIT) | NUMBER(ANY_CACHE) | REMOTE | HITM, LEVEL_PEER, 3},
        {"Skylake's remote memory", FLAG(HIT) | NUMBER(RAM) | REMOTE, LEVEL_DRAM, 3},
        {"Intel's unknown source", FLAG(MISS) | NUMBER(L3), LEVEL_UNKNOWN, 3},
        {"Lion Cove's HITM", FLAG(MISS) | FLAG(L3) | NUMBER(L3) | HITM, LEVEL_PEER, 3},
        {"memory with a snoop", HIT(LOC_RAM) | PERF_MEM_S(SNOOP, HIT), LEVEL_DRAM, 3},
        {"Zen 2's local node", HIT(L3) | FLAG(REM_CCE1) | NUMBER(NA), LEVEL_LLC, 2},
        {"Zen 4's far complex", HIT(REM_CCE2) | NUMBER(NA), LEVEL_PEER, 3},
        {"Neoverse peer", HIT(L2) | NUMBER(L2) | PERF_MEM_S(SNOOPX, PEER), LEVEL_PEER, 1},
        {"generic Arm L1 miss", FLAG(MISS) | FLAG(L1), LEVEL_UNKNOWN, 1},
        {"uncached", HIT(UNC) | NUMBER(NA), LEVEL_UNKNOWN, 0},
        {"bits of a later kernel", HIT(L2) | ~0ULL << 46, LEVEL_L2, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct data_source source = data_source_decode(LOAD | cases[i].word);
        int missed = cases[i].caches_missed;
        if (source.level != cases[i].level || source.l1_miss != (missed >= 1) ||
            source.l2_miss != (missed >= 2) || source.llc_miss != (missed >= 3) ||
            source.hitm != !!(cases[i].word & HITM))
            fail_msg("%s", cases[i].what);
    }
}

TEST(only_a_last_level_tlb_miss_is_one) {
    assert_true(data_source_decode(TLB(L2) | TLB(MISS)).tlb_miss);
    assert_true(data_source_decode(TLB(WK) | TLB(MISS)).tlb_miss);
    assert_false(data_source_decode(TLB(L2) | TLB(HIT)).tlb_miss);
    assert_true(data_source_decode(TLB(L2) | TLB(HIT)).tlb_known);
    assert_false(data_source_decode(TLB(NA)).tlb_known);
}

TEST(an_operation_is_replaced_and_the_rest_stays) {
    uint64_t rest = HIT(L3) | HITM | PERF_MEM_S(LOCK, LOCKED);
    uint64_t word = data_source_with_operation(LOAD | rest, OPERATION_STORE);
    assert_int_equal(word, PERF_MEM_S(OP, STORE) | rest);
    assert_int_equal(data_source_decode(word).operation, OPERATION_STORE);
    assert_true(data_source_decode(word).locked);
    assert_int_equal(data_source_decode(PERF_MEM_S(OP, NA)).operation, OPERATION_NONE);
}

TEST(stores_are_not_counted_and_the_unseen_stays_unknown) {
    uint64_t missed = HIT(L3) | HITM | TLB(MISS);
    struct misses misses = data_source_no_misses(RUN_SEES_LEVELS | RUN_SEES_TLB);
    data_source_count(LOAD | missed, &misses);
    data_source_count(PERF_MEM_S(OP, STORE) | missed, &misses);
    struct misses wanted = {1, 1, 0, 1, COUNT_UNKNOWN, COUNT_UNKNOWN};
    assert_memory_equal(&misses, &wanted, sizeof wanted);
    assert_int_equal(data_source_no_misses(0).l1, COUNT_UNKNOWN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_vendors_levels),
        cmocka_unit_test(only_a_last_level_tlb_miss_is_one),
        cmocka_unit_test(an_operation_is_replaced_and_the_rest_stays),
        cmocka_unit_test(stores_are_not_counted_and_the_unseen_stays_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
