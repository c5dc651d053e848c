#include "cli/tune/dialogue.h"

#include "cli/options/meter.h"
#include "cli/run/present.h"
#include "cli/tune/child.h"
#include "core/base/text.h"

#include <stdio.h>
#include <unistd.h>

void dialogue_tell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_printable(raw);
    meter_erase();
    puts(safe);
    fflush(stdout);
}

/* The first letter of a line, '\n' for an empty one, or '\0'. It reads no further than the line,
 * as the editor shares the input. */
static char read_answer(void) {
    char answer = '\n', c;
    while (!interrupts_received() && read(STDIN_FILENO, &c, 1) == 1) {
        if (c == '\n')
            return answer;
        if (answer == '\n' && !g_ascii_isspace(c))
            answer = g_ascii_tolower(c);
    }
    return answer == '\n' || interrupts_received() ? '\0' : answer;
}

char dialogue_ask(const char *question, const char *choices) {
    meter_erase();
    for (;;) {
        printf("%s [%c] ", question, *choices);
        fflush(stdout);
        char answer = read_answer();
        if (!answer || !isatty(STDIN_FILENO))
            dialogue_tell("%c", answer == '\n' ? '\0' : answer);
        if (answer == '\n')
            return *choices;
        if (!answer || strchr(choices, answer))
            return answer;
    }
}

/* Folded to the terminal's width. */
static void tell_prose(const char *label, const char *raw) {
    const struct present_options options = {0};
    g_autofree char *text = text_printable(raw);
    SCOPED(page) page = present_page_new(&options);
    page_put(page, ROLE_STRONG, label);
    page_flow(page, 0, ROLE_PLAIN, text);
    page_end(page);
    present_page(page, &options, NULL);
}

void dialogue_gap(void) {
    dialogue_tell("%s", "");
}

void dialogue_show_advice(const struct advice *advice) {
    tell_prose("", advice->why);
    if (*advice->drawbacks)
        tell_prose("Against it: ", advice->drawbacks);
    dialogue_gap();
}

void dialogue_show_patch(const struct patch *patch, const GString *diff) {
    diff_print(diff);
    dialogue_gap();
    ARRAY_EACH(struct hazard, hazard, patch->hazards) {
        tell_prose("Warning: ", hazard->text);
    }
}

static bool takes_line_argument(const char *editor) {
    g_autofree char *program = g_strndup(editor, strcspn(editor, " "));
    g_autofree char *name = g_path_get_basename(program);
    return g_strv_contains((const char *[]){"vi", "vim", "nvim", "gvim", "nano", "pico", "emacs",
                                            "emacsclient", "mg", "joe", "micro", "kak", "hx",
                                            "mcedit", "gedit", "editor", "sensible-editor", NULL},
                           name);
}

bool dialogue_edit(const struct change_place *place, GError **error) {
    const char *editor = g_getenv("VISUAL");
    editor = editor && *editor ? editor : g_getenv("EDITOR");
    editor = editor && *editor ? editor : "vi";
    /* As in git, the editor is a shell command, and the path is only ever an argument to it. */
    g_autofree char *script = g_strconcat(editor, " \"$@\"", NULL);
    g_autofree char *line = g_strdup_printf("+%u", place->line);
    char *with_line[] = {"/bin/sh", "-c", script, "editor", line, place->path, NULL};
    char *plain[] = {"/bin/sh", "-c", script, "editor", place->path, NULL};
    dialogue_tell("Editing %s:%u", place->path, place->line);
    struct child_outcome outcome;
    if (!child_run(takes_line_argument(editor) ? with_line : plain,
                   &(struct child_options){.takes_terminal = true}, &outcome, error))
        return false;
    g_autofree char *status = child_describe_status(outcome.wait_status);
    return outcome.wait_status == 0 ||
           fail(error, "%s ended with %s; check $EDITOR", editor, status);
}
