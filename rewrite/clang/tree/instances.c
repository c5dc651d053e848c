/* Chooses what to copy: the project's declarations, once for all units, and the instances of its
 * templates, in which members and types are resolved. An instance is reached only through its
 * uses, which may lie in the standard library's own instances. */
#include "rewrite/clang/tree/reader.h"

static bool mentions_wanted(const struct reader *reader, const char *usr) {
    for (const char *const *name = reader->wanted; *name; name++)
        if (strstr(usr, *name) || strstr(usr, "@Sa")) /* the latter is a lambda */
            return true;
    return false;
}

static bool is_lambda_call(CXCursor function) {
    return function.kind == CXCursor_CXXMethod &&
           !*reader_string(clang_getCursorSpelling(clang_getCursorSemanticParent(function)));
}

void reader_note_instance(struct reader *reader, CXCursor function) {
    if (!cursor_is_function(function) ||
        (clang_Cursor_isNull(clang_getSpecializedCursorTemplate(function)) &&
         !is_lambda_call(function)))
        return;
    CXCursor definition = clang_getCursorDefinition(function);
    if (clang_Cursor_isNull(definition))
        return;
    CXString usr = clang_getCursorUSR(definition);
    bool is_system = clang_Location_isInSystemHeader(clang_getCursorLocation(definition));
    if ((!is_system || mentions_wanted(reader, clang_getCString(usr))) &&
        reader_is_first(reader, phrase("instance %s", clang_getCString(usr))))
        g_array_append_val(reader->instances, definition);
    clang_disposeString(usr);
}

/* What the library does with a type holds for any layout, unless it fills one by position. */
static enum CXChildVisitResult search_library(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                              CXClientData reader) {
    if (cursor.kind == CXCursor_CallExpr || cursor.kind == CXCursor_DeclRefExpr)
        reader_note_instance(reader, clang_getCursorReferenced(cursor));
    if (cursor.kind != CXCursor_InitListExpr)
        return CXChildVisit_Recurse;
    const struct composite *record = reader_type(reader, clang_getCursorType(cursor))->record;
    if (!record || record->is_system)
        return CXChildVisit_Recurse;
    reader_copy(reader, cursor, true);
    return CXChildVisit_Continue;
}

static enum CXChildVisitResult copy_declaration(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                                CXClientData context) {
    struct reader *reader = context;
    if (!clang_isDeclaration(cursor.kind))
        return CXChildVisit_Continue;
    CXFile file;
    unsigned offset;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, &offset);
    if (!g_hash_table_contains(reader->sources, file) && !reader_own_source(reader, file))
        return CXChildVisit_Continue;
    const struct file *source = reader_source(reader, file);
    if (source->is_system)
        return CXChildVisit_Continue;
    if (cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_LinkageSpec ||
        (cursor.kind == CXCursor_UnexposedDecl &&
         clang_getCursorType(cursor).kind == CXType_Invalid))
        return CXChildVisit_Recurse;
    if (reader_is_first(reader,
                        phrase("node %p %u %d %s %p", (void *)source, offset, cursor.kind,
                               reader_string(clang_getCursorUSR(cursor)), (void *)reader->defines)))
        reader_copy(reader, cursor, false);
    return CXChildVisit_Continue;
}

void reader_copy_unit(struct reader *reader) {
    clang_visitChildren(clang_getTranslationUnitCursor(reader->unit), copy_declaration, reader);
    for (guint i = 0; i < reader->instances->len; i++) {
        CXCursor instance = g_array_index(reader->instances, CXCursor, i);
        if (cursor_is_std(instance))
            clang_visitChildren(instance, search_library, reader);
        else
            reader_copy(reader, instance, true);
    }
}
