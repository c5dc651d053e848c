/* A change, as edits of the user's source. */
#pragma once
#include "core/base/scoped.h"
#include "rewrite/files/file_change.h"

#include <stdint.h>

/* How every refusal of a stale source ends. */
#define CHANGED_SINCE_BUILD "the source has changed since the build; rebuild and record again"

struct hazard {
    char *text;
    bool silent; /* the program may go wrong with no sign of it, so a person must decide */
};

struct member_offset {
    char *name;
    uint64_t bit;
};

/* What the debug information of the rebuilt program must say of a struct. */
struct promised_layout {
    char *name; /* as the debug information has it: without its scope */
    char *path; /* the real path of the file that defines it */
    uint64_t size;
    GArray *members; /* struct member_offset, for those with a name */
};

struct patch {
    char *root;       /* the folder that its diff applies from */
    char *refusal;    /* why the source cannot be edited, with the place; else NULL */
    GArray *changes;  /* struct file_change */
    GArray *hazards;  /* struct hazard */
    GArray *layouts;  /* struct promised_layout */
    GPtrArray *units; /* the paths of the translation units that must be compiled again */
};

/* With no edits. */
struct patch *patch_new(const char *root);
void patch_free(struct patch *patch);
DEFINE_SCOPED(patch, patch_free)

void patch_add_hazard(struct patch *patch, bool silent, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* The layout has no members yet, and lasts until the next call. */
struct promised_layout *patch_add_layout(struct patch *patch, const char *name, const char *path,
                                         uint64_t size);
/* Whether the patched program may go wrong with no sign of it. */
bool patch_may_corrupt(const struct patch *patch);
