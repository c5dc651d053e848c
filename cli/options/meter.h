/* A progress line on stderr. It shows only on a terminal, and only once the work proves slow. */
#pragma once
#include "analyzer/analyzer.h"

struct meter {
    const char *label;
    int64_t next_draw;
    bool drawn;
};

/* The progress borrows the meter and the label. */
struct progress meter_start(struct meter *meter, const char *label);
void meter_finish(struct meter *meter);
