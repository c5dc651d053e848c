#include "core/recording/released_notes.h"

#include "core/base/list.h"

/* These words are in users' files, so they stay when a note is reworded. */
static const struct {
    const char *phrase;
    uint32_t blind_spots;
} RELEASED[] = {
    {"is cut short", BLIND_TO_PART},
    {"of records were left out", BLIND_TO_PART},
    {"malformed records", BLIND_TO_PART},
    {"processes are missing", BLIND_TO_PART},
    {"some counts were unreadable", BLIND_TO_PART},
    {"nothing was sampled", BLIND_TO_PART},
    {"threads were not sampled", BLIND_TO_PART},
    {"the program ended, but its child", BLIND_TO_PART},
    {"more threads to run than CPUs", BLIND_TO_OVERLAP},
    {"the rest was in threads too brief", BLIND_TO_OVERLAP},
    {"perf recorded no registers", BLIND_TO_OVERLAP | BLIND_TO_ADDRESSES},
    {"could not open ", BLIND_TO_MODULE},
    {"could not be told to be at memory", BLIND_TO_MODULE},
};

/* The longest path, as another module's may be a part of it. */
static uint32_t module_named(const struct recording *recording, const char *text) {
    uint32_t found = UINT32_MAX;
    size_t longest = 1;
    for (guint i = 0; i < recording->modules->len; i++) {
        const char *path = g_array_index(recording->modules, struct module, i).path;
        if (strlen(path) > longest && strstr(text, path))
            found = i, longest = strlen(path);
    }
    return found;
}

void released_notes_migrate(struct recording *recording) {
    enum { MODULE_SEARCHES_MAX = 100 };
    int searches = 0;
    ARRAY_EACH(struct note, note, recording->notes) {
        for (size_t i = 0; i < G_N_ELEMENTS(RELEASED) && !note->blind_spots; i++) {
            if (!strstr(note->text, RELEASED[i].phrase))
                continue;
            note->blind_spots = RELEASED[i].blind_spots;
            note->module = note->blind_spots & BLIND_TO_MODULE && searches++ < MODULE_SEARCHES_MAX
                               ? module_named(recording, note->text)
                               : UINT32_MAX;
        }
    }
}
