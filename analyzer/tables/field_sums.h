/* Sums some samples' memory cost by field. Emptying it takes no longer than filling it did. */
#pragma once
#include "analyzer/tables/tables.h"

struct field_sums {
    struct tables *tables;
    double *of_field;
    GArray *touched; /* int32_t: the fields with a sum */
    double memory;   /* with the unnamed cost */
    double all;      /* with the time that went to no access */
};

struct field_sums *field_sums_new(struct tables *tables);
void field_sums_free(struct field_sums *sums);
DEFINE_SCOPED(field_sums, field_sums_free)

/* Returns the sample's memory cost. */
double field_sums_add(struct field_sums *sums, uint32_t sample);
/* Puts the costliest of `touched` first. */
void field_sums_sort(struct field_sums *sums);
void field_sums_empty(struct field_sums *sums);
