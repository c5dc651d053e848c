/* A function with its values, and with what its debug information says about them. */
#pragma once
#include "analyzer/debug/modules.h"
#include "analyzer/naming/names.h"
#include "core/code/values.h"

enum { HINT_TRIES_MAX = 3 };

enum hint_kind {
    HINT_VALUE,    /* the affine expression is the value of a variable, or of a word of it */
    HINT_OBJECT,   /* the affine expression is a variable's address */
    HINT_INDIRECT, /* the word at the affine expression holds a variable's address */
    HINT_MOVED,    /* instruction `first` loads or stores the affine expression */
    HINT_RESULT,   /* instruction `first` is a call that returns it */
    HINT_ARGUMENT, /* the function was entered with it, but no parameter says so */
};

/* What a word of memory or a variable says of the address that it holds. */
struct pointer {
    const struct data_type *pointee; /* or NULL */
    const struct name *owner;        /* the field that holds it, or NULL */
    bool to_one;                     /* a reference, which cannot be stepped */
    Dwarf_Die referent; /* the variable that lies at the address; its `addr` is NULL if unknown */
};

struct hint {
    enum hint_kind kind;
    struct affine affine;
    int64_t spread; /* HINT_VALUE: plus some multiple of this, which the location does not tell */
    int32_t first, last; /* the instructions that it is stated for */
    Dwarf_Die variable;
    uint32_t piece;  /* the word's offset in the variable, or in the access */
    uint16_t depth;  /* of the variable's scope */
    bool for_a_time; /* HINT_OBJECT: others use that memory before and after */
    bool captured;   /* the variable belongs to the code around an OpenMP body */
    enum { HINT_UNREAD, HINT_BEING_READ, HINT_READ } state;
    int tries;
    struct pointer pointer;
};

struct routine {
    uint64_t start;
    struct module_files *module;
    struct function *function;
    struct values *values;
    Dwarf_Die die;      /* its `addr` is NULL without debug information */
    bool has_variables; /* the hints hold what the entry says of them */
    /* If several functions were folded into this code: it as each of them, with that one's hints.
     * Else NULL. They share its function and values. */
    GPtrArray *views;
    GPtrArray *hints;
    GHashTable *hints_by_symbol; /* GPtrArray of the hints that have that symbol with factor 1 */
    GHashTable *call_origins;    /* the callee's entry, by return address */
    int depth;                   /* of the questions being answered */
};

/* NULL if no function is known there. The module keeps it. */
struct routine *routine_at(struct module_files *module, uint64_t address);

/* Folded code as the function that a call or jump names. Else, or if it names none, the routine. */
struct routine *routine_as_called(struct routine *routine, struct routine *caller, int32_t call);

void routine_add_hint(struct routine *routine, const struct hint *hint);
/* May be NULL. */
GPtrArray *routine_hints(const struct routine *routine, int32_t symbol);
/* The debugging entry of the function that an instruction calls. */
bool routine_callee(struct routine *routine, int32_t call, Dwarf_Die *callee);
