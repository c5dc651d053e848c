/* How to tell from a thread's registers how far the loops around an instruction have got. */
#pragma once
#include "core/code/address_expression.h"
#include "core/code/decoded.h"

enum { COUNTERS_MAX = 4 };

/* Its value changes by `step` in each iteration. */
struct counter {
    uint64_t header;                 /* the loop's, as linked */
    struct address_expression value; /* impossible where no register holds it just now */
    struct address_expression step;
    uint8_t slot_size;         /* if not 0, `value` is the address of a stack slot that holds it */
    bool has_uncounted_inside; /* between it and the counter before, or the instruction */
    bool is_bounded;           /* it reaches 0 as the loop ends */
};

struct counters {
    uint64_t key;
    bool has_uncounted_outside;
    int count;
    struct counter all[]; /* innermost first; a loop that counts nothing is left out */
};

/* For a thread that is about to run the instruction at the address, or is in the call that returns
 * there. `known` is a table from counters_table_new, which keeps the answer. */
const struct counters *counters_at(struct decoder *decoder, GHashTable *known, uint64_t address,
                                   bool in_call);
GHashTable *counters_table_new(void);
