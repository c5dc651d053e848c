#include "rewrite/clang/tree/parse.h"

#include "rewrite/clang/tree/reader.h"
#include "rewrite/files/sources.h"

#include <pthread.h>

/* A parsed unit of C++ can take a gigabyte. */
enum { THREADS_MAX = 8, STACK_BYTES = 512 << 20 };

/* The project's own warnings are its business. These are the ones that a wrong edit would add. */
static const char *const OWN_FLAGS[] = {"-ferror-limit=0",
                                        "-Wno-everything",
                                        "-Wimplicit-function-declaration",
                                        "-Wincompatible-pointer-types",
                                        "-Wint-conversion",
                                        "-Wexcess-initializers",
                                        "-Wreorder-ctor",
                                        "-Wreorder-init-list",
                                        "-Wunused-variable",
                                        "-Wunused-but-set-variable",
                                        "-Wunused-parameter",
                                        "-Wunused-value",
                                        NULL};

struct job {
    struct program *program;
    const GArray *changes; /* struct file_change to read in place of the files; or NULL */
    const char *const *wanted;
    GMutex lock;
    GCond turn;
    size_t taken, copied;
};

void run_on_deep_stacks(void *(*function)(void *), void *context, unsigned threads) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    g_autofree pthread_t *started = g_new(pthread_t, threads);
    unsigned count = 0;
    while (count < threads && pthread_create(&started[count], &attributes, function, context) == 0)
        count++;
    if (!count)
        function(context);
    while (count)
        pthread_join(started[--count], NULL);
    pthread_attr_destroy(&attributes);
}

static CXTranslationUnit parse(const struct job *job, CXIndex index, const struct unit *unit) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)unit->flags);
    g_strv_builder_addv(builder, (const char **)OWN_FLAGS);
    /* The driver's own option would change the folder of the whole process. */
    g_strv_builder_add_many(builder, "-Xclang", "-working-directory", "-Xclang", unit->folder,
                            NULL);
    g_auto(GStrv) flags = g_strv_builder_end(builder);
    guint count = job->changes ? job->changes->len : 0;
    g_autofree struct CXUnsavedFile *files = g_new0(struct CXUnsavedFile, count + 1);
    for (guint i = 0; i < count; i++) {
        const struct file_change *change = &g_array_index(job->changes, struct file_change, i);
        files[i] = (struct CXUnsavedFile){change->path, g_bytes_get_data(change->after, NULL),
                                          g_bytes_get_size(change->after)};
    }
    unsigned options = CXTranslationUnit_KeepGoing |
                       (job->changes ? 0 : CXTranslationUnit_DetailedPreprocessingRecord);
    return clang_parseTranslationUnit(index, unit->path, (const char *const *)flags,
                                      (int)g_strv_length(flags), files, count, options);
}

static bool has_flag(const struct unit *unit, const char *pattern) {
    for (char **flag = unit->flags; *flag; flag++)
        if (g_regex_match_simple(pattern, *flag, G_REGEX_RAW, 0))
            return true;
    return false;
}

static bool is_cxx(const struct unit *unit) {
    return has_flag(unit, "^-std=.*\\+\\+");
}

static const char *describe(const struct program *program, CXDiagnostic diagnostic) {
    CXFile file;
    unsigned line;
    clang_getFileLocation(clang_getDiagnosticLocation(diagnostic), &file, &line, NULL, NULL);
    const char *text = reader_string(clang_getDiagnosticSpelling(diagnostic));
    if (!file)
        return text;
    const char *path = reader_string(clang_File_tryGetRealPathName(file));
    path = *path ? path : reader_string(clang_getFileName(file));
    return phrase("%s:%u: %s", source_relative(path, program->root), line, text);
}

/* In C, an error in a system header is about one of gcc's own builtins, and hides no use. */
static void read_diagnostics(const struct job *job, CXTranslationUnit unit,
                             struct unit_state *state) {
    const char *warning = NULL;
    for (unsigned i = 0, count = clang_getNumDiagnostics(unit); i < count; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
        bool counts = severity >= CXDiagnostic_Warning &&
                      (is_cxx(state->unit) ||
                       !clang_Location_isInSystemHeader(clang_getDiagnosticLocation(diagnostic)));
        state->complaints += counts;
        if (counts && severity >= CXDiagnostic_Error && !state->error)
            state->error = describe(job->program, diagnostic);
        else if (counts && job->changes && !warning)
            warning = describe(job->program, diagnostic);
        clang_disposeDiagnostic(diagnostic);
    }
    state->error = state->error ?: warning;
}

struct inclusion {
    struct reader *reader;
    guint unit;
};

static void note_file(CXFile file, CXSourceLocation *stack G_GNUC_UNUSED,
                      unsigned depth G_GNUC_UNUSED, CXClientData context) {
    const struct inclusion *inclusion = context;
    struct file *source = reader_own_source(inclusion->reader, file);
    if (!source || (source->units->len &&
                    g_array_index(source->units, guint, source->units->len - 1) == inclusion->unit))
        return;
    const struct unit_state *state = &inclusion->reader->program->units.items[inclusion->unit];
    g_array_append_val(source->units, inclusion->unit);
    if (state->is_left_out) {
        struct span all = {source, 0, source->tokens->size};
        g_array_append_val(source->skipped, all);
        return;
    }
    source->in_c |= !is_cxx(state->unit);
    source->in_cxx |= is_cxx(state->unit);
    source->in_c89 |= has_flag(state->unit, "^-std=(c89|c90|iso9899:199[04].*)$");
    source->in_old_c |= has_flag(state->unit, "^-std=((c|gnu)(89|90|99|9x)|iso9899:199.*)$");
    source->in_old_cxx |= has_flag(state->unit, "^-fno-aligned-(new|allocation)") ||
                          (has_flag(state->unit, "^-std=.*\\+\\+(98|03|0x|11|14|1y)") &&
                           !has_flag(state->unit, "^-faligned-(new|allocation)"));
    CXSourceRangeList *skipped = clang_getSkippedRanges(inclusion->reader->unit, file);
    for (unsigned i = 0; i < skipped->count; i++) {
        struct span span = reader_span(inclusion->reader, skipped->ranges[i]);
        if (reader_is_first(inclusion->reader,
                            phrase("skipped %p %u %u", (void *)source, span.start, span.end)))
            g_array_append_val(source->skipped, span);
    }
    clang_disposeSourceRangeList(skipped);
}

static const char *defines_of(const struct unit *unit) {
    g_autoptr(GString) defines = g_string_new(is_cxx(unit) ? "c++" : "c");
    for (char **flag = unit->flags; *flag; flag++)
        if (g_str_has_prefix(*flag, "-D") || g_str_has_prefix(*flag, "-U"))
            g_string_append(defines, *flag);
    return g_intern_string(defines->str);
}

/* An instance of a template has no cursor of its own, but the things of its type do. */
static enum CXChildVisitResult note_records(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                            CXClientData reader) {
    if (clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
        return CXChildVisit_Continue;
    if (clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_CXXNewExpr)
        reader_type(reader, clang_getCursorType(cursor));
    return CXChildVisit_Recurse;
}

static void copy_unit(const struct job *job, CXTranslationUnit unit, guint index) {
    struct unit_state *state = &job->program->units.items[index];
    if (!unit) {
        state->error = phrase("%s: libclang cannot read it",
                              source_relative(state->unit->path, job->program->root));
        state->complaints = 1;
        state->is_left_out = state->unit->borrowed;
        return;
    }
    read_diagnostics(job, unit, state);
    SCOPED(reader) reader = reader_new(job->program, unit);
    if (job->changes) {
        clang_visitChildren(clang_getTranslationUnitCursor(unit), note_records, reader);
        return;
    }
    state->is_left_out = state->error && state->unit->borrowed;
    reader->defines = defines_of(state->unit);
    reader->wanted = job->wanted;
    clang_getInclusions(unit, note_file, &(struct inclusion){reader, index});
    if (!state->is_left_out)
        reader_copy_unit(reader);
}

/* Units are copied in their order, so that the answer does not depend on timing. */
static void *work(void *context) {
    struct job *job = context;
    g_mutex_lock(&job->lock);
    CXIndex index = clang_createIndex(false, false);
    for (size_t own; (own = job->taken) < job->program->units.count;) {
        job->taken++;
        g_mutex_unlock(&job->lock);
        CXTranslationUnit unit = parse(job, index, job->program->units.items[own].unit);
        g_mutex_lock(&job->lock);
        while (job->copied != own)
            g_cond_wait(&job->turn, &job->lock);
        g_mutex_unlock(&job->lock);
        copy_unit(job, unit, own);
        clang_disposeTranslationUnit(unit);
        g_mutex_lock(&job->lock);
        job->copied++;
        g_cond_broadcast(&job->turn);
    }
    g_mutex_unlock(&job->lock);
    clang_disposeIndex(index);
    return NULL;
}

static struct program *program_new(const char *root, size_t units_max) {
    static GPtrArray *all; /* they last as long as the process */
    struct program *program = g_new(struct program, 1);
    *program = (struct program){.root = root,
                                .units.items = g_new0(struct unit_state, units_max),
                                .nodes = g_ptr_array_new(),
                                .records = g_ptr_array_new(),
                                .symbols = g_ptr_array_new(),
                                .sources = g_ptr_array_new(),
                                .definitions = g_ptr_array_new(),
                                .stores = g_hash_table_new(NULL, NULL),
                                .interned = g_hash_table_new(NULL, NULL),
                                .names = g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(all = all ?: g_ptr_array_new(), program);
    return program;
}

static void run(struct job *job) {
    run_on_deep_stacks(
        work, job, CLAMP(job->program->units.count, 1, MIN(g_get_num_processors(), THREADS_MAX)));
    g_mutex_clear(&job->lock);
    g_cond_clear(&job->turn);
}

struct program *program_read(const GArray *units, const char *root, const char *project,
                             const char *const *wanted) {
    struct program *program = program_new(root, units->len);
    program->project = project;
    ARRAY_EACH(const struct unit, unit, units) {
        program->units.items[program->units.count++].unit = unit;
    }
    run(&(struct job){.program = program, .wanted = wanted});
    return program;
}

struct program *program_reread(const struct program *program, struct patch *patch, GError **error) {
    g_autofree bool *affected = g_new0(bool, program->units.count + 1);
    POINTERS(const struct file, source, program->sources) {
        if (file_changes_find(patch->changes, source->path))
            ARRAY_EACH(guint, unit, source->units)
                affected[*unit] = !program->units.items[*unit].is_left_out;
    }
    struct program *after = program_new(program->root, program->units.count);
    for (size_t i = 0; i < program->units.count; i++) {
        if (!affected[i])
            continue;
        after->units.items[after->units.count++].unit = program->units.items[i].unit;
        g_ptr_array_add(patch->units, g_strdup(program->units.items[i].unit->path));
    }
    run(&(struct job){.program = after, .changes = patch->changes});
    const struct unit_state *state = after->units.items;
    for (size_t i = 0; i < program->units.count; state += affected[i++]) {
        if (affected[i] && state->complaints > program->units.items[i].complaints) {
            (void)fail(error, "the edited source would not compile cleanly: %s", state->error);
            return NULL;
        }
    }
    return after;
}
