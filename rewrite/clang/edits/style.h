/* New code in the manner of the code around it. */
#pragma once
#include "rewrite/clang/edits/edits.h"

/* The blanks that start the line, and one more level of them as the file has it. */
const char *indentation(struct file *source, uint32_t offset);
const char *indentation_step(struct file *source);
/* A line break and the line's indentation, or a space where more follows on the line. */
const char *separator_after(struct span span);

/* The stem and the suffix, joined in the stem's own case, and unlike any name in the project. */
const char *new_name(const struct program *program, const char *stem, const char *suffix);
/* "_Alignas(64)", "alignas(64)" or an attribute: whichever each unit that reads the file takes. */
const char *alignment_specifier(const struct file *source, uint32_t align, bool as_attribute);
/* Puts it before the token, or raises the number in one that stands there. */
void align_at(struct edits *edits, struct spot spot, uint32_t align, bool as_attribute);

/* The first token of the statement that a declaration is in; and its semicolon, or else NONE. */
int32_t statement_start(const struct node *declaration);
int32_t statement_end(const struct node *node);
/* Adds lines after that statement and its comment. Each tab in `code` is a level of indentation. */
void add_after(struct edits *edits, const struct node *node, const char *code);
/* Adds lines at the top of a block or of a loop's body, which gets braces if it has none. */
void add_at_top(struct edits *edits, const struct node *body, const char *code);
/* Adds public members before the brace that ends the class. */
void add_at_end_of_class(struct edits *edits, const struct node *definition, const char *code);
/* Adds a definition, and a blank line, before the outermost declaration around the node, unless
 * the file gets it earlier. */
void add_definition(struct edits *edits, const struct node *user, const char *code);
/* Includes a system header, unless the file does so before the node. */
void add_include(struct edits *edits, const struct node *user, const char *header);
/* libclang does not show the clauses of an OpenMP directive, which may copy or map a variable. */
void refuse_if_in_pragma(struct edits *edits, const struct symbol *variable);
/* "static inline", as the file's language spells it. */
const char *helper_prefix(const struct file *source);
/* Whether the expression is a statement of its own, or else its value is dropped. */
bool is_discarded(const struct node *node);
