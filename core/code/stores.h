/* The plain stores that an instruction may be waiting for. */
#pragma once
#include "core/code/address_expression.h"

enum { EARLIER_STORES_MAX = 4 };

struct earlier_stores {
    size_t count;
    struct address_expression addresses[EARLIER_STORES_MAX]; /* by the registers after it */
    bool reaches_entry;                                      /* so the caller's may count too */
};

/* Those that always run before it, with no call or atomic instruction in between. */
struct earlier_stores stores_before(const struct function *function, int32_t instruction);
