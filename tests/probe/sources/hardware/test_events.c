#include "probe/perf/parse.h"
#include "probe/sources/hardware/events.h"
#include "tests/support/unit.h"

#include <ftw.h>
#include <stdio.h>

enum { FREQUENCY = 3989, SEES_ALL = RUN_SEES_LEVELS | RUN_SEES_TLB | RUN_SEES_HITM };

#define INTEL(pmu, type)                                                                           \
    pmu "/type " type, pmu "/caps/max_precise 3", pmu "/format/event config:0-7",                  \
        pmu "/format/umask config:8-15", pmu "/format/ldlat config1:0-15"
#define LOADS "/events/mem-loads event=0xcd,umask=0x1,ldlat=3"
#define AUX "/events/mem-loads-aux event=0x03,umask=0x82"
#define IBS "cpu/type 4", "ibs_fetch/type 10", "ibs_op/type 11", "ibs_op/format/cnt_ctl config:19"
#define FIND(error, ...) find_in((const char *[]){"software/type 1", __VA_ARGS__, NULL}, error)

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *walk) {
    return remove(path);
}

/* Each file is its path, a space and its text. */
static struct memory_events *find_in(const char *const *files, GError **error) {
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    for (; *files; files++) {
        g_auto(GStrv) parts = g_strsplit(*files, " ", 2);
        g_autofree char *path = g_build_filename(root, parts[0], NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *text = g_strconcat(parts[1], "\n", NULL);
        g_mkdir_with_parents(folder, 0700);
        assert_true(
            g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
    }
    struct memory_events *found = memory_events_find(root, FREQUENCY, error);
    nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return found;
}

static struct sampled_event ibs(void) {
    return (struct sampled_event){.attr = {.type = 11,
                                           .config = 1 << 19,
                                           .freq = true,
                                           .sample_freq = FREQUENCY,
                                           .sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |
                                                          PERF_SAMPLE_WEIGHT |
                                                          PERF_SAMPLE_DATA_SRC}};
}

static struct sampled_event pebs(uint32_t type, uint64_t config, uint8_t access, const char *cpus) {
    struct sampled_event event = {.attr = ibs().attr, .access = access, .cpus = cpus};
    event.attr.type = type;
    event.attr.config = config;
    event.attr.config1 = access == ACCESS_READ ? 30 : 0;
    event.attr.precise_ip = 2;
    event.attr.exclude_kernel = true;
    event.attr.sample_type |= PERF_SAMPLE_REGS_INTR;
    event.attr.sample_regs_intr = host_architecture->perf.needed;
    return event;
}

static struct sampled_event leader(const char *cpus) {
    return (struct sampled_event){.attr = {.type = 4, .config = 0x8203, .exclude_kernel = true},
                                  .leads_next = true,
                                  .cpus = cpus};
}

/* PMUs come in the folder's order, so the wanted events are those of one, in their order. */
static void expect(const struct memory_events *found, const struct sampled_event *wanted,
                   size_t count) {
    assert_non_null(found);
    size_t matched = 0;
    for (size_t i = 0; i < found->events->len; i++) {
        const struct sampled_event *got = &g_array_index(found->events, struct sampled_event, i);
        if (got->attr.type != wanted->attr.type)
            continue;
        assert_in_range(matched, 0, count - 1);
        const struct sampled_event *next = &wanted[matched++];
        assert_memory_equal(&got->attr, &next->attr, sizeof got->attr);
        assert_int_equal(g_strcmp0(got->cpus, next->cpus), 0);
        assert_int_equal(got->leads_next, next->leads_next);
        assert_int_equal(got->access, next->access);
    }
    assert_int_equal(matched, count);
}

#define EXPECT(found, ...)                                                                         \
    expect(found, (struct sampled_event[]){__VA_ARGS__},                                           \
           sizeof((struct sampled_event[]){__VA_ARGS__}) / sizeof(struct sampled_event))

TEST(ivy_bridge) {
    SCOPED(memory_events)
    found =
        FIND(NULL, INTEL("cpu", "4"), "cpu" LOADS, "cpu/events/mem-stores event=0xcd,umask=0x2");
    EXPECT(found, pebs(4, 0x1cd, ACCESS_READ, NULL), pebs(4, 0x2cd, ACCESS_WRITE, NULL));
    assert_int_equal(found->abilities, SEES_ALL);
}

TEST(haswell_to_tiger_lake) {
    SCOPED(memory_events)
    found =
        FIND(NULL, INTEL("cpu", "4"), "cpu" LOADS, "cpu/events/mem-stores event=0xd0,umask=0x82");
    EXPECT(found, pebs(4, 0x1cd, ACCESS_READ, NULL), pebs(4, 0x82d0, ACCESS_WRITE, NULL));
}

TEST(sapphire_rapids_has_a_leader) {
    SCOPED(memory_events)
    found = FIND(NULL, INTEL("cpu", "4"), "cpu" LOADS, "cpu" AUX,
                 "cpu/events/mem-stores event=0xcd,umask=0x2");
    EXPECT(found, leader(NULL), pebs(4, 0x1cd, ACCESS_READ, NULL),
           pebs(4, 0x2cd, ACCESS_WRITE, NULL));
}

TEST(a_hybrid_has_events_for_each_kind_of_core_that_is_online) {
    SCOPED(memory_events)
    found = FIND(NULL, INTEL("cpu_core", "4"), "cpu_core/cpus 0-3", "cpu_core" LOADS,
                 "cpu_core" AUX, INTEL("cpu_atom", "7"), "cpu_atom/cpus 4-11",
                 "cpu_atom/events/mem-loads event=0xd0,umask=0x5,ldlat=3",
                 "cpu_atom/events/mem-stores event=0xd0,umask=0x6", INTEL("cpu_lowpower", "8"),
                 "cpu_lowpower" LOADS, "cpu_lowpower/cpus ");
    EXPECT(found, leader("0-3"), pebs(4, 0x1cd, ACCESS_READ, "0-3"));
    EXPECT(found, pebs(7, 0x5d0, ACCESS_READ, "4-11"), pebs(7, 0x6d0, ACCESS_WRITE, "4-11"));
    assert_int_equal(found->events->len, 4);
}

TEST(a_lower_precision_and_a_term_in_two_ranges) {
    SCOPED(memory_events)
    found = FIND(NULL, INTEL("cpu", "4"), "cpu/caps/max_precise 1",
                 "cpu/format/umask config:8-15,40-47", "cpu/format/edge config:18",
                 "cpu/events/mem-loads event=0xcd,umask=0x301,edge");
    struct sampled_event wanted = pebs(4, 3ULL << 40 | 1 << 18 | 0x1cd, ACCESS_READ, NULL);
    wanted.attr.precise_ip = 1;
    EXPECT(found, wanted);
}

TEST(zen_3_excludes_nothing_and_sees_no_hitm) {
    SCOPED(memory_events) found = FIND(NULL, IBS);
    EXPECT(found, ibs());
    assert_int_equal(found->events->len, 1);
    assert_int_equal(found->abilities,
                     RUN_SEES_LEVELS | RUN_SEES_TLB | RUN_SEES_KERNEL | RUN_HITM_IS_LOOSE);
}

TEST(zen_5_filters_the_kernel_out_and_nothing_else) {
    SCOPED(memory_events)
    found = FIND(NULL, IBS, "ibs_op/caps/zen4_ibs_extensions 1", "ibs_op/caps/ldlat 1",
                 "ibs_op/format/l3missonly config:16", "ibs_op/format/ldlat config1:0-11",
                 "ibs_op/format/swfilt config2:0");
    struct sampled_event wanted = ibs();
    wanted.attr.config2 = wanted.attr.exclude_kernel = 1;
    EXPECT(found, wanted);
    assert_int_equal(found->abilities, SEES_ALL | RUN_HITM_IS_LOOSE);
}

static void expect_refusal(const char *changed_file, const char *words) {
    g_autoptr(GError) error = NULL;
    assert_null(FIND(&error, INTEL("cpu", "4"), "cpu" LOADS, changed_file));
    assert_true(g_error_matches(error, DODPROF_ERROR, ERROR_UNAVAILABLE));
    assert_non_null(strstr(error->message, words));
}

TEST(what_cannot_be_used_is_unavailable) {
    expect_refusal("cpu/caps/max_precise 0", "neither PEBS nor IBS");
    expect_refusal("cpu/format/event config:0-3", "format/event");
    expect_refusal("cpu/format/event config9:0-7", "format/event");
    expect_refusal("cpu/format/event config:60-67", "format/event");
    expect_refusal("cpu/events/mem-loads event=?", "events/mem-loads");
    expect_refusal("cpu/events/mem-loads novel=1", "format/novel");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ivy_bridge),
        cmocka_unit_test(haswell_to_tiger_lake),
        cmocka_unit_test(sapphire_rapids_has_a_leader),
        cmocka_unit_test(a_hybrid_has_events_for_each_kind_of_core_that_is_online),
        cmocka_unit_test(a_lower_precision_and_a_term_in_two_ranges),
        cmocka_unit_test(zen_3_excludes_nothing_and_sees_no_hitm),
        cmocka_unit_test(zen_5_filters_the_kernel_out_and_nothing_else),
        cmocka_unit_test(what_cannot_be_used_is_unavailable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
