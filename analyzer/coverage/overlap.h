/* Whether the threads of a program, or the processes of a run, were at work at the same time. */
#pragma once
#include "analyzer/coverage/census.h"

/* With fewer samples, a thread or a process is brief or idle. */
enum { BUSY_SAMPLES = 10 };

/* Counts of a program's samples. */
struct overlap {
    uint64_t possible; /* that could have been taken while another thread ran too */
    uint64_t parallel; /* that were, on another CPU */
    uint64_t switches; /* that follow one of another thread */
    /* Threads kept using a written line, but from one CPU, where that costs nothing. */
    bool line_on_one_cpu;
};

struct overlap overlap_of_threads(const struct census *census, const struct program *program);

/* A process that seems to write memory which another uses at the same time, or NULL. It is for
 * recordings that do not say what is mapped where, and goes by what the samples do. */
const struct program *overlap_of_processes(const struct census *census);
