/* Builds the profile's types, fields and sites from a cost table. */
#pragma once
#include "analyzer/attribution/cost_table.h"

struct tables {
    struct profile *profile;
    const struct cost_table *cost_table;
    struct geometry usable;    /* see speeds_usable_geometry */
    GHashTable *first_touches; /* for each target, the lines that have been counted as such */
    double weight;             /* all memory cost */
    GArray *types, *fields, *sites;
    GPtrArray *field_names;                                  /* the struct name of each field */
    GHashTable *type_indices, *field_indices, *site_indices; /* each holds the index plus 1 */
};

/* With everything that has a cost, in order. */
struct tables *tables_new(struct profile *profile, const struct cost_table *cost_table);
void tables_free(struct tables *tables);
DEFINE_SCOPED(tables, tables_free)

/* Each adds a row without cost if there is none yet. */
int32_t tables_type(struct tables *tables, const struct data_type *record);
int32_t tables_field(struct tables *tables, const struct name *name);
/* NONE if it has no row. */
int32_t tables_site(const struct tables *tables, const struct code_site *site);

/* Hands the rows to the profile. */
void tables_finish(struct tables *tables);

double tables_share(const struct tables *tables, double weight);
/* Unknown where the run's source cannot count them. */
struct misses tables_misses(const struct tables *tables, const struct cost *cost);
/* From the timer they start at 0, for the loops to add to. */
struct estimates tables_estimates(const struct tables *tables, const struct cost *cost);
/* The level that the source blames most; LEVEL_UNKNOWN if it tells none. */
enum level cost_level(const struct cost *cost);

/* For the files that fill the tables. */
void tables_add_fields(struct tables *tables);
void tables_add_sites(struct tables *tables);
