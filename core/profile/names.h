/* A profile's enumerations as the JSON spells them. NULL stands for an unknown value. */
#pragma once
#include "core/profile/profile.h"

const char *source_name(enum source source);
const char *transport_name(enum transport transport);
const char *language_name(enum language language);
const char *type_kind_name(enum type_kind kind);
const char *member_kind_name(enum member_kind kind);
const char *field_kind_name(enum field_kind kind);
const char *evidence_name(enum evidence evidence);
const char *order_name(enum order order);
const char *residence_name(enum residence residence);
const char *bound_name(enum bound bound);
const char *code_shape_name(enum code_shape shape);
const char *sharing_kind_name(enum sharing_kind kind);
const char *speedup_basis_name(enum speedup_basis basis);
const char *seen_name(enum seen seen);
/* "read", "write", "update" or "atomic", for a set of enum access. */
const char *access_name(uint8_t access);

/* How each kind of figure was come by: "measured", "estimated" or "simulated". */
struct provenance {
    const char *share;
    const char *served_from;
    const char *misses; /* NULL where the source has none */
    const char *footprint;
    const char *estimated; /* of struct estimates */
};
const char *faults_provenance(const struct run *run);
const char *rate_provenance(const struct run *run, const struct loop *loop);
struct provenance provenance_of(enum source source);
