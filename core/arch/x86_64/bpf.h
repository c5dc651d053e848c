/* How the eBPF programs read an interrupted thread. */
#pragma once

struct thread_struct {
    unsigned long fsbase;
} __attribute__((preserve_access_index));

#define THREAD_POINTER thread.fsbase
#define INSTRUCTION_POINTER rip
#define STACK_POINTER rsp

/* The members of struct pt_regs, in DWARF's numbering. */
#define REGISTERS_OF(regs)                                                                         \
    (regs)->rax, (regs)->rdx, (regs)->rcx, (regs)->rbx, (regs)->rsi, (regs)->rdi, (regs)->rbp,     \
        (regs)->rsp, (regs)->r8, (regs)->r9, (regs)->r10, (regs)->r11, (regs)->r12, (regs)->r13,   \
        (regs)->r14, (regs)->r15
