/* What the eBPF programs and dodprof both know. Ids are those of dodprof's PID namespace. */
#pragma once
#include <linux/types.h>

enum {
    TASKS_MAX = 16384,
    BURST_THREADS_MAX = 32,
    BURST_SITES_MAX = 32, /* for each thread, as is the next */
    BURST_HITS_MAX = 512,
    BURST_STACK_BYTES = 512,
    BURST_REGISTERS = 32,
};

/* One instruction under one caller, with the stack as it was at its first hit. */
struct hit_site {
    __u64 ip, stack_pointer, stack_top;
    __u64 stack_size;
    __u8 stack[BURST_STACK_BYTES];
};

struct site_hit {
    __u64 time, site, cpu;
    __u64 watched;                    /* the watchpoint's address */
    __u64 registers[BURST_REGISTERS]; /* in DWARF's numbering; they tell the access's address */
};

/* Only its own thread writes one, so none of it needs to be atomic. */
struct thread_hits {
    __u64 site_count, hit_count;
    struct site_hit hits[BURST_HITS_MAX];
    struct hit_site sites[BURST_SITES_MAX];
};
