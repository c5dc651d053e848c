/* Which mapping an address belonged to, in a process at a time. Add events in time order. */
#pragma once
#include "core/recording/recording.h"

struct address_spaces;

struct address_spaces *address_spaces_new(void);
/* With the recording's forks and execs added, and its mappings of code or else those of data. */
struct address_spaces *address_spaces_of(const struct recording *recording, const GArray *mappings);
void address_spaces_free(struct address_spaces *spaces);
DEFINE_SCOPED(address_spaces, address_spaces_free)

/* Takes mappings, forks and execs, and ignores other records. */
void address_spaces_add(struct address_spaces *spaces, const struct record *record);
/* Frees what is kept for a process that has exited, for callers that never look back. */
void address_spaces_forget(struct address_spaces *spaces, uint32_t pid);

/* A process's mappings over a stretch of time in which they did not change. */
struct address_space;

/* NULL if the process had mapped nothing yet. It lasts until the next call with `spaces`. */
const struct address_space *address_spaces_at(struct address_spaces *spaces, uint32_t pid,
                                              uint64_t time);
/* By their starts. `space` may be NULL. */
const struct mapping *address_space_mappings(const struct address_space *space, size_t *count);
/* NULL if nothing is mapped there, or `space` is NULL. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);
/* The mapping that starts last at or below the address: a module's data follows its code. */
const struct mapping *address_space_below(const struct address_space *space, uint64_t address);
