/* Takes one access from the target's addresses to its entry in the cost table. */
#pragma once
#include "analyzer/attribution/cost_table.h"

struct access_event {
    uint64_t time;
    uint32_t pid;
    uint32_t callers;
    uint64_t ip;
    uint64_t address; /* or 0 */
    uint16_t size;
    bool in_kernel;
};

struct resolver;

struct resolver *resolver_new(struct cost_table *cost_table, struct modules *modules);
void resolver_free(struct resolver *resolver);
DEFINE_SCOPED(resolver, resolver_free)

uint32_t resolver_entry(struct resolver *resolver, const struct access_event *event);
/* Notes time at the event's instruction, whether or not that accesses memory. */
void resolver_spend(struct resolver *resolver, const struct access_event *event,
                    struct spent spent);
/* Takes page faults, before any time is spent. */
void resolver_fault(struct resolver *resolver, const struct access_event *event, double count,
                    double repeated_part);

/* For an address in code, and for one in a binary's data. */
struct linked_address resolver_link(struct resolver *resolver, uint32_t pid, uint64_t time,
                                    uint64_t address);
struct linked_address resolver_link_data(struct resolver *resolver, uint32_t pid, uint64_t time,
                                         uint64_t address);
