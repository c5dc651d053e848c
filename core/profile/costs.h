/* Where the memory cost went: by field, by instruction and by loop.
 * A `share` is a part of all memory cost, named or not. A double that is unknown is NAN. */
#pragma once
#include "core/arch/instruction.h"
#include "core/machine/geometry.h"
#include "core/profile/types.h"

enum { COUNT_UNKNOWN = -1 };

/* From hardware these count sampled loads, and are not rates. */
struct misses {
    int64_t l1, l2, llc, tlb, hitm, conflict;
};

/* For the whole run: modelled from the timer, samples times their periods from hardware, and the
 * counts themselves from sim. */
struct estimates {
    double l1, l2, llc, tlb, hitm;
};

static inline void estimates_add(struct estimates *sum, struct estimates more, double part) {
    *sum = (struct estimates){sum->l1 + part * more.l1, sum->l2 + part * more.l2,
                              sum->llc + part * more.llc, sum->tlb + part * more.tlb,
                              sum->hitm + part * more.hitm};
}

/* How a name was found. */
enum evidence { EVIDENCE_ADDRESS, EVIDENCE_FLOW, EVIDENCE_CALLER, EVIDENCE_NEIGHBOUR };

enum field_kind {
    FIELD_MEMBER,    /* Entity.pos.x, Stats.buckets[]: bytes of `type` itself */
    FIELD_BEHIND,    /* Particles.x[], a map's nodes: memory that a member of `type` leads to */
    FIELD_VARIABLE,  /* ticks, grid[], out[]: a global, or memory behind a named pointer */
    FIELD_LOCAL,     /* a variable in a stack frame */
    FIELD_ALLOCATOR, /* the allocator's own headers and lists, by what it was called for */
};

/* What a field, or each of its elements, holds, where advice depends on that. */
enum content {
    CONTENT_OTHER,
    CONTENT_FLOATING,
    CONTENT_POINTER, /* a smart one, an iterator or a container too */
    CONTENT_LINK,    /* one plain pointer to another struct of the field's own type */
    CONTENT_SHARED_LOCK,
    CONTENT_SPIN_LOCK,
    CONTENT_REFERENCE_COUNT,
};

struct field {
    const char *name;
    const char *target; /* the name of `type`, or else of the variable */
    enum field_kind kind;
    int32_t type;             /* or NONE */
    int32_t member;           /* the member of `type` that holds it, or NONE */
    uint64_t offset, size;    /* within `type` or the variable */
    uint32_t element_size;    /* of an array's elements; else 0 */
    uint64_t row_size;        /* of a multi-dimensional array's rows; else 0 */
    const char *element_type; /* "float": the type of the field, or of its elements */
    bool is_lock;             /* a mutex or the like */
    bool is_atomic;
    bool is_atomic_qualified; /* by C's _Atomic, which `element_type` leaves out */
    enum content content;
    enum language language;
    struct source_line declared;
    const char *declaration;  /* a variable's, like a member's; else "" */
    const char *build_folder; /* a variable's; else "" */
    const char *unit_file;    /* likewise */

    double share;
    double read_share, write_share; /* parts of `share`; an update counts as a write */
    int64_t reads, writes;          /* samples; accesses from sim */
    double latency;                 /* hardware: mean cycles of its loads */
    struct misses misses;
    struct estimates estimated;
    enum level served_from;
    enum evidence evidence; /* for most of its cost */
    LIST(int32_t) sites;    /* costliest first */
};

/* `Type.<any>`: the struct is known, but not the member. */
static inline bool field_is_any_member(const struct field *field) {
    return field->kind == FIELD_MEMBER && field->type != NONE && field->member == NONE;
}

/* An instruction that memory cost was found at, or the call through which a library incurred it. */
struct site {
    const char *module;
    const char *build_id;
    uint64_t address; /* as linked */
    const char *function;
    struct source_line source; /* the innermost line that is not a library's */
    const char *instruction;
    uint8_t access; /* enum access */
    enum write_kind write_kind;
    int32_t loop; /* or NONE */
    double share;
    int64_t samples;
    LIST(struct site_part {
        int32_t field; /* NONE for the unnamed part */
        double share;
    })
    parts;
};

/* Memory cost without a name, by cause. */
struct unnamed {
    const char *module;
    const char *reason; /* "no debug information", "JIT code", "type not found", ... */
    double share;
};

/* Time in the allocator and in page faults, by the data that caused it. Parts of the whole run. */
struct allocation {
    const char *target;   /* "" if only the code is known */
    const char *function; /* where most of that time began */
    struct source_line source;
    double allocator_share, fault_share;
    double faults;
    /* Of those two: the time that goes to giving pages back, and to faulting them in again. */
    double refault_share;
    double user_share; /* of the allocator's, what is not the kernel's */
    bool is_users;     /* the call is in the user's own code */
    bool is_buffer;    /* an array, a string or a vector, and not single objects */
    int32_t type;      /* of the objects, or NONE */
    enum language language;
};

/* How an address moves from one iteration of a loop to the next. */
enum order {
    ORDER_UNKNOWN,
    ORDER_INVARIANT,
    ORDER_STRIDED,  /* by `stride` bytes: sequential if that is `elements_per_iteration` elements */
    ORDER_RANDOM,   /* by a computed index */
    ORDER_INDIRECT, /* by an index or pointer read from a strided stream, so known ahead */
    ORDER_DEPENDENT, /* by an index that this stream's previous access loaded */
    ORDER_CHASE,     /* by a pointer that this stream's previous access loaded */
};

/* A field that a loop or its callees use on a path that runs, with or without a sample on it. */
struct use {
    int32_t field;
    uint64_t offset, size; /* within the stream's element */
    uint8_t access;        /* enum access */
    double weight;         /* the part of the iterations that use it */
};

/* Where a stream's elements live. */
enum residence {
    RESIDENCE_UNKNOWN,
    RESIDENCE_ARRAY,
    RESIDENCE_POOL,     /* side by side in several blocks, or in an arena among other things */
    RESIDENCE_SEPARATE, /* each in an allocation of its own */
    RESIDENCE_STATIC,
    RESIDENCE_STACK,
};

/* A class that the elements were found to be, by their vtables. */
struct dynamic_type {
    const char *name;
    double part;
};

/* One loop's accesses to the elements of one array, list or object. */
struct stream {
    const char *target;
    int32_t type; /* of the elements; NONE for scalars, whose one use has the field */
    uint64_t element_size;
    /* The code or the addresses show an array of them. If not, each may be an allocation of its
     * own, or the header of something larger. */
    bool in_array;
    /* A search along a chain that an index picks, as in a hash table: it has no order of use. */
    bool is_lookup;
    bool has_one_link; /* so a chase is of a list; if not, it may choose its way through a tree */
    enum order order;
    int64_t stride;                  /* ORDER_STRIDED: bytes an iteration; 0 if unknown */
    uint32_t elements_per_iteration; /* above 1 in unrolled and vectorised loops */
    int64_t outer_stride;  /* bytes an iteration of the enclosing loop; 0 if unknown or none */
    int32_t index;         /* streams of a loop with the same number share their index */
    int32_t via;           /* the field that supplies the index or the link, or NONE */
    LIST(struct use) uses; /* by offset */

    double share;
    int64_t addresses; /* sampled addresses behind the estimates below */
    double footprint;  /* bytes of the distinct lines touched */
    double footprint_low, footprint_high;
    double pages; /* distinct pages touched */
    double span;  /* bytes from the lowest to the highest address, without the far outliers */
    /* The address of every element, modulo the greatest divisor of its size and the line's;
     * NONE if that varies. */
    int32_t phase;
    /* By successive samples: 0.5 if the elements are visited in no order, near 1 if by address. */
    double in_order;
    double lines_per_element;
    double line_use; /* bytes used, of those fetched */
    enum level served_from;
    struct misses misses;
    struct estimates estimated;
    int64_t accesses; /* sim; else COUNT_UNKNOWN */

    int64_t traced; /* addresses from bursts, which are true and in order */
    double reuse;   /* the part of those whose line was among the last few */
    enum residence residence;
    uint32_t alignment; /* that every element has, up to a page; 0 if unknown */
    const char *owner; /* the member or variable that holds the elements, or leads to them; or "" */
    LIST(struct dynamic_type) dynamic_types; /* commonest first */

    double hot_part;  /* of its accesses, those that go to a small part of its lines */
    double new_pages; /* the part of the traced addresses whose page was not among the last few */
    /* ORDER_STRIDED: the pointer, read in order by the enclosing loop, that each run starts at. Or
     * NONE. */
    int32_t outer_via;
    uint64_t index_bytes; /* that one step of `index` covers, which may be several elements */
};

enum code_shape { CODE_SCALAR, CODE_PACKED, CODE_GATHER };

/* What holds a loop back. */
enum bound { BOUND_UNKNOWN, BOUND_NEITHER, BOUND_LATENCY, BOUND_BANDWIDTH };

/* An innermost loop, or the part of a function that is in no loop. */
struct loop {
    const char *function;
    struct source_line source;
    enum language language;
    bool is_loop;
    double share;
    double run_share;         /* of the whole run, its arithmetic included; NAN from hardware */
    uint32_t instructions;    /* in its body */
    uint32_t arithmetic;      /* of those, the ones that compute on loaded data */
    uint32_t carried_latency; /* loop-carried, in cycles, loads aside */
    uint64_t trips; /* iterations each time it is entered, where the code fixes that; else 0 */
    bool calls;
    bool prefetches;
    enum code_shape shape;
    uint32_t threads;
    LIST(struct stream) streams; /* costliest first */

    /* For each thread. */
    double ns_per_iteration;
    bool rate_is_measured;   /* by its own counter, not by that of a loop around it */
    double bytes_per_second; /* fetched into L1 */
    double bandwidth;        /* what this machine was measured to reach for as much data */
    enum bound bound;

    double iterations;  /* in the whole run */
    double usual_trips; /* iterations each time it is entered, by the code or as counted */
    /* It hands loaded data on to the next iteration, other than to add it up. */
    bool is_order_dependent;
};
