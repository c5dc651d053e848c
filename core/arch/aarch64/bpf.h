/* How the eBPF programs read an interrupted thread. */
#pragma once

/* The kernel saves the thread pointer here whenever the thread leaves its CPU. */
struct thread_struct {
    struct {
        unsigned long tp_value;
    } __attribute__((preserve_access_index)) uw;
} __attribute__((preserve_access_index));

#define THREAD_POINTER thread.uw.tp_value
#define INSTRUCTION_POINTER pc
#define STACK_POINTER sp

/* The context has them in DWARF's numbering. The verifier wants each read at a fixed offset. */
#define EIGHT_FROM(r, n)                                                                           \
    (r)[n], (r)[(n) + 1], (r)[(n) + 2], (r)[(n) + 3], (r)[(n) + 4], (r)[(n) + 5], (r)[(n) + 6],    \
        (r)[(n) + 7]
#define REGISTERS_OF(from)                                                                         \
    EIGHT_FROM((const __u64 *)(from), 0), EIGHT_FROM((const __u64 *)(from), 8),                    \
        EIGHT_FROM((const __u64 *)(from), 16), EIGHT_FROM((const __u64 *)(from), 24)
