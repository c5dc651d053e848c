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

/* For work that words its own progress: draws the ASCII text at once, in place of the last. */
void meter_draw(const char *text);
/* Takes away whichever line is showing, before something else is printed. */
void meter_erase(void);
