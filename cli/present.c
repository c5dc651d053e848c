#include "cli/present.h"

#include "cli/report/json.h"

#include <errno.h>

bool present_check(const struct present_options *options, GError **error) {
    static const char *const whens[] = {"auto", "always", "never", NULL};
    if (options->color && !g_strv_contains(whens, options->color))
        return fail_with(error, ERROR_USAGE, "--color=%s is not one of auto, always and never",
                         options->color);
    return true;
}

static bool finish_output(GError **error) {
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail(error, "cannot write the report: %s; send it somewhere else",
                    g_strerror(errno));
    return true;
}

bool present_profile(struct profile *profile, G_GNUC_UNUSED const struct present_options *options,
                     GError **error) {
    LIST_EACH(field, profile->fields) {
        printf("%5.1f%%  %s\n", 100 * field->share, field->name);
    }
    return finish_output(error);
}

bool present_json(const struct profile *profile, GError **error) {
    report_json(profile, stdout);
    return finish_output(error);
}
