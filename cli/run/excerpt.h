/* A recording in memory with a bounded number of samples, so that analysing a long attach does not
 * take a production machine's memory. It keeps short slices from all over the run, whole, so that
 * samples that were close in time still are. */
#pragma once
#include "core/recording/recording.h"

/* So many give every share to a tenth of a percent. */
enum { EXCERPT_SAMPLES = 200000 };

struct excerpt;

/* Each record also goes to `next`. */
struct excerpt *excerpt_new(size_t samples_max, struct record_sink next);
void excerpt_free(struct excerpt *excerpt);
DEFINE_SCOPED(excerpt, excerpt_free)

struct record_sink excerpt_sink(struct excerpt *excerpt);
/* Hands the recording over. If samples were left out, a note says so, and the rest weigh more. */
struct recording *excerpt_finish(struct excerpt *excerpt);
