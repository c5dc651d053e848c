/* Follows costly accesses with short address bursts, within a budget. Samples fall where a program
 * stalls, and some cannot show an address; a burst shows every address of a few runs in a row. */
#pragma once
#include "probe/live/paces.h"
#include "probe/live/tasks.h"
#include "probe/target/session.h"

struct tracer;

/* Borrows all it is given. `paces` may be NULL. */
struct tracer *tracer_new(struct session *session, struct code_map *code, struct tasks *tasks,
                          struct paces *paces);
void tracer_free(struct tracer *tracer);

/* Takes each sample, in time order. False if it fell in a burst, and so shows dodprof's own cost.
 */
bool tracer_see(struct tracer *tracer, const struct sample *sample);
/* Runs a burst if one is due; call it just after the latest samples were taken. Returns the
 * microseconds until the next step. */
int64_t tracer_step(struct tracer *tracer);
/* Says so if no burst was possible. */
void tracer_finish(struct tracer *tracer);
