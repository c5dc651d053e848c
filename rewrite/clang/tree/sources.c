/* Files, and places in them. */
#include "rewrite/clang/tree/reader.h"

#include <stdlib.h>

const char *phrase(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_intern_string(text);
}

const char *reader_string(CXString string) {
    const char *text = g_intern_string(clang_getCString(string) ?: "");
    clang_disposeString(string);
    return text;
}

bool reader_is_first(struct reader *reader, const char *key) {
    return g_hash_table_add(reader->program->interned, (void *)key);
}

static guint hash_cursor(const void *cursor) {
    return clang_hashCursor(*(const CXCursor *)cursor);
}

static gboolean equal_cursors(const void *a, const void *b) {
    return (gboolean)clang_equalCursors(*(const CXCursor *)a, *(const CXCursor *)b);
}

struct reader *reader_new(struct program *program, CXTranslationUnit unit) {
    struct reader *reader = g_new(struct reader, 1);
    *reader =
        (struct reader){.program = program,
                        .unit = unit,
                        .sources = g_hash_table_new(NULL, NULL),
                        .types = g_hash_table_new(NULL, NULL),
                        .symbols = g_hash_table_new_full(hash_cursor, equal_cursors, g_free, NULL),
                        .instances = g_array_new(false, false, sizeof(CXCursor))};
    return reader;
}

void reader_free(struct reader *reader) {
    g_hash_table_unref(reader->sources);
    g_hash_table_unref(reader->types);
    g_hash_table_unref(reader->symbols);
    g_array_unref(reader->instances);
    g_free(reader);
}

static uint32_t offset_of(CXSourceLocation location) {
    unsigned offset;
    clang_getFileLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

static void tokenise(struct reader *reader, CXFile file, struct tokens *tokens) {
    CXSourceRange all =
        clang_getRange(clang_getLocationForOffset(reader->unit, file, 0),
                       clang_getLocationForOffset(reader->unit, file, tokens->size));
    CXToken *found;
    unsigned count;
    clang_tokenize(reader->unit, all, &found, &count);
    for (unsigned i = 0; i < count; i++) {
        static const enum token_kind kinds[] = {[CXToken_Punctuation] = TOKEN_MARK,
                                                [CXToken_Keyword] = TOKEN_WORD,
                                                [CXToken_Identifier] = TOKEN_WORD,
                                                [CXToken_Literal] = TOKEN_LITERAL,
                                                [CXToken_Comment] = TOKEN_COMMENT};
        CXSourceRange extent = clang_getTokenExtent(reader->unit, found[i]);
        uint32_t start = offset_of(clang_getRangeStart(extent));
        uint32_t end = offset_of(clang_getRangeEnd(extent));
        /* A token takes in the line splices before it, and a comment its carriage return. */
        while (end - start > 2 && tokens->text[start] == '\\' &&
               g_ascii_isspace(tokens->text[start + 1]))
            start += tokens->text[start + 1] == '\r' ? 3 : 2;
        end -= tokens->text[end - 1] == '\r';
        tokens_add(tokens, kinds[clang_getTokenKind(found[i])], start, end);
    }
    clang_disposeTokens(reader->unit, found, count);
}

static bool is_system(struct reader *reader, CXFile file) {
    return clang_Location_isInSystemHeader(clang_getLocationForOffset(reader->unit, file, 0));
}

static struct file *source_new(struct reader *reader, CXFile file, const char *path) {
    size_t size = 0;
    const char *text = clang_getFileContents(reader->unit, file, &size);
    struct file *source = g_new0(struct file, 1);
    source->path = path;
    source->content = g_bytes_new(text, size);
    source->tokens = tokens_new(size ? g_bytes_get_data(source->content, NULL) : "", size);
    source->is_system = is_system(reader, file);
    source->units = g_array_new(false, false, sizeof(guint));
    source->skipped = g_array_new(false, false, sizeof(struct span));
    tokenise(reader, file, source->tokens);
    source->compiled = g_new0(bool, source->tokens->count + 1);
    g_ptr_array_add(reader->program->sources, source);
    return source;
}

struct file *reader_source(struct reader *reader, CXFile file) {
    struct file *source = file ? g_hash_table_lookup(reader->sources, file) : NULL;
    if (source || !file)
        return source;
    const char *name = reader_string(clang_File_tryGetRealPathName(file));
    g_autofree char *real = realpath(*name ? name : reader_string(clang_getFileName(file)), NULL);
    const char *path = g_intern_string(real ?: name), *key = phrase("file %s", path);
    if (!(source = g_hash_table_lookup(reader->program->interned, key)))
        g_hash_table_insert(reader->program->interned, (void *)key,
                            source = source_new(reader, file, path));
    g_hash_table_insert(reader->sources, file, source);
    return source;
}

struct file *reader_own_source(struct reader *reader, CXFile file) {
    return file && !is_system(reader, file) ? reader_source(reader, file) : NULL;
}

/* clang_getSpellingLocation stops at the macro's use, but the tokeniser does not. */
struct spot reader_spot(struct reader *reader, CXSourceLocation location) {
    CXToken *found;
    unsigned count, offset = 0;
    CXFile file = NULL;
    clang_tokenize(reader->unit, clang_getRange(location, location), &found, &count);
    if (count)
        clang_getFileLocation(clang_getTokenLocation(reader->unit, *found), &file, NULL, NULL,
                              &offset);
    clang_disposeTokens(reader->unit, found, count);
    struct file *source = reader_source(reader, file);
    return (struct spot){source, source ? tokens_from(source->tokens, offset) : 0};
}

struct span reader_span(struct reader *reader, CXSourceRange range) {
    CXFile file, last_file;
    unsigned start, end;
    clang_getFileLocation(clang_getRangeStart(range), &file, NULL, NULL, &start);
    clang_getFileLocation(clang_getRangeEnd(range), &last_file, NULL, NULL, &end);
    return (struct span){reader_source(reader, file), start,
                         file == last_file ? MAX(start, end) : start};
}
