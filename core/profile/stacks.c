#include "core/profile/stacks.h"

void stack_path_of(const struct profile *profile, int32_t call, struct stack_path *path) {
    path->count = 0;
    for (;
         call != NONE && profile->calls.items[call].frame != NONE && path->count < STACK_FRAMES_MAX;
         call = profile->calls.items[call].caller)
        path->frames[path->count++] =
            &profile->stack_frames.items[profile->calls.items[call].frame];
    path->is_cut = call != NONE;
}

const char *stack_frame_name(const struct stack_frame *frame) {
    const char *slash = strrchr(frame->module, '/');
    return *frame->function ? frame->function
           : slash          ? slash + 1
           : *frame->module ? frame->module
                            : "[unknown]";
}

void stacks_from_sites(struct profile *profile) {
    g_autoptr(GArray) stacks = g_array_new(false, false, sizeof(struct stack));
    PROFILE_RESERVE(profile, profile->stack_frames, profile->sites.count);
    PROFILE_RESERVE(profile, profile->calls, profile->sites.count + 1);
    profile->calls.items[0] = (struct call){NONE, NONE};
    LIST_EACH(site, profile->sites) {
        int32_t index = (int32_t)(site - profile->sites.items);
        profile->stack_frames.items[index] = (struct stack_frame){
            site->module, site->build_id, site->address, site->function, site->source, false};
        profile->calls.items[index + 1] = (struct call){0, index};
        LIST_EACH(part, site->parts) {
            double samples = (double)MAX(site->samples, 0) *
                             (site->share > 0 ? MIN(part->share / site->share, 1) : 1);
            struct stack stack = {index + 1, part->field, NONE, "", part->share, samples};
            g_array_append_val(stacks, stack);
        }
    }
    PROFILE_FILL(profile, profile->stacks, stacks);
}
