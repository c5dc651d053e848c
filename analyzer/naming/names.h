/* Spells the names of fields, and keeps one copy of each. */
#pragma once
#include "analyzer/naming/reading.h"
#include "core/profile/costs.h"

struct variable {
    const char *name;
    struct debug_info *info; /* NULL for a bare symbol */
    Dwarf_Die die;
    bool local;
};

struct name {
    int32_t id; /* counted from 0 */
    const char *text, *target;
    enum field_kind kind;
    struct leaf leaf;         /* the member that it is, or lies behind */
    struct variable variable; /* if that has no holder */
    int pointers_followed;    /* from that member or variable */
    const struct data_type *element;
    uint32_t element_size;
    uint64_t row_size;
    const struct data_type *nodes_of; /* the container, if it names that one's nodes */
    const char *stem;                 /* what the names of things behind it begin with */
};

struct label_part {
    const struct name *name;
    double weight;         /* the parts add up to 1 */
    uint64_t offset, size; /* what the access may touch, in the object */
};

/* The names of one access. */
struct label {
    const struct data_type *object; /* the struct that the access lies in, or NULL */
    uint64_t offset, object_offset; /* as in a reading */
    bool indexed, varies, vague;
    bool offset_unknown;
    bool weak; /* named only after a local variable, so a caller may know better */
    int count;
    struct label_part parts[];
};

struct names;

struct names *names_new(void);
void names_free(struct names *names);
size_t names_count(const struct names *names);

/* Two structs of one name are told apart by their source file. */
const char *names_of_type(struct names *names, const struct data_type *record);

/* What leads to a reading's root: the variable that it is, or the field that points to it. Leaves
 * without a holder need one of them; if they have neither, the result is NULL. */
const struct label *names_label(struct names *names, const struct reading *reading,
                                const struct variable *variable, const struct name *owner);
/* Memory of no known type behind a field. */
const struct label *names_label_behind(struct names *names, const struct name *owner);
/* Some unknown part of a struct, as in a memcpy of many. */
const struct label *names_label_whole(struct names *names, const struct data_type *record);
/* A variable of no known type. */
const struct label *names_label_symbol(struct names *names, const struct variable *variable,
                                       uint64_t size);
/* The allocator's own memory, as it is used for one caller. */
const struct label *names_label_allocator(struct names *names, const char *text);

bool name_is_weak(const struct name *name);
