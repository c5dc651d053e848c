/* Recordings in each format. They are never made again: a failure here
 * means that users' files would stop opening, or be misread. */
#include "core/base/list.h"
#include "core/profile/encoding.h"
#include "core/recording/reader.h"
#include "tests/support/unit.h"

#include <elf.h>

static uint64_t mix(uint64_t digest, const uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        digest = (digest ^ values[i]) * 1099511628211U;
    return digest;
}
#define MIX(digest, ...)                                                                           \
    ((digest) = mix(digest, (const uint64_t[]){__VA_ARGS__},                                       \
                    sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)))

static uint64_t digest_of(const struct recording *recording) {
    uint64_t digest = 0;
    MIX(digest, recording->run.source, recording->run.transport, recording->run.abilities,
        recording->run.frequency, recording->run.started_at, recording->run.geometry.llc.size,
        recording->end.time, recording->end.instructions, recording->end.cycles);
    ARRAY_EACH(struct mapping, m, recording->mappings) {
        MIX(digest, m->time, m->pid, m->module, m->start, m->end, m->file_offset);
    }
    ARRAY_EACH(struct thread, t, recording->threads) {
        MIX(digest, t->time, t->pid, t->tid, t->tls_base, g_str_hash(t->name));
    }
    ARRAY_EACH(struct callers, c, recording->callers) {
        digest = mix(digest, c->addresses, c->count);
    }
    ARRAY_EACH(struct sample, s, recording->samples) {
        MIX(digest, s->time, s->raw_ip, s->ip, s->address, s->data_source, s->weight, s->stride,
            s->latency, s->pid, s->tid, s->callers, s->cpu, s->size, s->access, s->flags);
    }
    ARRAY_EACH(struct counter_set, t, recording->counter_sets) {
        MIX(digest, t->time, t->ip, t->pid, t->tid, t->callers, t->size, t->access, t->accesses,
            t->l1_misses, t->l2_misses, t->llc_misses, t->tlb_misses, t->conflict_misses,
            t->transfers, t->bytes_fetched, t->bytes_used, t->cycles);
    }
    ARRAY_EACH(struct burst, b, recording->bursts) {
        MIX(digest, b->time, b->duration, b->pid, b->line, b->transfers);
    }
    ARRAY_EACH(struct touch, t, recording->touches) {
        MIX(digest, t->burst, t->tid, t->callers, t->ip, t->address, t->size, t->access, t->count,
            t->transfers);
    }
    return digest;
}

static void assert_opens_whole(const char *path, unsigned samples, uint64_t digest) {
    SCOPED(recording) recording = recording_read(path, NULL);
    assert_non_null(recording);
    assert_true(recording->finished);
    assert_int_equal(recording->samples->len, samples);
    assert_int_equal(digest_of(recording), digest);

    SCOPED(profile) profile = profile_decode(recording->cached_profile, NULL);
    assert_non_null(profile);
    assert_string_equal(profile->types.items[0].name, "Port");
    assert_int_equal(profile->sharing.items[0].kind, SHARING_FALSE);
    assert_int_equal(profile->advice.items[0].change.kind, ADVICE_PAD);
    assert_int_equal(profile->advice.items[0].change.structs.items[0].size, 128);
}

TEST(version_1_from_the_timer) {
    assert_opens_whole("tests/fixtures/v1-timer.data", 633, 0x1a6589e288def3b);
}

TEST(version_1_from_the_simulator) {
    assert_opens_whole("tests/fixtures/v1-sim.data", 22118, 0xd74f54407a410158);
}

TEST(version_2_with_shared_memory) {
    SCOPED(recording) recording = recording_read("tests/fixtures/v2/processes-bpf.data", NULL);
    assert_non_null(recording);
    assert_true(recording->finished);
    assert_int_equal(recording->run.elf_machine, EM_X86_64);
    assert_true(recording->run.abilities & RUN_SEES_SHARED_MEMORY);
    assert_int_equal(recording->samples->len, 5623);
    assert_int_equal(recording->data_mappings->len, 1);

    uint64_t digest = digest_of(recording);
    ARRAY_EACH(struct mapping, m, recording->data_mappings) {
        MIX(digest, m->time, m->pid, m->module, m->start, m->end, m->file_offset);
    }
    ARRAY_EACH(struct fork, f, recording->forks) {
        MIX(digest, f->time, f->pid, f->parent);
    }
    ARRAY_EACH(struct sample, s, recording->samples) {
        MIX(digest, s->store_address);
    }
    ARRAY_EACH(struct touch, t, recording->touches) {
        assert_int_equal(t->pid, t->tid);
        MIX(digest, t->avoidable);
    }
    assert_int_equal(digest, 0xb2fcc6768a8aaffc);

    SCOPED(profile) profile = profile_decode(recording->cached_profile, NULL);
    assert_non_null(profile);
    assert_string_equal(profile->types.items[0].name, "scoreboard");
    assert_int_equal(profile->sharing.items[0].periods.count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_from_the_timer),
        cmocka_unit_test(version_1_from_the_simulator),
        cmocka_unit_test(version_2_with_shared_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
