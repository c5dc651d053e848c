#include "core/recording/recording.h"
#include "probe/perf/sideband.h"
#include "tests/support/unit.h"

#include <sys/mman.h>

#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

enum { PID = 7, TID = 8, TIME = 5000, EVENT_ID = 99, CPU = 3, SKIPPED = 0xbad };

/* Exactly as long as the record, so that the sanitizers see any read past it. */
static uint8_t *record_of(uint32_t type, uint16_t misc, const void *body, size_t size) {
    struct perf_event_header header = {type, misc, sizeof header + size};
    uint8_t *record = g_malloc(header.size);
    memcpy(record, &header, sizeof header);
    memcpy(record + sizeof header, body, size);
    return record;
}

static const struct perf_layout every_field = {.sample_type = (PERF_SAMPLE_IDENTIFIER << 1) - 1,
                                               .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
                                                              PERF_FORMAT_TOTAL_TIME_ENABLED,
                                               .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX,
                                               .user_registers = 0xff03ff,
                                               .sample_id_all = true};

// clang-format off
static const uint64_t full_sample[] = {
    EVENT_ID, 0x401000, PAIR(PID, TID), TIME, 0x7000, EVENT_ID, SKIPPED, CPU, 250,
    2, SKIPPED, SKIPPED, SKIPPED, SKIPPED, SKIPPED,          /* a group of two counters */
    2, SKIPPED, SKIPPED,                                     /* the call chain */
    PAIR(12, SKIPPED), SKIPPED,                              /* raw data */
    1, SKIPPED, SKIPPED, SKIPPED, SKIPPED,                   /* one branch */
    PERF_SAMPLE_REGS_ABI_64, 0xa, 0xb, 0xc, 0xd, 0x51, 0xd1, 0xb9, 0x59, 0x19, SKIPPED,
    8, 9, 10, 11, 12, 13, 14, 15,
    16, 0x5151, SKIPPED, 8,                                  /* a stack that was half copied */
    310, 0xda7a,
};
// clang-format on

TEST(a_sample_with_every_field) {
    g_autofree uint8_t *record = record_of(PERF_RECORD_SAMPLE, 0, full_sample, sizeof full_sample);
    struct perf_item item;
    assert_true(perf_parse(&every_field, record, 8 + sizeof full_sample, &item));
    const uint64_t got[] = {item.id,
                            item.sample.ip,
                            item.pid,
                            item.tid,
                            item.time,
                            item.sample.address,
                            item.cpu,
                            item.sample.period,
                            item.sample.latency,
                            item.sample.data_source,
                            item.sample.stack.size};
    const uint64_t wanted[] = {EVENT_ID, 0x401000, PID, TID,    TIME, 0x7000,
                               CPU,      250,      310, 0xda7a, 8};
    assert_memory_equal(got, wanted, sizeof wanted);
    assert_memory_equal(item.sample.stack.data, &(uint64_t){0x5151}, 8);

    struct registers registers;
    uint64_t ip;
    assert_false(perf_registers_get(&(struct perf_registers){.mask = 1}, &registers, &ip));
    const uint64_t many[44] = {[8] = 8, [31] = 0x59, [32] = 0x19};
    struct perf_registers aarch64 = {0x1ffffffff, {(const uint8_t *)many, sizeof many}},
                          powerpc = {0xfffffffffff, aarch64.values};
    assert_false(perf_registers_get(&powerpc, &registers, &ip));
    assert_true(perf_registers_get(&aarch64, &registers, &ip));
    assert_ptr_equal(registers.arch, &architecture_aarch64);
    assert_int_equal(registers.values[registers.arch->stack_pointer], 0x59);
    assert_int_equal(ip, 0x19);
    assert_true(perf_registers_get(&item.sample.user_registers, &registers, &ip));
    const uint64_t by_dwarf[] = {0xa, 0xd, 0xc, 0xb, 0x51, 0xd1, 0xb9, 0x59,
                                 8,   9,   10,  11,  12,   13,   14,   15};
    assert_memory_equal(registers.values, by_dwarf, sizeof by_dwarf);
    assert_int_equal(ip, 0x19);
}

TEST(a_sample_cut_anywhere_is_refused) {
    for (size_t size = 0; size < sizeof full_sample; size++) {
        g_autofree uint8_t *record = record_of(PERF_RECORD_SAMPLE, 0, full_sample, size);
        struct perf_item item;
        assert_false(perf_parse(&every_field, record, 8 + size, &item));
        assert_false(perf_parse(&(struct perf_layout){0}, record, 7 + size, &item));
    }
}

TEST(a_count_that_overflows_is_refused) {
    const uint64_t body[] = {(1ULL << 61) + 1, 0};
    g_autofree uint8_t *record = record_of(PERF_RECORD_SAMPLE, 0, body, sizeof body);
    struct perf_item item;
    assert_false(perf_parse(&(struct perf_layout){.sample_type = PERF_SAMPLE_CALLCHAIN}, record,
                            8 + sizeof body, &item));
}

TEST(a_mapping_with_a_build_id_and_a_trailer) {
    struct {
        uint64_t head[4];
        uint8_t id[24];
        uint32_t protection, flags;
        char path[8];
        uint64_t trailer[6];
    } body = {{PAIR(PID, TID), 0x1000, 0x2000, 0x3000},
              {2, 0, 0, 0, 0xab, 0x0c, 0xff},
              PROT_READ | PROT_EXEC,
              0,
              "/bin/x",
              {PAIR(PID, TID), TIME, EVENT_ID, SKIPPED, CPU, EVENT_ID}};
    g_autofree uint8_t *record =
        record_of(PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID, &body, sizeof body);
    struct perf_item item;
    assert_true(perf_parse(&every_field, record, 8 + sizeof body, &item));
    assert_int_equal(perf_parse_id(&every_field, record, 8 + sizeof body), EVENT_ID);
    assert_int_equal(item.time, TIME);
    assert_true(item.type == PERF_RECORD_MMAP && item.mmap.executable);
    assert_string_equal(item.mmap.build_id, "ab0c");
    assert_string_equal(item.mmap.path, "/bin/x");

    memset(body.path, 'x', sizeof body.path);
    g_autofree uint8_t *unended = record_of(PERF_RECORD_MMAP2, 0, &body, sizeof body);
    assert_false(perf_parse(&every_field, unended, 8 + sizeof body, &item));
}

static struct perf_item mapped(const char *path, uint64_t inode, uint16_t mode, bool executable) {
    return (struct perf_item){
        .type = PERF_RECORD_MMAP,
        .misc = mode,
        .mmap = {.start = 1, .size = 1, .executable = executable, .inode = inode, .path = path}};
}

static struct recording *recording_of(const struct perf_item *items, size_t count) {
    struct recording *recording = recording_new();
    SCOPED(sideband)
    sideband =
        sideband_new(&(struct sideband_options){.sink = recording_sink(recording), .origin = 100});
    for (size_t i = 0; i < count; i++)
        sideband_add(sideband, &items[i]);
    return recording;
}

TEST(a_file_is_one_module_until_it_is_replaced) {
    enum { USER = PERF_RECORD_MISC_USER };
    const struct perf_item items[] = {
        mapped("/a", 1, USER, true),     mapped("/a (deleted)", 1, USER, true),
        mapped("/a", 2, USER, true),     mapped("//anon", 0, USER, true),
        mapped("/data", 3, USER, false), mapped("/kernel", 4, PERF_RECORD_MISC_KERNEL, true)};
    SCOPED(recording) recording = recording_of(items, G_N_ELEMENTS(items));
    assert_int_equal(recording->mappings->len, 4);
    assert_int_equal(recording->modules->len, 3);
    assert_string_equal(g_array_index(recording->modules, struct module, 2).path, "[jit]");
}

TEST(only_a_new_process_forks_and_only_an_exec_drops_mappings) {
    const struct perf_item items[] = {
        {PERF_RECORD_FORK, .pid = 1, .tid = 2, .parent_pid = 1},
        {PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, .pid = 3, .tid = 3, .parent_pid = 1},
        {PERF_RECORD_FORK, .pid = 4, .tid = 4, .time = 130, .parent_pid = 1},
        {PERF_RECORD_COMM, .pid = 1, .tid = 2, .name = "worker"},
        {PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, .pid = 4, .tid = 4, .name = "next"},
        {PERF_RECORD_LOST, .lost = 6}};
    SCOPED(recording) recording = recording_of(items, G_N_ELEMENTS(items));
    assert_int_equal(recording->forks->len, 1);
    assert_int_equal(g_array_index(recording->forks, struct fork, 0).time, 30);
    assert_int_equal(recording->execs->len, 1);
    assert_int_equal(recording->threads->len, 5);
    assert_int_equal(recording->lost, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_with_every_field),
        cmocka_unit_test(a_sample_cut_anywhere_is_refused),
        cmocka_unit_test(a_count_that_overflows_is_refused),
        cmocka_unit_test(a_mapping_with_a_build_id_and_a_trailer),
        cmocka_unit_test(a_file_is_one_module_until_it_is_replaced),
        cmocka_unit_test(only_a_new_process_forks_and_only_an_exec_drops_mappings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
