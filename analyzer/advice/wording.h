/* Phrases and pieces of code that several kinds of advice use. All of it belongs to the profile. */
#pragma once
#include "core/profile/profile.h"

/* "the loop in integrate (physics.c:38)", or the function's name alone where there is no loop. */
const char *phrase_loop(struct profile *profile, const struct loop *loop);
/* The same, to open a sentence. */
const char *phrase_opening(struct profile *profile, const struct loop *loop);
/* "a", "a and b", "a, b and c", and past a few, "a, b, c and 4 more". Repeats are left out. */
const char *phrase_list(struct profile *profile, GPtrArray *names);
/* "48 MB, more than the 32 MB last-level cache" */
const char *phrase_footprint(struct profile *profile, double bytes);
/* "1 line", "0.38 lines" */
const char *phrase_lines(struct profile *profile, double lines);

/* As a declaration spells it: "struct Entity", "game::Entity". */
const char *spell_type(struct profile *profile, const struct type *type);
/* The type of a field, or of its elements. */
const char *spell_field_type(struct profile *profile, const struct field *field);
/* The type of a stream's elements. */
const char *spell_element(struct profile *profile, const struct stream *stream);
/* "long count", "count: i64" or "count int64" */
const char *spell_member(struct profile *profile, const char *type, const char *name,
                         enum language language);
/* A lower-case identifier from the last part of a name. */
const char *spell_name(struct profile *profile, const char *name);

enum snippet {
    SNIPPET_ALIGNED_ALLOCATION,
    SNIPPET_PARALLEL_ARRAYS,
    SNIPPET_PADDED_SLOT,
    SNIPPET_SHARDS,
    SNIPPET_CACHED_COPY,
    SNIPPET_CHUNKS,
    SNIPPET_TILES,
    SNIPPET_PITCH,
    SNIPPET_RELINK,
    SNIPPET_ARRAY,
    SNIPPET_SORT_POINTERS,
    SNIPPET_PREFETCH,
    SNIPPET_HUGE_PAGES,
    SNIPPET_HUGE_HEAP,
    SNIPPET_FLAT_ROWS,
    SNIPPET_SORT_ITEMS,
    SNIPPET_BOXED_CASE,
    SNIPPET_POOL,
    SNIPPET_POOLED_CONTAINER,
    SNIPPET_ARENA,
    SNIPPET_KEPT_BUFFER,
    SNIPPET_COUNT,
};

/* What a snippet's $T, $N, $M and $A stand for. */
struct blanks {
    const char *type, *name, *member;
    uint64_t amount;
    uint64_t before, after; /* Go's padding: $B words and $P bytes */
    const char *key;        /* $K: ".entity", or "" for the element itself */
    const char *links;      /* $L: "&node->next, &node->prev" */
};

/* Code that compiles wherever the type is declared. */
const char *snippet_fill(struct profile *profile, enum snippet snippet, enum language language,
                         struct blanks blanks);
