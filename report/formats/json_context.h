/* The JSON's keys for who and when: stacks, the timeline and frames. */
#pragma once
#include "core/profile/profile.h"

#include <jansson.h>

/* Adds `stacks` to each of the root's fields and findings. */
void json_add_stacks(const struct profile *profile, json_t *root);
json_t *timeline_json(const struct profile *profile);
json_t *frames_json(const struct profile *profile);
