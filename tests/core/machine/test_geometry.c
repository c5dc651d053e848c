#include "core/machine/geometry.h"
#include "tests/support/unit.h"

#include <gio/gio.h>

/* Each cache is "type level size ways". */
static struct geometry geometry_of_caches(const char *const *caches) {
    static const char *const names[] = {"type", "level", "size", "ways_of_associativity"};
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    for (int index = 0; caches[index]; index++) {
        g_autofree char *folder = g_strdup_printf("%s/index%d", root, index);
        g_mkdir_with_parents(folder, 0700);
        g_auto(GStrv) values = g_strsplit(caches[index], " ", 0);
        for (int i = 0; values[i]; i++) {
            g_autofree char *path = g_build_filename(folder, names[i], NULL);
            g_file_set_contents(path, values[i], -1, NULL);
        }
    }
    struct geometry geometry = geometry_of_sysfs(root);
    g_spawn_sync(NULL, (char *[]){"/bin/rm", "-r", root, NULL}, NULL, 0, NULL, NULL, NULL, NULL,
                 NULL, NULL);
    return geometry;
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
        cmocka_unit_test(sysfs_gives_the_data_caches),
        cmocka_unit_test(zen_5_counts_its_tlb_in_32s),
        cmocka_unit_test(gaps_in_sysfs_are_filled),
        cmocka_unit_test(flags_describe_another_machine),
        cmocka_unit_test(bad_flags_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
