#include "rewrite/plan/rewriter.h"

#include "core/base/installed.h"

#include <gio/gio.h>
#include <signal.h>
#include <sys/prctl.h>

enum { LOADER_FAILED = 127 };

#define WHAT_TO_INSTALL "install libclang (on Debian or Ubuntu: apt install libclang-dev)"

static void end_with_parent(void *unused G_GNUC_UNUSED) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool fail_to_answer(GSubprocess *process, GBytes *complaint, GError **error) {
    g_autofree char *text =
        g_strndup(g_bytes_get_data(complaint, NULL) ?: "", g_bytes_get_size(complaint));
    if (g_subprocess_get_if_exited(process) &&
        g_subprocess_get_exit_status(process) == LOADER_FAILED)
        return fail_with(error, ERROR_UNAVAILABLE,
                         "the rewriter for C and C++ cannot start: %s; " WHAT_TO_INSTALL,
                         g_strchomp(text));
    return fail(error, "the rewriter for C and C++ failed: %s; the source is untouched",
                g_subprocess_get_if_signaled(process)
                    ? g_strsignal(g_subprocess_get_term_sig(process))
                    : g_strchomp(text));
}

GPtrArray *rewriter_run(const struct request *request, GError **error) {
    g_autofree char *program = installed_file("dodprof-rewrite");
    if (!program) {
        (void)fail_with(
            error, ERROR_UNAVAILABLE,
            "this dodprof was built without its rewriter for C and C++; " WHAT_TO_INSTALL
            ", and build it again");
        return NULL;
    }
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_set_child_setup(launcher, end_with_parent, NULL, NULL);
    /* libclang would parse on a small stack of its own. */
    g_subprocess_launcher_setenv(launcher, "LIBCLANG_NOTHREADS", "1", true);
    g_autoptr(GBytes) input = request_encode(request), output = NULL, complaint = NULL;
    if (!bytes_hand_over(launcher, input, STDIN_FILENO, error))
        return NULL;
    g_autoptr(GSubprocess) process = g_subprocess_launcher_spawn(launcher, error, program, NULL);
    if (!process || !g_subprocess_communicate(process, NULL, NULL, &output, &complaint, error))
        return NULL;
    g_autoptr(GPtrArray) patches = patches_decode(output, request->root);
    return (g_subprocess_get_successful(process) &&
            patches->len == request->profile->advice.count) ||
                   fail_to_answer(process, complaint, error)
               ? g_steal_pointer(&patches)
               : NULL;
}
