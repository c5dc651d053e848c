/* Which units may define a type or a variable. That of a large module is cached by its build id. */
#pragma once
#include "analyzer/debug/name_scan.h"

struct name_index;

struct name_index *name_index_new(Dwarf *dwarf, const char *build_id);
void name_index_free(struct name_index *index);

/* The entries with that key are those from the result up to `end`. */
const struct name_entry *name_index_find(const struct name_index *index, uint64_t key,
                                         const struct name_entry **end);
