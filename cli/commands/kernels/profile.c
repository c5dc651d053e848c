/* `kernels profile`: records another dodprof that runs one layout, and shows the result. */
#include "cli/commands/kernels/actions.h"
#include "cli/options/command.h"
#include "cli/run/recorder.h"

#include <unistd.h>

static GStrv runner_command(const struct kernels_request *request, const char *layout,
                            GError **error) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *seconds = g_strdup_printf("--seconds=%g", request->seconds);
    g_autofree char *size = g_strdup_printf("--size=%" G_GUINT64_FORMAT, request->bytes);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, self, "kernels", "run", request->kernel->name, "--layout",
                            layout, seconds, request->bytes ? size : NULL, NULL);
    /* The simulated processor may lack this one's widest instructions. */
    if (request->simd != simd_widest())
        g_strv_builder_add_many(words, "--simd", simd_name(request->simd), NULL);
    return g_strv_builder_end(words);
}

bool kernels_profile(const struct kernels_request *request, GError **error) {
    const struct kernel *kernel = request->kernel;
    const struct kernel_layout *layout = request->layout ?: &kernel->layouts[0];
    g_auto(GStrv) argv = runner_command(request, layout->name, error);
    if (!argv)
        return false;
    command_say("profiling the %s layout of %s: %s", layout->name, kernel->name, kernel->summary);
    struct probe_options options = {
        .argv = argv, .source = request->source, .output_fd = STDERR_FILENO};
    struct probe_outcome outcome;
    SCOPED(profile) profile = recorder_run(&options, request->output, &outcome, error);
    if (!profile)
        return false;
    if (probe_exit_status(&outcome) != 0)
        return fail(error, "the kernel ended early, with status %d", probe_exit_status(&outcome));

    if (request->json)
        return present_json(profile, error);
    if (!present_profile(profile, NULL, &request->present, error))
        return false;
    if (layout == &kernel->layouts[0])
        command_say("the known answer is `%s` for %s, which leads to the %s layout; "
                    "`dodprof kernels run %s` times both",
                    advice_kind_name(kernel->answer.advice), kernel->answer.target, kernel->fast,
                    kernel->name);
    return true;
}
