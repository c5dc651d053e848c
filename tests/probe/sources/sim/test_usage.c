#include "tests/probe/sources/sim/rig.h"

enum { LOAD = 0x1000, RARE = 0x1010, CALL_LENGTH = 5, STACK = 4 * HEAP };

static void call(struct rig *rig, uint64_t ip, uint64_t stack) {
    rig_run(rig, (struct sim_instruction){ip, CALL_LENGTH, ACCESS_WRITE, 8, SIM_CALL}, stack);
}

static void leave(struct rig *rig, uint64_t stack) {
    rig_run(rig, (struct sim_instruction){0x2000, 1, ACCESS_READ, 8, SIM_RETURN}, stack);
}

static const struct callers *callers_of(const struct rig *rig, uint32_t number) {
    return &g_array_index(rig->recording->callers, struct callers, number);
}

static const struct sample *sample_at(const struct rig *rig, uint64_t ip) {
    ARRAY_EACH(struct sample, sample, rig->recording->samples) {
        if (sample->ip == ip)
            return sample;
    }
    fail_msg("no sample at %lx", ip);
    return NULL;
}

TEST(samples_are_bounded_and_follow_neither_period_nor_time) {
    enum { ACCESSES = 1 << 21, PERIOD = 4 };
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    rig_read(rig, RARE, HEAP, 8);
    rig_sweep(rig, LOAD, ACCESSES, 8, 1);
    assert_int_equal(rig_total(rig, LOAD).accesses, ACCESSES);
    assert_int_equal(sample_at(rig, RARE)->address, HEAP);

    int count = 0, by_phase[PERIOD] = {0}, by_time[PERIOD] = {0};
    ARRAY_EACH(struct sample, sample, rig->recording->samples) {
        uint64_t index = (sample->address - HEAP) / 8;
        if (sample->ip != LOAD)
            continue;
        count++;
        by_phase[index % PERIOD]++;
        by_time[index * PERIOD / ACCESSES]++;
        assert_int_equal(sample->stride, index > 1 ? 8 : 0);
    }
    assert_in_range(count, 2000, 4096);
    for (int i = 0; i < PERIOD; i++) {
        assert_in_range(100 * by_phase[i], 22 * count, 28 * count);
        assert_in_range(100 * by_time[i], 22 * count, 28 * count);
    }
}

TEST(callers_survive_a_longjmp) {
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    for (int depth = 0; depth < 200; depth++)
        call(rig, 0x3000 + 16 * depth, STACK - 32 * depth);
    leave(rig, STACK - 32 * 199);
    rig_read(rig, LOAD, HEAP, 8);
    call(rig, 0x9000, STACK - 32);
    rig_read(rig, RARE, HEAP, 8);
    sim_flush(rig->machine);

    const struct callers *deep = callers_of(rig, sample_at(rig, LOAD)->callers);
    assert_int_equal(deep->count, CALLERS_MAX);
    assert_int_equal(deep->addresses[0], 0x3000 + 16 * 198 + CALL_LENGTH);
    const struct callers *shallow = callers_of(rig, sample_at(rig, RARE)->callers);
    assert_int_equal(shallow->count, 2);
    assert_int_equal(shallow->addresses[0], 0x9000 + CALL_LENGTH);
    assert_int_equal(shallow->addresses[1], 0x3000 + CALL_LENGTH);
}

TEST(misses_go_to_the_caller_that_caused_them) {
    enum { WARM_CALL = 0x3000, COLD_CALL = 0x4000 };
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    for (uint64_t i = 1; i <= 1000; i++) {
        call(rig, WARM_CALL, STACK);
        rig_read(rig, LOAD, HEAP, 8);
        call(rig, COLD_CALL, STACK);
        rig_read(rig, LOAD, HEAP + i * LINE, 8);
    }
    assert_int_equal(rig_total(rig, LOAD).l1_misses, 1001);
    ARRAY_EACH(struct counter_set, counter_set, rig->recording->counter_sets) {
        bool cold = callers_of(rig, counter_set->callers)->addresses[0] == COLD_CALL + CALL_LENGTH;
        if (counter_set->ip == LOAD && counter_set->l1_misses)
            assert_int_equal(counter_set->l1_misses, cold ? 1000 : 1);
    }
}

TEST(counts_stay_exact_with_many_callers) {
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    for (uint64_t i = 0; i < 1000; i++) {
        call(rig, 0x3000 + 16 * (i % 100), STACK);
        rig_read(rig, LOAD, HEAP + i * LINE, 8);
    }
    assert_int_equal(rig_total(rig, LOAD).l1_misses, 1000);
}

TEST(each_thread_has_its_own_counts) {
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    struct sim_thread *second = sim_thread_new(rig->machine, FIRST_TID + 1);
    for (int turn = 0; turn < 100; turn++) {
        sim_switch_to(rig->machine, turn % 2 ? second : rig->first);
        rig_sweep(rig, LOAD, turn % 2 ? 7 : 300, 8, 1);
    }
    sim_thread_exit(rig->machine, second);
    sim_flush(rig->machine);
    uint64_t accesses[2] = {0};
    ARRAY_EACH(struct counter_set, counter_set, rig->recording->counter_sets) {
        accesses[counter_set->tid - FIRST_TID] += counter_set->accesses;
    }
    assert_int_equal(accesses[0], 50 * 300);
    assert_int_equal(accesses[1], 50 * 7);
}

TEST(a_child_keeps_the_cache_but_not_the_counts) {
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    sim_thread_new(rig->machine, FIRST_TID + 1);
    rig_sweep(rig, LOAD, 100, LINE, 1);
    sim_forked(rig->machine, 7);
    rig_sweep(rig, LOAD, 101, LINE, 1);
    assert_int_equal(rig_total(rig, LOAD).accesses, 101);
    assert_int_equal(rig_total(rig, LOAD).l1_misses, 1);
    assert_int_equal(sample_at(rig, LOAD)->tid, 7);
}

TEST(new_code_at_an_old_address_is_counted_apart) {
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    sim_set_time(rig->machine, 10);
    rig_sweep(rig, LOAD, 1, 0, 10);
    sim_forget_code(rig->machine, LOAD, LOAD + PAGE);
    sim_set_time(rig->machine, 20);
    rig_sweep(rig, LOAD, 1, 0, 20);
    assert_int_equal(rig_total(rig, LOAD).accesses, 30);
    ARRAY_EACH(struct counter_set, counter_set, rig->recording->counter_sets) {
        if (counter_set->accesses)
            assert_int_equal(counter_set->accesses, counter_set->time);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_bounded_and_follow_neither_period_nor_time),
        cmocka_unit_test(callers_survive_a_longjmp),
        cmocka_unit_test(misses_go_to_the_caller_that_caused_them),
        cmocka_unit_test(counts_stay_exact_with_many_callers),
        cmocka_unit_test(each_thread_has_its_own_counts),
        cmocka_unit_test(a_child_keeps_the_cache_but_not_the_counts),
        cmocka_unit_test(new_code_at_an_old_address_is_counted_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
