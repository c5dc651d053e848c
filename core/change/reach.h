/* A stream that goes all over memory, and what another way to reach its elements would save. */
#pragma once
#include "core/change/model.h"

struct reach {
    const struct loop *loop;
    const struct stream *stream;
    struct demand demand;
};

struct reach reach_of(const struct profile *profile, const struct loop *loop,
                      const struct stream *stream);
/* The part of the run saved; 0 where the effect cannot help, or the stream is not judged. */
double reach_saving(const struct profile *profile, const struct reach *reach, enum effect effect);
/* For each element, once they lie side by side. */
double reach_lines_in_a_row(const struct profile *profile, const struct reach *reach);
/* For each element, once the work items are sorted. */
double reach_lines_if_sorted(const struct profile *profile, const struct reach *reach);
/* The stream of the same loop that supplies its index or pointer, or NULL. */
const struct stream *reach_source(const struct reach *reach);
