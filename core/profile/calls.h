/* Who reaches each field: stacks, as paths in one tree of calls. */
#pragma once
#include "core/profile/types.h"

/* Bounds every walk along a stack. Each return address may stand for several inlined calls. */
enum { STACK_FRAMES_MAX = 512 };

/* A function, at the line where it makes a call or an access. */
struct stack_frame {
    const char *module;
    const char *build_id;
    uint64_t address; /* as linked; of one of the instructions on that line */
    const char *function;
    struct source_line source;
    bool is_inlined; /* into the frame before it */
};

struct call {
    int32_t caller; /* an earlier call, or NONE */
    int32_t frame;  /* NONE stands for the unknown callers of a stack that is cut */
};

struct stack {
    int32_t call;    /* the innermost */
    int32_t field;   /* or NONE */
    int32_t sharing; /* the finding that its accesses are part of, or NONE */
    const char *thread;
    double share;
    double samples;
};
