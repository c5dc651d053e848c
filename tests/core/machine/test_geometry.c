#include "core/machine/geometry.h"
#include "tests/support/unit.h"

#include <gio/gio.h>

/* Each cache is "type level size ways line". `core` is an Arm core's MIDR, or NULL. */
static struct geometry geometry_of_core(const char *core, const char *const *caches) {
    static const char *const names[] = {"type", "level", "size", "ways_of_associativity",
                                        "coherency_line_size"};
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    for (int index = 0; caches[index]; index++) {
        g_autofree char *folder = g_strdup_printf("%s/cache/index%d", root, index);
        g_mkdir_with_parents(folder, 0700);
        g_auto(GStrv) values = g_strsplit(caches[index], " ", 0);
        for (int i = 0; values[i]; i++) {
            g_autofree char *path = g_build_filename(folder, names[i], NULL);
            g_file_set_contents(path, values[i], -1, NULL);
        }
    }
    g_autofree char *cache = g_build_filename(root, "cache", NULL);
    g_autofree char *registers = g_build_filename(root, "regs/identification", NULL);
    g_autofree char *midr = g_build_filename(registers, "midr_el1", NULL);
    g_mkdir_with_parents(registers, 0700);
    if (core)
        g_file_set_contents(midr, core, -1, NULL);
    struct geometry geometry = geometry_of_sysfs(cache);
    g_spawn_sync(NULL, (char *[]){"/bin/rm", "-r", root, NULL}, NULL, 0, NULL, NULL, NULL, NULL,
                 NULL, NULL);
    return geometry;
}

static struct geometry geometry_of_caches(const char *const *caches) {
    return geometry_of_core(NULL, caches);
}

TEST(the_line_is_the_one_that_cores_contend_for) {
    const char *sizeless[] = {"Data 1 0 0 64", "Unified 2 0 0 64", NULL};
    assert_int_equal(geometry_of_core("0x00000000411fd401\n", sizeless).line_size, 64);
    assert_int_equal(geometry_of_core("0x00000000610f0000\n", sizeless).line_size, 128);
    const char *mixed[] = {"Data 1 64K 4 64", "Unified 2 1M 8 128", NULL};
    assert_int_equal(geometry_of_caches(mixed).line_size, 128);
}

TEST(huge_pages_follow_the_page_size) {
    assert_int_equal(geometry_huge_page(&GEOMETRY_TYPICAL), 2 << 20);
    assert_int_equal(geometry_huge_page(&(struct geometry){.page_size = 16 << 10}), 32 << 20);
    assert_int_equal(geometry_huge_page(&(struct geometry){.page_size = 64 << 10}), 512 << 20);
}

TEST(sysfs_gives_the_data_caches) {
    struct geometry geometry = geometry_of_caches((const char *[]){
        "Data 1 48K 12", "Instruction 1 32K 8", "Unified 2 1280K 10", "Unified 3 36608K 11", NULL});
    assert_int_equal(geometry.l1.size, 48 << 10);
    assert_int_equal(geometry.l2.ways, 10);
    assert_int_equal(geometry.llc.size, 36608 << 10);
    assert_int_equal(geometry_level_holding(&geometry, 48 << 10), LEVEL_L1);
    assert_int_equal(geometry_level_holding(&geometry, 2 << 20), LEVEL_LLC);
    assert_int_equal(geometry_level_holding(&geometry, 1e9), LEVEL_DRAM);
}

TEST(zen_5_counts_its_tlb_in_32s) {
    assert_int_equal(geometry_amd_tlb(0x00a00f11, 0x68004200).size, 2048);
    assert_int_equal(geometry_amd_tlb(0x00b00f21, 0x60804040).size, 4096);
    assert_int_equal(geometry_amd_tlb(0x00b00f21, 0x60804040).ways, 8);
}

TEST(gaps_in_sysfs_are_filled) {
    struct geometry two_levels =
        geometry_of_caches((const char *[]){"Data 1 64K", "Unified 2 4096K 0", NULL});
    assert_int_equal(two_levels.l1.ways, GEOMETRY_TYPICAL.l1.ways);
    assert_int_equal(two_levels.llc.size, 4 << 20);
    assert_int_equal(geometry_of_caches((const char *[]){NULL}).l2.size, GEOMETRY_TYPICAL.l2.size);
    struct geometry here = geometry_of_this_machine();
    assert_true(geometry_check(&here, NULL));
}

TEST(flags_describe_another_machine) {
    struct geometry geometry = GEOMETRY_TYPICAL;
    struct geometry_flags flags = {"128", "128KiB,8", "1.25m, 10", "8M", "3072,12"};
    assert_true(geometry_apply_flags(&geometry, &flags, NULL));
    assert_int_equal(geometry.line_size, 128);
    assert_int_equal(geometry.l1.size, 128 << 10);
    assert_int_equal(geometry.l2.size, 1280 << 10);
    assert_int_equal(geometry.llc.ways, 16);
    assert_int_equal(geometry.tlb.size, 3072);

    assert_true(geometry_apply_flags(&geometry, &(struct geometry_flags){.llc = "512K,8"}, NULL));
    assert_int_equal(geometry.l2.size, 512 << 10);
}

TEST(bad_flags_are_named) {
    const struct {
        struct geometry_flags flags;
        const char *named;
    } cases[] = {
        {{.line_size = "48"}, "--line-size"},
        {{.line_size = "0"}, "--line-size"},
        {{.l1 = ""}, "--l1"},
        {{.l1 = "32K,0"}, "--l1"},
        {{.l1 = "2M,8"}, "--l1"},
        {{.l2 = "1M,7"}, "--l2"},
        {{.llc = "-1"}, "--llc"},
        {{.llc = "999999999999G"}, "--llc"},
        {{.tlb = "64,4,2"}, "--tlb"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct geometry geometry = GEOMETRY_TYPICAL;
        g_autoptr(GError) error = NULL;
        assert_false(geometry_apply_flags(&geometry, &cases[i].flags, &error));
        assert_int_equal(error->code, ERROR_USAGE);
        assert_non_null(strstr(error->message, cases[i].named));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_line_is_the_one_that_cores_contend_for),
        cmocka_unit_test(huge_pages_follow_the_page_size),
        cmocka_unit_test(sysfs_gives_the_data_caches),
        cmocka_unit_test(zen_5_counts_its_tlb_in_32s),
        cmocka_unit_test(gaps_in_sysfs_are_filled),
        cmocka_unit_test(flags_describe_another_machine),
        cmocka_unit_test(bad_flags_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
