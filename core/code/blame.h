/* Steps back from where a thread was interrupted to the access that it waited for, and recovers
 * that access's address from the registers. */
#pragma once
#include "core/code/binary.h"
#include "core/recording/records.h"

enum stop {
    STOP_TIMER, /* an interrupt, which lands at or just after the instruction that stalled */
    STOP_TRAP,  /* a watchpoint, which lands at or just after an access for certain */
    STOP_EXACT, /* the instruction itself is known, and no registers go with it */
};

/* Remembers each instruction's answer, so a repeated one costs a table look-up. */
struct blamer;

/* Borrows the binary. An unknown landing is taken to be after the load. */
struct blamer *blamer_new(struct binary *binary, enum landing landing);
void blamer_free(struct blamer *blamer);
struct decoder *blamer_decoder(const struct blamer *blamer);

/* From sample->raw_ip, fills ip, access, size, address, stride and flags. It leaves an address that
 * the sample already has. `registers` may be NULL. `return_address` is the first caller if that
 * lies in this binary too, or else 0. */
void blamer_fill(struct blamer *blamer, enum stop stop, uint64_t bias,
                 const struct registers *registers, uint64_t return_address, struct sample *sample);

/* Where one of the stores_before the instruction that ends at `end` went, or 0. `pick` chooses. */
uint64_t blamer_earlier_store(struct blamer *blamer, uint64_t end, uint64_t bias,
                              const struct registers *registers, uint64_t pick,
                              bool *reaches_entry);
