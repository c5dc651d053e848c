/* A program's struct as the profile keeps it: enough to draw it, rearrange it and write it out. */
#pragma once
#include "core/base/list.h"

#include <stdbool.h>
#include <stdint.h>

enum language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_RUST, LANGUAGE_GO };

struct source_line {
    const char *file; /* absolute where the debug information allows; "" if unknown */
    uint32_t line;
};

enum member_kind {
    MEMBER_DATA,
    MEMBER_FLEXIBLE, /* a trailing array of no fixed length; its size is 0 */
    MEMBER_BASE,
    MEMBER_VIRTUAL_BASE, /* its offset is not fixed, and is given as the end of the other members */
    MEMBER_VPTR,
};

/* How a member might be made smaller. */
enum slack {
    SLACK_NONE,
    SLACK_SIGNED, /* an integer that has 64 bits without asking for them, as long has */
    SLACK_UNSIGNED,
    SLACK_VARIANTS, /* a union or the like, as large as its largest case */
};

struct member {
    const char *name; /* "" for an anonymous struct or union; the type's name for a base */
    /* In the type's language, without a terminator or _Alignas: "char name[64]",
     * "unsigned int dirty : 1", "union { int a; float b; }", "position: Vec3",
     * "hits sync/atomic.Int64". */
    const char *declaration;
    enum member_kind kind;
    uint64_t offset, size;   /* a bitfield: the bytes that its bits lie in */
    uint32_t align;          /* in an unpacked struct, with declared_align applied */
    uint32_t declared_align; /* 0 unless the source asks for more than the natural one */
    uint32_t bit_offset;     /* from `offset` */
    uint32_t bit_size;       /* 0 unless a bitfield */
    uint32_t unit_size;      /* a bitfield: the size of its declared type */
    uint32_t line;
    double share; /* of all memory cost, for the fields within it */
    enum slack slack;
};

enum type_kind { TYPE_STRUCT, TYPE_CLASS, TYPE_UNION };

struct type {
    const char *name;       /* as field names spell it: "game::Entity" */
    const char *short_name; /* without its scope: "Entity" */
    enum type_kind kind;
    enum language language;
    bool typedef_only; /* C: it has no tag, and `name` is its typedef */
    bool packed;
    bool library; /* declared in a system header or a standard library: not the user's to edit */
    uint64_t size;
    uint32_t align;
    uint32_t declared_align;
    struct source_line declared;
    const char *build_folder;    /* where the compiler ran */
    const char *unit_file;       /* what it was compiling; "" if unknown */
    LIST(struct member) members; /* by offset */
    double share;
};
