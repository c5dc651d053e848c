#include "cli/fail_on.h"

#include "cli/command.h"

#include <math.h>
#include <stdlib.h>

/* With fewer samples, the absence of a finding shows nothing. */
enum { SAMPLES_TO_JUDGE = 100 };
/* Nor does the absence of advice, where most of the cost has no name. */
static const double NAMED_SHARE_TO_JUDGE = 0.5;

static bool parse_percent(const char *text, double *part) {
    char *end;
    *part = g_ascii_strtod(text, &end) / 100;
    return end != text && (!*end || g_str_equal(end, "%")) && isfinite(*part) && *part >= 0;
}

static bool parse_rule(const char *text, struct fail_rules *rules, GError **error) {
    size_t length = strcspn(text, "=>");
    g_autofree char *name = g_strndup(text, length);
    const char *value = text + length + strspn(text + length, "=>");
    double *rule = g_str_equal(name, "false-sharing")  ? &rules->false_sharing
                   : g_str_equal(name, "true-sharing") ? &rules->true_sharing
                   : g_str_equal(name, "gain")         ? &rules->gain
                                                       : NULL;
    double part = 0;
    if (!rule || ((text[length] || rule == &rules->gain) && !parse_percent(value, &part)))
        return fail_with(error, ERROR_USAGE,
                         "cannot read the rule '%s'; write false-sharing, true-sharing or either "
                         "with a least share, as in false-sharing=5%%, or a gain, as in gain=10%%",
                         text);
    *rule = fmin(*rule, part);
    return true;
}

bool fail_rules_parse(char *const *texts, struct fail_rules *rules, GError **error) {
    *rules = (struct fail_rules){NAN, NAN, NAN};
    for (; texts && *texts; texts++) {
        g_auto(GStrv) parts = g_strsplit(*texts, ",", 0);
        if (!*parts)
            return parse_rule("", rules, error);
        for (char **part = parts; *part; part++)
            if (!parse_rule(g_strstrip(*part), rules, error))
                return false;
    }
    return true;
}

static bool check_sharing(const struct fail_rules *rules, const struct profile *profile,
                          const struct sharing *sharing) {
    bool is_false = sharing->kind == SHARING_FALSE;
    double least = is_false ? rules->false_sharing : rules->true_sharing;
    if (isnan(least) || sharing->share < least)
        return true;
    g_autoptr(GString) names = g_string_new(NULL);
    LIST_EACH(field, sharing->fields) {
        g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                               profile->fields.items[*field].name);
    }
    if (!names->len)
        g_string_printf(names, "line 0x%" G_GINT64_MODIFIER "x", sharing->line);
    command_say("--fail-on %s-sharing: %s (%.1f%% of memory cost)", is_false ? "false" : "true",
                names->str, sharing->share * 100);
    return false;
}

static bool check_gain(const struct fail_rules *rules, const struct advice *advice) {
    if (!(advice->speedup.value >= 1 + rules->gain))
        return true;
    command_say("--fail-on gain: %s %s is predicted to make the run %.0f%% faster (by %s)",
                advice_kind_name(advice->kind), advice->target, (advice->speedup.value - 1) * 100,
                advice->speedup.basis == SPEEDUP_REPLAY ? "replay" : "model");
    return false;
}

/* A check that could not have failed must not pass. */
static bool can_judge(const struct fail_rules *rules, const struct profile *profile) {
    const struct totals *totals = &profile->totals;
    if (profile->run.source != SOURCE_SIM && totals->samples < SAMPLES_TO_JUDGE) {
        command_say("--fail-on cannot judge a run of %" G_GINT64_FORMAT
                    " samples; record a longer one, or use --source sim",
                    totals->samples);
        return false;
    }
    if (!isnan(rules->gain) && totals->weight > 0 && totals->named_share < NAMED_SHARE_TO_JUDGE) {
        command_say(
            "--fail-on cannot judge gains, as most of the memory cost has no name; build with -g");
        return false;
    }
    return true;
}

int fail_rules_check(const struct fail_rules *rules, const struct profile *profile) {
    if (isnan(rules->false_sharing) && isnan(rules->true_sharing) && isnan(rules->gain))
        return EXIT_SUCCESS;
    bool kept = true;
    LIST_EACH(sharing, profile->sharing) {
        kept &= check_sharing(rules, profile, sharing);
    }
    LIST_EACH(advice, profile->advice) {
        kept &= check_gain(rules, advice);
    }
    return !kept ? EXIT_RULE_BROKEN : can_judge(rules, profile) ? EXIT_SUCCESS : EXIT_FAILURE;
}
