/* The places that go by the position of members: lists in braces, constructors' lists, and
 * structured bindings. */
#pragma once
#include "rewrite/clang/edits/arrangement.h"
#include "rewrite/clang/edits/edits.h"
#include "rewrite/clang/tree/elements.h"

/* Pins the members of those that cannot be edited. */
void lists_pin(struct pins *pins);
/* Makes them all follow a new order within one struct. */
void lists_reorder(const struct target *target, const struct arrangement *arrangement,
                   struct edits *edits);

/* Whether it is a list in braces of the target itself. */
bool is_target_list(const struct target *target, const struct node *node);
/* Whether it gives a value to a member of one of the other structs. */
bool list_fills_other_part(const struct target *target, const struct arrangement *arrangement,
                           const struct node *list);
/* A list in braces with only the members of one struct. `addition`, unless NULL, is the value of a
 * further member at its end, which is called `added_name`. */
const char *list_of_part(const struct target *target, const struct arrangement *arrangement,
                         const struct node *list, uint32_t part, const char *added_name,
                         const char *addition, struct edits *edits);
/* Replaces the list where it is spelled, in a macro too. */
void list_replace(const struct target *target, const struct node *list, const char *text,
                  struct edits *edits);
/* The value that a member gets if a list leaves it out. */
const char *list_default(const struct target *target, int32_t member, const struct file *source,
                         struct edits *edits);

/* Whether it is a structured binding that takes the target apart by position. */
bool is_target_binding(const struct target *target, const struct node *node);
/* The names for one struct's members. */
const char *bindings_of_part(const struct arrangement *arrangement, const struct node *node,
                             uint32_t part);
/* Leaves the names for the first struct, in their order. `addition`, unless NULL, follows. */
void bindings_write(const struct arrangement *arrangement, const struct node *node,
                    const char *addition, struct edits *edits);

/* A member's entry in a constructor's list, as in "size(0)". */
struct span constructor_entry(const struct element *element);
/* Leaves the entries of the first struct, in their order. `addition`, unless NULL, follows. */
void constructor_write(const struct target *target, const struct arrangement *arrangement,
                       const struct node *constructor, const char *addition, struct edits *edits);
