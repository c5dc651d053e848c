/* What follows from the facts about one stream. */
#pragma once
#include "core/profile/profile.h"

/* Whether it goes through memory in order, by its code or by its sampled addresses. */
bool stream_is_ordered(const struct stream *stream);
/* Whether there are addresses enough to trust its footprint, and its cost is not contention. */
bool stream_is_judged(const struct profile *profile, const struct stream *stream);
/* The bytes from one element that a strided stream visits to the next; else 0. */
uint64_t stream_step(const struct stream *stream);
/* Its costliest field, or NULL. */
const struct field *stream_field(const struct profile *profile, const struct stream *stream);
/* The field that supplies its index or link, or NULL. */
const struct field *stream_via(const struct profile *profile, const struct stream *stream);
/* Whether it reaches its elements through loaded pointers, and not by an index. */
bool stream_follows_pointers(const struct profile *profile, const struct stream *stream);
/* Whether it runs along each of many arrays, whose pointers an outer loop reads in order. */
bool stream_is_nested(const struct profile *profile, const struct stream *stream);
/* False where counted misses, or huge pages, overrule the number of pages that it touches. */
bool stream_may_miss_tlb(const struct profile *profile, const struct stream *stream);
/* Whether a chase chooses among several links, or may do so for all that is known. */
static inline bool stream_is_tree(const struct stream *stream) {
    return stream->order == ORDER_CHASE && !stream->has_one_link;
}
