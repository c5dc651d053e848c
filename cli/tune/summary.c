#include "cli/tune/summary.h"

#include "cli/tune/dialogue.h"
#include "rewrite/files/sources.h"

#include <stdlib.h>

struct summary *summary_new(void) {
    struct summary *summary = g_new(struct summary, 1);
    *summary =
        (struct summary){g_ptr_array_new_with_free_func(g_free),
                         g_ptr_array_new_with_free_func(g_free), .changes = file_changes_new()};
    return summary;
}

void summary_free(struct summary *summary) {
    g_ptr_array_unref(summary->lines);
    g_ptr_array_unref(summary->hints);
    g_array_unref(summary->changes);
    g_free(summary->root);
    g_free(summary);
}

void summary_note(struct summary *summary, const char *fate, const char *title) {
    g_ptr_array_add(summary->lines, g_strdup_printf("  %-8s %s", fate, title));
}

void summary_note_kept(struct summary *summary, const char *title, const struct patch *patch,
                       const struct speed_verdict *verdict) {
    summary->whole = summary->kept++ ? (struct speed_verdict){0} : *verdict;
    g_autofree char *line = g_strdup_printf("%s, measured at %.2fx", title, verdict->speedup.value);
    summary_note(summary, "kept", line);
    if (!patch)
        return;
    ARRAY_EACH(struct hazard, hazard, patch->hazards) {
        g_ptr_array_add(summary->lines, g_strdup_printf("           check: %s", hazard->text));
    }
}

/* patch refuses paths with "..". */
static void widen_root(struct summary *summary, const char *path) {
    while (!path_is_within(path, summary->root) && !g_str_equal(summary->root, "/")) {
        g_autofree char *inner = summary->root;
        summary->root = g_path_get_dirname(inner);
    }
}

void summary_add_changes(struct summary *summary, const GArray *changes, const char *root) {
    if (!summary->root)
        summary->root = g_strdup(root);
    ARRAY_EACH(struct file_change, change, changes) {
        struct file_change *earlier = file_changes_find(summary->changes, change->path);
        if (earlier) {
            g_bytes_unref(earlier->after);
            earlier->after = g_bytes_ref(change->after);
        } else {
            file_changes_add(summary->changes, change->path, change->before, change->after);
            widen_root(summary, change->path);
        }
    }
}

void summary_hint(struct summary *summary, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *hint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(summary->hints, hint, g_str_equal, NULL))
        g_ptr_array_add(summary->hints, g_steal_pointer(&hint));
}

static void print_heading(const struct summary *summary) {
    const char *plural = summary->kept == 1 ? "" : "s";
    const struct interval *gain = &summary->whole.speedup;
    if (summary->whole.pairs)
        dialogue_tell("Kept %u change%s, measured at %.2fx in all (95%% interval %.2fx to %.2fx):",
                      summary->kept, plural, gain->value, gain->low, gain->high);
    else if (summary->kept)
        dialogue_tell("Kept %u change%s, not timed as a whole:", summary->kept, plural);
    else
        dialogue_tell("No change was kept%s",
                      summary->lines->len ? ":" : ", as there is no advice.");
}

static void print_diff(const struct summary *summary) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) diff = file_changes_diff(summary->changes, summary->root, &cause);
    g_autofree char *here = realpath(".", NULL), *quoted = g_shell_quote(summary->root);
    dialogue_gap();
    if (!diff) {
        dialogue_tell("The changes are in the source, but cannot be shown: %s", cause->message);
        return;
    }
    bool is_here = g_strcmp0(here, summary->root) == 0;
    dialogue_tell("All that was kept, as a diff for patch -p1%s%s:", is_here ? "" : " -d ",
                  is_here ? "" : quoted);
    diff_print(diff);
}

void summary_print(const struct summary *summary) {
    dialogue_gap();
    print_heading(summary);
    for (guint i = 0; i < summary->lines->len; i++)
        dialogue_tell("%s", (char *)summary->lines->pdata[i]);
    for (guint i = 0; i < summary->hints->len; i++)
        dialogue_tell("%s", (char *)summary->hints->pdata[i]);
    if (summary->kept)
        print_diff(summary);
}
