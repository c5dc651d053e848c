/* Reads the profile's stacks. */
#pragma once
#include "core/profile/profile.h"

struct stack_path {
    const struct stack_frame *frames[STACK_FRAMES_MAX]; /* the innermost first */
    size_t count;
    bool is_cut;
};

void stack_path_of(const struct profile *profile, int32_t call, struct stack_path *path);
/* Its function, or else its module's file. */
const char *stack_frame_name(const struct stack_frame *frame);
/* For a profile that was stored without any: one cut stack for each part of each site. */
void stacks_from_sites(struct profile *profile);
