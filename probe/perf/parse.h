/* Parses the kernel's perf records, from a live ring or a file. It trusts no length in them. */
#pragma once
#include "core/base/perf_abi.h"
#include "core/code/blame.h"

#include <stddef.h>

/* The parts of an event's attributes that decide how its records are laid out. */
struct perf_layout {
    uint64_t sample_type, read_format, branch_sample_type;
    uint64_t user_registers;
    bool sample_id_all;
};

struct perf_layout perf_layout_of(const struct perf_event_attr *attr);

/* Bytes inside the record, with no promise of alignment. */
struct perf_bytes {
    const uint8_t *data;
    size_t size;
};

struct perf_registers {
    uint64_t mask; /* 0 unless they were sampled from 64-bit code */
    struct perf_bytes values;
};

struct perf_sample {
    uint64_t ip, address, period, data_source;
    uint64_t latency; /* WEIGHT, or the load latency of WEIGHT_STRUCT */
    struct perf_registers user_registers;
    struct perf_bytes stack; /* the part that the kernel could copy, from the stack pointer up */
};

enum { BUILD_ID_BYTES_MAX = 20, BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_BYTES_MAX + 1 };

struct perf_mmap {
    uint64_t start, size, file_offset;
    bool executable, shared;
    uint32_t major, minor; /* these three are 0 when the record has a build id instead */
    uint64_t inode;
    char build_id[BUILD_ID_TEXT_SIZE]; /* lower-case hex, or "" */
    const char *path;
};

/* One record. It points into the bytes that it was parsed from. What the layout lacks is 0. */
struct perf_item {
    uint32_t type; /* PERF_RECORD_*; an MMAP2 is given as PERF_RECORD_MMAP */
    uint16_t misc;
    uint32_t pid, tid, cpu;
    uint64_t time, id;
    union {
        struct perf_sample sample; /* SAMPLE */
        struct perf_mmap mmap;     /* MMAP */
        const char *name;          /* COMM */
        uint32_t parent_pid;       /* FORK, EXIT */
        uint64_t lost;             /* LOST, LOST_SAMPLES */
    };
};

/* `record` starts with a perf_event_header, and `available` bytes may be read there. False if the
 * record is malformed. Of other types than those above, only `type` and `misc` are filled. */
bool perf_parse(const struct perf_layout *layout, const void *record, size_t available,
                struct perf_item *item);

/* Whether a sample fell outside the user code of this machine. */
bool perf_in_kernel(const struct perf_item *item);

/* How many events a sample stands for, from 1 to UINT32_MAX: nanoseconds, for a clock. */
uint64_t perf_period(const struct perf_event_attr *attr, const struct perf_item *item);

/* The event id alone, to choose among several events' layouts. perf gives it the same place in all
 * of a file's layouts, so any one serves. 0 if the record has none. */
uint64_t perf_parse_id(const struct perf_layout *layout, const void *record, size_t available);

/* False if one that is needed was not sampled, or they are another architecture's. Leaves
 * `tls_base` 0. */
bool perf_registers_get(const struct perf_registers *sampled, struct registers *registers,
                        uint64_t *ip);

/* Writes at most BUILD_ID_BYTES_MAX bytes as hex. */
void perf_build_id_text(const uint8_t *bytes, size_t size, char text[BUILD_ID_TEXT_SIZE]);
