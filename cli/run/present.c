#include "cli/run/present.h"

#include "analyzer/predict/predict.h"
#include "cli/options/command.h"
#include "cli/run/patch_file.h"
#include "cli/run/source_cache.h"
#include "report/describe/lists.h"
#include "report/formats/json.h"
#include "report/formats/text.h"
#include "report/page/print.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MIN_COLUMNS = 60, USUAL_COLUMNS = 100, MAX_COLUMNS = 120 };

bool present_check(const struct present_options *options, GError **error) {
    static const char *const whens[] = {"auto", "always", "never", NULL};
    if (options->color && !g_strv_contains(whens, options->color))
        return fail_with(error, ERROR_USAGE, "--color=%s is not one of auto, always and never",
                         options->color);
    if (!(options->percent_limit >= 0 && options->percent_limit <= 100))
        return fail_with(error, ERROR_USAGE, "--percent-limit takes a number from 0 to 100");
    return true;
}

struct tui_options present_style(const struct present_options *options) {
    const char *no_color = g_getenv("NO_COLOR");
    bool color = isatty(STDOUT_FILENO) && !(no_color && *no_color) &&
                 g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    if (options->color && strcmp(options->color, "auto") != 0)
        color = strcmp(options->color, "always") == 0;
    return (struct tui_options){color, options->ascii || !g_get_charset(NULL)};
}

struct page *present_page_new(const struct present_options *options) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    int width = size.ws_col ? CLAMP(size.ws_col, MIN_COLUMNS, MAX_COLUMNS) : USUAL_COLUMNS;
    return page_new((struct page_style){.width = width, .ascii = present_style(options).ascii});
}

static bool finish_output(GError **error) {
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail(error, "cannot write the report: %s; send it somewhere else",
                    g_strerror(errno));
    return true;
}

bool present_page(const struct page *page, const struct present_options *options, GError **error) {
    page_print(page, present_style(options).color, stdout);
    return finish_output(error);
}

void present_warnings(const struct profile *profile) {
    LIST_EACH(warning, profile->warnings) {
        command_say("warning: %s", *warning);
    }
}

struct host {
    const struct profile *profile;
    struct source_cache *sources;
    const struct present_origin *origin;
};

/* Without the binaries, a range would seem to have no fields. */
static struct profile *host_narrow(void *context, struct period range, tui_progress *report,
                                   void *report_context, GError **error) {
    const struct host *host = context;
    struct load_options load = host->origin->load;
    struct sample_filter filter = load.filter ? *load.filter : (struct sample_filter){0};
    filter.from = llround(range.from * 1e9);
    filter.to = llround(range.to * 1e9);
    load.filter = &filter;
    load.progress = &(struct progress){report, report_context};
    SCOPED(profile) part = load_profile(host->origin->path, &load, error);
    if (part && !part->fields.count && host->profile->fields.count && part->warnings.count) {
        (void)fail(error, "%s", part->warnings.items[0]);
        return NULL;
    }
    return g_steal_pointer(&part);
}

static bool host_predict(void *context, const struct change *change, tui_progress *report,
                         void *report_context, struct speedup *speedup, GError **error) {
    return predict_speedup(((struct host *)context)->profile, change,
                           &(struct progress){report, report_context}, speedup, error);
}

static const char *host_source_text(void *context, struct source_line line) {
    return source_cache_line(((struct host *)context)->sources, line);
}

static bool present_text(struct host *host, const struct present_options *options, GError **error) {
    SCOPED(heat_map) heat = heat_map_new(host->profile);
    struct view_context view_context = {host->profile, heat, host_source_text, host};
    SCOPED(page) page = present_page_new(options);
    report_text(page, &view_context,
                (struct text_options){options->verbose, options->percent_limit / 100});
    bool written = present_page(page, options, error);
    present_warnings(host->profile);
    return written;
}

bool present_profile(const struct profile *profile, const struct present_origin *origin,
                     const struct present_options *options, GError **error) {
    SCOPED(source_cache) sources = source_cache_new(profile->run.started_at);
    struct host host = {profile, sources, origin};
    struct tui_host callbacks = {host_predict, host_source_text,
                                 .narrow = origin ? host_narrow : NULL, .context = &host,
                                 .write_patch = patch_file_write};
    bool wants_text = options->stdio || options->verbose || options->percent_limit;
    if (!wants_text && tui_run(profile, present_style(options), &callbacks, NULL))
        return true;
    return present_text(&host, options, error);
}

bool present_type(const struct profile *profile, int32_t type,
                  const struct present_options *options, GError **error) {
    struct view_context view_context = {.profile = profile};
    SCOPED(page) page = present_page_new(options);
    describe_type(page, &view_context, type, NONE);
    page_gap(page);
    SCOPED(table) members = list_members(&view_context, type);
    table_put(members, page);
    return present_page(page, options, error);
}

bool present_json(const struct profile *profile, GError **error) {
    report_json(profile, stdout);
    return finish_output(error);
}
