/* Which members of a type an access at some offset reads or writes. */
#pragma once
#include "analyzer/debug/data_type.h"
#include "core/arch/instruction.h"
#include "core/code/affine.h"

enum { LEAVES_MAX = 20, PATH_MAX_LENGTH = 160, RECORDS_PASSED_MAX = 12 };

/* What the instruction says of the data, which can tell a union's members apart. */
enum data_class { CLASS_ANY, CLASS_INTEGER, CLASS_FLOAT };

struct access_shape {
    uint32_t size;
    enum data_class class;
    uint64_t bits; /* the ones that it tests or changes, if it tells; else 0 */
    /* A bit for each byte that it loads in vain. The pattern repeats after `period` bytes. */
    uint32_t unused, period;
};

struct access_shape access_shape_of(const struct instruction *instruction);

/* An offset: a constant plus unknown multiples of some factors. */
struct displacement {
    int64_t constant;
    int count;
    int64_t factors[TERMS_MAX + 1];
    bool swept; /* one of them is a loop's step */
};

/* How a library type keeps the memory that it points to. */
enum storage { STORAGE_NONE, STORAGE_ARRAY, STORAGE_NODES, STORAGE_SHARED };

struct leaf {
    /* The struct that it is named in: the innermost array element, or base. NULL if there is none
     * of the user's, and then `path` continues the name of whatever led here. */
    const struct data_type *holder;
    char path[PATH_MAX_LENGTH]; /* ".pos.x", "[]" */
    const char *first_member;
    const struct data_member *member; /* the last that `path` names, or NULL */
    bool is_vptr;
    bool is_any_member;           /* some unknown part of the holder */
    const struct data_type *type; /* of what `path` names, or of its elements */
    uint64_t offset, size;        /* of that, in the holder */
    uint32_t element_size;
    uint64_t row_size;
    bool is_atomic;
    enum storage storage;
    const struct data_type *container; /* the library type that `storage` is of */

    const struct data_type *object;  /* the holder, or the class derived from it */
    uint64_t used_offset, used_size; /* what the access may touch, in the object */
    uint64_t bytes;                  /* its part of the access */
};

struct reading {
    int count;
    struct leaf leaves[LEAVES_MAX];
    uint64_t offset;        /* of the access in the first leaf's holder, with every index 0 */
    uint64_t object_offset; /* likewise in its object */
    const struct data_type *pointee; /* if the access reads just one pointer */
    bool indexed;                    /* the object is one of an array */
    bool exact;                      /* it starts at a scalar of its own size and class */
    bool varies;                     /* an index moves it within an array of the object */
    bool vague;                      /* raw bytes, or a union whose member cannot be told */
    int passed_count;
    const struct data_type *passed[RECORDS_PASSED_MAX]; /* the records on the way in */
};

/* With `in_array`, other objects of the type may lie beside this one. False if the access does not
 * fit the type: past its end, in its padding, or indexed where it has no array. */
bool reading_make(const struct data_type *type, bool in_array, const struct displacement *where,
                  const struct access_shape *shape, struct reading *reading);
/* Whether an indexed offset outside a struct is more likely in another of its kind than in a larger
 * struct around it. */
bool reading_may_be_beside(const struct data_type *type, const struct displacement *where);
bool reading_passes(const struct reading *reading, const struct data_type *record);

/* The same place in the first element of every array on the way. */
uint64_t offset_without_indices(const struct data_type *type, uint64_t offset);
