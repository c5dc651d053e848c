/* Which code is an allocator's, and what a call to it is for. */
#pragma once
#include "analyzer/naming/sites.h"

bool is_allocator_function(const char *symbol);

/* "Node", "scratch[]" or "Cache.coins (...), nodes": what a label's memory was allocated as. */
const char *allocation_of_label(struct names *names, const struct label *label);

struct allocation_naming {
    const struct code_site *call; /* the first in the user's own code, if any */
    const char *target;           /* or NULL */
    bool is_users;                /* the call */
};

/* The chain starts at the return address of a call to the allocator. */
struct allocation_naming allocation_name(struct sites *sites, const struct caller_chain *chain);
