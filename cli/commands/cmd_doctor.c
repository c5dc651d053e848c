/* dodprof doctor: says what this machine allows, and how to get more. */
#include "cli/commands/self_test.h"
#include "cli/options/command.h"
#include "core/base/list.h"
#include "core/base/text.h"
#include "core/machine/geometry.h"
#include "probe/survey.h"

#include <inttypes.h>
#include <stdio.h>

extern const struct command command_doctor;

static void print_capabilities(GArray *capabilities, bool sources) {
    puts(sources ? "Sources, best first:" : "\nWith them:");
    ARRAY_EACH(struct capability, capability, capabilities) {
        g_autofree char *detail = text_printable(capability->detail);
        if (capability->is_source == sources)
            printf("  %-26s %-4s %s\n", capability->name, capability->works ? "yes" : "no", detail);
    }
}

static void print_geometry(void) {
    struct geometry geometry = geometry_of_this_machine();
    printf("\nCaches: %u B lines; L1 %s, L2 %s, LLC %s; TLB %" PRIu64 " entries\n",
           geometry.line_size, text_bytes((double)geometry.l1.size).text,
           text_bytes((double)geometry.l2.size).text, text_bytes((double)geometry.llc.size).text,
           geometry.tlb.size);
}

static bool print_survey(GError **error) {
    g_autoptr(GArray) capabilities = survey_machine();
    print_capabilities(capabilities, true);
    print_capabilities(capabilities, false);
    print_geometry();
    ARRAY_EACH(struct capability, capability, capabilities) {
        if (capability->is_source && capability->works) {
            printf("dodprof will use: %s\n", capability->name);
            return true;
        }
    }
    fflush(stdout);
    return fail(error, "no source works here; each line above says what would help");
}

static bool examine(bool self_test, const char *source, const char *transport, GError **error) {
    struct probe_options options = {
        .argv = (char *[]){NULL}, .source = source, .transport = transport};
    if (!self_test && (source || transport))
        return fail_with(error, ERROR_USAGE, "--source and --transport need --self-test");
    if (!probe_check(&options, error) || !print_survey(error))
        return false;
    if (!self_test)
        return true;
    putchar('\n');
    fflush(stdout);
    return self_test_run(&options, error);
}

static int run(int argc, char **argv) {
    gboolean self_test = false;
    g_autofree char *source = NULL, *transport = NULL;
    const GOptionEntry entries[] = {
        {"self-test", 0, 0, G_OPTION_ARG_NONE, &self_test,
         "Profile bundled workloads, and check their known answers", NULL},
        {"source", 0, 0, G_OPTION_ARG_STRING, &source, "Test this source: hardware, timer or sim",
         "SOURCE"},
        {"transport", 0, 0, G_OPTION_ARG_STRING, &transport, "Test this transport: bpf or perf",
         "WAY"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_doctor, entries, false, &argc, &argv, &error))
        return command_fail(error);
    if (argc > 1) {
        command_say("doctor takes no arguments; see dodprof doctor --help");
        return EXIT_USAGE;
    }
    return examine(self_test, source, transport, &error) ? EXIT_SUCCESS : command_fail(error);
}

const struct command command_doctor = {
    .name = "doctor",
    .arguments = "",
    .summary = "Say what this machine allows, and how to get more.",
    .examples = "  dodprof doctor\n"
                "  sudo dodprof doctor --self-test\n",
    .run = run,
};
