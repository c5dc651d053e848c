/* Names the JIT code that was sampled, from each process's /tmp/perf-PID.map. */
#pragma once
#include "probe/live/held_files.h"

struct jit_names;

/* Borrows all three. */
struct jit_names *jit_names_new(struct session *session, struct code_map *code,
                                const struct held_files *files);
void jit_names_free(struct jit_names *names);
DEFINE_SCOPED(jit_names, jit_names_free)

/* Takes an instruction that runs now, in JIT code or not. */
void jit_names_see(struct jit_names *names, uint32_t pid, uint32_t tid, uint64_t ip);
/* Puts the symbols of a process that has ended. */
void jit_names_end(struct jit_names *names, uint32_t pid);
/* And those of all the others. */
void jit_names_finish(struct jit_names *names);
