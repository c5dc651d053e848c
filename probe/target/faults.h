/* The signals that mean a crash, and not an order to stop. The eBPF programs and the simulator use
 * this too, so it includes nothing. */
#pragma once

/* ILL, TRAP, ABRT, BUS, FPE, SEGV and SYS */
#define FAULT_SIGNALS (1U << 4 | 1U << 5 | 1U << 6 | 1U << 7 | 1U << 8 | 1U << 11 | 1U << 31)

struct crash {
    unsigned pid, signal; /* 0 if there was none */
};

/* The signal, if this wait status is that of a crash; else 0. */
static inline unsigned fault_of_status(unsigned wait_status) {
    unsigned signal = wait_status & 0x7f;
    return signal < 32 && FAULT_SIGNALS >> signal & 1 ? signal : 0;
}
