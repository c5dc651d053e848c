/* The DWARF sections of an ELF file, whichever way they are compressed. */
#pragma once
#include "core/base/error.h"

#include <libelf.h>

/* Makes the sections that libdw reads appear uncompressed. Buffers that must outlast `elf` are
 * added to `buffers`, for g_free. `path` is for messages. */
bool debug_sections_inflate(Elf *elf, const char *path, GPtrArray *buffers, GError **error);

/* What follows ".debug_" or ".zdebug_" in its name, or NULL. */
const char *debug_section_kind(Elf *elf, Elf_Scn *section);
/* The contents of the first of a kind such as "addr" or "info.dwo"; NULL if it has none. */
Elf_Data *debug_section_data(Elf *elf, const char *kind);
