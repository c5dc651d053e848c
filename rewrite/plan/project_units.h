/* Gathers the translation units that may use what a change edits. */
#pragma once
#include "rewrite/files/units.h"
#include "rewrite/plan/place.h"

/* A list of struct unit. Each file has its flags from the first of these that knows it: `captured`,
 * which may be NULL; compile_commands.json; the debug information of the profile's modules; and,
 * for the other files that include the place's, a neighbour. A file that one build compiles in
 * several ways is there once for each. The place must have a path. It fails past UNITS_MAX. */
GArray *project_units(const struct profile *profile, const struct change_place *place,
                      const GArray *captured, GError **error);

/* The real paths of the project's files that the profile's modules were compiled from. `*listed`
 * tells whether compile_commands.json has them all. */
GPtrArray *project_compiled_files(const struct profile *profile, const struct change_place *place,
                                  bool *listed);
