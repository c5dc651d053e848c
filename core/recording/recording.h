/* A run's records in memory, one flat array a kind. Every index in a record is in range. */
#pragma once
#include "core/base/scoped.h"
#include "core/recording/records.h"

#include <glib.h>

struct recording {
    struct run run;
    struct run_end end;
    bool finished; /* `end` was recorded */
    uint64_t lost;
    GArray *modules, *mappings, *data_mappings, *forks, *execs, *threads;
    GArray *callers; /* item 0 is empty */
    GArray *samples, *counter_sets, *bursts, *touches;
    GArray *hits, *paths, *paces, *faults;
    GArray *deep_samples, *frame_starts;
    GArray *notes, *jit_symbols;
    struct speeds speeds;
    GBytes *cached_profile;         /* see profile_decode; NULL if the file has none */
    GStringChunk *strings, *stacks; /* the latter for deep samples, so that it can be trimmed */
    uint32_t bursts_trimmed;        /* the source's number for the first of `bursts` */
};

struct recording *recording_new(void);
void recording_free(struct recording *recording);
DEFINE_SCOPED(recording, recording_free)

/* Copies the record in. False, and nothing is added, if it refers to a record that is not there.
 * An impossible geometry, build id or kind of access is left out. */
bool recording_add(struct recording *recording, const struct record *record);
struct record_sink recording_sink(struct recording *recording);

/* Forgets what was sampled, counted and traced before `time`, and the threads' history. The
 * source may go on adding, so modules, mappings and callers stay. */
void recording_trim(struct recording *recording, uint64_t time);
/* Shares nothing that changes, so another thread can read it while the original grows. */
struct recording *recording_copy(const struct recording *recording);
/* From a thread's id to its last name, which is borrowed. */
GHashTable *recording_thread_names(const struct recording *recording);
