/* Blame on AArch64, for each place at which a core's interrupts may land. */
#include "core/code/blame.h"
#include "tests/support/machine_code.h"
#include "tests/support/unit.h"

enum {
    FIRST,
    INDEXED,
    IDLE,
    USE_FIRST,
    USE_INDEXED,
    STEPPING,
    OTHER,
    STEP,
    USE_BOTH,
    STORE,
    LOW,
    HIGH,
    USE_NEIGHBOURS,
    SAVE,
    CHASE,
    BRANCH,
    RETURN
};

static const uint32_t code[] = {
    [FIRST] = 0xf9400401,          /* ldr x1, [x0, #8] */
    [INDEXED] = 0xb866d8a2,        /* ldr w2, [x5, w6, sxtw #2] */
    [IDLE] = 0x910004e7,           /* add x7, x7, #1 */
    [USE_FIRST] = 0x8b010063,      /* add x3, x3, x1 */
    [USE_INDEXED] = 0x0b020084,    /* add w4, w4, w2 */
    [STEPPING] = 0xa8c12548,       /* ldp x8, x9, [x10], #16 */
    [OTHER] = 0xf940018b,          /* ldr x11, [x12] */
    [STEP] = 0x9100814a,           /* add x10, x10, #32 */
    [USE_BOTH] = 0x8b09016d,       /* add x13, x11, x9 */
    [STORE] = 0xf90001cd,          /* str x13, [x14] */
    [LOW] = 0xf94005cf,            /* ldr x15, [x14, #8] */
    [HIGH] = 0xf94009d0,           /* ldr x16, [x14, #16] */
    [USE_NEIGHBOURS] = 0x8b1001ef, /* add x15, x15, x16 */
    [SAVE] = 0xa9bf53f3,           /* stp x19, x20, [sp, #-16]! */
    [CHASE] = 0xa9400001,          /* ldp x1, x0, [x0] */
    [BRANCH] = 0xb5fffe20,         /* cbnz x0, FIRST */
    [RETURN] = 0xd65f03c0,
};

static const struct registers registers = {{[0] = 0x5a00000000010000,
                                            [5] = 0x50000,
                                            [6] = 0x12345678fffffffe,
                                            [10] = 0xa0010,
                                            [14] = 0xe0000},
                                           .arch = &architecture_aarch64};

static struct sample stopped(enum stop stop, enum landing landing, int at) {
    SCOPED(binary) binary = binary_of(&architecture_aarch64, (const uint8_t *)code, sizeof code);
    struct blamer *blamer = blamer_new(binary, landing);
    struct sample sample = {.raw_ip = START + at * sizeof *code};
    blamer_fill(blamer, stop, 0, &registers, 0, &sample);
    blamer_free(blamer);
    return sample;
}

static int blamed(enum landing landing, int at) {
    struct sample sample = stopped(STOP_TIMER, landing, at);
    return sample.access ? (int)((sample.ip - START) / sizeof *code) : NONE;
}

TEST(each_landing_leads_back_to_the_load) {
    assert_int_equal(blamed(LANDS_AT_LOAD, INDEXED), INDEXED);
    assert_int_equal(blamed(LANDS_AFTER_LOAD, INDEXED), FIRST);
    assert_int_equal(blamed(LANDS_AT_USE, USE_FIRST), FIRST);
    assert_int_equal(blamed(LANDS_AT_USE, USE_INDEXED), INDEXED);
    assert_int_equal(blamed(LANDS_AFTER_USE, USE_INDEXED), FIRST);
    assert_int_equal(blamed(LANDS_AFTER_USE, FIRST), CHASE);
}

TEST(other_work_is_not_memory) {
    assert_int_equal(blamed(LANDS_AT_LOAD, IDLE), NONE);
    assert_int_equal(blamed(LANDS_AFTER_LOAD, USE_FIRST), NONE);
    assert_int_equal(blamed(LANDS_AT_USE, IDLE), NONE);
    assert_int_equal(blamed(LANDS_AT_USE, STEP), NONE);
    assert_int_equal(blamed(LANDS_AT_LOAD, SAVE), NONE);
    assert_int_equal(blamed(LANDS_AT_USE, STORE), STORE);
}

TEST(a_use_of_two_objects_is_undecided) {
    assert_int_equal(blamed(LANDS_AT_USE, USE_BOTH), NONE);
    assert_int_equal(stopped(STOP_TIMER, LANDS_AT_USE, USE_BOTH).flags, SAMPLE_UNDECIDED);
    assert_int_equal(blamed(LANDS_AT_USE, USE_NEIGHBOURS), LOW);
}

TEST(addresses_lose_their_tag_and_their_step) {
    assert_int_equal(stopped(STOP_TIMER, LANDS_AT_USE, USE_FIRST).address, 0x10008);
    assert_int_equal(stopped(STOP_TIMER, LANDS_AT_LOAD, INDEXED).address, 0x50000 - 8);
    struct sample before = stopped(STOP_TIMER, LANDS_AT_LOAD, STEPPING),
                  after = stopped(STOP_TIMER, LANDS_AFTER_LOAD, OTHER);
    assert_int_equal(before.address, 0xa0010);
    assert_int_equal(after.address, 0xa0000);
    assert_int_equal(after.size, 16);
    assert_true(before.stride == 48 && after.stride == 48);
}

TEST(a_chase_through_a_pair_gives_the_next_node) {
    struct sample sample = stopped(STOP_TIMER, LANDS_AFTER_LOAD, BRANCH);
    assert_int_equal(sample.address, 0x10000);
    assert_int_equal(sample.flags, SAMPLE_NEXT_ADDRESS);
}

TEST(a_watchpoint_stops_at_its_own_access) {
    struct sample sample = stopped(STOP_TRAP, LANDS_AFTER_LOAD, LOW);
    assert_int_equal(sample.ip, sample.raw_ip);
    assert_int_equal(sample.address, 0xe0008);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_landing_leads_back_to_the_load),
        cmocka_unit_test(other_work_is_not_memory),
        cmocka_unit_test(a_use_of_two_objects_is_undecided),
        cmocka_unit_test(addresses_lose_their_tag_and_their_step),
        cmocka_unit_test(a_chase_through_a_pair_gives_the_next_node),
        cmocka_unit_test(a_watchpoint_stops_at_its_own_access),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
