#include "cli/tune/behaviour.h"

#include "cli/tune/expectation.h"
#include "rewrite/files/sources.h"

#include <sys/wait.h>

enum { STDOUT_INDEX, STDERR_INDEX, FIRST_FILE };
enum { FILES_NAMED = 4 };

struct expected_output {
    char *name; /* a file's path */
    struct expectation *content;
    bool appended;
    bool name_varies;
};

/* A traced run tells only of files, and a plain one only of the streams, since tracing upsets some
 * programs, such as those with LeakSanitizer. */
struct behaviour {
    bool compares_output;
    int wait_statuses[2]; /* of plain and of traced runs; -1 before the first */
    GArray *outputs;      /* the two streams, and then the files */
    char *files_unseen;   /* why they cannot all be compared, or NULL */
};

static void clear_output(void *item) {
    struct expected_output *output = item;
    g_free(output->name);
    expectation_free(output->content);
}

struct behaviour *behaviour_new(bool compares_output) {
    struct behaviour *behaviour = g_new(struct behaviour, 1);
    *behaviour = (struct behaviour){
        compares_output, {-1, -1}, g_array_new(false, false, sizeof(struct expected_output)), NULL};
    g_array_set_clear_func(behaviour->outputs, clear_output);
    return behaviour;
}

void behaviour_free(struct behaviour *behaviour) {
    g_array_unref(behaviour->outputs);
    g_free(behaviour->files_unseen);
    g_free(behaviour);
}

static struct expected_output *output_at(const struct behaviour *behaviour, size_t index) {
    return &g_array_index(behaviour->outputs, struct expected_output, index);
}

static void add_output(struct behaviour *behaviour, guint index, const char *name, GBytes *content,
                       bool appended) {
    struct expected_output output = {g_strdup(name), expectation_new(content), appended, false};
    g_array_insert_val(behaviour->outputs, index, output);
}

static char *shown_name(const char *path) {
    g_autofree char *here = g_get_current_dir();
    return g_strdup(source_relative(path, here));
}

/* Gives each expected output its file, or NULL: by name, and the rest in order, for names that hold
 * a time or a process id. `*extra` is a file that is left over, or NULL. */
static struct written_file **match_files(const struct behaviour *behaviour,
                                         const struct written *written,
                                         const struct written_file **extra) {
    g_autoptr(GHashTable) unmatched = g_hash_table_new(g_str_hash, g_str_equal);
    ARRAY_EACH(struct written_file, file, written->files) {
        g_hash_table_insert(unmatched, file->path, file);
    }
    guint count = behaviour->outputs->len, next = FIRST_FILE;
    struct written_file **matches = g_new0(struct written_file *, count);
    for (guint i = FIRST_FILE; i < count; i++)
        g_hash_table_steal_extended(unmatched, output_at(behaviour, i)->name, NULL,
                                    (void **)&matches[i]);
    *extra = NULL;
    ARRAY_EACH(struct written_file, file, written->files) {
        while (next < count && matches[next])
            next++;
        if (g_hash_table_contains(unmatched, file->path))
            *(next < count ? (const struct written_file **)&matches[next] : extra) = file;
    }
    return matches;
}

static void note_files_unseen(struct behaviour *behaviour, const char *reason) {
    if (!behaviour->files_unseen)
        behaviour->files_unseen = g_strdup(reason);
}

static void learn_files(struct behaviour *behaviour, const struct written *written, bool first) {
    note_files_unseen(behaviour, written->unseen);
    if (first) {
        ARRAY_EACH(struct written_file, file, written->files) {
            add_output(behaviour, behaviour->outputs->len, file->path, file->content,
                       file->appended);
        }
        return;
    }
    if (written->files->len != behaviour->outputs->len - FIRST_FILE) {
        note_files_unseen(behaviour, "their number differs from run to run");
        return;
    }
    const struct written_file *extra;
    g_autofree struct written_file **files = match_files(behaviour, written, &extra);
    for (guint i = FIRST_FILE; i < behaviour->outputs->len; i++) {
        struct expected_output *output = output_at(behaviour, i);
        output->name_varies |= !files[i] || !g_str_equal(output->name, files[i]->path);
        if (files[i])
            expectation_learn(output->content, files[i]->content);
    }
}

static void learn_streams(struct behaviour *behaviour, const struct run_result *run, bool first) {
    if (first) {
        add_output(behaviour, STDOUT_INDEX, "stdout", run->out, false);
        add_output(behaviour, STDERR_INDEX, "stderr", run->err, false);
    }
    expectation_learn(output_at(behaviour, STDOUT_INDEX)->content, run->out);
    expectation_learn(output_at(behaviour, STDERR_INDEX)->content, run->err);
}

bool behaviour_learn(struct behaviour *behaviour, const struct run_result *run, GError **error) {
    int *known = &behaviour->wait_statuses[run->written != NULL], now = run->outcome.wait_status;
    bool first = *known == -1;
    g_autofree char *status = child_describe_status(now);
    if (WIFSIGNALED(now) && run->written)
        note_files_unseen(behaviour, "the program crashes when it is traced");
    else if (WIFSIGNALED(now))
        return fail(error, "the unchanged program ends with %s; tune needs a run that finishes",
                    status);
    else if (!first && now != *known)
        return fail(error, "the unchanged program's exit status differs from run to run; tune "
                           "needs a repeatable run");
    *known = now;
    if (run->written)
        learn_files(behaviour, run->written, first);
    else if (behaviour->compares_output)
        learn_streams(behaviour, run, first);
    return true;
}

bool behaviour_check_status(const struct behaviour *behaviour, const struct run_result *run,
                            GError **error) {
    int known = behaviour->wait_statuses[run->written != NULL];
    g_autofree char *old = child_describe_status(known);
    g_autofree char *new = child_describe_status(run->outcome.wait_status);
    return known == run->outcome.wait_status ||
           fail(error, "the program ended with %s, and now ends with %s", old, new);
}

static bool check_content(const struct expected_output *output, GBytes *content, GError **error) {
    if (expectation_check(output->content, content, error))
        return true;
    g_autofree char *name = shown_name(output->name);
    g_prefix_error(error, "%s changed: ", name);
    return false;
}

static bool check_files(const struct behaviour *behaviour, const struct written *written,
                        GError **error) {
    bool all_known = !behaviour->files_unseen;
    if (all_known && written->unseen)
        return fail(error, "the files that the program writes cannot be compared: %s",
                    written->unseen);
    const struct written_file *extra;
    g_autofree struct written_file **files = match_files(behaviour, written, &extra);
    for (guint i = FIRST_FILE; i < behaviour->outputs->len; i++) {
        const struct expected_output *output = output_at(behaviour, i);
        bool found = files[i] && (output->name_varies || g_str_equal(output->name, files[i]->path));
        if (!found && all_known)
            return fail(error, "the program no longer writes %s", output->name);
        if (found && !check_content(output, files[i]->content, error))
            return false;
    }
    return !extra || !all_known || fail(error, "the program now also writes %s", extra->path);
}

bool behaviour_check_output(const struct behaviour *behaviour, const struct run_result *run,
                            GError **error) {
    if (run->written)
        return check_files(behaviour, run->written, error);
    return !behaviour->compares_output ||
           (check_content(output_at(behaviour, STDOUT_INDEX), run->out, error) &&
            check_content(output_at(behaviour, STDERR_INDEX), run->err, error));
}

GPtrArray *behaviour_paths(const struct behaviour *behaviour) {
    GPtrArray *paths = g_ptr_array_new();
    for (guint i = FIRST_FILE; i < behaviour->outputs->len; i++)
        if (!output_at(behaviour, i)->appended)
            g_ptr_array_add(paths, output_at(behaviour, i)->name);
    return paths;
}

bool behaviour_writes_files(const struct behaviour *behaviour) {
    return behaviour->outputs->len > FIRST_FILE;
}

bool behaviour_repeats_stdout(const struct behaviour *behaviour) {
    return !behaviour->compares_output ||
           expectation_is_comparable(output_at(behaviour, STDOUT_INDEX)->content);
}

static void list_outputs(GString *text, const struct behaviour *behaviour, bool comparable,
                         const char *separator) {
    unsigned listed = 0;
    ARRAY_EACH(struct expected_output, output, behaviour->outputs) {
        if (expectation_is_comparable(output->content) != comparable ||
            ++listed > FIRST_FILE + FILES_NAMED)
            continue;
        g_autofree char *name = shown_name(output->name);
        g_autofree char *gaps = comparable ? expectation_describe_gaps(output->content) : NULL;
        g_string_append_printf(text, "%s%s%s", listed > 1 ? ", " : separator, name,
                               gaps ? gaps : "");
    }
    if (listed > FIRST_FILE + FILES_NAMED)
        g_string_append_printf(text, " and %u more files", listed - FIRST_FILE - FILES_NAMED);
}

char *behaviour_describe(const struct behaviour *behaviour) {
    GString *text = g_string_new("exit status");
    list_outputs(text, behaviour, true, ", ");
    if (behaviour->compares_output && !behaviour->files_unseen &&
        !behaviour_writes_files(behaviour))
        g_string_append(text, "; it writes no file");
    list_outputs(text, behaviour, false, ". Too different from run to run to compare: ");
    if (behaviour->files_unseen)
        g_string_append_printf(text, ". Not all written files are compared, as %s",
                               behaviour->files_unseen);
    return g_string_free(text, false);
}

const char *behaviour_lack_of_evidence(const struct behaviour *behaviour) {
    if (!behaviour->compares_output)
        return NULL;
    bool has_results = false;
    for (guint i = 0; i < behaviour->outputs->len; i++) {
        const struct expectation *content = output_at(behaviour, i)->content;
        /* stderr is for logs, which seldom repeat. */
        if (i != STDERR_INDEX && !expectation_is_comparable(content))
            return "some of the program's output cannot be compared";
        has_results |= expectation_has_results(content);
    }
    if (behaviour->files_unseen)
        return "the files that the program writes cannot all be compared";
    return has_results ? NULL : "the program gives no result that can be compared";
}
