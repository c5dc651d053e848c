/* Tells dodprof of each range of memory that code runs from, when it first does. That covers mmap,
 * mprotect, mremap and JIT compilers alike. */
#pragma once
#include "probe/sources/sim/model/model.h"

/* Call it for an instruction that is about to be translated. */
void mappings_visit(struct sim_machine *machine, uint64_t ip);
/* Call it for code that has been translated, which dodprof can then study while it runs. */
void mappings_announce(uint64_t start);
/* Call it when a range is unmapped or mapped anew. */
void mappings_forget(struct sim_machine *machine, uint64_t start, uint64_t end);
