/* The whole project as one syntax tree. It is copied out of libclang a unit at a time, since a
 * parsed unit is large, and since a use in one unit must be followed into the others. It lasts as
 * long as the process. Names are interned, so they compare by address. */
#pragma once
#include "rewrite/files/tokens.h"
#include "rewrite/files/units.h"

struct file {
    const char *path;
    GBytes *content;
    struct tokens *tokens;
    bool is_system;
    /* It is read by such a unit. An old one has no aligned_alloc, or no aligned new. */
    bool in_c, in_cxx, in_c89, in_old_c, in_old_cxx;
    GArray *units;   /* the indices of those that read it */
    GArray *skipped; /* struct span: what #if left out of some unit */
    bool *compiled;  /* by token: a node was made of it */
};

struct span {
    struct file *source; /* NULL for what the compiler made up */
    uint32_t start, end;
};

/* One token. */
struct spot {
    struct file *source;
    int32_t index;
};

enum shape {
    SHAPE_OTHER,
    SHAPE_VOID,
    SHAPE_BYTE,
    SHAPE_INTEGER,
    SHAPE_FLOATING,
    SHAPE_POINTER,
    SHAPE_REFERENCE,
    SHAPE_ARRAY,
    SHAPE_RECORD,
    SHAPE_FUNCTION,
    SHAPE_DEPENDENT, /* on a template's parameter */
};

/* A canonical type without its own qualifiers. */
struct ctype {
    enum shape shape;
    const char *name;
    const struct ctype *inner; /* the pointee, element or result */
    bool to_const;
    int64_t size; /* negative if unknown */
    struct composite *record;
    LIST(const struct ctype *) parameters;
};

struct composite {
    const char *name, *usr;
    const struct ctype *type;
    struct spot defined; /* for an instance, its template; no source while it is incomplete */
    bool is_union, is_std, is_system, is_pod, has_constructor;
    int64_t align;
    LIST(struct symbol *) fields;
    GPtrArray *bases, *arguments; /* struct ctype; the latter are a template's */
    struct symbol *anonymous_in;  /* the unnamed member that it is */
};

enum symbol_kind { SYMBOL_VARIABLE, SYMBOL_PARAMETER, SYMBOL_FIELD, SYMBOL_FUNCTION, SYMBOL_OTHER };

struct symbol {
    enum symbol_kind kind;
    const char *name;
    const struct ctype *type;
    struct spot declared;
    bool is_system, is_std;
    bool is_static;   /* a variable that outlives calls */
    bool is_exported; /* other units can name it */
    bool is_constant; /* a variable or enumerator with a value that is known */
    bool is_const;    /* a method, or a variable */
    bool is_constructor, is_virtual, is_defaulted;
    bool is_provided; /* a variable that some unit defines, or an instance of a template */
    int64_t value;
    struct composite *owner; /* of a field or a method */
    int32_t index;           /* of a field or a parameter */
    int64_t bit, width;      /* a field's place, and its size in bits */
    bool is_bitfield;
    struct node *uses, *declarations; /* linked by `next_of_symbol` */
    GPtrArray *bodies;                /* a function's definitions, and those that override it */
};

enum node_kind {
    NODE_OTHER,
    NODE_RECORD,
    NODE_FIELD,
    NODE_VARIABLE, /* or a parameter */
    NODE_FUNCTION, /* its children: parameters, member initialisers, the body */
    NODE_BINDINGS, /* auto [a, b] */
    NODE_LABEL,    /* public: */
    NODE_DECLARATION,
    NODE_ASSERTION,

    NODE_BLOCK,
    NODE_DECLARATIONS,
    NODE_FOR,
    NODE_RANGE_FOR, /* its children: the variable, the range, the body */
    NODE_WHILE,
    NODE_BRANCH, /* if or switch */
    NODE_CASE,
    NODE_JUMP, /* break, continue, goto or throw */
    NODE_RETURN,
    NODE_ASM,

    NODE_EXPRESSION, /* of any other kind; from here on, all are expressions */
    NODE_CONSTANT,
    NODE_STRING,
    NODE_NAME,
    NODE_THIS,
    NODE_MEMBER,
    NODE_INDEX,
    NODE_CALL, /* its children: the object or pointer called, or else NODE_OTHER; the arguments */
    NODE_UNARY,
    NODE_BINARY,
    NODE_CHOICE,
    NODE_CAST,
    NODE_PARENTHESES,
    NODE_STATEMENTS, /* ({ ... }) */
    NODE_LIST,
    NODE_DESIGNATED, /* its children: designators and indices, then the value */
    NODE_DESIGNATOR, /* also the member in an offsetof, and in a constructor's list */
    NODE_LITERAL,    /* (struct S){...} */
    NODE_SIZEOF,
    NODE_OFFSETOF,
    NODE_NEW,
    NODE_DELETE,
    NODE_LAMBDA,
};

struct node {
    enum node_kind kind;
    bool is_implicit;     /* a cast, a `this` or braces that are not written */
    bool starts_in_macro; /* in its body; then the span covers the macro's whole use */
    bool is_initialiser;  /* of the variable that is its parent */
    bool is_read;         /* the compiler converts it to a value */
    bool is_instance;     /* a function that was made from a template */
    bool has_value;
    int64_t value;  /* of a constant, a sizeof or an offsetof */
    const char *op; /* NULL if a macro hides it; "x++" and "x--" for postfix */
    struct span span;
    struct spot spot; /* where its name, or else its first token, is spelled, in a macro too */
    const struct ctype *type;
    const struct ctype *operand; /* of a sizeof; NULL for a template's parameter */
    struct symbol *symbol;
    struct node *parent, *first, *last, *next, *next_of_symbol;
};

struct unit_state {
    const struct unit *unit;
    const char *error;   /* the first, with its place; or NULL */
    unsigned complaints; /* errors, and the warnings that a wrong edit would bring */
    bool is_left_out;    /* it does not parse with borrowed flags, so it is not in the tree */
};

struct program {
    const char *root;    /* places are told from here */
    const char *project; /* only files below it are edited */
    LIST(struct unit_state) units;
    GPtrArray *nodes, *records, *symbols, *sources;
    GHashTable *interned;   /* all of those but nodes, and types, each by a key */
    GHashTable *names;      /* of everything that the project declares */
    GPtrArray *definitions; /* the nodes of records */
    GHashTable *stores;     /* see stores_of */
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators
#define CHILDREN(child, parent)                                                                    \
    for (const struct node *child = (parent)->first; child; child = child->next)
#define USES(use, symbol)                                                                          \
    for (const struct node *use = (symbol)->uses; use; use = use->next_of_symbol)
#define DECLARATIONS(node_, symbol)                                                                \
    for (const struct node *node_ = (symbol)->declarations; node_; node_ = node_->next_of_symbol)
/* The node and all below it, parents first. */
#define DESCENDANTS(node_, top)                                                                    \
    for (const struct node *node_ = (top); node_; node_ = node_after(node_, top))
/* Over a GPtrArray, which may be NULL, and may grow meanwhile. */
#define POINTERS(type, item, array)                                                                \
    for (type *item = NULL, *item##_index = NULL;                                                  \
         pointer_next(array, (void *)&item##_index, (void *)&item);)
// NOLINTEND(bugprone-macro-parentheses)

static inline const struct node *node_after(const struct node *node, const struct node *top) {
    if (node->first)
        return node->first;
    while (node != top && !node->next)
        node = node->parent;
    return node == top ? NULL : node->next;
}

static inline bool pointer_next(const GPtrArray *array, void **index, void **item) {
    gsize at = GPOINTER_TO_SIZE(*index);
    if (!array || at >= array->len)
        return false;
    *item = array->pdata[at];
    *index = GSIZE_TO_POINTER(at + 1);
    return true;
}

/* A string that lasts as long as the process. */
const char *phrase(const char *format, ...) G_GNUC_PRINTF(1, 2);
