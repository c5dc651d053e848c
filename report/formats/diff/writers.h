/* A difference as `dodprof diff` prints it. The JSON's keys are a contract, set out in docs/ci.md.
 */
#pragma once
#include "report/formats/diff/difference.h"
#include "report/page/page.h"

#include <stdio.h>

/* Leaves out rows that have less than `min_share` of the memory cost in both runs. */
void difference_write_page(const struct difference *difference, double min_share,
                           struct page *page);
void difference_write_json(const struct difference *difference, FILE *out);
