/* Copies one parsed unit into the program. Only this folder sees libclang. */
#pragma once
#include "rewrite/clang/tree/tree.h"

#include <clang-c/Index.h>

struct reader {
    struct program *program;
    CXTranslationUnit unit;
    const char *defines;       /* units with the same macros read a header alike */
    const char *const *wanted; /* the standard library is entered only for types with these names */
    GHashTable *sources, *types, *symbols; /* by libclang's handles */
    GArray *instances;                     /* cursors that wait to be copied or searched */
};

struct reader *reader_new(struct program *program, CXTranslationUnit unit);
void reader_free(struct reader *reader);
DEFINE_SCOPED(reader, reader_free)

const char *reader_string(CXString string);
/* Whether the key is new to the program. */
bool reader_is_first(struct reader *reader, const char *key);

struct file *reader_source(struct reader *reader, CXFile file);
/* Where the token is spelled: for one from a macro, in the macro's definition. */
struct spot reader_spot(struct reader *reader, CXSourceLocation location);
struct span reader_span(struct reader *reader, CXSourceRange range);
/* A file that the unit includes or is, without reading a system header. NULL for those. */
struct file *reader_own_source(struct reader *reader, CXFile file);

const struct ctype *reader_type(struct reader *reader, CXType type);
/* NULL unless the cursor declares a variable, a field, a function or an enumerator. */
struct symbol *reader_symbol(struct reader *reader, CXCursor cursor);
bool cursor_is_function(CXCursor cursor);
/* Whether it lies in the namespaces of the standard library. */
bool cursor_is_std(CXCursor cursor);

/* Adds the unit's declarations, and the instances of templates that they use. */
void reader_copy_unit(struct reader *reader);
/* These two are for each other: copying notes instances, which are then copied in turn. */
void reader_copy(struct reader *reader, CXCursor cursor, bool is_instance);
void reader_note_instance(struct reader *reader, CXCursor function);

/* Sets `op`, once the node's children are there. */
void node_find_operator(struct node *node);
