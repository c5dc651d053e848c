/* `dodprof kernels`: checks the command line, and hands it to one of the actions. */
#include "cli/commands/kernels/actions.h"
#include "cli/options/command.h"
#include "core/base/text.h"
#include "core/machine/geometry.h"

#include <stdlib.h>

enum { MAX_SECONDS = 24 * 60 * 60 };

enum naming { NAME_NONE, NAME_OPTIONAL, NAME_NEEDED };

static const struct action {
    const char *name;
    enum naming naming;
    const char *seconds;
    bool (*run)(const struct kernels_request *request, GError **error);
} actions[] = {
    {"list", NAME_NONE, "1", kernels_list},
    {"run", NAME_NEEDED, "0.5", kernels_run},
    {"profile", NAME_NEEDED, "2", kernels_profile},
    {"bench", NAME_OPTIONAL, "0.05", kernels_bench},
};

static const struct action *find_action(const char *name, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (strcmp(actions[i].name, name) == 0)
            return &actions[i];
    g_set_error(error, DODPROF_ERROR, ERROR_USAGE,
                "kernels has no action '%s'; use list, run NAME, profile NAME or bench", name);
    return NULL;
}

static bool choose_kernel(struct kernels_request *request, const struct action *action,
                          char **names, int count, GError **error) {
    int most = action->naming != NAME_NONE;
    if (count > most)
        return fail_with(error, ERROR_USAGE, "unexpected '%s'; see dodprof kernels --help",
                         names[most]);
    if (count <= 0 && action->naming == NAME_NEEDED)
        return fail_with(error, ERROR_USAGE, "%s needs a kernel's name; see dodprof kernels list",
                         action->name);
    if (count <= 0)
        return true;
    request->kernel = kernel_find(names[0]);
    return request->kernel ||
           fail_with(error, ERROR_USAGE, "no kernel is called '%s'; see dodprof kernels list",
                     names[0]);
}

static bool choose_layout(struct kernels_request *request, const char *name, GError **error) {
    if (!name)
        return true;
    if (!request->kernel)
        return fail_with(error, ERROR_USAGE, "--layout needs a kernel; name one");
    request->layout = kernel_layout_find(request->kernel, name);
    return request->layout ||
           fail_with(error, ERROR_USAGE, "%s has no layout '%s'; see dodprof kernels list",
                     request->kernel->name, name);
}

static bool choose_simd(struct kernels_request *request, const char *name, GError **error) {
    g_autoptr(GString) choices = g_string_new("");
    for (enum simd simd = SIMD_SCALAR; simd < SIMD_COUNT; simd++) {
        if (!simd_available(simd))
            continue;
        g_string_append_printf(choices, "%s%s", choices->len ? ", " : "", simd_name(simd));
        if (name && strcmp(name, simd_name(simd)) == 0) {
            request->simd = simd;
            return true;
        }
    }
    return !name || fail_with(error, ERROR_USAGE, "this processor has no --simd '%s'; it has %s",
                              name, choices->str);
}

static bool choose_size(struct kernels_request *request, const char *text, GError **error) {
    if (!text)
        return true;
    if (request->kernel && request->kernel->fixed_size)
        return fail_with(error, ERROR_USAGE, "%s has only one size; leave --size out",
                         request->kernel->name);
    if (!geometry_parse_size(text, &request->bytes) || request->bytes == 0)
        return fail_with(error, ERROR_USAGE, "--size '%s' is no size; write it as 64K, 8M or 1G",
                         text);
    if (request->bytes > kernels_max_bytes())
        return fail_with(error, ERROR_USAGE, "--size %s is too much for this machine; at most %s",
                         text, text_bytes(kernels_max_bytes()).text);
    return true;
}

static bool choose_seconds(struct kernels_request *request, const char *text, GError **error) {
    char *end;
    request->seconds = g_ascii_strtod(text, &end);
    return (!*end && request->seconds > 0 && request->seconds <= MAX_SECONDS) ||
           fail_with(error, ERROR_USAGE, "--seconds '%s' must be a number above 0, up to %d", text,
                     MAX_SECONDS);
}

static bool check_profile_options(const struct kernels_request *request,
                                  const struct action *action, GError **error) {
    if (action->run != kernels_profile && (request->source || request->output))
        return fail_with(error, ERROR_USAGE, "--source and --output go only with kernels profile");
    return present_check(&request->present, error);
}

extern const struct command command_kernels;

static int run(int argc, char **argv) {
    struct kernels_request request = {.simd = simd_widest()};
    g_autofree char *layout = NULL, *simd = NULL, *size = NULL, *seconds = NULL;
    const GOptionEntry entries[] = {
        {"layout", 'l', 0, G_OPTION_ARG_STRING, &layout, "Only this layout, or slow, or fast",
         "NAME"},
        {"size", 0, 0, G_OPTION_ARG_STRING, &size, "Bytes of the slow layout: 64K, 8M, 1G", "SIZE"},
        {"seconds", 'd', 0, G_OPTION_ARG_STRING, &seconds, "Run each layout for this long",
         "SECONDS"},
        {"simd", 0, 0, G_OPTION_ARG_STRING, &simd,
         "scalar, sse2, avx2, avx512 or neon (default: the widest)", "SET"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &request.json, "Print JSON", NULL},
        {"source", 0, 0, G_OPTION_ARG_STRING, &request.source,
         "profile: auto, hardware, timer or sim", "SOURCE"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output, "profile: keep the recording",
         "FILE"},
        PRESENT_OPTION_ENTRIES(&request.present),
        {0},
    };
    g_autoptr(GError) error = NULL;
    const struct action *action = NULL;
    if (command_parse(&command_kernels, entries, false, &argc, &argv, &error))
        action = find_action(argc > 1 ? argv[1] : "list", &error);
    bool done = action && choose_kernel(&request, action, argv + 2, argc - 2, &error) &&
                choose_layout(&request, layout, &error) && choose_simd(&request, simd, &error) &&
                choose_size(&request, size, &error) &&
                choose_seconds(&request, seconds ?: action->seconds, &error) &&
                check_profile_options(&request, action, &error) && action->run(&request, &error);
    g_free(request.source);
    g_free(request.output);
    g_free(request.present.color);
    return done ? EXIT_SUCCESS : command_fail(error);
}

const struct command command_kernels = {
    .name = "kernels",
    .arguments = "[list | run NAME | profile NAME | bench [NAME]]",
    .summary = "Time or profile the bundled slow and fast layouts",
    .examples = "  dodprof kernels list\n"
                "  dodprof kernels run particles --size 1M\n"
                "  dodprof kernels profile counters\n"
                "  dodprof kernels profile particles --layout soa\n"
                "  dodprof kernels bench sum\n",
    .run = run,
};
