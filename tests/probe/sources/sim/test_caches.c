#include "tests/probe/sources/sim/rig.h"

enum { LOAD = 0x1000, OTHER = 0x1010 };

/* Least recently used, written the obvious way. */
struct plain_cache {
    uint64_t sets, ways, now;
    struct plain_way {
        uint64_t key, used_at;
    } * all;
};

static struct plain_cache plain_new(uint64_t entries, uint64_t ways) {
    return (struct plain_cache){entries / ways, ways, 0, g_new0(struct plain_way, entries)};
}

static bool plain_misses(struct plain_cache *cache, uint64_t key) {
    struct plain_way *set = &cache->all[key % cache->sets * cache->ways], *chosen = set;
    for (struct plain_way *way = set; way < set + cache->ways && chosen->key != key; way++)
        if (way->key == key || way->used_at < chosen->used_at)
            chosen = way;
    bool missed = chosen->key != key;
    *chosen = (struct plain_way){key, ++cache->now};
    return missed;
}

static void compare_with_plain_caches(struct geometry geometry) {
    SCOPED(rig) rig = rig_new(geometry);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t line_size = geometry.line_size;
    struct plain_cache l1 = plain_new(geometry.l1.size / line_size, geometry.l1.ways),
                       l2 = plain_new(geometry.l2.size / line_size, geometry.l2.ways),
                       llc = plain_new(geometry.llc.size / line_size, geometry.llc.ways),
                       tlb = plain_new(geometry.tlb.size, geometry.tlb.ways);
    struct counter_set expected = {0};
    for (int i = 0; i < 100000; i++) {
        int32_t reach = 1 << g_rand_int_range(random, 8, 25);
        uint64_t address = HEAP + g_rand_int_range(random, 0, reach), end = address + 7;
        rig_read(rig, LOAD, address, 8);
        for (uint64_t line = address / line_size; line <= end / line_size; line++) {
            expected.tlb_misses += plain_misses(&tlb, line * line_size / geometry.page_size);
            if (!plain_misses(&l1, line))
                continue;
            expected.l1_misses++;
            if (!plain_misses(&l2, line))
                continue;
            expected.l2_misses++;
            expected.llc_misses += plain_misses(&llc, line);
        }
    }
    struct counter_set got = rig_total(rig, LOAD);
    assert_int_equal(got.accesses, 100000);
    assert_int_equal(got.l1_misses, expected.l1_misses);
    assert_int_equal(got.l2_misses, expected.l2_misses);
    assert_int_equal(got.llc_misses, expected.llc_misses);
    /* Hits in the first level do not refresh the second. */
    assert_in_range(100 * got.tlb_misses / expected.tlb_misses, 97, 110);
    struct plain_cache *all[] = {&l1, &l2, &llc, &tlb};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_free(all[i]->all);
}

TEST(every_cache_is_exactly_lru_in_any_geometry) {
    const struct geometry geometries[] = {
        SMALL_MACHINE,
        {64, PAGE, {48 * KB, 12}, {160 * KB, 10}, {704 * 13 * 64, 11}, {96, 6}},
        {128, 16 * KB, {128 * KB, 8}, {384 * KB, 12}, {MB, 16}, {256, 4}},
        {32, PAGE, {3 * 32 * 24, 3}, {16 * KB, 1}, {64 * KB, 2}, {128, 128}},
        {64, PAGE, {4 * KB, 64}, {64 * KB, 4}, {1280 * KB, 20}, {1536, 12}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(geometries); i++)
        compare_with_plain_caches(geometries[i]);
}

TEST(a_straddling_access_misses_on_each_line_and_page) {
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    rig_read(rig, LOAD, HEAP + PAGE - 3, 8);
    rig_read(rig, OTHER, 2 * HEAP, 512);
    struct counter_set total = rig_total(rig, LOAD);
    assert_int_equal(total.accesses, 1);
    assert_int_equal(total.l1_misses, 2);
    assert_int_equal(total.tlb_misses, 2);
    assert_int_equal(total.bytes_used, 8);
    assert_int_equal(rig_total(rig, OTHER).l1_misses, 512 / LINE);
}

TEST(bytes_used_go_to_the_instruction_that_fetched_the_line) {
    for (uint32_t line_size = 32; line_size <= 256; line_size *= 2) {
        struct geometry geometry = SMALL_MACHINE;
        geometry.line_size = line_size;
        SCOPED(rig) rig = rig_new(geometry);
        for (uint64_t i = 0; i < 2000; i++) {
            rig_read(rig, LOAD, HEAP + i * 256, 8);
            rig_read(rig, OTHER, HEAP + i * 256 + 4, 8);
        }
        assert_int_equal(rig_total(rig, LOAD).bytes_fetched, 2000 * line_size);
        assert_int_equal(rig_total(rig, LOAD).bytes_used, 2000 * 12);
        assert_int_equal(rig_total(rig, OTHER).bytes_fetched, 0);
    }
}

static int conflict_percent(uint64_t count, uint64_t stride) {
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    rig_sweep(rig, LOAD, count, stride, 200);
    struct counter_set total = rig_total(rig, LOAD);
    assert_true(total.l1_misses > 10 * count);
    return 100 * total.conflict_misses / total.l1_misses;
}

TEST(conflict_misses_are_told_from_capacity_misses) {
    assert_in_range(conflict_percent(48, 16 * KB), 99, 100);
    assert_in_range(conflict_percent(400, 512), 95, 100);
    assert_int_equal(conflict_percent(600, 4 * KB), 0);
    assert_int_equal(conflict_percent(1024, LINE), 0);
    /* Only a few sets overflow, but a fully associative cache would not hold it either. */
    assert_in_range(conflict_percent(528, LINE), 0, 5);
}

TEST(huge_pages_extend_the_reach_of_the_tlb) {
    enum { PAGES = 4096 };
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    sim_set_huge_pages(rig->machine, HEAP, HEAP + PAGES * PAGE, true);
    rig_sweep(rig, LOAD, PAGES, PAGE, 3);
    assert_int_equal(rig_total(rig, LOAD).tlb_misses, PAGES * PAGE / (2 * MB));

    sim_set_huge_pages(rig->machine, HEAP + PAGE, HEAP + (PAGES - 1) * PAGE, false);
    rig_sweep(rig, OTHER, PAGES, PAGE, 3);
    assert_int_equal(rig_total(rig, OTHER).tlb_misses, 3 * PAGES);
}

TEST(a_range_that_holds_no_whole_huge_page_gets_none) {
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    sim_set_huge_pages(rig->machine, HEAP + PAGE, HEAP + 3 * MB, true);
    rig_sweep(rig, LOAD, 700, PAGE, 1);
    assert_int_equal(rig_total(rig, LOAD).tlb_misses, 700);
}

TEST(a_stream_does_not_outrank_fewer_random_misses) {
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    rig_sweep(rig, LOAD, 100000, 248, 1);
    for (int i = 0; i < 20000; i++)
        rig_read(rig, OTHER, 2 * HEAP + LINE * g_rand_int_range(random, 0, MB), 8);
    struct counter_set stream = rig_total(rig, LOAD), scattered = rig_total(rig, OTHER);
    assert_true(stream.llc_misses > 4 * scattered.llc_misses);
    assert_true(stream.cycles < scattered.cycles);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cache_is_exactly_lru_in_any_geometry),
        cmocka_unit_test(a_straddling_access_misses_on_each_line_and_page),
        cmocka_unit_test(bytes_used_go_to_the_instruction_that_fetched_the_line),
        cmocka_unit_test(conflict_misses_are_told_from_capacity_misses),
        cmocka_unit_test(huge_pages_extend_the_reach_of_the_tlb),
        cmocka_unit_test(a_range_that_holds_no_whole_huge_page_gets_none),
        cmocka_unit_test(a_stream_does_not_outrank_fewer_random_misses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
