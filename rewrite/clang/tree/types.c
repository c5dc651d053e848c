/* Types and declarations, each made once for all units. */
#include "rewrite/clang/tree/reader.h"

bool cursor_is_function(CXCursor cursor) {
    return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
           cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor ||
           cursor.kind == CXCursor_ConversionFunction || cursor.kind == CXCursor_FunctionTemplate;
}

bool cursor_is_std(CXCursor cursor) {
    CXCursor outermost = clang_getNullCursor();
    for (; clang_isDeclaration(cursor.kind); cursor = clang_getCursorSemanticParent(cursor))
        if (cursor.kind == CXCursor_Namespace)
            outermost = cursor;
    return !clang_Cursor_isNull(outermost) &&
           word_among(reader_string(clang_getCursorSpelling(outermost)), "std __gnu_cxx __pstl");
}

static void *interned(struct reader *reader, const char *key) {
    return g_hash_table_lookup(reader->program->interned, key);
}

static void intern(struct reader *reader, const char *key, void *value) {
    g_hash_table_insert(reader->program->interned, (void *)key, value);
}

static struct symbol *symbol_new(struct reader *reader, CXCursor cursor, enum symbol_kind kind) {
    struct symbol *symbol = g_new0(struct symbol, 1);
    CXSourceLocation location = clang_getCursorLocation(cursor);
    symbol->kind = kind;
    symbol->name = reader_string(clang_getCursorSpelling(cursor));
    symbol->is_system = clang_Location_isInSystemHeader(location);
    symbol->is_std = symbol->is_system && cursor_is_std(cursor);
    if (!symbol->is_system) {
        symbol->declared = reader_spot(reader, location);
        g_hash_table_add(reader->program->names, (void *)symbol->name);
    }
    g_ptr_array_add(reader->program->symbols, symbol);
    return symbol;
}

struct filling {
    struct reader *reader;
    struct composite *record;
    GPtrArray *fields;
};

static enum CXVisitorResult add_field(CXCursor cursor, CXClientData context) {
    struct filling *filling = context;
    struct symbol *field = symbol_new(filling->reader, cursor, SYMBOL_FIELD);
    field->type = reader_type(filling->reader, clang_getCursorType(cursor));
    field->owner = filling->record;
    field->index = (int32_t)filling->fields->len;
    field->is_const = clang_isConstQualifiedType(clang_getCursorType(cursor));
    field->is_bitfield = clang_Cursor_isBitField(cursor);
    if (filling->record->type->size >= 0 && !filling->record->is_std) {
        field->bit = clang_Cursor_getOffsetOfField(cursor);
        field->width = field->is_bitfield                      ? clang_getFieldDeclBitWidth(cursor)
                       : field->type->shape == SHAPE_REFERENCE ? 8 * (int64_t)sizeof(void *)
                                                               : 8 * MAX(field->type->size, 0);
    }
    if (field->type->record && (!*field->name || strchr(field->name, '('))) {
        field->name = g_intern_string("");
        field->type->record->anonymous_in = field;
    }
    g_ptr_array_add(filling->fields, field);
    return CXVisit_Continue;
}

static enum CXChildVisitResult add_base(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                        CXClientData context) {
    struct filling *filling = context;
    filling->record->has_constructor |=
        (cursor.kind == CXCursor_Constructor && !clang_CXXMethod_isDefaulted(cursor)) ||
        clang_getTemplateCursorKind(cursor) == CXCursor_Constructor;
    if (cursor.kind == CXCursor_CXXBaseSpecifier)
        g_ptr_array_add(filling->record->bases,
                        (void *)reader_type(filling->reader, clang_getCursorType(cursor)));
    return CXChildVisit_Continue;
}

static void fill_record(struct reader *reader, struct composite *record, CXCursor definition,
                        CXType type) {
    record->is_pod = clang_isPODType(type);
    record->align = record->type->size < 0 ? 0 : clang_Type_getAlignOf(type);
    struct filling filling = {reader, record, g_ptr_array_new()};
    clang_Type_visitFields(type, add_field, &filling);
    record->fields.count = filling.fields->len;
    record->fields.items = (void *)g_ptr_array_free(filling.fields, false);
    if (record->is_std) {
        record->has_constructor = !word_among(record->name, "array");
        return;
    }
    /* An instance shows no children, so its bases are read from its template. */
    clang_visitChildren(definition, add_base, &filling);
    CXCursor pattern = clang_getSpecializedCursorTemplate(definition);
    if (!record->bases->len && !clang_Cursor_isNull(pattern))
        clang_visitChildren(pattern, add_base, &filling);
}

static struct ctype *record_new(struct reader *reader, CXCursor cursor, CXType type,
                                const char *usr) {
    struct ctype *made = g_new0(struct ctype, 1);
    struct composite *record = made->record = g_new0(struct composite, 1);
    made->shape = SHAPE_RECORD;
    made->name = reader_string(clang_getTypeSpelling(clang_getCursorType(cursor)));
    made->size = NONE;
    *record = (struct composite){
        .name = reader_string(clang_getCursorSpelling(cursor)),
        .usr = usr,
        .type = made,
        .is_union = cursor.kind == CXCursor_UnionDecl,
        .is_system = clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)),
        .bases = g_ptr_array_new(),
        .arguments = g_ptr_array_new()};
    record->is_std = record->is_system && cursor_is_std(cursor);
    g_hash_table_add(reader->program->names, (void *)record->name);
    g_ptr_array_add(reader->program->records, record);
    for (int i = 0; i < clang_Type_getNumTemplateArguments(type); i++) {
        CXType argument = clang_Type_getTemplateArgumentAsType(type, i);
        if (argument.kind != CXType_Invalid)
            g_ptr_array_add(record->arguments, (void *)reader_type(reader, argument));
    }
    return made;
}

/* Two C files may give one tag different members, and so may macros in one header. A unit that
 * knows only the tag means the first. */
static const struct ctype *record_type(struct reader *reader, CXType type) {
    CXCursor cursor = clang_getTypeDeclaration(type),
             definition = clang_getCursorDefinition(cursor);
    const char *usr = reader_string(clang_getCursorUSR(cursor)), *key = phrase("tag %s", usr);
    if (!interned(reader, key)) {
        struct ctype *made = record_new(reader, cursor, type, usr);
        if (!interned(reader, key))
            intern(reader, key, made);
    }
    struct ctype *made = interned(reader, key);
    if (clang_Cursor_isNull(definition))
        return made;
    int64_t size = clang_Type_getSizeOf(type);
    struct spot spot = made->record->is_std
                           ? (struct spot){0}
                           : reader_spot(reader, clang_getCursorLocation(definition));
    key = phrase("record %s %p %d %" G_GINT64_FORMAT, usr, (void *)spot.source, spot.index, size);
    if (interned(reader, key))
        return interned(reader, key);
    if (!reader_is_first(reader, phrase("defined %s", usr)))
        made = record_new(reader, cursor, type, usr);
    intern(reader, key, made);
    made->size = size;
    made->record->defined = spot;
    fill_record(reader, made->record, definition, type);
    return made;
}

static enum shape shape_of(CXType type) {
    switch (type.kind) {
    case CXType_Void:
        return SHAPE_VOID;
    case CXType_Char_U:
    case CXType_UChar:
    case CXType_Char_S:
    case CXType_SChar:
        return SHAPE_BYTE;
    case CXType_Enum:
        return clang_Type_getSizeOf(type) == 1 && cursor_is_std(clang_getTypeDeclaration(type))
                   ? SHAPE_BYTE
                   : SHAPE_INTEGER;
    case CXType_Float:
    case CXType_Double:
    case CXType_LongDouble:
        return SHAPE_FLOATING;
    case CXType_Pointer:
        return SHAPE_POINTER;
    case CXType_LValueReference:
    case CXType_RValueReference:
        return SHAPE_REFERENCE;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray:
    case CXType_DependentSizedArray:
        return SHAPE_ARRAY;
    case CXType_FunctionProto:
    case CXType_FunctionNoProto:
        return SHAPE_FUNCTION;
    case CXType_Dependent:
    case CXType_Unexposed:
    case CXType_Auto:
        return SHAPE_DEPENDENT;
    default:
        return type.kind >= CXType_Bool && type.kind <= CXType_Int128 ? SHAPE_INTEGER : SHAPE_OTHER;
    }
}

static const char *unqualified_name(CXType type) {
    const char *name = reader_string(clang_getTypeSpelling(type));
    while (g_str_has_prefix(name, "const ") || g_str_has_prefix(name, "volatile "))
        name = strchr(name, ' ') + 1;
    return g_intern_string(name);
}

static const struct ctype *plain_type(struct reader *reader, CXType type) {
    struct ctype made = {.shape = shape_of(type), .name = unqualified_name(type), .size = NONE};
    if (made.shape == SHAPE_POINTER || made.shape == SHAPE_REFERENCE) {
        made.inner = reader_type(reader, clang_getPointeeType(type));
        made.to_const = clang_isConstQualifiedType(clang_getPointeeType(type));
        made.name = phrase("%s%s %c", made.to_const ? "const " : "", made.inner->name,
                           made.shape == SHAPE_POINTER ? '*' : '&');
    } else if (made.shape == SHAPE_ARRAY) {
        made.inner = reader_type(reader, clang_getArrayElementType(type));
    } else if (made.shape == SHAPE_FUNCTION) {
        made.inner = reader_type(reader, clang_getResultType(type));
    }
    bool has_size = made.shape != SHAPE_DEPENDENT && made.shape != SHAPE_FUNCTION &&
                    made.shape != SHAPE_REFERENCE &&
                    (made.shape != SHAPE_OTHER || type.kind == CXType_Vector ||
                     type.kind == CXType_Complex || type.kind == CXType_MemberPointer ||
                     type.kind == CXType_ExtVector || type.kind == CXType_Float128);
    made.size = has_size ? clang_Type_getSizeOf(type) : NONE;
    const char *key = phrase("type %s %p", made.name, (void *)made.inner);
    if (interned(reader, key))
        return interned(reader, key);
    struct ctype *kept = g_memdup2(&made, sizeof made);
    intern(reader, key, kept);
    int count = made.shape == SHAPE_FUNCTION ? MAX(clang_getNumArgTypes(type), 0) : 0;
    kept->parameters.items = g_new0(const struct ctype *, count);
    for (; (int)kept->parameters.count < count; kept->parameters.count++)
        kept->parameters.items[kept->parameters.count] =
            reader_type(reader, clang_getArgType(type, kept->parameters.count));
    return kept;
}

const struct ctype *reader_type(struct reader *reader, CXType type) {
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Atomic)
        return reader_type(reader, clang_Type_getValueType(type));
    const struct ctype *found = g_hash_table_lookup(reader->types, type.data[0]);
    if (!found) {
        found = type.kind == CXType_Record ? record_type(reader, type) : plain_type(reader, type);
        g_hash_table_insert(reader->types, type.data[0], (void *)found);
    }
    return found;
}

static struct composite *owner_of(struct reader *reader, CXCursor cursor) {
    CXCursor parent = clang_getCursorSemanticParent(cursor);
    bool is_record = parent.kind == CXCursor_StructDecl || parent.kind == CXCursor_ClassDecl ||
                     parent.kind == CXCursor_UnionDecl;
    return is_record ? reader_type(reader, clang_getCursorType(parent))->record : NULL;
}

static struct symbol *field_of(struct reader *reader, CXCursor cursor) {
    const struct composite *owner = owner_of(reader, cursor);
    const char *name = reader_string(clang_getCursorSpelling(cursor));
    const struct ctype *type = reader_type(reader, clang_getCursorType(cursor));
    struct spot spot = reader_spot(reader, clang_getCursorLocation(cursor));
    for (size_t i = 0; owner && i < owner->fields.count; i++) {
        struct symbol *field = owner->fields.items[i];
        if (*name ? field->name == name
                  : field->type == type && (type->record || field->declared.index == spot.index))
            return field;
    }
    /* A member of a template, as it is written. */
    struct symbol *field = symbol_new(reader, cursor, SYMBOL_FIELD);
    field->type = type;
    return field;
}

static void describe_variable(struct symbol *symbol, CXCursor cursor) {
    symbol->is_static = clang_Cursor_hasVarDeclGlobalStorage(cursor) == 1;
    symbol->is_const = clang_isConstQualifiedType(clang_getCursorType(cursor));
    if (symbol->kind != SYMBOL_VARIABLE || !symbol->is_const ||
        symbol->type->shape != SHAPE_INTEGER)
        return;
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    if (!result)
        return;
    symbol->is_constant = clang_EvalResult_getKind(result) == CXEval_Int;
    symbol->value = symbol->is_constant ? clang_EvalResult_getAsLongLong(result) : 0;
    clang_EvalResult_dispose(result);
}

static const struct ctype *pointer_to(struct reader *reader, const struct ctype *inner) {
    struct ctype made = {SHAPE_POINTER, phrase("%s *", inner->name), inner, .size = sizeof(void *)};
    const char *key = phrase("type %s %p", made.name, (void *)inner);
    if (!interned(reader, key))
        intern(reader, key, g_memdup2(&made, sizeof made));
    return interned(reader, key);
}

static struct symbol *declare(struct reader *reader, CXCursor cursor, enum symbol_kind kind) {
    struct symbol *symbol = symbol_new(reader, cursor, kind);
    symbol->type = reader_type(reader, clang_getCursorType(cursor));
    /* libclang gives a parameter's type as it is written. */
    if (kind == SYMBOL_PARAMETER && symbol->type->shape == SHAPE_ARRAY)
        symbol->type = pointer_to(reader, symbol->type->inner);
    symbol->is_exported = clang_getCursorLinkage(cursor) == CXLinkage_External;
    if (kind == SYMBOL_FUNCTION) {
        symbol->owner = owner_of(reader, cursor);
        symbol->is_constructor = cursor.kind == CXCursor_Constructor;
        symbol->is_const = clang_CXXMethod_isConst(cursor);
        symbol->is_static = clang_CXXMethod_isStatic(cursor);
        symbol->is_provided = !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor));
        symbol->is_virtual = clang_CXXMethod_isVirtual(cursor);
        symbol->is_defaulted = clang_CXXMethod_isDefaulted(cursor);
    } else if (kind == SYMBOL_OTHER) {
        symbol->is_constant = true;
        symbol->value = clang_getEnumConstantDeclValue(cursor);
    } else {
        describe_variable(symbol, cursor);
    }
    return symbol;
}

static struct symbol *find_symbol(struct reader *reader, CXCursor cursor, enum symbol_kind kind) {
    if (kind == SYMBOL_FIELD)
        return field_of(reader, cursor);
    enum CXLinkageKind linkage = clang_getCursorLinkage(cursor);
    const char *usr = reader_string(clang_getCursorUSR(cursor));
    if (!*usr || (kind != SYMBOL_FUNCTION && linkage <= CXLinkage_NoLinkage))
        return declare(reader, cursor, kind);
    /* A USR has only the base name of a file. */
    CXFile file = NULL;
    if (linkage != CXLinkage_External)
        clang_getFileLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, NULL);
    const char *key = phrase("symbol %s %p", usr, (void *)reader_own_source(reader, file));
    if (!interned(reader, key))
        intern(reader, key, declare(reader, cursor, kind));
    return interned(reader, key);
}

struct symbol *reader_symbol(struct reader *reader, CXCursor cursor) {
    enum symbol_kind kind =
        cursor_is_function(cursor)          ? SYMBOL_FUNCTION
        : cursor.kind == CXCursor_FieldDecl ? SYMBOL_FIELD
        : cursor.kind == CXCursor_ParmDecl  ? SYMBOL_PARAMETER
        : cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_UnexposedDecl ? SYMBOL_VARIABLE
                                                                                   : SYMBOL_OTHER;
    if (kind == SYMBOL_OTHER && cursor.kind != CXCursor_EnumConstantDecl)
        return NULL;
    cursor = clang_getCanonicalCursor(cursor);
    struct symbol *symbol = g_hash_table_lookup(reader->symbols, &cursor);
    if (!symbol) {
        symbol = find_symbol(reader, cursor, kind);
        g_hash_table_insert(reader->symbols, g_memdup2(&cursor, sizeof cursor), symbol);
    }
    return symbol;
}
