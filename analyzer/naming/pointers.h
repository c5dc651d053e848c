/* What is known of the values that an address is made from: their types, and whose they are. */
#pragma once
#include "analyzer/naming/flow.h"
#include "analyzer/naming/variants.h"

/* The hint that a symbol's own definition gives, or NULL. */
struct hint *pointer_definition(const struct flow_query *query, int32_t symbol);
/* Empty while the same hint is being read, which ends the cycles of linked structures. */
struct pointer pointer_of_hint(const struct flow_query *query, struct hint *hint);
struct variable pointer_variable(const struct routine *routine, Dwarf_Die die);

/* What the word at an offset in a variable, or in the struct that it points to, says. The variable
 * is NULL for the latter. */
struct pointer pointer_in(const struct flow_query *query, const struct data_type *type,
                          uint64_t offset, const struct variable *variable);

/* The user's variable whose value an instruction spills to the stack or reloads; or NULL. */
const struct label *pointer_spilled(const struct flow_query *query);

/* The field that leads to the memory at the address, or NULL. */
const struct name *pointer_owner(const struct flow_query *query, const struct variants *variants);
/* The same, also where that memory holds structs, which are named by their own type. */
const struct name *pointer_holder(const struct flow_query *query, const struct variants *variants);
