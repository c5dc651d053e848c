/* Shows a profile to a person: in the TUI on a terminal, and otherwise as the text report. */
#pragma once
#include "cli/run/load.h"
#include "core/base/error.h"
#include "core/profile/profile.h"
#include "report/page/page.h"
#include "tui/tui.h"

/* All zero is the default. */
struct present_options {
    gboolean stdio; /* the text report, on a terminal too */
    gboolean ascii;
    gboolean verbose;
    char *color;          /* "auto", "always" or "never" */
    double percent_limit; /* the text report leaves out what costs less; 0 for its default */
};

/* Options to splice into a command's own: PRESENT_OPTION_ENTRIES(&options), ... */
#define PRESENT_OPTION_ENTRIES(options)                                                            \
    {"stdio",                                                                                      \
     0,                                                                                            \
     0,                                                                                            \
     G_OPTION_ARG_NONE,                                                                            \
     &(options)->stdio,                                                                            \
     "Print the text report, even on a terminal",                                                  \
     NULL},                                                                                        \
        PRESENT_STYLE_ENTRIES(options)
#define PRESENT_STYLE_ENTRIES(options)                                                             \
    {"color", 0, 0, G_OPTION_ARG_STRING, &(options)->color, "Use colour: auto, always or never",   \
     "WHEN"},                                                                                      \
    {                                                                                              \
        "ascii", 'U', 0, G_OPTION_ARG_NONE, &(options)->ascii, "Draw with ASCII only", NULL        \
    }

/* Refuses bad values; call it before a long run. */
bool present_check(const struct present_options *options, GError **error);

/* The file that a profile came from, so that the TUI can analyse a part of it. */
struct present_origin {
    const char *path;
    struct load_options load;
};

/* `origin` may be NULL. */
bool present_profile(const struct profile *profile, const struct present_origin *origin,
                     const struct present_options *options, GError **error);

/* Prints what `report --json` prints. */
bool present_json(const struct profile *profile, GError **error);
/* Prints a type's map and members, without costs. The profile needs only its types and geometry. */
bool present_type(const struct profile *profile, int32_t type,
                  const struct present_options *options, GError **error);
/* On stderr. The text report does this itself. */
void present_warnings(const struct profile *profile);

/* For commands that write a page of their own: one that suits stdout, and its printing. */
struct page *present_page_new(const struct present_options *options);
bool present_page(const struct page *page, const struct present_options *options, GError **error);
/* Whether to use colour and only ASCII, given the options, the locale and NO_COLOR. */
struct tui_options present_style(const struct present_options *options);
