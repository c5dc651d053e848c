/* The container of a perf.data file: its events, its feature sections and its run of records. */
#pragma once
#include "core/base/error.h"
#include "core/base/scoped.h"
#include "probe/perf/cursor.h"
#include "probe/perf/parse.h"

enum { PERF_EVENTS_MAX = 4096 };

enum perf_feature {
    PERF_FEATURE_BUILD_IDS = 2,
    PERF_FEATURE_COMMAND_LINE = 11,
    PERF_FEATURE_EVENT_NAMES = 12,
    PERF_FEATURE_STAT = 19,
    PERF_FEATURE_CACHES = 20,
    PERF_FEATURE_DIRECTORY = 24,
    PERF_FEATURE_COUNT = 64,
};

struct perf_file_event {
    struct perf_event_attr attr;
    struct perf_layout layout;
    const char *name; /* "" if the file does not say */
};

struct perf_file {
    const char *path;
    int64_t modified_at;
    struct perf_file_event *events; /* at least one */
    size_t event_count;
    /* Each holds whole records. They are in no order, and they may lie in `unpacked`. */
    GArray *runs;         /* struct cursor */
    size_t damaged_bytes; /* at the end, and no records */
    bool cut_short;       /* perf did not finish it, or its end is gone; it then has no features */
    struct cursor features[PERF_FEATURE_COUNT]; /* empty where absent */

    GMappedFile *mapped;
    GString *unpacked, *build_ids;
    GHashTable *events_by_id; /* to the event's index plus 1 */
};

/* Whether perf wrote this, be it of a kind that can be opened or not. */
bool perf_is_file(const char *path);

/* Refuses a kind that only perf can decode, by name. Borrows the path. */
struct perf_file *perf_file_open(const char *path, GError **error);
void perf_file_free(struct perf_file *file);
DEFINE_SCOPED(perf_file, perf_file_free)

/* Takes the next record off a copy of a run. False at their end, or at bytes that are no
 * record, which are then left on the cursor. */
bool perf_file_next(struct cursor *records, struct perf_bytes *record);
/* The event that the record belongs to; NULL if it is malformed or belongs to none. */
const struct perf_file_event *perf_file_parse(const struct perf_file *file,
                                              struct perf_bytes record, struct perf_item *item);

void perf_file_add_event(struct perf_file *file, struct cursor attr, struct cursor ids);
/* NULL if no event has that id. */
struct perf_file_event *perf_file_event(const struct perf_file *file, uint64_t id);

/* A counted string of a feature section. */
const char *perf_feature_string(struct cursor *feature);
