/* What the Valgrind tool sends to dodprof. All the target's processes share one SOCK_SEQPACKET
 * socket, and each packet is a header followed by whole messages. dodprof shuts down its sending
 * side to ask for the counts so far. */
#pragma once
#include "core/recording/records.h"
#include "probe/target/faults.h"

#define WIRE_OPTION_SOCKET "--socket="
#define WIRE_OPTION_ORIGIN "--origin=" /* CLOCK_MONOTONIC at the start of the run, in ns */
/* Line size, page size, then size and ways of L1, L2, LLC and TLB, with commas between. */
#define WIRE_OPTION_GEOMETRY "--geometry="

enum {
    WIRE_PACKET_SIZE = 32768,
    WIRE_TEXT_MAX = 4096,
};

enum wire_kind {
    WIRE_RECORD,      /* with no numbers of other records; a thread's name is the text */
    WIRE_CODE,        /* the text is the file's path, or "" */
    WIRE_BLOCK,       /* code is about to run for the first time */
    WIRE_UNDECODABLE, /* an instruction that Valgrind lacks was reached */
    WIRE_SHARED,      /* the process is ending, and has had shared memory that it could write */
    WIRE_CRASH,       /* it has waited for a child that crashed */
    WIRE_COMPLETE,    /* the process has sent all its counts, unless another message follows */
};

struct wire_message {
    enum wire_kind kind;
    uint32_t text_size; /* bytes after the message, without a terminator */
    union {
        struct record record;
        struct wire_code {
            uint64_t time, start, end, file_offset, inode;
        } code;
        struct wire_shared {
            uint64_t from, to;
        } shared;
        struct crash crash;
        uint64_t block; /* where it starts */
        struct wire_undecodable {
            uint64_t ip;
            uint8_t is_avx512;
        } undecodable;
    };
    struct callers callers;
};

#define WIRE_MAGIC (0xd0d50000U + (uint32_t)sizeof(struct wire_message))

struct wire_header {
    uint32_t magic;
    uint32_t pid;
    uint64_t instructions; /* since the process's last packet */
};
