/* Recovers an instruction's memory accesses from its IR. Valgrind spells an update as a load and a
 * store, and some vector operands as one load for each lane; here each is one access again. */
#pragma once
#include "probe/sources/sim/tool/valgrind.h"

#include <stdbool.h>
#include <stdint.h>

/* An address as a temporary, or IRTemp_INVALID, plus a constant. */
struct place {
    IRTemp base;
    int64_t offset;
};

struct ir_access {
    IRExpr *address;
    IRExpr *guard; /* NULL if it always happens */
    struct place place;
    uint16_t size;
    uint8_t access;  /* enum access */
    uint64_t pushed; /* the constant that it stores, or 0 */
};

/* Call it for each statement of a block in turn. `places` has room for each temporary. */
bool ir_access_of(const IRTypeEnv *types, const IRStmt *statement, struct place *places,
                  struct ir_access *access);
/* Makes `earlier` cover `later` too, if both are parts of one access. */
bool ir_access_merge(struct ir_access *earlier, const struct ir_access *later);
