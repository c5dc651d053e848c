/* A run's records in memory, one flat array a kind. Every index in a record is in range. */
#pragma once
#include "core/recording/records.h"
#include "core/scoped.h"

#include <glib.h>

struct recording {
    struct run run;
    struct run_end end;
    bool finished; /* `end` was recorded */
    uint64_t lost;
    GArray *modules, *mappings, *forks, *execs, *threads;
    GArray *callers; /* item 0 is empty */
    GArray *samples, *tallies, *bursts, *touches;
    GPtrArray *notes;       /* const char * */
    GBytes *cached_profile; /* see profile_decode; NULL if the file has none */
    GStringChunk *strings;
};

struct recording *recording_new(void);
void recording_free(struct recording *recording);
DEFINE_SCOPED(recording, recording_free)

/* Copies the record in. False, and nothing is added, if it refers to a record that is not there. */
bool recording_add(struct recording *recording, const struct record *record);
struct record_sink recording_sink(struct recording *recording);
