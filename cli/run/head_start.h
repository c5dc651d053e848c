/* Gives an analyzer the target's code on another thread, while the target still runs. */
#pragma once
#include "analyzer/analyzer.h"

struct head_start;

/* Nothing else may use the analyzer until this is freed. */
struct head_start *head_start_new(struct analyzer *analyzer);
/* Drops the code that the analyzer has not come to. */
void head_start_free(struct head_start *head_start);

/* As analyzer_prepare, but it returns at once. */
void head_start_add(struct head_start *head_start, const struct module *module,
                    const struct mapping *mapping, uint64_t address);
