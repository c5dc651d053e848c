/* A type as memory sees it, without typedefs or qualifiers. It lives as long as its debug_info.
 * What a pointer points to and what a record holds are read when first asked for. */
#pragma once
#include "analyzer/debug/debug_info.h"

/* A larger size is taken for damage. */
#define TYPE_SIZE_MAX ((uint64_t)1 << 47)

enum data_kind { DATA_VOID, DATA_SCALAR, DATA_POINTER, DATA_ARRAY, DATA_RECORD };

struct data_member {
    const char *name; /* NULL for a base, or an anonymous struct or union */
    Dwarf_Die die;
    enum member_kind kind;
    const struct data_type *type;
    uint64_t offset, size;
    uint32_t bit_offset, bit_size;
    bool is_atomic;
    bool is_variant; /* one case of a Rust enum; it overlaps the others */
};

struct data_type {
    enum data_kind kind;
    struct debug_info *info;
    Dwarf_Die die;
    uint64_t size; /* 0 if unknown */
    bool floating;

    const struct data_type *element; /* an array's */
    uint64_t count;                  /* 0 if it has no fixed length */

    const char *name; /* a record's, qualified; NULL if it has none */
    bool is_union;
    bool internal;   /* a standard library's own: its members mean nothing to the user */
    bool incomplete; /* only declared */

    const struct data_type *target;
    bool members_read;
    LIST(struct data_member) members;
};

/* The type that the entry is, and the type that it has. Never NULL: void if unknown. */
const struct data_type *data_type_read(struct debug_info *info, Dwarf_Die *type);
const struct data_type *data_type_of(struct debug_info *info, Dwarf_Die *owner);
void data_type_free(void *type);

const struct data_type *data_type_target(const struct data_type *pointer);
/* Reads the members, by offset, and returns the record. */
const struct data_type *data_type_opened(const struct data_type *record);
/* A template's type argument, counted from 0; or NULL. */
const struct data_type *data_type_argument(const struct data_type *record, int number);
/* Whether it ends in an array that may run on past its size. */
bool data_type_open_ended(const struct data_type *type);
/* The same record, though perhaps read from another unit. */
bool data_type_same(const struct data_type *a, const struct data_type *b);

static inline bool data_type_is_tuple(const struct data_type *type) {
    return type->internal && type->name[0] == '(';
}

static inline bool data_type_is_users(const struct data_type *type) {
    return type->kind == DATA_RECORD && !type->internal;
}
