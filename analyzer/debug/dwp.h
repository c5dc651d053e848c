/* A .dwp package: the .dwo files of a program, with an index to each one's pieces. It reads
 * version 2, which GNU made for DWARF 4, and version 5. */
#pragma once
#include "analyzer/debug/dwo.h"

struct dwp;

/* Takes the file, on failure too. The pieces that it gives last as long as it does. */
struct dwp *dwp_open(struct binary *file, GError **error);
void dwp_free(struct dwp *dwp);
DEFINE_SCOPED(dwp, dwp_free)

const char *dwp_path(const struct dwp *dwp);
/* The compilation unit whose skeleton has that id. */
bool dwp_unit(const struct dwp *dwp, uint64_t id, struct dwo *unit);

/* Type units come in groups, one from each .dwo file. They are numbered from 0. */
size_t dwp_type_groups(const struct dwp *dwp);
bool dwp_group_of(const struct dwp *dwp, uint64_t signature, size_t *group);
void dwp_types(const struct dwp *dwp, size_t group, struct dwo *types);
