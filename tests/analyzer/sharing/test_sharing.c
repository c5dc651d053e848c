/* Hand-built recordings of threads at work on a few lines. */
#include "analyzer/sharing/sharing.h"
#include "tests/support/unit.h"

#include <linux/perf_event.h>

enum { PERIOD = 250000, TICKS = 2000, LINE = 0x10000, PID = 10 };
enum { READ = ACCESS_READ, UPDATE = ACCESS_READ | ACCESS_WRITE, LOCKED = UPDATE | ACCESS_ATOMIC };
/* Each name is a field and an attribution. The first three are the 8-byte members of one struct. */
enum name { FIRST, SECOND, THIRD, OTHER, GLOBAL_A, GLOBAL_B, ARRAY, NAMES, UNNAMED = NAMES };

struct world {
    struct profile *profile;
    struct recording *recording;
    GArray *of_sample, *of_touch, *of_counter_set;
    int32_t numbers[NAMES];
    struct attribution attributions[NAMES + 1];
};

static void world_free(struct world *world) {
    profile_free(world->profile);
    recording_free(world->recording);
    g_array_unref(world->of_sample);
    g_array_unref(world->of_touch);
    g_array_unref(world->of_counter_set);
    g_free(world);
}
DEFINE_SCOPED(world, world_free)

static struct world *world_new(void) {
    struct world *world = g_new0(struct world, 1);
    struct profile *profile = world->profile = profile_new();
    world->recording = recording_new();
    world->of_sample = g_array_new(false, false, sizeof(uint32_t));
    world->of_touch = g_array_new(false, false, sizeof(uint32_t));
    world->of_counter_set = g_array_new(false, false, sizeof(uint32_t));
    profile->run.geometry = world->recording->run.geometry;
    profile->totals.memory_share = 1;
    profile->run.frequency = 1000000000 / PERIOD;
    PROFILE_RESERVE(profile, profile->types, 2);
    profile->types.items[0].size = 24;
    profile->types.items[1].size = 16;
    PROFILE_RESERVE(profile, profile->fields, NAMES);
    for (int32_t i = 0; i < NAMES; i++) {
        uint64_t offset = i <= THIRD ? 8 * i : 0;
        profile->fields.items[i] = (struct field){
            .kind = i <= OTHER ? FIELD_MEMBER : FIELD_VARIABLE,
            .type = i <= OTHER ? i == OTHER : NONE,
            .offset = offset,
            .size = 8,
            .element_size = i == ARRAY ? 8 : 0,
            .share = 0.5,
        };
        world->numbers[i] = i;
        world->attributions[i] =
            (struct attribution){NONE, {&world->numbers[i], 1}, offset, true, i > OTHER};
    }
    PROFILE_RESERVE(world->profile, world->profile->sites, 1);
    world->attributions[UNNAMED].site = NONE;
    return world;
}

static struct sample *sample(struct world *world, uint64_t tick, uint32_t tid, uint32_t name,
                             uint64_t offset, uint8_t access) {
    struct sample made = {.time = tick * PERIOD + tid * 1000ULL,
                          .address = LINE + offset,
                          .weight = PERIOD,
                          .pid = PID,
                          .tid = tid,
                          .cpu = tid,
                          .size = 8,
                          .access = access};
    GArray *samples = g_array_append_val(world->recording->samples, made);
    g_array_append_val(world->of_sample, name);
    return &g_array_index(samples, struct sample, samples->len - 1);
}

/* Whole threads are added one after another, so the samples are not in time order. */
static void work(struct world *world, uint32_t tid, uint32_t name, uint64_t offset,
                 uint8_t access) {
    for (uint64_t tick = 0; tick < TICKS; tick++)
        sample(world, tick, tid, name, offset, access);
}

static void burst(struct world *world, uint64_t transfers) {
    struct burst made = {.pid = PID, .line = LINE, .transfers = transfers};
    g_array_append_val(world->recording->bursts, made);
}

static struct touch *touch(struct world *world, uint32_t tid, uint32_t name, uint64_t offset,
                           uint8_t access, uint64_t count, uint64_t transfers) {
    struct touch made = {world->recording->bursts->len - 1,
                         tid,
                         .address = LINE + offset,
                         .size = 8,
                         .access = access,
                         .count = count,
                         .transfers = transfers,
                         .pid = PID};
    GArray *touches = g_array_append_val(world->recording->touches, made);
    g_array_append_val(world->of_touch, name);
    return &g_array_index(touches, struct touch, touches->len - 1);
}

static size_t find(struct world *world) {
    ARRAY_EACH(const struct sample, each, world->recording->samples) {
        world->profile->totals.weight += each->weight;
    }
    struct attributions attributions = {world->recording,
                                        {world->attributions, NAMES + 1},
                                        (void *)world->of_sample->data,
                                        (void *)world->of_touch->data,
                                        (void *)world->of_counter_set->data,
                                        NULL,
                                        NULL};
    sharing_find(world->profile, &attributions);
    return world->profile->sharing.count;
}

static const struct sharing *find_one(struct world *world, enum sharing_kind kind) {
    assert_int_equal(find(world), 1);
    assert_int_equal(world->profile->sharing.items[0].kind, kind);
    return world->profile->sharing.items;
}

static void two_writers(struct world *world) {
    work(world, 1, FIRST, 0, LOCKED);
    work(world, 2, SECOND, 8, LOCKED);
}

TEST(samples_alone_give_an_unconfirmed_finding) {
    SCOPED(world) world = world_new();
    two_writers(world);
    const struct sharing *found = find_one(world, SHARING_FALSE);
    assert_false(found->confirmed);
    assert_int_equal(found->transfers, COUNT_UNKNOWN);
    assert_int_equal(found->hitm, COUNT_UNKNOWN);
    assert_int_equal(found->line, LINE);
    assert_int_equal(found->fields.count, 2);
    assert_float_equal(found->share, 1, 0.01);
    assert_int_equal(world->profile->fields.items[SECOND].served_from, LEVEL_PEER);
    assert_int_equal(world->profile->fields.items[THIRD].served_from, LEVEL_UNKNOWN);
}

TEST(one_busy_burst_confirms_and_quiet_ones_clear) {
    for (uint64_t last = 0; last <= 50; last += 50) {
        SCOPED(world) world = world_new();
        for (uint64_t tick = 0; tick < TICKS; tick++) {
            sample(world, tick, 1, FIRST, 0, LOCKED);
            sample(world, tick, 2, SECOND, 8, LOCKED);
        }
        for (int i = 0; i < 4; i++) {
            burst(world, i == 3 ? last : 1);
            touch(world, 1, FIRST, 0, LOCKED, 32, 0);
            touch(world, 2, SECOND, 8, LOCKED, 32, 0);
        }
        assert_int_equal(find(world), last != 0);
        assert_true(!last || world->profile->sharing.items[0].confirmed);
    }
}

TEST(neighbours_are_told_apart) {
    const struct {
        enum name one, other;
        uint64_t offset;
        enum neighbours neighbours;
    } cases[] = {
        {FIRST, SECOND, 8, NEIGHBOURS_FIELDS},       {FIRST, FIRST, 24, NEIGHBOURS_ELEMENTS},
        {FIRST, SECOND, 32, NEIGHBOURS_ELEMENTS},    {FIRST, FIRST, 32, NEIGHBOURS_ALLOCATIONS},
        {OTHER, OTHER, 32, NEIGHBOURS_ALLOCATIONS},  {FIRST, OTHER, 32, NEIGHBOURS_ALLOCATIONS},
        {GLOBAL_A, GLOBAL_B, 8, NEIGHBOURS_GLOBALS}, {ARRAY, ARRAY, 8, NEIGHBOURS_ELEMENTS},
        {FIRST, OTHER, 8, NEIGHBOURS_FIELDS},        {FIRST, UNNAMED, 24, NEIGHBOURS_UNKNOWN},
        {FIRST, UNNAMED, 8, NEIGHBOURS_FIELDS},      {FIRST, FIRST, 8, NEIGHBOURS_FIELDS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SCOPED(world) world = world_new();
        work(world, 1, cases[i].one, 0, UPDATE);
        work(world, 2, cases[i].other, cases[i].offset, UPDATE);
        assert_int_equal(find_one(world, SHARING_FALSE)->neighbours, cases[i].neighbours);
    }
}

TEST(a_third_element_tells_an_array_from_heap_blocks) {
    SCOPED(world) world = world_new();
    work(world, 1, OTHER, 0, UPDATE);
    work(world, 2, OTHER, 32, UPDATE);
    work(world, 3, OTHER, 48, UPDATE);
    assert_int_equal(find_one(world, SHARING_FALSE)->neighbours, NEIGHBOURS_ELEMENTS);
}

TEST(what_is_read_in_elements_that_change_hands_is_no_victim) {
    SCOPED(world) world = world_new();
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        for (uint32_t tid = 1; tid <= 2; tid++) {
            bool reads = tick % 3 == 0;
            sample(world, tick, tid, reads ? SECOND : FIRST, tick % 4 * 16 + reads * 8ULL,
                   reads ? READ : UPDATE);
        }
    }
    find_one(world, SHARING_TRUE);
}

TEST(a_burst_finds_the_victim_that_samples_miss) {
    SCOPED(world) world = world_new();
    work(world, 1, FIRST, 0, READ);
    burst(world, 60);
    touch(world, 1, FIRST, 0, READ, 32, 30);
    touch(world, 2, SECOND, 8, ACCESS_WRITE, 32, 30);
    const struct sharing *found = find_one(world, SHARING_FALSE);
    assert_int_equal(found->accessors.count, 2);
    assert_int_equal(found->accessors.items[0].access, READ);
    assert_int_equal(found->accessors.items[1].field, SECOND);
}

TEST(a_rare_visitor_costs_nothing) {
    SCOPED(world) world = world_new();
    work(world, 1, FIRST, 0, LOCKED);
    burst(world, 8);
    touch(world, 1, FIRST, 0, LOCKED, 32, 4);
    touch(world, 2, SECOND, 8, READ, 4, 4);
    assert_int_equal(find(world), 0);
}

TEST(data_beside_its_lock_is_true_sharing) {
    SCOPED(world) world = world_new();
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        for (uint32_t tid = 1; tid <= 2; tid++) {
            if (tick % 5)
                sample(world, tick, tid, FIRST, 0, LOCKED);
            else
                sample(world, tick, tid, tid, 8 * tid, UPDATE);
        }
    }
    assert_int_equal(find_one(world, SHARING_TRUE)->fields.items[0], FIRST);
}

TEST(a_glance_at_the_other_index_leaves_a_ring_falsely_shared) {
    SCOPED(world) world = world_new();
    two_writers(world);
    burst(world, 60);
    for (uint32_t tid = 1; tid <= 2; tid++) {
        touch(world, tid, FIRST, 0, tid == 1 ? LOCKED : READ, 32, 15);
        touch(world, tid, SECOND, 8, tid == 2 ? LOCKED : READ, 32, 15);
    }
    assert_int_equal(find_one(world, SHARING_FALSE)->accessors.count, 2);
}

TEST(workers_in_succession_do_not_share_their_slot) {
    for (uint64_t apart = 0; apart <= 24; apart += 24) {
        SCOPED(world) world = world_new();
        for (uint64_t tick = 0; tick < TICKS; tick++) {
            for (uint32_t slot = 0; slot < 2 && tick % 20 < 17; slot++)
                sample(world, tick, 1 + tick / 20 * 2 + slot, FIRST, slot * apart, UPDATE);
        }
        const struct sharing *found = find_one(world, apart ? SHARING_FALSE : SHARING_TRUE);
        assert_int_equal(found->accessors.count, 2);
        assert_float_equal(found->share, 1, 0.01);
    }
}

TEST(one_line_may_have_both_kinds) {
    SCOPED(world) world = world_new();
    work(world, 1, FIRST, 0, LOCKED);
    work(world, 2, FIRST, 0, LOCKED);
    work(world, 3, SECOND, 8, READ);
    assert_int_equal(find(world), 2);
    const struct sharing *found = world->profile->sharing.items;
    assert_int_equal(found[0].kind, SHARING_TRUE);
    assert_int_equal(found[1].kind, SHARING_FALSE);
    assert_int_equal(found[1].fields.count, 2);
    assert_float_equal(found[1].share, 1.0 / 3, 0.05);
}

static void spread(struct world *world, bool interleaved) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t tick = 0; tick < 4 * TICKS; tick++) {
        for (uint32_t tid = 0; tid < 2; tid++) {
            uint64_t index = g_rand_int_range(random, 0, interleaved ? 256 : 2048);
            sample(world, tick, tid + 1, ARRAY, 8 * (interleaved ? (index & ~1U) + tid : index),
                   UPDATE);
        }
    }
}

TEST(a_pattern_on_many_lines_is_one_finding) {
    SCOPED(world) world = world_new();
    spread(world, true);
    assert_int_equal(find_one(world, SHARING_FALSE)->lines, 32);
}

TEST(a_table_that_all_update_is_not_falsely_shared) {
    SCOPED(world) world = world_new();
    spread(world, false);
    find_one(world, SHARING_TRUE);
}

TEST(the_line_size_is_the_runs) {
    for (uint32_t size = 64; size <= 128; size *= 2) {
        SCOPED(world) world = world_new();
        world->profile->run.geometry.line_size = size;
        work(world, 1, GLOBAL_A, 0, LOCKED);
        work(world, 2, GLOBAL_B, 64, LOCKED);
        assert_int_equal(find(world), size == 128);
    }
}

TEST(look_alikes_raise_no_alarm) {
    enum { READ_ONLY, TWO_PROCESSES, ONE_CPU, PHASES, REUSED, FILTERED, NEXT_NODE, KINDS };
    for (int kind = 0; kind < KINDS; kind++) {
        SCOPED(world) world = world_new();
        for (uint64_t tick = 0; tick < TICKS; tick++) {
            for (uint32_t tid = 1; tid <= 2; tid++) {
                if ((kind == PHASES || kind == REUSED) && tick / 20 % 2 != tid - 1)
                    continue;
                uint32_t name = kind == FILTERED && tid == 2 ? UNATTRIBUTED : tid;
                struct sample *made = sample(world, tick, tid, name, kind == REUSED ? 0 : 8 * tid,
                                             kind == READ_ONLY ? READ : LOCKED);
                made->pid += kind == TWO_PROCESSES ? tid : 0;
                made->cpu *= kind != ONE_CPU;
                made->flags = kind == NEXT_NODE ? SAMPLE_NEXT_ADDRESS : 0;
            }
        }
        assert_int_equal(find(world), 0);
    }
}

TEST(hitm_confirms_without_names_sizes_or_stores) {
    for (int hitm = 0; hitm <= 1; hitm++) {
        SCOPED(world) world = world_new();
        world->profile->run.source = SOURCE_HARDWARE;
        world->profile->run.abilities = RUN_SEES_HITM;
        for (uint64_t tick = 0; tick < 40; tick++) {
            struct sample *made =
                sample(world, tick * 100, 1 + tick % 2, UNNAMED, tick % 2 * 4, READ);
            made->size = 0;
            made->data_source = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L3) |
                                (hitm ? PERF_MEM_S(SNOOP, HITM) : PERF_MEM_S(SNOOP, NONE));
        }
        assert_int_equal(find(world), hitm);
        LIST_EACH(found, world->profile->sharing) {
            assert_true(found->confirmed && found->kind == SHARING_FALSE);
            assert_int_equal(found->hitm, 40);
            assert_int_equal(found->accessors.items[0].size, 4);
        }
    }
}

TEST(simulated_cost_comes_from_the_transfers) {
    SCOPED(world) world = world_new();
    world->profile->run.source = world->recording->run.source = SOURCE_SIM;
    world->profile->totals.weight = 400000;
    burst(world, 2000);
    for (uint32_t name = FIRST; name <= SECOND; name++) {
        struct counter_set counter_set = {.transfers = 1000, .cycles = 100000};
        world->attributions[name].site = 0;
        g_array_append_val(world->recording->counter_sets, counter_set);
        g_array_append_val(world->of_counter_set, name);
        touch(world, name + 1, name, 8 * name, UPDATE, 1000, 1000);
    }
    const struct sharing *found = find_one(world, SHARING_FALSE);
    assert_float_equal(found->share, 0.5, 0.001);
    assert_int_equal(found->transfers, 2000);
}

/* Two tasks, each with a word, that change threads every few samples. */
static void swap_tasks(struct world *world, uint64_t ticks_a_turn) {
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        for (uint32_t tid = 1; tid <= 2; tid++) {
            uint64_t task = (tick / ticks_a_turn + tid) % 2;
            sample(world, tick, tid, task ? SECOND : FIRST, 8 * task, LOCKED);
        }
    }
}

TEST(bytes_that_move_with_their_task_are_falsely_shared) {
    SCOPED(world) world = world_new();
    swap_tasks(world, 8);
    const struct sharing *found = find_one(world, SHARING_FALSE);
    assert_int_equal(found->ownership, OWNED_BY_TASKS);
    assert_int_equal(found->neighbours, NEIGHBOURS_FIELDS);
    assert_int_equal(found->accessors.count, 2);
    assert_int_equal(found->accessors.items[0].task + found->accessors.items[1].task, 1 + 2);
}

TEST(bursts_overrule_samples_that_look_like_tasks) {
    SCOPED(world) world = world_new();
    world->profile->run.abilities = RUN_TELLS_AVOIDABLE;
    swap_tasks(world, 8);
    burst(world, 60);
    touch(world, 1, FIRST, 0, LOCKED, 32, 30);
    touch(world, 2, FIRST, 0, LOCKED, 32, 30);
    find_one(world, SHARING_TRUE);
}

static void pick_at_random(struct world *world, uint64_t ticks, enum name name, int32_t words) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t tick = 0; tick < ticks; tick++)
        for (uint32_t tid = 1; tid <= 2; tid++)
            sample(world, tick, tid, name, 16ULL * g_rand_int_range(random, 0, words), LOCKED);
}

TEST(a_few_locks_picked_at_random_share_falsely_too_but_many_do_not) {
    for (int32_t locks = 8; locks <= 8000; locks *= 1000) {
        SCOPED(world) world = world_new();
        world->profile->fields.items[OTHER].is_lock = true;
        pick_at_random(world, 4ULL * TICKS, OTHER, locks);
        find(world);
        double share = 0;
        LIST_EACH(found, world->profile->sharing) {
            share += found->kind == SHARING_FALSE ? found->share : 0;
            assert_int_equal(found->ownership == OWNED_BY_NONE, found->kind == SHARING_FALSE);
        }
        assert_in_range(100 * share, locks == 8 ? 25 : 0, locks == 8 ? 60 : 0);
    }
}

TEST(counters_picked_at_random_are_only_truly_shared) {
    SCOPED(world) world = world_new();
    pick_at_random(world, TICKS, OTHER, 8);
    find_one(world, SHARING_TRUE);
}

TEST(a_brief_incident_in_a_long_run_is_found_with_its_time) {
    enum { SECOND_TICKS = 1000000000 / PERIOD, START = 100 * SECOND_TICKS };
    SCOPED(world) world = world_new();
    for (uint64_t tick = 0; tick < START + 2 * SECOND_TICKS; tick++) {
        bool is_incident = tick >= START && tick < START + SECOND_TICKS / 2;
        sample(world, tick, 1, FIRST, 0, LOCKED);
        sample(world, tick, 2, is_incident ? SECOND : OTHER, is_incident ? 8 : 640, LOCKED);
    }
    const struct sharing *found = find_one(world, SHARING_FALSE);
    assert_int_equal(found->periods.count, 1);
    assert_float_equal(found->periods.items[0].from, 100, 0.15);
    assert_float_equal(found->periods.items[0].to, 100.5, 0.15);
    assert_true(found->share < FINDING_MIN_SHARE);
}

TEST(an_atomic_instruction_pays_for_the_store_before_it) {
    SCOPED(world) world = world_new();
    for (uint64_t tick = 0; tick < TICKS; tick++)
        for (uint32_t tid = 1; tid <= 2; tid++)
            sample(world, tick, tid, OTHER, 640ULL * tid, LOCKED)->store_address = LINE + 8 * tid;
    burst(world, 60);
    touch(world, 1, SECOND, 8, ACCESS_WRITE, 32, 30);
    touch(world, 2, THIRD, 16, ACCESS_WRITE, 32, 30);
    const struct sharing *found = find_one(world, SHARING_FALSE);
    assert_float_equal(found->share, 1, 0.01);
    assert_int_equal(found->fields.items[0], SECOND);
}

TEST(processes_share_a_line_only_where_one_backing_lies) {
    for (uint32_t backing = 1; backing <= 2; backing++) {
        SCOPED(world) world = world_new();
        for (uint32_t tid = 1; tid <= 2; tid++) {
            struct mapping mapping = {
                0, tid, tid == 1 ? 1 : backing, LINE + 4096 * tid, LINE + 4096 * (tid + 1), 0};
            g_array_append_val(world->recording->data_mappings, mapping);
            for (uint64_t tick = 0; tick < TICKS; tick++)
                sample(world, tick, tid, tid, (4096ULL + 8) * tid, LOCKED)->pid = tid;
        }
        assert_int_equal(find(world), backing == 1);
        assert_true(backing == 2 || world->profile->sharing.items->across_processes);
    }
}

TEST(a_line_that_makes_no_finding_is_listed_with_the_reason) {
    const struct {
        uint64_t touches, transfers, avoidable;
        double memory_share;
        enum acquittal why;
    } cases[] = {
        {32, 0, 0, 1, ACQUITTAL_NO_TRANSFERS},
        {0, 0, 0, 1, ACQUITTAL_NOT_TOUCHED},
        {32, 30, 0, 1, ACQUITTAL_HANDED_OVER},
        {32, 30, 30, 0.005, ACQUITTAL_TOO_SMALL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SCOPED(world) world = world_new();
        world->profile->run.abilities = RUN_TELLS_AVOIDABLE;
        world->profile->totals.memory_share = cases[i].memory_share;
        two_writers(world);
        ARRAY_EACH(struct sample, each, world->recording->samples) {
            each->weight = (uint64_t)(PERIOD * cases[i].memory_share);
        }
        for (int k = 0; k < 3; k++) {
            burst(world, cases[i].transfers);
            if (cases[i].touches)
                touch(world, 1, FIRST, 0, LOCKED, cases[i].touches, cases[i].transfers)->avoidable =
                    cases[i].avoidable;
        }
        assert_int_equal(find(world), 0);
        assert_int_equal(world->profile->suspects.count, 1);
        assert_int_equal(world->profile->suspects.items->acquittal, cases[i].why);
        assert_int_equal(world->profile->suspects.items->fields.count, 2);
    }
}

TEST(a_plain_access_pays_half_for_a_store_that_its_own_thread_was_seen_to_make) {
    for (uint32_t seen = 1; seen <= 3; seen += 2) {
        SCOPED(world) world = world_new();
        for (uint64_t tick = 0; tick < TICKS; tick++)
            for (uint32_t tid = 1; tid <= 2; tid++)
                sample(world, tick, tid, GLOBAL_A, 640, READ)->store_address = LINE + 8 * tid;
        burst(world, 60);
        touch(world, seen, SECOND, 8, ACCESS_WRITE, 32, 30);
        touch(world, seen + 1, THIRD, 16, ACCESS_WRITE, 32, 30);
        assert_int_equal(find(world), seen == 1);
        if (seen == 1)
            assert_float_equal(world->profile->sharing.items->share, 0.5, 0.01);
    }
}

TEST(an_undecided_sample_counts_for_a_write_that_a_burst_saw) {
    for (int access = ACCESS_READ; access <= ACCESS_WRITE; access++) {
        SCOPED(world) world = world_new();
        for (uint64_t tick = 0; tick < TICKS; tick++) {
            for (uint32_t tid = 1; tid <= 2; tid++) {
                struct sample *made = sample(world, tick, tid, UNATTRIBUTED, 0, 0);
                made->address = 0;
                made->flags = SAMPLE_UNDECIDED;
                made->store_address = LINE + 8 * tid;
            }
        }
        burst(world, 60);
        touch(world, 1, SECOND, 8, access, 32, 30);
        touch(world, 2, THIRD, 16, access, 32, 30);
        assert_int_equal(find(world), access == ACCESS_WRITE);
    }
}

TEST(tasks_that_swap_faster_than_samples_come_are_told_by_bursts) {
    for (guint32 seed = 0; seed < 8; seed++) {
        SCOPED(world) world = world_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        world->profile->run.abilities = RUN_TELLS_AVOIDABLE;
        /* An increment's samples fall on its load. */
        for (uint64_t tick = 0; tick < TICKS; tick++) {
            for (uint32_t tid = 1; tid <= 2; tid++) {
                bool task = g_rand_boolean(random);
                sample(world, tick, tid, task ? SECOND : FIRST, 8ULL * task, READ);
            }
        }
        burst(world, 60);
        touch(world, 1, FIRST, 0, ACCESS_WRITE, 32, 30)->avoidable = 30;
        touch(world, 2, SECOND, 8, ACCESS_WRITE, 32, 30)->avoidable = 30;
        assert_int_equal(find_one(world, SHARING_FALSE)->ownership, OWNED_BY_TASKS);
    }
}

TEST(the_words_of_one_lock_are_not_falsely_shared) {
    for (int is_lock = 0; is_lock <= 1; is_lock++) {
        SCOPED(world) world = world_new();
        world->profile->fields.items[OTHER].is_lock = is_lock;
        world->profile->fields.items[OTHER].size = 16;
        world->attributions[THIRD] = world->attributions[OTHER];
        world->attributions[THIRD].offset = 8;
        work(world, 1, OTHER, 0, LOCKED);
        work(world, 2, THIRD, 8, LOCKED);
        find(world);
        size_t false_ones = 0;
        LIST_EACH(found, world->profile->sharing) {
            false_ones += found->kind == SHARING_FALSE;
        }
        assert_int_equal(false_ones, !is_lock);
    }
}

TEST(the_simulator_finds_locks_picked_at_random_without_avoidable_transfers) {
    SCOPED(world) world = world_new();
    world->profile->run.source = SOURCE_SIM;
    world->profile->run.abilities = RUN_TELLS_AVOIDABLE;
    world->profile->fields.items[OTHER].is_lock = true;
    world->profile->totals.weight = 1e6;
    world->attributions[OTHER].site = 0;
    struct counter_set counted = {.transfers = 8000, .cycles = 800000};
    g_array_append_val(world->recording->counter_sets, counted);
    g_array_append_vals(world->of_counter_set, &(uint32_t){OTHER}, 1);
    burst(world, 8000);
    for (uint32_t i = 0; i < 8; i++)
        touch(world, 1 + i % 2, OTHER, 16ULL * (i / 2), LOCKED, 1000, 1000);
    assert_int_equal(find_one(world, SHARING_FALSE)->ownership, OWNED_BY_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_alone_give_an_unconfirmed_finding),
        cmocka_unit_test(one_busy_burst_confirms_and_quiet_ones_clear),
        cmocka_unit_test(neighbours_are_told_apart),
        cmocka_unit_test(a_third_element_tells_an_array_from_heap_blocks),
        cmocka_unit_test(what_is_read_in_elements_that_change_hands_is_no_victim),
        cmocka_unit_test(a_burst_finds_the_victim_that_samples_miss),
        cmocka_unit_test(a_rare_visitor_costs_nothing),
        cmocka_unit_test(data_beside_its_lock_is_true_sharing),
        cmocka_unit_test(a_glance_at_the_other_index_leaves_a_ring_falsely_shared),
        cmocka_unit_test(workers_in_succession_do_not_share_their_slot),
        cmocka_unit_test(one_line_may_have_both_kinds),
        cmocka_unit_test(a_pattern_on_many_lines_is_one_finding),
        cmocka_unit_test(a_table_that_all_update_is_not_falsely_shared),
        cmocka_unit_test(the_line_size_is_the_runs),
        cmocka_unit_test(look_alikes_raise_no_alarm),
        cmocka_unit_test(hitm_confirms_without_names_sizes_or_stores),
        cmocka_unit_test(simulated_cost_comes_from_the_transfers),
        cmocka_unit_test(bytes_that_move_with_their_task_are_falsely_shared),
        cmocka_unit_test(bursts_overrule_samples_that_look_like_tasks),
        cmocka_unit_test(a_few_locks_picked_at_random_share_falsely_too_but_many_do_not),
        cmocka_unit_test(counters_picked_at_random_are_only_truly_shared),
        cmocka_unit_test(a_brief_incident_in_a_long_run_is_found_with_its_time),
        cmocka_unit_test(an_atomic_instruction_pays_for_the_store_before_it),
        cmocka_unit_test(processes_share_a_line_only_where_one_backing_lies),
        cmocka_unit_test(a_line_that_makes_no_finding_is_listed_with_the_reason),
        cmocka_unit_test(a_plain_access_pays_half_for_a_store_that_its_own_thread_was_seen_to_make),
        cmocka_unit_test(an_undecided_sample_counts_for_a_write_that_a_burst_saw),
        cmocka_unit_test(tasks_that_swap_faster_than_samples_come_are_told_by_bursts),
        cmocka_unit_test(the_words_of_one_lock_are_not_falsely_shared),
        cmocka_unit_test(the_simulator_finds_locks_picked_at_random_without_avoidable_transfers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
