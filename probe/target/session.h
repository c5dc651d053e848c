/* What a source is given, and what it owes. A source is a function
 *     bool NAME_record(struct session *session, GError **error);
 * It fails with ERROR_UNAVAILABLE, before it has announced itself or let the target run, when this
 * machine or user cannot use it. One that only needs perf events calls sampler_record. */
#pragma once
#include "core/base/error.h"
#include "probe/target/faults.h"
#include "probe/target/options.h"

struct session {
    const struct probe_options *options; /* with the geometry and the cgroup's folder */
    struct record_sink sink;
    struct probe_outcome *outcome;
    const char *program;   /* the checked path of the program to launch; NULL for an attach */
    const char *shortfall; /* why no better source was taken and how to get one, or NULL */
    struct run run;        /* as announced */
    char *command;
};

/* Puts the run record, and tells the user which source was taken. The source gives `source`,
 * `transport`, `abilities` and `frequency`; the rest is filled in here. */
void session_announce(struct session *session, struct run run);
/* Puts the run record again, with an ability that it turned out to have or to lack. */
void session_revise(struct session *session, enum run_ability ability, bool present);
/* Tells only the user. */
void session_tell(const struct session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Tells the user now, and the reader of the report later. */
void session_put_note(struct session *session, struct note note);
void session_note(struct session *session, uint32_t blind_spots, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Of a process that the program started, whose end the program may not have passed on. */
void session_note_crash(struct session *session, struct crash crash);
