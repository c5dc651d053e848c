/* Names one thing in a profile: what a table's row stands for, or what a screen is about. */
#pragma once
#include <stdint.h>

enum place_kind {
    PLACE_NONE,
    PLACE_TYPE,
    PLACE_MEMBER,
    PLACE_FIELD,
    PLACE_UNNAMED,
    PLACE_ALLOCATIONS,
    PLACE_LOOP,
    PLACE_SHARING,
    PLACE_SUSPECT,
    PLACE_ADVICE,
    PLACE_VERDICT,
    PLACE_WARNING,
    PLACE_FUNCTION, /* by one of its stack frames */
    PLACE_SITE,     /* stands for its source line */
    PLACE_SLICE,
    PLACE_FRAMES,
    PLACE_SLOW_FRAME,
};

struct place {
    enum place_kind kind;
    int32_t index;  /* in the profile's list of that kind; for a member, of its type */
    int32_t member; /* only for PLACE_MEMBER */
};

static inline struct place place_at(enum place_kind kind, int32_t index) {
    return (struct place){kind, index, 0};
}
