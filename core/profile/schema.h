/* Describes the profile's structs as data, so that one walk encodes them and one decodes them.
 * A key that a file lacks takes its kind's default, and one that this table lacks is ignored:
 * that is what lets members be added. Slots follow the order of their struct's members.
 * Never rename a key or renumber an enumeration. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum slot_kind {
    SLOT_INTEGER, /* also flags and enumerations: from `low` to `high`, `missing` by default */
    SLOT_POWER,   /* the same, and a power of two or 0 */
    SLOT_INDEX,   /* the same, and below the length of the profile's list called `into` */
    SLOT_SHARE,   /* 0 to 1; 0 by default */
    SLOT_REAL,    /* not negative; NAN by default */
    SLOT_TEXT,
    SLOT_LINES,
    SLOT_STRUCT, /* `inner` is its members, ending with a slot that has no key */
    SLOT_LIST,   /* `inner` is the one slot of an item */
};

struct schema_slot {
    const char *key;
    size_t offset, size;
    enum slot_kind kind;
    int64_t low, high, missing;
    const char *into;
    const struct schema_slot *inner;
};

/* A whole struct profile. */
extern const struct schema_slot profile_schema;
