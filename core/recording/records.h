/* What a source tells about a run. Times are nanoseconds since the run began, addresses are the
 * target's own, and no record holds any of the target's data. */
#pragma once
#include "core/machine/geometry.h"
#include "core/machine/speeds.h"

#include <stdbool.h>
#include <stdint.h>

enum source { SOURCE_TIMER, SOURCE_HARDWARE, SOURCE_SIM };
enum transport { TRANSPORT_BPF, TRANSPORT_PERF, TRANSPORT_FILE, TRANSPORT_VALGRIND };

/* What the source could see; a figure that it could not is reported as unknown, never as 0. */
enum run_ability {
    RUN_SEES_KERNEL = 1 << 0, /* time in the kernel is sampled too */
    RUN_SEES_HITM = 1 << 1,
    RUN_SEES_TLB = 1 << 2,
    RUN_WATCHES = 1 << 3,            /* suspect lines can be confirmed by bursts */
    RUN_SEES_LEVELS = 1 << 4,        /* which cache level served a load */
    RUN_ON_HUGE_PAGES = 1 << 5,      /* most of the target's anonymous memory was in huge pages */
    RUN_FAIR_SCHEDULING = 1 << 6,    /* sim: threads interleaved whatever the machine's load */
    RUN_SEES_SHARED_MEMORY = 1 << 7, /* it has data mappings */
    RUN_TELLS_AVOIDABLE = 1 << 8,    /* its touches say which transfers padding would end */
    RUN_TRACES = 1 << 9,             /* costly accesses can be followed by address bursts */
    RUN_SEES_FAULTS = 1 << 10,       /* page faults are sampled */
    RUN_MARKS_FRAMES = 1 << 11,      /* each call of `frame_function` is recorded */
    RUN_HITM_IS_LOOSE = 1 << 12,     /* IBS: a hit in L3 may be HITM, long after any write */
};

/* Comes first. A later one replaces it. */
struct run {
    enum source source;
    enum transport transport;
    uint32_t abilities;
    uint32_t frequency; /* samples a second for each thread, or 0 */
    bool attached;
    int64_t started_at; /* seconds since the epoch */
    struct geometry geometry;
    const char *command;
    bool command_is_public;     /* it has no arguments, or the user asked to keep them */
    uint16_t elf_machine;       /* the target's architecture */
    const char *frame_function; /* as the user wrote it, or "" */
};

/* Absent when the recorder was killed. */
struct run_end {
    uint64_t time;
    int32_t wait_status;           /* the target's, or -1 if it runs on */
    uint64_t instructions, cycles; /* sim: the whole run, with modelled stalls */
};

/* Modules are numbered from 0 in the order of their records. */
struct module {
    const char *path;     /* as the target sees it; or "[vdso]", "[jit]" and the like */
    const char *build_id; /* lower-case hex, or "" */
    uint64_t size;        /* with the next, tells a rebuilt file that has no build id; or 0 */
    int64_t modified_at;
};

/* Memory that replaces whatever the process had in that range. In a mapping of code, `module` is
 * the module. In a data mapping it numbers the shared file or segment from 1, and is 0 for private
 * memory, which is recorded only where it replaces shared. */
struct mapping {
    uint64_t time;
    uint32_t pid;
    uint32_t module;
    uint64_t start, end, file_offset;
};

/* A new process, which starts with its parent's mappings. */
struct fork {
    uint64_t time;
    uint32_t pid, parent;
};

/* The process drops all its mappings. */
struct exec {
    uint64_t time;
    uint32_t pid;
};

/* A thread appeared, or more is known of it. */
struct thread {
    uint64_t time;
    uint32_t pid, tid;
    uint64_t tls_base; /* 0 if unknown or unchanged */
    const char *name;  /* "" if unknown or unchanged */
};

enum { CALLERS_MAX = 6 };

/* Return addresses, innermost first. Numbered from 1 in the order of their records; 0 is none. */
struct callers {
    uint32_t count;
    uint64_t addresses[CALLERS_MAX];
};

enum access { ACCESS_READ = 1 << 0, ACCESS_WRITE = 1 << 1, ACCESS_ATOMIC = 1 << 2 };

enum sample_flag {
    SAMPLE_IN_KERNEL = 1 << 0,
    /* The load overwrote its own address register. `address` is where the same instruction goes
     * next in a pointer chase: good for footprints, but not evidence of this access. */
    SAMPLE_NEXT_ADDRESS = 1 << 1,
    /* Paths meet here, and it is not known whether the thread came from an access, or from which.
     */
    SAMPLE_UNDECIDED = 1 << 2,
    SAMPLE_ON_STACK = 1 << 3, /* its address lies in a thread's stack */
};

struct sample {
    uint64_t time;
    uint64_t raw_ip;  /* where the interrupt found the thread */
    uint64_t ip;      /* the instruction blamed */
    uint64_t address; /* 0 if unknown */
    /* Where a write went that this time may be due to, or 0. At an atomic instruction or a cached
     * line it is a plain store just before, which retires at once. If undecided, it is a write on
     * one of the paths. */
    uint64_t store_address;
    uint64_t data_source; /* hardware: perf_mem_data_src */
    /* timer: nanoseconds. hardware: latency in cycles, times the period where periods differ.
     * sim: 0, as its samples only show where a site's accesses go. */
    uint64_t weight;
    uint64_t period;  /* hardware, and page faults: the events that it stands for; 0 if unknown */
    int32_t stride;   /* bytes to this instruction's next access; 0 if unknown */
    uint32_t latency; /* hardware: cycles; 0 if unknown */
    uint32_t pid, tid;
    uint32_t callers;
    uint16_t cpu;
    uint16_t size;
    uint8_t access; /* enum access; 0 if the time was not spent at a memory access */
    uint8_t flags;  /* enum sample_flag */
};

/* An atomic instruction waits for every earlier store, and another access only for some. */
static inline bool sample_may_pass_stores(const struct sample *sample) {
    return sample->access && !(sample->access & ACCESS_ATOMIC);
}

/* sim: exact counts for one instruction's accesses in one thread. Several records may add up. */
struct counter_set {
    uint64_t time; /* a moment at which `ip` was mapped */
    uint64_t ip;
    uint32_t pid, tid;
    uint32_t callers;
    uint16_t size;
    uint8_t access;
    uint64_t accesses;
    uint64_t l1_misses, l2_misses, llc_misses, tlb_misses;
    uint64_t conflict_misses;           /* L1 misses that a fully associative L1 would not have */
    uint64_t transfers;                 /* lines taken from another thread */
    uint64_t bytes_fetched, bytes_used; /* of the lines that it brought into L1 */
    uint64_t cycles;                    /* modelled cost, with streams discounted */
};

/* One look at one line: a watchpoint burst, or a contended line over a simulated run.
 * Bursts are numbered from 0 in the order of their records, and come before their touches. */
struct burst {
    uint64_t time, duration;
    uint32_t pid;
    uint64_t line;
    uint64_t transfers; /* times the line passed between threads, with a write on either side */
};

/* What one instruction of one thread did to the line during a burst. */
struct touch {
    uint32_t burst;
    uint32_t tid;
    uint32_t callers;
    uint64_t ip;
    uint64_t address;
    uint16_t size;
    uint8_t access;
    uint64_t count;
    uint64_t transfers; /* of those, how many took the line from another thread */
    uint64_t avoidable; /* and of those, how many would not, had its bytes a line of their own */
    uint32_t pid;
};

enum hit_flag {
    /* The burst began before its loop did, so it shows the loop's start and no fair moment. */
    HIT_WAITED = 1 << 0,
    HIT_BASE_READ = 1 << 1,    /* the memory at the access's base register could be read */
    HIT_STARTS_BLOCK = 1 << 2, /* and a malloc header lies before it */
    HIT_ON_STACK = 1 << 3,
    HIT_ADVANCED = 1 << 4, /* `advance` is known */
    /* Several hits came before it in its burst; one of them on its line; one on its page. */
    HIT_SETTLED = 1 << 5,
    HIT_OLD_LINE = 1 << 6,
    HIT_OLD_PAGE = 1 << 7,
    /* Its burst went no one way, and is shuffled with others. Its position is 0, as are its thread
     * and its address where they are left out. */
    HIT_MIXED = 1 << 8,
};

/* One run of an access in an address burst. Unless they are mixed, a burst's hits follow each
 * other, and its instruction did not run between them in that thread. */
struct hit {
    uint64_t time;
    uint64_t ip, address;
    uint64_t vtable; /* of the object at the base register; 0 if it has none */
    uint64_t loop;   /* the header of the innermost counted loop around it, in a caller too; or 0 */
    uint32_t advance; /* that loop's iterations since the hit before */
    /* Of a burst's last hit, in a loop too brief for the timer: the iterations that were left, and
     * the nanoseconds until the loop ended, with the cost of a hit. Else both are 0. */
    uint32_t left, rest;
    uint32_t pid, tid;
    uint32_t callers;
    uint16_t position; /* in its burst, from 0 */
    uint16_t flags;    /* enum hit_flag */
};

/* How often a block ran while an instruction that each iteration of its loop runs was hit so often.
 */
struct path {
    uint64_t time;
    uint64_t block;
    uint32_t pid;
    uint32_t hits, runs;
};

/* Two moments of one thread in a counted loop either show it going on, or starting again. */
struct pairs {
    uint64_t onward, again;
};

/* How fast a counted loop ran, for a part of the run. Several records may add up. */
struct pace {
    uint64_t time;
    uint64_t loop, outer; /* its header, and that of the loop around it if that counts */
    uint32_t pid;
    uint64_t samples;       /* within it, its callees included */
    uint64_t bounded, left; /* those that show the iterations still to come, and their sum */
    struct pairs timed;     /* successive samples */
    uint64_t iterations, nanoseconds; /* between those that went on */
    struct pairs uneven; /* a hit and the next sample, which no loop can keep step with */
};

enum { DEEP_CALLERS_MAX = 128 };

/* A thread's whole stack. These come from a slower timer of their own, and carry no cost. */
struct deep_sample {
    uint64_t time;
    uint32_t pid, tid;
    uint64_t raw_ip;
    bool is_cut;         /* it does not reach the thread's start */
    const char *callers; /* return addresses in hex, innermost first, each after a space */
    uint64_t address;    /* of the access that it waited for; 0 if unknown */
};

/* A call of the function that starts a frame. */
struct frame_start {
    uint64_t time;
    uint32_t pid, tid;
    uint64_t earlier; /* by so much it came before this file of a series began */
};

/* A function in JIT code, as its runtime named it. */
struct jit_symbol {
    uint32_t pid;
    uint64_t start, end;
    const char *name;
};

struct lost {
    uint64_t time;
    uint64_t count;
};

/* What a run could not show, for the reason that a note gives. */
enum blind_spot {
    BLIND_TO_PART = 1 << 0,    /* samples, threads or processes are missing */
    BLIND_TO_OVERLAP = 1 << 1, /* it may not show which threads ran at the same time */
    BLIND_TO_ADDRESSES = 1 << 2,
    BLIND_TO_MODULE = 1 << 3, /* one module's code could not be read */
};

/* Something that the reader of the report should know, with its cause and remedy. */
struct note {
    const char *text;
    uint32_t blind_spots;
    uint32_t module; /* with BLIND_TO_MODULE */
};

enum record_kind {
    RECORD_RUN,
    RECORD_RUN_END,
    RECORD_MODULE,
    RECORD_MAPPING,
    RECORD_FORK,
    RECORD_EXEC,
    RECORD_THREAD,
    RECORD_CALLERS,
    RECORD_SAMPLE,
    RECORD_COUNTER_SET,
    RECORD_BURST,
    RECORD_TOUCH,
    RECORD_LOST,
    RECORD_NOTE,
    RECORD_DATA_MAPPING, /* in `mapping` */
    RECORD_HIT,
    RECORD_PATH,
    RECORD_PACE,
    RECORD_FAULT, /* in `sample` */
    RECORD_SPEEDS,
    RECORD_JIT_SYMBOL,
    RECORD_DEEP_SAMPLE,
    RECORD_FRAME_START,
};

/* Its strings are borrowed for the length of the call that it is passed to. */
struct record {
    enum record_kind kind;
    union {
        struct run run;
        struct run_end run_end;
        struct module module;
        struct mapping mapping;
        struct fork fork;
        struct exec exec;
        struct thread thread;
        struct callers callers;
        struct sample sample;
        struct counter_set counter_set;
        struct burst burst;
        struct touch touch;
        struct lost lost;
        struct note note;
        struct hit hit;
        struct path path;
        struct pace pace;
        struct speeds speeds;
        struct jit_symbol jit_symbol;
        struct deep_sample deep_sample;
        struct frame_start frame_start;
    };
};

/* Where a source puts records: a file, or a recording in memory. They need not be in time order. */
struct record_sink {
    void (*put)(void *context, const struct record *record);
    void *context;
};
