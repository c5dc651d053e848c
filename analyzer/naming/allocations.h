/* Which code is an allocator's, and what a call to it is for. */
#pragma once
#include "analyzer/naming/sites.h"

bool is_allocator_function(const char *symbol);

struct allocation_naming {
    const struct code_site *call;   /* the first in the user's own code, if any */
    const char *target;             /* "Node", "scratch[]" or "Cache.coins (...), nodes"; or NULL */
    const struct data_type *object; /* if the target is a struct */
    bool is_buffer;                 /* it is many elements in one block */
    bool is_users;                  /* the call */
};

/* What a label's memory was allocated as. The label may be NULL. */
struct allocation_naming allocation_of_label(struct names *names, const struct label *label,
                                             const struct code_site *call);

/* The chain starts at the return address of a call to the allocator. */
struct allocation_naming allocation_name(struct sites *sites, const struct caller_chain *chain);
