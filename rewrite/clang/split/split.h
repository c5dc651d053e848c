/* Moves members into other structs. The first struct keeps the type's name and is called hot here,
 * the others cold. Each way of joining them either covers every use or refuses. */
#pragma once
#include "rewrite/clang/edits/body.h"
#include "rewrite/clang/edits/lists.h"
#include "rewrite/clang/edits/style.h"

struct split {
    const struct program *program;
    const struct target *target;
    const struct pins *pins;
    const struct body *body;
    const struct arrangement *arrangement;
    struct edits *edits;
};

/* Each array, and each pointer into one, gets a companion with the cold members. */
void split_into_arrays(const struct split *split);
/* In C, each object points at its cold members, which lie behind the objects of its block. */
void split_behind_pointer(const struct split *split);
/* In C++, each object owns them through a member that is copied and destroyed with it. */
void split_into_box(const struct split *split);

/* For that: what C++ does to such objects as C would, by malloc, memcpy and the like. */
void box_blocks(const struct split *split);

/* The struct that a member access goes to; 0 for all other nodes. */
uint32_t split_part_of(const struct split *split, const struct node *node);
/* How code anywhere names a struct: "struct EntityCold", "game::EntityCold". */
const char *split_type_name(const struct split *split, uint32_t part);
/* "cold" for EntityCold. */
const char *split_suffix(const struct split *split, uint32_t part);
/* The member that leads to the only cold struct. */
const char *split_member_name(const struct split *split);
/* Defines the cold structs after the type. */
void split_define_parts(const struct split *split, bool needs_tag);

enum fate { FATE_FREED = 1, FATE_COPIED = 2, FATE_KEPT = 4 };
/* What may be done with the object behind a pointer that loses its type here. */
unsigned split_fate_of(const struct split *split, const struct node *exit);
/* For the ways of splitting that must see every object made. */
void split_refuse_strays(const struct split *split);
/* Whether the untyped pointer is a new block from the C library, by way of wrappers or not. */
bool split_is_new_block(const struct split *split, const struct node *pointer);
/* Whether it can only be one to an object that exists. */
bool split_is_old_object(const struct split *split, const struct node *entry);
