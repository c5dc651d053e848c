/* Names an access from the types that flow to its address. */
#pragma once
#include "analyzer/naming/routine.h"

struct flow_query {
    struct routine *routine;
    struct names *names;
    int32_t instruction;
    struct access_shape shape;
    bool for_library; /* the access is a library routine's, made for this code */
    int64_t spread;   /* the access may lie any multiple of this from the address */
};

struct flow_answer {
    const struct label *label;       /* NULL if it has no name */
    const struct data_type *pointee; /* if the access is of one pointer */
    const struct name *owner;        /* the field that the address came from, or NULL */
    bool typed;                      /* the type at the address is known, with a name or not */
};

struct flow_answer flow_name(const struct flow_query *query, const struct affine *address);
/* For accesses somewhere at or after the address, as a copy makes. NULL if they have no name. */
const struct label *flow_name_range(const struct flow_query *query, const struct affine *address);
