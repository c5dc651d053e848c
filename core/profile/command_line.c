#include "core/profile/command_line.h"

char *command_line_brief(const char *program, size_t arguments) {
    if (!arguments)
        return g_strdup(program);
    return g_strdup_printf("%s (%zu argument%s)", program, arguments, arguments == 1 ? "" : "s");
}

/* The length of the leading words that spell the end of a module's path, or 0. */
static size_t match_module(const char *line, const char *module) {
    size_t dots = strspn(line, "./");
    for (const char *slash = strchr(module, '/'); slash; slash = strchr(slash + 1, '/')) {
        size_t end = dots + strlen(slash + 1);
        if (slash[1] && g_str_has_prefix(line + dots, slash + 1) &&
            (line[end] == ' ' || !line[end]))
            return end;
    }
    return 0;
}

/* The words were joined by spaces, so only a module's path tells a space in the program's own. */
static size_t module_length(const struct profile *profile) {
    size_t length = 0;
    LIST_EACH(site, profile->sites) {
        size_t matched = match_module(profile->run.command, site->module);
        length = MAX(length, matched);
    }
    return length;
}

/* A running process can put anything in its first word, so only what starts the name of one of
 * its modules is trusted: "nginx" of "nginx: worker", or "python3" of python3.11. */
static char *trusted_name(const struct profile *profile) {
    g_autofree char *word = g_strndup(profile->run.command, strcspn(profile->run.command, " :"));
    g_autofree char *name = g_path_get_basename(word);
    LIST_EACH(site, profile->sites) {
        const char *slash = strrchr(site->module, '/');
        if (slash && g_str_has_prefix(slash + 1, name))
            return g_steal_pointer(&name);
    }
    return g_strdup("a process");
}

struct profile *command_line_concealed(const struct profile *whole) {
    struct profile *profile = profile_revise(whole);
    struct run *run = &profile->run;
    if (run->command_is_public || !*run->command)
        return profile;
    size_t matched = module_length(profile), length = matched ?: strcspn(run->command, " ");
    g_autofree char *program =
        run->attached && !matched ? trusted_name(profile) : g_strndup(run->command, length);
    size_t words = 0;
    for (const char *at = run->command + length; *at; at++)
        words += at[0] == ' ' && at[1] && at[1] != ' ';
    g_autofree char *brief = command_line_brief(program, words);
    run->command = profile_text(profile, brief);
    run->command_is_public = true;
    return profile;
}
