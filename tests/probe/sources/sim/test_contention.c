#include "tests/probe/sources/sim/rig.h"

enum { FIRST = 0x1000, SECOND = 0x1010, FILLER = 0x1020, ROUNDS = 20, STEPS = 500 };

/* What a thread does in each of its quanta. */
struct part {
    uint64_t offset;
    uint8_t access;
    int steps;
    int idle_after; /* accesses to its own data before the quantum ends */
    bool waits;
};

static void run_quantum(struct rig *rig, struct sim_thread *thread, uint64_t ip, struct part part) {
    sim_switch_to(rig->machine, thread);
    struct sim_instruction instruction = {.ip = ip, .access = part.access, .size = 8};
    for (int i = 0; i < part.steps; i++)
        rig_run(rig, instruction, HEAP + part.offset);
    for (int i = 0; i < part.idle_after; i++)
        rig_write(rig, FILLER, HEAP + ip * PAGE, 8);
    if (part.waits)
        sim_thread_wait(thread);
}

/* In the end the first thread joins the second, and reads its result. */
static struct rig *run_both(struct part first, struct part second) {
    struct rig *rig = rig_new(SMALL_MACHINE);
    struct sim_thread *other = sim_thread_new(rig->machine, FIRST_TID + 1);
    for (int round = 0; round < ROUNDS; round++) {
        run_quantum(rig, rig->first, FIRST, first);
        run_quantum(rig, other, SECOND, second);
    }
    sim_thread_exit(rig->machine, other);
    sim_thread_wait(rig->first);
    run_quantum(rig, rig->first, FILLER, (struct part){second.offset, ACCESS_READ, .steps = 1});
    sim_flush(rig->machine);
    return rig;
}

static const uint8_t ATOMIC = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC;

TEST(neighbouring_atomics_take_the_line_every_time) {
    SCOPED(rig)
    rig = run_both((struct part){0, ATOMIC, .steps = STEPS},
                   (struct part){8, ATOMIC, .steps = STEPS});
    assert_in_range(rig_total(rig, FIRST).transfers, (ROUNDS - 3) * STEPS, ROUNDS * STEPS);
    assert_int_equal(rig->recording->bursts->len, 1);
    const struct burst *burst = (struct burst *)rig->recording->bursts->data;
    assert_int_equal(burst->line, HEAP);
    assert_int_equal(rig->recording->touches->len, 2);
    uint64_t transfers = 0;
    ARRAY_EACH(struct touch, touch, rig->recording->touches) {
        bool is_first = touch->tid == FIRST_TID;
        assert_int_equal(touch->ip, is_first ? FIRST : SECOND);
        assert_int_equal(touch->address, is_first ? HEAP : HEAP + 8);
        assert_int_equal(touch->size, 8);
        transfers += touch->transfers;
    }
    assert_int_equal(transfers, burst->transfers);
}

TEST(a_reader_suffers_from_a_neighbouring_writer) {
    SCOPED(rig)
    rig = run_both((struct part){0, ACCESS_READ, .steps = STEPS},
                   (struct part){8, ACCESS_WRITE, .steps = STEPS});
    assert_int_equal(rig->recording->bursts->len, 1);
    assert_in_range(rig_total(rig, FIRST).transfers, 10 * ROUNDS, ROUNDS * STEPS / 8);
    assert_in_range(rig_total(rig, SECOND).transfers, 10 * ROUNDS, ROUNDS * STEPS / 8);
}

TEST(a_rare_writer_costs_a_reader_one_transfer_a_write) {
    SCOPED(rig)
    rig = run_both((struct part){0, ACCESS_READ, .steps = STEPS},
                   (struct part){8, ACCESS_WRITE, .steps = 1, .idle_after = STEPS});
    assert_int_equal(rig_total(rig, FIRST).transfers, ROUNDS - 1);
    assert_int_equal(rig->recording->bursts->len, 0);
}

TEST(readers_and_separate_lines_transfer_nothing) {
    SCOPED(rig)
    readers = run_both((struct part){0, ACCESS_READ, .steps = STEPS},
                       (struct part){8, ACCESS_READ, .steps = STEPS});
    SCOPED(rig)
    padded = run_both((struct part){0, ATOMIC, .steps = STEPS},
                      (struct part){LINE, ATOMIC, .steps = STEPS});
    struct rig *rigs[] = {readers, padded};
    for (size_t i = 0; i < G_N_ELEMENTS(rigs); i++) {
        assert_int_equal(rigs[i]->recording->bursts->len, 0);
        assert_int_equal(rig_total(rigs[i], SECOND).transfers, 0);
        assert_int_equal(rig_total(rigs[i], SECOND).l1_misses, 1);
    }
}

TEST(interleaved_threads_move_the_line_once_per_quantum) {
    SCOPED(rig)
    sleeping = run_both((struct part){0, ATOMIC, STEPS, .waits = true},
                        (struct part){8, ATOMIC, STEPS, .waits = true});
    SCOPED(rig)
    spinning = run_both((struct part){0, ATOMIC, STEPS, .idle_after = 100},
                        (struct part){8, ATOMIC, STEPS, .idle_after = 100});
    struct rig *rigs[] = {sleeping, spinning};
    for (size_t i = 0; i < G_N_ELEMENTS(rigs); i++) {
        assert_int_equal(rigs[i]->recording->bursts->len, 0);
        assert_int_equal(rig_total(rigs[i], SECOND).transfers, ROUNDS);
    }
}

TEST(a_thread_that_only_reads_the_result_is_no_accessor) {
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    struct sim_thread *workers[] = {sim_thread_new(rig->machine, 1),
                                    sim_thread_new(rig->machine, 2)};
    for (int quantum = 0; quantum < 2 * ROUNDS; quantum++)
        run_quantum(rig, workers[quantum % 2], FIRST,
                    (struct part){quantum % 2 * 8, ATOMIC, .steps = STEPS});
    sim_switch_to(rig->machine, rig->first);
    rig_read(rig, SECOND, HEAP, 16);
    sim_flush(rig->machine);
    assert_int_equal(rig->recording->touches->len, 2);
    ARRAY_EACH(struct touch, touch, rig->recording->touches) {
        assert_int_not_equal(touch->tid, FIRST_TID);
    }
}

TEST(a_write_invalidates_every_copy_among_many_cores) {
    enum { THREADS = 70 };
    SCOPED(rig) rig = rig_new(SMALL_MACHINE);
    struct sim_thread *readers[THREADS];
    for (int i = 0; i < THREADS; i++)
        readers[i] = sim_thread_new(rig->machine, i + 1);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < THREADS; i++)
            run_quantum(rig, readers[i], SECOND, (struct part){0, ACCESS_READ, 3, .waits = true});
        run_quantum(rig, rig->first, FIRST, (struct part){0, ACCESS_WRITE, 1, .waits = true});
    }
    assert_int_equal(rig_total(rig, SECOND).l1_misses, 2 * THREADS);
    assert_int_equal(rig_total(rig, FIRST).transfers, 2);
}

TEST(a_line_that_cools_makes_way_for_others) {
    enum { LINES = 5000 };
    SCOPED(rig)
    rig = rig_new(
        (struct geometry){LINE, PAGE, {32 * KB, 8}, {MB, 8}, {2 * MB, 16}, SMALL_MACHINE.tlb});
    struct sim_thread *threads[] = {rig->first, sim_thread_new(rig->machine, 1)};
    for (int quantum = 0; quantum < 1000; quantum++) {
        sim_switch_to(rig->machine, threads[quantum % 2]);
        for (uint64_t line = 1; quantum < 6 && line < LINES; line++)
            rig_write(rig, FILLER, HEAP + line * LINE, 8);
        if (quantum > 900)
            run_quantum(rig, threads[quantum % 2], FIRST, (struct part){0, ATOMIC, .steps = 50});
    }
    sim_flush(rig->machine);
    assert_int_equal(rig->recording->bursts->len, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbouring_atomics_take_the_line_every_time),
        cmocka_unit_test(a_reader_suffers_from_a_neighbouring_writer),
        cmocka_unit_test(a_rare_writer_costs_a_reader_one_transfer_a_write),
        cmocka_unit_test(readers_and_separate_lines_transfer_nothing),
        cmocka_unit_test(interleaved_threads_move_the_line_once_per_quantum),
        cmocka_unit_test(a_thread_that_only_reads_the_result_is_no_accessor),
        cmocka_unit_test(a_write_invalidates_every_copy_among_many_cores),
        cmocka_unit_test(a_line_that_cools_makes_way_for_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
