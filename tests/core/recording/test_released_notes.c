#include "core/recording/released_notes.h"
#include "tests/support/unit.h"

static struct note migrated(const char *text) {
    SCOPED(recording) recording = recording_new();
    const char *const paths[] = {"/opt/game", "/opt/game.so"};
    for (uint32_t i = 0; i < G_N_ELEMENTS(paths); i++)
        recording_add(recording, &(struct record){RECORD_MODULE,
                                                  .module = {.path = paths[i], .build_id = ""}});
    recording_add(recording, &(struct record){RECORD_NOTE, .note.text = text});
    released_notes_migrate(recording);
    return g_array_index(recording->notes, struct note, 0);
}

TEST(the_words_of_format_1_become_blind_spots) {
    assert_int_equal(migrated("3 threads were not sampled").blind_spots, BLIND_TO_PART);
    assert_int_equal(migrated("use sudo for more").blind_spots, 0);
    struct note note = migrated("could not open /opt/game.so");
    assert_int_equal(note.blind_spots, BLIND_TO_MODULE);
    assert_int_equal(note.module, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_words_of_format_1_become_blind_spots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
