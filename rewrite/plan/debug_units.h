/* Works out how a unit was compiled from its debug information. */
#pragma once
#include "rewrite/plan/debug_file.h"
#include "rewrite/plan/includes.h"
#include "rewrite/plan/place.h"

/* The real path of its source; NULL unless that is C or C++, and is here. */
char *debug_unit_path(struct debug_unit *unit, const struct change_place *place);
/* Call it for all units before any is added. */
void debug_unit_note_files(struct debug_unit *unit, const struct change_place *place,
                           struct includes *includes);
/* Its -D options are known only if it was built with -g3 or records its command line. */
void debug_unit_add(GArray *units, struct debug_unit *unit, const struct change_place *place,
                    struct includes *includes);
