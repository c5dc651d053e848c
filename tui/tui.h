/* The interactive views of a profile. They only draw: all work is asked of the host. */
#pragma once
#include "core/base/error.h"
#include "core/profile/profile.h"

/* Told the part done, or NAN; returning false cancels the work. */
typedef bool tui_progress(void *context, double done);

/* Each callback may be NULL. */
struct tui_host {
    /* Times a change to the program whose profile is shown. */
    bool (*predict)(void *context, const struct change *change, tui_progress *progress,
                    void *progress_context, struct speedup *speedup, GError **error);
    /* The text of a source line, or NULL. The host keeps it. */
    const char *(*source_text)(void *context, struct source_line line);
    /* Live views: a newer profile, which the TUI then owns, or NULL. It must not block. */
    struct profile *(*refresh)(void *context);
    /* Live views: a few words for the top bar. */
    const char *(*status)(void *context);
    /* The profile of those seconds of the run, which the TUI then owns. */
    struct profile *(*narrow)(void *context, struct period range, tui_progress *progress,
                              void *progress_context, GError **error);
    void *context;
    /* Writes a layout to a new patch file, and returns a message about it, for the TUI to free. It
     * calls `progress` several times a second. */
    char *(*write_patch)(const struct profile *profile, const struct change *change,
                         tui_progress *progress, void *progress_context, GError **error);
};

struct tui_options {
    bool color;
    bool ascii;
};

/* Whether stdout is a terminal that this process may take over. */
bool tui_has_terminal(void);

/* Returns when the user leaves. `profile` may be NULL in a live view, which waits for one. The
 * error is ERROR_UNAVAILABLE if there is no terminal that it can draw on, and nothing has been
 * printed then. */
bool tui_run(const struct profile *profile, struct tui_options options, const struct tui_host *host,
             GError **error);
