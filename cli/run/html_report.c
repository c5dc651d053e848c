#include "cli/run/html_report.h"

#include "cli/options/command.h"
#include "cli/run/source_cache.h"
#include "report/formats/html/html.h"
#include "rewrite/plan/plan.h"

/* Each has the project parsed again. */
enum { DIFFS_MAX = 3 };

static void clear_shown(void *item) {
    g_free(((struct shown_patch *)item)->diff);
    g_free(((struct shown_patch *)item)->remark);
}

static struct shown_patch shown(const struct patch *patch) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) remark = g_string_new(NULL);
    if (patch->refusal)
        return (struct shown_patch){NULL, g_strconcat("No diff: ", patch->refusal, NULL)};
    ARRAY_EACH(const struct hazard, hazard, patch->hazards)
        g_string_append_printf(remark, "%s: %s\n",
                               hazard->silent ? "No diff, as it could corrupt data" : "Warning",
                               hazard->text);
    g_autoptr(GString) diff =
        patch_may_corrupt(patch) ? NULL : file_changes_diff(patch->changes, patch->root, &error);
    if (diff)
        g_string_replace(diff, "\r\n", "\n", 0);
    return (struct shown_patch){diff ? g_strdup(diff->str) : NULL,
                                g_strdup(error ? error->message : remark->str)};
}

static void plan_diffs(const struct profile *profile, struct shown_patch *all) {
    struct change changes[DIFFS_MAX];
    size_t numbers[DIFFS_MAX], count = 0;
    for (size_t i = 0; i < profile->advice.count; i++) {
        if (!plan_is_possible(profile, &profile->advice.items[i].change))
            continue;
        if (count == DIFFS_MAX) {
            all[i].remark = g_strdup_printf("For a diff, run dodprof patch %zu.", i + 1);
            continue;
        }
        changes[count] = profile->advice.items[i].change;
        numbers[count++] = i;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) patches =
        count ? plan_patches(profile, changes, count, &(struct plan_options){0}, &error) : NULL;
    for (size_t i = 0; i < count; i++)
        all[numbers[i]] =
            patches ? shown(patches->pdata[i])
                    : (struct shown_patch){NULL, g_strconcat("No diff: ", error->message, NULL)};
}

static const char *source_text(void *cache, struct source_line line) {
    return source_cache_line(cache, line);
}

bool html_report_write(const struct profile *profile, const char *path, GError **error) {
    g_autoptr(GArray) patches = g_array_sized_new(false, true, sizeof(struct shown_patch), 1);
    g_array_set_clear_func(patches, clear_shown);
    struct shown_patch *all = (void *)g_array_set_size(patches, profile->advice.count)->data;
    plan_diffs(profile, all);
    SCOPED(source_cache) sources = source_cache_new(profile->run.started_at);
    if (!html_write(&(struct view_context){profile, NULL, source_text, sources}, all, path, error))
        return false;
    if (!g_str_equal(path, "-"))
        command_say("wrote %s, which holds lines of the program's source", path);
    return true;
}
