/* What the analyzer concludes: contended lines, advice, and reasons to leave a type alone. */
#pragma once
#include "core/profile/change.h"

enum sharing_kind { SHARING_FALSE, SHARING_TRUE };

/* What lies side by side on the line; each has its own fix. */
enum neighbours {
    NEIGHBOURS_UNKNOWN,
    NEIGHBOURS_FIELDS,
    NEIGHBOURS_ELEMENTS,
    NEIGHBOURS_GLOBALS,
    NEIGHBOURS_ALLOCATIONS,
};

/* Whose the bytes on each side of false sharing are. */
enum ownership {
    OWNED_BY_THREADS,
    OWNED_BY_TASKS, /* work that moves between threads, and takes its bytes along */
    OWNED_BY_NONE,  /* every thread picks any element, and meets the others at its neighbours */
};

/* What one thread does to some bytes of a contended line. One that only reads is a victim. */
struct accessor {
    uint32_t tid;
    const char *thread_name;
    int32_t field;         /* or NONE */
    int32_t site;          /* its costliest, or NONE */
    uint32_t offset, size; /* within the line */
    uint8_t access;        /* enum access */
    double share;
    /* Unless threads own the bytes: numbers their task or element from 1. `tid` is then only the
     * thread that was seen there most. */
    uint32_t task;
};

/* Equal for accessors that are on one side. */
static inline int64_t accessor_owner(const struct accessor *accessor) {
    return accessor->task ? (int64_t)accessor->task << 32 : accessor->tid;
}

/* In seconds since the run began. */
struct period {
    double from, to;
};

struct sharing {
    enum sharing_kind kind;
    enum neighbours neighbours;
    uint32_t pid;
    uint32_t lines; /* how many show this pattern */
    uint64_t line;  /* the costliest of them */
    double share;
    enum ownership ownership;
    bool confirmed, across_processes;
    int64_t transfers; /* seen in bursts or simulated: proof, not a rate; or COUNT_UNKNOWN */
    int64_t hitm;      /* or COUNT_UNKNOWN */
    LIST(int32_t) fields;
    LIST(struct accessor) accessors;
    LIST(struct period) periods; /* when it went on; sim does not tell */
};

/* Sharing must take this part of the run, or ten times that of one thread while it lasts. */
#define FINDING_MIN_SHARE 0.01

/* Why suspect lines made no finding. Profiles store these numbers. */
enum acquittal {
    ACQUITTAL_TOO_SMALL,
    ACQUITTAL_NO_TRANSFERS, /* bursts or HITM saw it used, but not moving between cores */
    ACQUITTAL_NOT_TOUCHED,  /* bursts saw no access: the address was wrong, or is out of use */
    ACQUITTAL_HANDED_OVER,  /* it moves with the very bytes that the threads pass on */
    ACQUITTAL_NOT_TOGETHER, /* the threads took turns */
    ACQUITTAL_OUTWEIGHED,   /* the same fields show the other kind of sharing far more */
    ACQUITTAL_UNDECIDED,    /* too few samples met there, and no burst settled it */
};

struct suspect_lines {
    enum acquittal acquittal;
    uint32_t pid;
    uint64_t line; /* the costliest */
    uint32_t lines;
    double share; /* all the memory cost on them, whatever its cause */
    LIST(int32_t) fields;
};

enum speedup_basis { SPEEDUP_MODEL, SPEEDUP_REPLAY };

/* Of the whole run. */
struct speedup {
    double value, low, high;
    enum speedup_basis basis;
};

/* A change, with its price and the case for it. */
struct advice {
    struct change change;
    const char *why;
    const char *drawbacks; /* what it makes worse; "" if nothing */
    const char *code;
    double lines_before, lines_after; /* an element, in the costliest of its loops; or NAN */
    struct speedup speedup;
};

/* Of the run. A smaller saving is lost in noise, and is not worth a programmer's time. */
#define ADVICE_MIN_SAVING 0.04

/* The speed-up, less one, from saving this part of the run. */
static inline double gain_of_saving(double saving) {
    return saving / (1 - saving);
}

/* Advice that saves less than that. Only `--fail-on gain` asks for it. */
struct small_advice {
    enum advice_kind kind;
    const char *target;
    struct speedup speedup;
};

/* Why some data has no advice. */
struct verdict {
    const char *target;
    int32_t type; /* or NONE */
    const char *why;
    double share;
    bool is_unsolved; /* it is costly and no fix is known; otherwise, leave it alone */
};

/* As the JSON spells it. */
const char *neighbours_name(enum neighbours neighbours);
