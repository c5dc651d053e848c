/* A loop that walks down the columns of a row-major array, and what a change would save it. */
#pragma once
#include "core/change/model.h"

struct column_walk {
    const struct loop *loop;
    const struct stream *stream;
    uint64_t pitch;
    uint64_t across; /* bytes from one column to the next */
    double rows;
    double share;
};

/* False if the stream is no such walk, or is part of one that an earlier stream stands for. */
bool column_walk_find(const struct profile *profile, const struct loop *loop,
                      const struct stream *stream, struct column_walk *walk);
/* The part of the cache's sets that a column falls in. */
double column_sets_reached(const struct geometry *geometry, uint64_t pitch, double rows);
/* The part of the run saved by going along the rows, or by another pitch. */
double column_saving_by_rows(const struct profile *profile, const struct column_walk *walk);
double column_saving_by_pitch(const struct profile *profile, const struct column_walk *walk,
                              uint64_t pitch);
