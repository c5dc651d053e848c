/* Time in the allocator and page faults, added up by the data that caused them. */
#pragma once
#include "analyzer/attribution/rates.h"
#include "analyzer/naming/allocations.h"

/* What one place in the code caused. */
struct cause {
    struct allocation_naming naming;
    const struct label *label; /* for the allocator's own accesses on its behalf */
    double allocator_time, faults;
    double kernel_time, refaults; /* parts of those */
};

struct allocators {
    GHashTable *functions; /* whether each address is in an allocator */
    GHashTable *by_chain;  /* the cause behind each chain of callers, or NULL */
    GPtrArray *causes;
    GHashTable *faulting; /* the linked addresses at which faults were sampled */
    double fault_time;    /* in the kernel, at those */
};

struct allocators *allocators_new(void);
void allocators_free(struct allocators *allocators);

bool allocators_have_function(struct allocators *allocators, struct linked_address code);
/* Adds one for a call or an access, unless it is there. */
struct cause *allocators_cause(struct allocators *allocators, struct names *names,
                               struct allocation_naming naming);
