/* Makes the memory of over-aligned objects as aligned as they are. */
#pragma once
#include "rewrite/clang/edits/edits.h"
#include "rewrite/clang/uses/pins.h"

/* Rewrites every allocation of the target and of what holds it, or else refuses. */
void align_allocations(const struct pins *pins, uint32_t align, struct edits *edits);
/* aligned_alloc wants a multiple of its alignment, which the target's size may no longer give.
 * `size` is the new one, or 0 if that is not known. */
void round_allocations(const struct pins *pins, uint64_t size, struct edits *edits);
/* The text of an argument, rounded up if it is such a size. */
const char *rounded_size(const struct node *argument, const char *text);
/* Whether the size is a product with the size of the target, or of something that holds it. */
bool is_whole_objects(const struct target *target, const struct node *size);
/* The name of the function that is called, with its "std::". */
struct span callee_span(const struct node *call);
/* The same as align_allocations, for one origin. `is_multiple` if its size is sure to be a multiple
 * of the alignment. */
void align_origin(const struct origin *origin, uint32_t align, bool is_multiple, const char *what,
                  struct edits *edits);
