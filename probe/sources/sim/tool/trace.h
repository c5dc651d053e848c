/* The buffer that translated code writes its accesses to. Simulating them in batches spares that
 * code a call, and the saving of its registers, for each one. */
#pragma once
#include "probe/sources/sim/model/model.h"
#include "probe/sources/sim/tool/valgrind.h"

/* The running thread keeps one word at the start of its tool area. The low half is the address of
 * the next free entry, as the tool is linked below 4 GB, and the high half counts instructions. */
enum { TRACE_WORD_OFFSET = sizeof(guest_state), TRACE_INSTRUCTIONS_SHIFT = 32 };

/* A block may start only while the next free entry is at or below this address. */
uint32_t trace_limit(uint32_t accesses_in_block);

/* Call it whenever a thread enters translated code. */
void trace_begin(struct sim_machine *machine, ThreadId thread);
/* Simulates what the buffer holds, and empties it. */
void trace_drain(void);
