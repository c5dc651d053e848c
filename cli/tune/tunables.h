/* Settings of glibc's allocator that could make a program faster, with no edit. */
#pragma once
#include "cli/tune/child.h"
#include "core/profile/profile.h"

struct tunables_host {
    const char *own; /* the user's GLIBC_TUNABLES, or NULL */
    /* Huge pages go only to memory that asks for them, and this glibc can ask. */
    bool huge_pages_on_request;
};

struct tunables_host tunables_host_of_this_machine(void);
/* The values of GLIBC_TUNABLES that the profile and a plain run give a reason to try, often none.
 * Each starts with the user's own, and overrides none of it. The simplest come first. */
GPtrArray *tunables_to_try(const struct profile *profile, const struct child_outcome *run,
                           struct tunables_host host);
