/* How much a recording holds, so that a run that went wrong never displaces a better one. */
#pragma once
#include "core/recording/records.h"

/* These numbers are stored in the file. */
enum worth {
    WORTH_NOTHING, /* the program failed as it started */
    WORTH_LITTLE,  /* a brief run, or a failure that a slow start-up could account for */
    WORTH_FULL,
};

enum worth worth_of_run(const struct run_end *end, uint64_t samples);
/* Of a file whose recorder did not live to judge it. */
enum worth worth_of_unfinished(uint64_t records);
