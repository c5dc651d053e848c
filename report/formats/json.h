/* `report --json`. Its keys are a contract, set out in docs/json.md: add to them, never change. */
#pragma once
#include "core/profile/profile.h"

#include <jansson.h>
#include <stdio.h>

void report_json(const struct profile *profile, FILE *out);
/* The same as a value, but for the stacks. */
json_t *profile_json(const struct profile *profile);
