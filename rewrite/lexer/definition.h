/* A struct's definition in source, split into statements. There is no preprocessor and no symbol
 * table: the names that the debug information gives tell members from types and macros. */
#pragma once
#include "core/base/error.h"
#include "rewrite/lexer/tokens.h"

enum visibility { VISIBILITY_PUBLIC, VISIBILITY_PROTECTED, VISIBILITY_PRIVATE };

enum statement_kind {
    STATEMENT_DATA,
    STATEMENT_FUNCTION, /* or a macro call */
    STATEMENT_LABEL,    /* "public:" */
    STATEMENT_DIRECTIVE,
    STATEMENT_OTHER, /* a nested type, an alias, a static member, an assertion */
};

/* Every int32_t here but `member` is the index of a token. */
struct declarator {
    int32_t first, last; /* "*next" in "struct node *prev, *next;" */
    int32_t name;        /* NONE for an anonymous struct or union, and for an unnamed bitfield */
    int32_t member;      /* set by definition_bind; NONE if it is not in the built type */
};

struct statement {
    enum statement_kind kind;
    int32_t first, last;
    int32_t type_body; /* the brace of a struct, union or enum that it defines, or NONE */
    uint32_t declarators, declarator_count;
    enum visibility visibility; /* in force after it */
    uint32_t region;            /* a member may only take the place of one in its own */
    bool conditional;           /* under #if or #[cfg] */
    bool continues;             /* its start may lie before a preprocessor line */
};

struct definition {
    const struct tokens *tokens;
    const struct type *type;
    int32_t keyword, open, close;
    enum visibility visibility; /* at its start */
    GArray *statements, *declarators;
};

/* The type's name as its definition spells it, without template arguments. */
char *definition_name(const struct type *type);

/* The keyword of the type's definition at its recorded line, or of the only one if no line is
 * recorded. */
bool definition_locate(const struct tokens *tokens, const struct type *type, int32_t *keyword,
                       GError **error);
/* Borrows the tokens and the type. */
struct definition *definition_parse(const struct tokens *tokens, const struct type *type,
                                    int32_t keyword);
void definition_free(struct definition *definition);
DEFINE_SCOPED(definition, definition_free)

static inline struct declarator *statement_declarator(const struct definition *definition,
                                                      const struct statement *statement,
                                                      uint32_t index) {
    return &g_array_index(definition->declarators, struct declarator,
                          statement->declarators + index);
}

/* Finds each member's declarator. It fails unless source and type have the same members, on the
 * same lines. With `compare_types`, their types must read the same too. */
bool definition_bind(struct definition *definition, bool compare_types, GError **error);

/* How every refusal of a stale source ends. */
#define CHANGED_SINCE_BUILD "the source has changed since the build; rebuild and record again"
