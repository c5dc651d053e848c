/* Steps from a frame to its caller by .eh_frame, over a short copy of the stack. */
#pragma once
#include "core/code/blame.h"
#include "probe/perf/parse.h"

/* How much of the stack a sample copies. Frames beyond it are not found. */
enum { STACK_COPY_BYTES = 512, DEEP_COPY_BYTES = 32 << 10 };

struct frame {
    uint64_t ip;
    struct registers registers;
    bool is_caller; /* ip is a return address, and only the registers that a call keeps are right */
    uint64_t stack_address;
    struct perf_bytes stack;
};

/* The innermost frame, whose stack pointer is where the copy starts. */
struct frame frame_at(uint64_t ip, const struct registers *registers, struct perf_bytes stack);
/* False if the word lies outside the copy. */
bool frame_read_stack(const struct frame *frame, uint64_t address, uint64_t *value);

/* Remembers the rule for each instruction of one binary, which it borrows. */
struct unwinder;

struct unwinder *unwinder_new(struct binary *binary);
void unwinder_free(struct unwinder *unwinder);

/* Turns the frame into its caller's. False if there is none, or it cannot be told for certain. */
bool unwinder_step(struct unwinder *unwinder, uint64_t bias, struct frame *frame);
/* Whether the frame is marked as its thread's first. */
bool unwinder_is_at_start(struct unwinder *unwinder, uint64_t bias, const struct frame *frame);
