/* What a file that starts in the middle of a run needs from before: the run, its modules, the live
 * processes' mappings and threads, and its notes. */
#pragma once
#include "core/recording/recording.h"

struct carry_over;

struct carry_over *carry_over_new(void);
void carry_over_free(struct carry_over *carry);

/* Takes each record of the run, and passes it on with the times and numbers of the current file. */
void carry_over_pass(struct carry_over *carry, const struct record *record,
                     struct record_sink file);
/* The run's record for a file that starts at this time of the run. */
struct record carry_over_run(const struct carry_over *carry, uint64_t time);
/* Starts such a file, and forgets the processes and threads that have ended. */
void carry_over_start(struct carry_over *carry, uint64_t time, struct record_sink file);
