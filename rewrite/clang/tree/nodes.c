/* Makes a node of each cursor, and evens out the ways in which libclang shows one thing. */
#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/tree/reader.h"

static enum node_kind kind_of_declaration(CXCursor cursor) {
    switch (cursor.kind) {
    case CXCursor_StructDecl:
    case CXCursor_UnionDecl:
    case CXCursor_ClassDecl:
    case CXCursor_ClassTemplate:
    case CXCursor_ClassTemplatePartialSpecialization:
        return clang_isCursorDefinition(cursor) ? NODE_RECORD : NODE_DECLARATION;
    case CXCursor_FieldDecl:
        return NODE_FIELD;
    case CXCursor_VarDecl:
    case CXCursor_ParmDecl:
        return NODE_VARIABLE;
    case CXCursor_CXXAccessSpecifier:
        return NODE_LABEL;
    case CXCursor_StaticAssert:
        return NODE_ASSERTION;
    case CXCursor_UnexposedDecl:
        return *reader_string(clang_getCursorSpelling(cursor)) == '[' ? NODE_BINDINGS
               : clang_getCursorType(cursor).kind != CXType_Invalid   ? NODE_VARIABLE
                                                                      : NODE_DECLARATION;
    default:
        return cursor_is_function(cursor) ? NODE_FUNCTION : NODE_DECLARATION;
    }
}

static enum node_kind kind_of(CXCursor cursor) {
    static const enum node_kind kinds[CXCursor_LastStmt + 1] = {
        [CXCursor_MemberRef] = NODE_DESIGNATOR,
        [CXCursor_CompoundStmt] = NODE_BLOCK,
        [CXCursor_DeclStmt] = NODE_DECLARATIONS,
        [CXCursor_ForStmt] = NODE_FOR,
        [CXCursor_CXXForRangeStmt] = NODE_RANGE_FOR,
        [CXCursor_WhileStmt] = NODE_WHILE,
        [CXCursor_DoStmt] = NODE_WHILE,
        [CXCursor_IfStmt] = NODE_BRANCH,
        [CXCursor_SwitchStmt] = NODE_BRANCH,
        [CXCursor_CaseStmt] = NODE_CASE,
        [CXCursor_DefaultStmt] = NODE_CASE,
        [CXCursor_LabelStmt] = NODE_CASE,
        [CXCursor_BreakStmt] = NODE_JUMP,
        [CXCursor_ContinueStmt] = NODE_JUMP,
        [CXCursor_GotoStmt] = NODE_JUMP,
        [CXCursor_IndirectGotoStmt] = NODE_JUMP,
        [CXCursor_CXXThrowExpr] = NODE_JUMP,
        [CXCursor_ReturnStmt] = NODE_RETURN,
        [CXCursor_GCCAsmStmt] = NODE_ASM,
        [CXCursor_IntegerLiteral] = NODE_CONSTANT,
        [CXCursor_FloatingLiteral] = NODE_CONSTANT,
        [CXCursor_CharacterLiteral] = NODE_CONSTANT,
        [CXCursor_CXXBoolLiteralExpr] = NODE_CONSTANT,
        [CXCursor_CXXNullPtrLiteralExpr] = NODE_CONSTANT,
        [CXCursor_GNUNullExpr] = NODE_CONSTANT,
        [CXCursor_StringLiteral] = NODE_STRING,
        [CXCursor_DeclRefExpr] = NODE_NAME,
        [CXCursor_CXXThisExpr] = NODE_THIS,
        [CXCursor_MemberRefExpr] = NODE_MEMBER,
        [CXCursor_ArraySubscriptExpr] = NODE_INDEX,
        [CXCursor_CallExpr] = NODE_CALL,
        [CXCursor_UnaryOperator] = NODE_UNARY,
        [CXCursor_BinaryOperator] = NODE_BINARY,
        [CXCursor_CompoundAssignOperator] = NODE_BINARY,
        [CXCursor_ConditionalOperator] = NODE_CHOICE,
        [CXCursor_CStyleCastExpr] = NODE_CAST,
        [CXCursor_CXXStaticCastExpr] = NODE_CAST,
        [CXCursor_CXXDynamicCastExpr] = NODE_CAST,
        [CXCursor_CXXReinterpretCastExpr] = NODE_CAST,
        [CXCursor_CXXConstCastExpr] = NODE_CAST,
        [CXCursor_CXXFunctionalCastExpr] = NODE_CAST,
        [CXCursor_BuiltinBitCastExpr] = NODE_CAST,
        [CXCursor_ParenExpr] = NODE_PARENTHESES,
        [CXCursor_StmtExpr] = NODE_STATEMENTS,
        [CXCursor_InitListExpr] = NODE_LIST,
        [CXCursor_CompoundLiteralExpr] = NODE_LITERAL,
        [CXCursor_UnaryExpr] = NODE_SIZEOF,
        [CXCursor_CXXNewExpr] = NODE_NEW,
        [CXCursor_CXXDeleteExpr] = NODE_DELETE,
        [CXCursor_LambdaExpr] = NODE_LAMBDA,
    };
    if (clang_isDeclaration(cursor.kind))
        return kind_of_declaration(cursor);
    enum node_kind kind = cursor.kind <= CXCursor_LastStmt ? kinds[cursor.kind] : NODE_OTHER;
    return kind == NODE_OTHER && clang_isExpression(cursor.kind) ? NODE_EXPRESSION : kind;
}

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                       CXClientData cursors) {
    g_array_append_val(cursors, cursor);
    return CXChildVisit_Continue;
}

static GArray *children_of(CXCursor cursor) {
    GArray *cursors = g_array_new(false, false, sizeof(CXCursor));
    clang_visitChildren(cursor, collect, cursors);
    return cursors;
}

static void adopt(struct node *parent, struct node *child) {
    child->parent = parent;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
}

static struct node *node_new(struct reader *reader, enum node_kind kind, const struct node *like) {
    struct node *node = g_new0(struct node, 1);
    node->kind = kind;
    node->type = reader_type(reader, (CXType){0});
    if (like) {
        node->span = (struct span){like->span.source, like->span.start, like->span.start};
        node->is_implicit = true;
    }
    g_ptr_array_add(reader->program->nodes, node);
    return node;
}

static void link_symbol(struct node *node, struct symbol *symbol) {
    if (!(node->symbol = symbol))
        return;
    struct node **list = node->kind < NODE_BLOCK ? &symbol->declarations : &symbol->uses;
    node->next_of_symbol = *list;
    *list = node;
}

static void locate(struct reader *reader, struct node *node, CXCursor cursor) {
    CXSourceRange extent = clang_getCursorExtent(cursor);
    CXSourceLocation start = clang_getRangeStart(extent), own = clang_getCursorLocation(cursor);
    node->span = reader_span(reader, extent);
    node->spot = reader_spot(reader, own);
    struct spot first = clang_equalLocations(start, own) ? node->spot : reader_spot(reader, start);
    node->starts_in_macro =
        node->span.source &&
        (first.source != node->span.source ||
         token_at(first.source->tokens, first.index)->start != node->span.start);
    if (node->spot.source)
        node->spot.source->compiled[node->spot.index] = true;
}

static void evaluate(struct node *node, CXCursor cursor) {
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    if (!result)
        return;
    node->has_value = clang_EvalResult_getKind(result) == CXEval_Int;
    node->value = node->has_value ? clang_EvalResult_getAsLongLong(result) : 0;
    clang_EvalResult_dispose(result);
}

static bool spot_is(struct spot spot, const char *texts) {
    return spot.source && token_among(spot.source->tokens, spot.index, texts);
}

static struct node *copy(struct reader *reader, CXCursor cursor);

/* A type that is defined within a declaration has been seen just before it. */
static bool is_kept(CXCursor child, const struct node *parent) {
    if (clang_isReference(child.kind))
        return child.kind == CXCursor_MemberRef;
    if (clang_isDeclaration(child.kind) && parent->kind != NODE_RECORD &&
        parent->kind != NODE_DECLARATIONS)
        return kind_of(child) != NODE_RECORD && child.kind != CXCursor_EnumDecl &&
               (child.kind != CXCursor_ParmDecl || parent->kind == NODE_FUNCTION ||
                parent->kind == NODE_LAMBDA);
    return !clang_isAttribute(child.kind);
}

static void copy_children(struct reader *reader, struct node *node, CXCursor cursor,
                          const GArray *children) {
    CXCursor initialiser = clang_Cursor_getVarDeclInitializer(cursor);
    ARRAY_EACH(CXCursor, child, children) {
        if (!is_kept(*child, node))
            continue;
        adopt(node, copy(reader, *child));
        node->last->is_initialiser = !clang_Cursor_isNull(initialiser) &&
                                     child == &g_array_index(children, CXCursor, children->len - 1);
    }
}

static CXCursor without_casts(CXCursor cursor) {
    while (cursor.kind == CXCursor_UnexposedExpr || cursor.kind == CXCursor_ParenExpr) {
        g_autoptr(GArray) children = children_of(cursor);
        if (children->len != 1)
            break;
        cursor = g_array_index(children, CXCursor, 0);
    }
    return cursor;
}

static struct node *copy_object(struct reader *reader, const struct node *like, CXCursor member) {
    g_autoptr(GArray) children = children_of(member);
    ARRAY_EACH(CXCursor, child, children) {
        if (clang_isExpression(child->kind))
            return copy(reader, *child);
    }
    return node_new(reader, NODE_THIS, like);
}

/* The child that names the function; an operator's stands among its operands. */
static CXCursor callee_among(const GArray *children, CXCursor function) {
    for (guint i = 0; i < MIN(children->len, 2); i++) {
        CXCursor child = without_casts(g_array_index(children, CXCursor, i));
        if ((child.kind == CXCursor_DeclRefExpr || child.kind == CXCursor_MemberRefExpr) &&
            clang_equalCursors(clang_getCursorReferenced(child), function))
            return child;
    }
    return clang_getNullCursor();
}

static void copy_call(struct reader *reader, struct node *node, CXCursor cursor,
                      const GArray *children) {
    CXCursor function = clang_getCursorReferenced(cursor);
    CXCursor callee = callee_among(children, function);
    int count = clang_Cursor_getNumArguments(cursor), first = 0;
    if (cursor_is_function(function) &&
        (function.kind == CXCursor_Constructor || !clang_Cursor_isNull(callee))) {
        link_symbol(node, reader_symbol(reader, function));
        reader_note_instance(reader, function);
        if (!clang_Cursor_isNull(callee))
            node->spot = reader_spot(reader, clang_getCursorLocation(callee));
        first = callee.kind == CXCursor_DeclRefExpr && function.kind == CXCursor_CXXMethod &&
                !node->symbol->is_static;
        adopt(node, first ? copy(reader, clang_Cursor_getArgument(cursor, 0))
                    : callee.kind == CXCursor_MemberRefExpr ? copy_object(reader, node, callee)
                                                            : node_new(reader, NODE_OTHER, node));
    } else if (count >= 0 && (int)children->len > count &&
               clang_isExpression(g_array_index(children, CXCursor, 0).kind)) {
        adopt(node, copy(reader, g_array_index(children, CXCursor, 0)));
    } else {
        /* A copy that the compiler leaves out, or a construction in a template. */
        copy_children(reader, node, cursor, children);
        node->kind = node->first && node->first == node->last ? NODE_CAST : NODE_EXPRESSION;
        node->is_implicit = true;
        return;
    }
    for (int i = first; i < count; i++)
        adopt(node, copy(reader, clang_Cursor_getArgument(cursor, i)));
}

/* sizeof(T *) shows the same child as sizeof(T), so the value tells them apart, or else a star. */
static void find_operand(struct reader *reader, struct node *node, const GArray *children) {
    if (!spot_is(node->spot, "sizeof"))
        node->kind = NODE_EXPRESSION;
    ARRAY_EACH(CXCursor, child, children) {
        if (child->kind != CXCursor_TypeRef)
            continue;
        const struct ctype *type = reader_type(reader, clang_getCursorType(*child));
        struct spot after = reader_spot(reader, clang_getCursorLocation(*child));
        after.index++;
        bool fits = type->size > 0 && node->value % type->size == 0 && !spot_is(after, "*");
        node->operand = fits || type->shape == SHAPE_DEPENDENT ? type : node->type;
    }
    if (!node->operand && node->first)
        node->operand = node->first->type;
    const struct tokens *tokens = node->spot.source ? node->spot.source->tokens : NULL;
    bool names_a_parameter =
        tokens && !node->starts_in_macro && token_is(tokens, node->spot.index + 3, ")") &&
        !token_among(tokens, node->spot.index + 2, "char short int long float double");
    if (!node->operand && !names_a_parameter)
        node->operand = node->type;
}

static void classify_unexposed(struct node *node, CXCursor cursor) {
    bool designates = node->first && node->first != node->last &&
                      (node->type->shape == SHAPE_VOID || node->first->kind == NODE_DESIGNATOR) &&
                      (spot_is(node->spot, ". [") || node->first->kind == NODE_DESIGNATOR);
    if (spot_is(node->spot, "__builtin_offsetof") && node->first &&
        node->first->kind == NODE_DESIGNATOR) {
        node->kind = NODE_OFFSETOF;
        evaluate(node, cursor);
    } else if (designates) {
        node->kind = NODE_DESIGNATED;
    } else if (node->first && node->first == node->last &&
               !spot_is(node->spot, "__builtin_va_arg")) {
        node->kind = NODE_CAST;
        node->is_implicit = true;
    }
}

static void add_body(struct reader *reader, struct node *node, CXCursor function) {
    struct symbol *symbol = reader_symbol(reader, function);
    if (!symbol->bodies)
        symbol->bodies = g_ptr_array_new();
    g_ptr_array_add(symbol->bodies, node);
    CXCursor *overridden;
    unsigned count;
    clang_getOverriddenCursors(function, &overridden, &count);
    for (unsigned i = 0; i < count; i++)
        add_body(reader, node, overridden[i]);
    clang_disposeOverriddenCursors(overridden);
}

static void number_parameters(const struct node *function) {
    int32_t index = 0;
    CHILDREN(child, function) {
        if (child->kind == NODE_VARIABLE && child->symbol->kind == SYMBOL_PARAMETER)
            child->symbol->index = index++;
    }
}

static void finish(struct reader *reader, struct node *node, CXCursor cursor,
                   const GArray *children) {
    if (node->kind == NODE_FUNCTION || node->kind == NODE_LAMBDA)
        number_parameters(node);
    if (node->kind == NODE_FUNCTION && node->last && node->last->kind != NODE_VARIABLE &&
        clang_isCursorDefinition(cursor))
        add_body(reader, node, cursor);
    else if (node->kind == NODE_MEMBER && !node->first)
        adopt(node, node_new(reader, NODE_THIS, node));
    else if (node->kind == NODE_CONSTANT || node->kind == NODE_SIZEOF)
        evaluate(node, cursor);
    else if (cursor.kind == CXCursor_UnexposedExpr)
        classify_unexposed(node, cursor);
    if (node->kind == NODE_LIST)
        add_missing_lists(reader->program, node);
    if (node->kind == NODE_SIZEOF)
        find_operand(reader, node, children);
    if (cursor.kind == CXCursor_CompoundAssignOperator)
        node->op = "?=";
    if (node->kind == NODE_UNARY || node->kind == NODE_BINARY)
        node_find_operator(node);
}

/* A conversion that keeps the type is only noted on its operand. */
static struct node *without_idle_cast(struct node *node) {
    struct node *operand = node->first;
    /* libclang gives the value of an array parameter the type that is written, too. */
    if (node->kind == NODE_CAST && node->is_implicit && node->type->shape == SHAPE_ARRAY &&
        operand->type->shape == SHAPE_POINTER)
        node->type = operand->type;
    if (node->kind != NODE_CAST || !node->is_implicit || operand->type != node->type)
        return node;
    operand->is_read = true;
    operand->parent = NULL;
    *node = (struct node){.type = node->type};
    return operand;
}

static struct node *copy(struct reader *reader, CXCursor cursor) {
    struct node *node = node_new(reader, kind_of(cursor), NULL);
    locate(reader, node, cursor);
    node->type = reader_type(reader, clang_getCursorType(cursor));
    g_autoptr(GArray) children = children_of(cursor);
    /* The compiler writes such a body anew for any layout. */
    for (guint i = children->len;
         node->kind == NODE_FUNCTION && clang_CXXMethod_isDefaulted(cursor) && i--;)
        if (g_array_index(children, CXCursor, i).kind != CXCursor_ParmDecl)
            g_array_remove_index(children, i);
    if (node->kind == NODE_CALL) {
        copy_call(reader, node, cursor, children);
        return without_idle_cast(node);
    }
    if (node->kind == NODE_NAME || node->kind == NODE_MEMBER || node->kind == NODE_DESIGNATOR) {
        CXCursor referenced = clang_getCursorReferenced(cursor);
        struct symbol *symbol = reader_symbol(reader, referenced);
        if (node->kind == NODE_MEMBER && symbol && symbol->kind != SYMBOL_FIELD)
            node->kind = NODE_NAME;
        link_symbol(node, symbol);
        reader_note_instance(reader, referenced);
    } else if (node->kind >= NODE_FIELD && node->kind <= NODE_FUNCTION) {
        link_symbol(node, reader_symbol(reader, cursor));
        if (node->kind == NODE_VARIABLE)
            node->symbol->is_provided |= clang_Cursor_getStorageClass(cursor) != CX_SC_Extern ||
                                         clang_isCursorDefinition(cursor);
    } else if (node->kind == NODE_RECORD) {
        g_ptr_array_add(reader->program->definitions, node);
    } else if (node->kind == NODE_DECLARATION) {
        g_hash_table_add(reader->program->names,
                         (void *)reader_string(clang_getCursorSpelling(cursor)));
    }
    if (node->symbol && node->symbol->kind == SYMBOL_PARAMETER && node->type->shape == SHAPE_ARRAY)
        node->type = node->symbol->type;
    copy_children(reader, node, cursor, children);
    finish(reader, node, cursor, children);
    return without_idle_cast(node);
}

void reader_copy(struct reader *reader, CXCursor cursor, bool is_instance) {
    copy(reader, cursor)->is_instance = is_instance;
}
