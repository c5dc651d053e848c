#include "cli/options/filter.h"

#include <math.h>

static const double SECONDS_MAX = 1e9;

/* An empty text leaves *nanoseconds as it is. */
static bool parse_seconds(const char *text, uint64_t *nanoseconds) {
    if (!*text)
        return true;
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    if (*end || !(seconds >= 0 && seconds <= SECONDS_MAX))
        return false;
    *nanoseconds = llround(seconds * 1e9);
    return true;
}

static bool parse_time(const char *text, struct sample_filter *filter, GError **error) {
    g_auto(GStrv) ends = g_strsplit(text, ",", 0);
    if (g_strv_length(ends) != 2 || !parse_seconds(ends[0], &filter->from) ||
        !parse_seconds(ends[1], &filter->to))
        return fail_with(error, ERROR_USAGE,
                         "--time=%s is not a range; give FROM,TO in seconds since the run began, "
                         "as in 1.5,4 or 2, or ,3",
                         text);
    if (*ends[1] && filter->to <= filter->from)
        return fail_with(error, ERROR_USAGE, "--time=%s is empty; give a TO later than FROM", text);
    return true;
}

static bool parse_ids(const char *flag, const char *text, GArray **ids, GError **error) {
    g_auto(GStrv) words = g_strsplit(text, ",", 0);
    *ids = g_array_new(false, false, sizeof(uint32_t));
    guint64 number;
    for (char **word = words; *word; word++)
        if (g_ascii_string_to_unsigned(*word, 10, 0, UINT32_MAX, &number, NULL))
            g_array_append_val(*ids, (uint32_t){number});
    if (!*words || (*ids)->len != g_strv_length(words))
        return fail_with(error, ERROR_USAGE, "%s=%s is not a list of ids; write it as 4021,4022",
                         flag, text);
    return true;
}

bool filter_parse(const struct filter_flags *flags, struct sample_filter **filter, GError **error) {
    *filter = NULL;
    if (!flags->time && !flags->tids && !flags->pids)
        return true;
    SCOPED(sample_filter) parsed = g_new0(struct sample_filter, 1);
    if ((flags->time && !parse_time(flags->time, parsed, error)) ||
        (flags->tids && !parse_ids("--tid", flags->tids, &parsed->tids, error)) ||
        (flags->pids && !parse_ids("--pid", flags->pids, &parsed->pids, error)))
        return false;
    *filter = g_steal_pointer(&parsed);
    return true;
}

void filter_free(struct sample_filter *filter) {
    g_clear_pointer(&filter->tids, g_array_unref);
    g_clear_pointer(&filter->pids, g_array_unref);
    g_free(filter);
}
