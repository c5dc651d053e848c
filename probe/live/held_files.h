/* Keeps each module's files open from when it is mapped, so that they can still be read after they
 * have been deleted, replaced or overwritten, or their container has gone. */
#pragma once
#include "probe/live/code_map.h"
#include "probe/target/session.h"

struct held_files;

struct held_files *held_files_new(struct session *session);
void held_files_free(struct held_files *files);

struct module_source held_files_source(struct held_files *files);
bool held_files_is_jit(const struct held_files *files, const struct mapping *mapping);
/* For code that runs, but that the map is never asked to read: guards it from being overwritten. */
void held_files_keep(struct held_files *files, const struct mapping *mapping);
/* Tells the listener of code that is about to run. */
void held_files_announce(const struct held_files *files, const struct mapping *mapping,
                         uint64_t address);
/* Hands the listener the files that have gone during the run, and notes those never reached. */
void held_files_finish(struct held_files *files);
