/* The class of an object, from the symbol of its vtable. */
#pragma once
#include "analyzer/attribution/rates.h"
#include "analyzer/debug/data_type.h"

struct dynamic_class {
    struct linked_address vtable;
    char *name;                   /* NULL if the address is no vtable's */
    const struct data_type *type; /* or NULL */
};

GHashTable *dynamic_classes_new(void);
/* NULL if no vtable is known there. The table keeps it. */
const struct dynamic_class *dynamic_class_at(GHashTable *classes, struct linked_address vtable);

/* Where `base` lies in `derived`, which may be the same class; or -1. */
int64_t base_offset_in(const struct data_type *derived, const struct data_type *base);
