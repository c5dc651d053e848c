/* Replacements in the user's files. A replacement may quote source text, and the replacements
 * within what it quotes go along, so that they can be made in any order. "\n" in new text becomes
 * the file's own line ending. */
#pragma once
#include "rewrite/clang/tree/query.h"
#include "rewrite/files/patch.h"

struct edits {
    const struct program *program;
    GHashTable *by_source;
    GHashTable *made;    /* the same edit is made once, though a macro or template repeats it */
    const char *refusal; /* the first reason why they cannot be made */
    GPtrArray *notes;    /* for the user, if they are made */
};

struct edits *edits_new(const struct program *program);
void edits_free(struct edits *edits);
DEFINE_SCOPED(edits, edits_free)

/* Notes the reason, and returns false. */
bool refuse(struct edits *edits, const struct node *where, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
bool refuse_for(struct edits *edits, const char *reason);

bool source_is_editable(const struct program *program, const struct file *source);

/* These stand for source text within a replacement. A node that a macro hides is refused. */
const char *quote(struct span span);
const char *quote_node(struct edits *edits, const struct node *node);
/* In parentheses, unless it binds as tightly as a call; or as a sum; or as a product. */
const char *quote_operand(struct edits *edits, const struct node *node);
const char *quote_term(struct edits *edits, const struct node *node);
/* The node's text, with that of some nodes below it replaced: `substitute` gives NULL for others.
 */
typedef const char *substitute_function(const struct node *node, void *context);
const char *quote_with(struct edits *edits, const struct node *node,
                       substitute_function *substitute, void *context);

/* An empty span inserts. A later edit of the same span encloses the earlier. */
void edit(struct edits *edits, struct span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
void edit_node(struct edits *edits, const struct node *node, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Fills in the patch's changes. */
bool edits_render(struct edits *edits, struct patch *patch);
