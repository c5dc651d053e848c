/* From perf's records of mappings to locations, both live and as a recording gives them. */
#include "probe/perf/sideband.h"
#include "tests/support/unit.h"

enum { PARENT = 100, CHILD = 200, STRANGER = 300 };
enum { PAGE = 0x1000, SIZE = 4 * PAGE, HERE = 0x100000, THERE = 0x700000 };

static struct recording *recording;
static struct sideband *sideband;
static uint64_t now;

static int set_up(G_GNUC_UNUSED void **state) {
    recording = recording_new();
    sideband = sideband_new(&(struct sideband_options){.sink = recording_sink(recording)});
    now = 0;
    return 0;
}

static int tear_down(G_GNUC_UNUSED void **state) {
    sideband_free(sideband);
    recording_free(recording);
    return 0;
}

static void add(struct perf_item item) {
    item.time = ++now;
    item.tid = item.pid;
    sideband_add(sideband, &item);
}

static struct perf_mmap shared(const char *path, uint64_t inode) {
    return (struct perf_mmap){
        .size = SIZE, .shared = true, .minor = 1, .inode = inode, .path = path};
}

static void map(uint32_t pid, uint64_t start, struct perf_mmap mmap) {
    mmap.start = start;
    add((struct perf_item){PERF_RECORD_MMAP, .pid = pid, .mmap = mmap});
}

static void fork_child(void) {
    add((struct perf_item){PERF_RECORD_FORK, .pid = CHILD, .parent_pid = PARENT});
}

static struct location at_time(uint32_t pid, uint64_t address, uint64_t time) {
    SCOPED(address_spaces) recorded = address_spaces_of(recording, recording->data_mappings);
    struct location live = location_of(sideband_data(sideband), pid, time, address);
    assert_true(locations_equal(live, location_of(recorded, pid, time, address)));
    return live;
}

static struct location at(uint32_t pid, uint64_t address) {
    return at_time(pid, address, now);
}

static uint64_t address_in(uint32_t pid, struct location location) {
    return location_address(sideband_data(sideband), pid, location);
}

TEST(anonymous_shared_memory_is_inherited_until_an_exec) {
    map(PARENT, HERE, shared("/dev/zero (deleted)", 7));
    fork_child();
    assert_true(location_is_shared(at(CHILD, HERE + 8)));
    assert_true(locations_equal(at(PARENT, HERE + 8), at(CHILD, HERE + 8)));
    assert_false(locations_equal(at(PARENT, HERE), at(CHILD, HERE + 8)));
    assert_false(location_is_shared(at(CHILD, HERE + SIZE)));

    map(STRANGER, HERE, shared("/dev/zero (deleted)", 8));
    assert_false(locations_equal(at(PARENT, HERE), at(STRANGER, HERE)));

    add((struct perf_item){PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, CHILD, .name = "next"});
    assert_false(location_is_shared(at(CHILD, HERE)));
    assert_true(location_is_shared(at(PARENT, HERE)));
}

TEST(a_file_is_the_same_at_any_address_and_under_any_name) {
    struct perf_mmap tail = shared("/dev/shm/board (deleted)", 7), elsewhere = shared("/board", 7);
    tail.file_offset = PAGE;
    elsewhere.major = 8;
    map(PARENT, HERE, shared("/dev/shm/board", 7));
    map(STRANGER, THERE, tail);
    map(CHILD, HERE, elsewhere);
    assert_true(locations_equal(at(PARENT, HERE + PAGE + 8), at(STRANGER, THERE + 8)));
    assert_int_equal(address_in(STRANGER, at(PARENT, HERE + PAGE + 8)), THERE + 8);
    assert_int_equal(address_in(STRANGER, at(PARENT, HERE)), 0);
    assert_false(locations_equal(at(PARENT, HERE), at(CHILD, HERE)));
}

TEST(a_system_v_segment_is_not_the_file_with_its_number) {
    for (uint64_t id = 0; id < 2; id++) {
        map(PARENT, HERE, shared("/SYSV00000000 (deleted)", id));
        map(STRANGER, THERE, shared("/SYSV00000000 (deleted)", id));
        map(CHILD, HERE, shared("/dev/zero (deleted)", id));
        map(CHILD, THERE, shared("/SYSV00000000 (deleted)", id + 1));
        assert_true(locations_equal(at(PARENT, HERE), at(STRANGER, THERE)));
        assert_false(locations_equal(at(PARENT, HERE), at(CHILD, HERE)));
        assert_false(locations_equal(at(PARENT, HERE), at(CHILD, THERE)));
    }
}

TEST(private_copies_stay_apart_and_are_not_recorded) {
    map(PARENT, HERE, (struct perf_mmap){.size = SIZE, .path = "//anon"});
    map(PARENT, THERE, (struct perf_mmap){.size = SIZE, .inode = 7, .path = "/bin/prog"});
    fork_child();
    assert_false(locations_equal(at(PARENT, HERE), at(CHILD, HERE)));
    assert_false(locations_equal(at(PARENT, THERE), at(CHILD, THERE)));
    assert_int_equal(address_in(PARENT, at(PARENT, HERE)), HERE);
    assert_int_equal(address_in(CHILD, at(PARENT, HERE)), 0);
    assert_int_equal(recording->data_mappings->len, 0);
}

TEST(a_private_mapping_replaces_just_what_it_covers) {
    map(PARENT, HERE, shared("/dev/zero (deleted)", 7));
    fork_child();
    uint64_t before = now;
    map(CHILD, HERE + PAGE, (struct perf_mmap){.size = PAGE, .path = "//anon"});
    assert_false(location_is_shared(at(CHILD, HERE + PAGE)));
    assert_int_equal(address_in(CHILD, at(PARENT, HERE + PAGE)), 0);
    assert_true(locations_equal(at(PARENT, HERE + PAGE), at_time(CHILD, HERE + PAGE, before)));
    assert_true(locations_equal(at(PARENT, HERE), at(CHILD, HERE)));
    assert_true(locations_equal(at(PARENT, HERE + 2 * PAGE), at(CHILD, HERE + 2 * PAGE)));

    /* It ends in the private page, and starts in a shared one. */
    map(CHILD, HERE, (struct perf_mmap){.size = 2UL * PAGE, .path = "//anon"});
    assert_false(location_is_shared(at(CHILD, HERE)));
    map(CHILD, HERE + SIZE, (struct perf_mmap){.size = PAGE, .path = "//anon"});
    assert_int_equal(recording->data_mappings->len, 3);
}

#define FRESH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        FRESH(anonymous_shared_memory_is_inherited_until_an_exec),
        FRESH(a_file_is_the_same_at_any_address_and_under_any_name),
        FRESH(a_system_v_segment_is_not_the_file_with_its_number),
        FRESH(private_copies_stay_apart_and_are_not_recorded),
        FRESH(a_private_mapping_replaces_just_what_it_covers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
