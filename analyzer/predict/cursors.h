/* The order in which a stream visits its elements: as profiled, and as advice would have it. */
#pragma once
#include "analyzer/predict/replay_case.h"

/* How many elements the stream ranges over; NAN if too few addresses were seen. */
double stream_slots(const struct geometry *geometry, const struct stream *stream);

/* False if the profile does not tell. Not for ORDER_INVARIANT. */
bool cursor_before(const struct geometry *geometry, const struct loop *loop,
                   const struct stream *stream, struct pattern_cursor *cursor);
/* Changes the result of the above, for advice that is about order. */
void cursor_after(const struct geometry *geometry, const struct change *change,
                  const struct loop *loop, const struct stream *stream,
                  struct pattern_cursor *cursor);
