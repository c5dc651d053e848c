#include "core/base/list.h"
#include "core/recording/recording.h"
#include "probe/watch/mixer.h"
#include "tests/support/unit.h"

enum { TABLE = 0x100000, ROW = 4096, COUNT = 16 };
static const char SECRET[] = "pw=hunter2-Zq9_X";

static struct recording *look_up(const char *text, int bursts, int threads) {
    struct recording *recording = recording_new();
    struct mixer *mixer = mixer_new(recording_sink(recording), &GEOMETRY_TYPICAL);
    for (int burst = 0; burst < bursts; burst++) {
        struct hit hits[COUNT];
        for (int i = 0; i < COUNT; i++)
            hits[i] = (struct hit){.time = burst * COUNT + i,
                                   .address = TABLE + text[i] * ROW,
                                   .tid = 1 + burst % threads,
                                   .position = i};
        mixer_add(mixer, hits, COUNT);
    }
    mixer_free(mixer);
    assert_int_equal(recording->hits->len, bursts * COUNT);
    return recording;
}

TEST(look_ups_do_not_spell_their_input) {
    SCOPED(recording) recording = look_up(SECRET, 8, 2);
    g_autoptr(GString) spelled = g_string_new("");
    ARRAY_EACH(const struct hit, hit, recording->hits) {
        assert_int_equal(hit->time, spelled->len);
        assert_int_equal(hit->position + hit->tid, 0);
        g_string_append_c(spelled, (char)((hit->address - TABLE) / ROW));
    }
    for (int i = 0; i + 8 <= COUNT; i++) {
        g_autofree char *part = g_strndup(SECRET + i, 8);
        assert_null(strstr(spelled->str, part));
        assert_non_null(strchr(spelled->str, SECRET[i]));
    }
}

TEST(too_few_to_hide_among_have_no_addresses) {
    SCOPED(recording) recording = look_up(SECRET, 2, 1);
    ARRAY_EACH(const struct hit, hit, recording->hits)
        assert_int_equal(hit->address, 0);
}

TEST(a_burst_keeps_just_one_address_of_each_page) {
    SCOPED(recording) recording = look_up("abababababababab", 8, 1);
    int kept = 0;
    ARRAY_EACH(const struct hit, hit, recording->hits)
        kept += hit->address != 0;
    assert_int_equal(kept, 2 * 8);
}

TEST(a_sweep_keeps_its_order_and_notes_its_reuse) {
    SCOPED(recording) recording = look_up("abcdeefghabcdefg", 1, 1);
    const struct hit *hits = (const void *)recording->hits->data;
    assert_int_equal(hits[3].address, TABLE + 'd' * ROW);
    assert_int_equal(hits[4].flags, HIT_SETTLED);
    assert_int_equal(hits[5].flags, HIT_SETTLED | HIT_OLD_LINE | HIT_OLD_PAGE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(look_ups_do_not_spell_their_input),
        cmocka_unit_test(too_few_to_hide_among_have_no_addresses),
        cmocka_unit_test(a_burst_keeps_just_one_address_of_each_page),
        cmocka_unit_test(a_sweep_keeps_its_order_and_notes_its_reuse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
