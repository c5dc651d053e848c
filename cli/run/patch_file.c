#include "cli/run/patch_file.h"

#include "core/base/text.h"
#include "core/change/proposal.h"
#include "probe/target/invoker.h"
#include "rewrite/plan/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { TICK_MICROSECONDS = 50000, NAME_BYTES_MAX = 64 };

struct job {
    const struct profile *profile;
    const struct change *change;
    GPtrArray *patches;
    GError *error;
    int done;
};

static void *run_job(void *context) {
    struct job *job = context;
    job->patches =
        plan_patches(job->profile, job->change, 1, &(struct plan_options){0}, &job->error);
    g_atomic_int_set(&job->done, true);
    return NULL;
}

/* Ctrl-C reaches the rewriter too, so the last look for it comes after the end. */
static bool await(struct job *job, tui_progress *progress, void *context) {
    bool wanted = true;
    for (bool done = false; !done;) {
        g_usleep(TICK_MICROSECONDS);
        done = g_atomic_int_get(&job->done);
        wanted &= progress(context, NAN);
    }
    return wanted;
}

/* In a thread, so that the screen stays alive. */
static GPtrArray *plan(const struct profile *profile, const struct change *change,
                       tui_progress *progress, void *context, GError **error) {
    struct job job = {profile, change, NULL, NULL, false};
    GThread *thread = g_thread_try_new("planner", run_job, &job, error);
    if (!thread)
        return NULL;
    bool wanted = await(&job, progress, context);
    g_thread_join(thread);
    g_autoptr(GPtrArray) patches = job.patches;
    g_autoptr(GError) cause = job.error;
    if (!wanted)
        (void)fail_with(error, ERROR_CANCELLED, "cancelled");
    else if (!patches)
        g_propagate_error(error, g_steal_pointer(&cause));
    return wanted ? g_steal_pointer(&patches) : NULL;
}

static bool check_usable(const struct patch *patch, GError **error) {
    if (patch->refusal)
        return fail(error, "%s", patch->refusal);
    ARRAY_EACH(struct hazard, hazard, patch->hazards) {
        if (hazard->silent)
            return fail(error, "it could corrupt data: %s", hazard->text);
    }
    return true;
}

/* patch skips the lines before the diff. */
static GString *text_of(const struct patch *patch, GError **error) {
    g_autoptr(GString) diff = file_changes_diff(patch->changes, patch->root, error);
    if (!diff)
        return NULL;
    GString *text = g_string_new(NULL);
    ARRAY_EACH(struct hazard, hazard, patch->hazards) {
        g_autofree char *warning = text_printable(hazard->text);
        g_string_append_printf(text, "Warning: %s\n", warning);
    }
    return g_string_append_len(text, diff->str, (gssize)diff->len);
}

static int create_new(const char *type_name, char **name) {
    g_autofree char *stem = identifier_from(type_name);
    g_strcanon(stem, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    for (unsigned number = 1;; number++) {
        g_free(*name);
        *name = g_strdup_printf("dodprof-%.*s-%u.patch", NAME_BYTES_MAX, stem, number);
        int fd = open(*name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
}

static bool fill(int fd, const GString *text) {
    SCOPED(invoker) invoker = invoker_find();
    /* EPERM is a file system without owners. */
    if (invoker && fchown(fd, invoker->uid, invoker->gid) != 0 && errno != EPERM)
        return false;
    for (size_t done = 0; done < text->len;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, text->str + done, text->len - done));
        if (written < 0)
            return false;
        done += written;
    }
    return fsync(fd) == 0;
}

/* Returns the file's name. */
static char *save(const GString *text, const char *type_name, GError **error) {
    g_autofree char *name = NULL;
    SCOPED_FD fd = create_new(type_name, &name);
    if (fd >= 0 && fill(fd, text))
        return g_steal_pointer(&name);
    (void)fail(error, "cannot write %s: %s; check the current folder", name, g_strerror(errno));
    if (fd >= 0)
        unlink(name);
    return NULL;
}

static char *describe(const struct patch *patch, const char *name) {
    g_autofree char *here = realpath(".", NULL), *root = g_shell_quote(patch->root);
    bool is_here = g_strcmp0(here, patch->root) == 0;
    return g_strdup_printf("Wrote ./%s; apply it with patch -p1%s%s.%s", name,
                           is_here ? "" : " -d ", is_here ? "" : root,
                           patch->hazards->len ? " Read the warnings at its top first." : "");
}

static char *write_patch(const struct profile *profile, const struct change *change,
                         tui_progress *progress, void *context, GError **error) {
    if (!plan_is_possible(profile, change)) {
        (void)fail(error, "this layout must be written by hand; Enter shows its declarations");
        return NULL;
    }
    g_autoptr(GPtrArray) patches = plan(profile, change, progress, context, error);
    if (!patches || !check_usable(patches->pdata[0], error))
        return NULL;
    g_autoptr(GString) text = text_of(patches->pdata[0], error);
    g_autofree char *name = text ? save(text, change->target, error) : NULL;
    return name ? describe(patches->pdata[0], name) : NULL;
}

/* They lead the rewriter to the code that uses the type. */
static GArray *fields_of(const struct profile *profile, int32_t type) {
    GArray *fields = g_array_new(false, false, sizeof(int32_t));
    for (int32_t i = 0; i < (int32_t)profile->fields.count; i++)
        if (profile->fields.items[i].type == type)
            g_array_append_val(fields, i);
    return fields;
}

char *patch_file_write(const struct profile *profile, const struct change *change,
                       tui_progress *progress, void *progress_context, GError **error) {
    g_autoptr(GArray) fields = fields_of(profile, change->type);
    struct change whole = *change;
    whole.fields.items = (int32_t *)(void *)fields->data;
    whole.fields.count = fields->len;
    /* The editor prices a split that ends false sharing as padding. */
    if (whole.structs.count > 1)
        whole.kind = whole.structs.count > 2 ? ADVICE_SOA : ADVICE_SPLIT;

    /* What the rewriter or diff says on stderr would land on the screen. */
    SCOPED_FD screen = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    SCOPED_FD nowhere = screen < 0 ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDERR_FILENO);
    char *message = write_patch(profile, &whole, progress, progress_context, error);
    dup2(screen, STDERR_FILENO);
    return message;
}
