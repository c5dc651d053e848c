#include "cli/commands/fail_on.h"

#include "cli/options/command.h"
#include "core/change/model.h"
#include "core/profile/names.h"
#include "report/describe/words.h"

#include <math.h>
#include <stdlib.h>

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
    if (rule == &rules->false_sharing && !text[length])
        rules->false_sharing_to_fix = true;
    else
        *rule = fmin(*rule, part);
    return true;
}

bool fail_rules_parse(char *const *texts, struct fail_rules *rules, GError **error) {
    *rules = (struct fail_rules){NAN, NAN, NAN, false};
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

/* One change may fix several findings, and be worth it where none of them is alone. */
static bool is_worth_fixing(const struct profile *profile, const struct sharing *sharing) {
    LIST_EACH(advice, profile->advice) {
        if (advice->change.sharing == sharing - profile->sharing.items)
            return true;
    }
    return !(runtime_fraction(profile, sharing->share) < ADVICE_MIN_SAVING);
}

static bool check_sharing(const struct fail_rules *rules, const struct profile *profile,
                          const struct sharing *sharing) {
    bool is_false = sharing->kind == SHARING_FALSE;
    bool broken = sharing->share >= (is_false ? rules->false_sharing : rules->true_sharing);
    if (!broken && !(is_false && rules->false_sharing_to_fix))
        return true;
    g_autofree char *title = sharing_title(profile, sharing);
    if (!broken && sharing_is_librarys(profile, sharing)) {
        command_say("the false sharing of %s lies within a library's own struct, so it breaks no "
                    "rule; false-sharing=0 would count it",
                    title);
        return true;
    }
    if (!broken && !is_worth_fixing(profile, sharing)) {
        command_say("the false sharing of %s takes under %.0f%% of the run, so it breaks no rule; "
                    "false-sharing=0 would count it",
                    title, ADVICE_MIN_SAVING * 100);
        return true;
    }
    command_say("--fail-on %s-sharing: %s (%.1f%% of memory cost%s)", is_false ? "false" : "true",
                title, sharing->share * 100,
                sharing_cost_is_estimated(sharing) ? ", estimated" : "");
    return false;
}

static bool check_gain(const struct fail_rules *rules, enum advice_kind kind, const char *target,
                       struct speedup speedup) {
    double percent = (speedup.value - 1) * 100;
    if (!(speedup.value >= 1 + rules->gain))
        return true;
    command_say("--fail-on gain: %s %s is predicted to make the run %.*f%% faster (by %s)",
                advice_kind_name(kind), target, percent < 10 ? 1 : 0, percent,
                speedup_basis_name(speedup.basis));
    return false;
}

static bool saw_all(struct sight sight, const char *what) {
    if (sight.seen != SEEN_ALL)
        command_say("--fail-on cannot judge %s: %s", what, sight.why);
    return sight.seen == SEEN_ALL;
}

static bool has_sharing_rule(const struct fail_rules *rules) {
    return rules->false_sharing_to_fix || !isnan(rules->false_sharing) ||
           !isnan(rules->true_sharing);
}

/* A check that could not have failed must not pass. */
static bool can_judge(const struct fail_rules *rules, const struct run_coverage *coverage) {
    if (has_sharing_rule(rules) && !saw_all(coverage->sharing, "sharing"))
        return false;
    if (isnan(rules->gain))
        return true;
    if (!saw_all(coverage->gain, "gains"))
        return false;
    if (rules->gain >= coverage->gain_limit.least)
        return true;
    command_say("--fail-on cannot judge gains under %.2f%%: %s",
                ceil(coverage->gain_limit.least * 1e4) / 100, coverage->gain_limit.why);
    return false;
}

int fail_rules_check(const struct fail_rules *rules, const struct profile *profile) {
    if (!has_sharing_rule(rules) && isnan(rules->gain))
        return EXIT_SUCCESS;
    bool kept = true;
    LIST_EACH(sharing, profile->sharing) {
        kept &= check_sharing(rules, profile, sharing);
    }
    LIST_EACH(advice, profile->advice) {
        kept &= check_gain(rules, advice->change.kind, advice->change.target, advice->speedup);
    }
    LIST_EACH(advice, profile->small_advice) {
        kept &= check_gain(rules, advice->kind, advice->target, advice->speedup);
    }
    return !kept                                  ? EXIT_RULE_BROKEN
           : can_judge(rules, &profile->coverage) ? EXIT_SUCCESS
                                                  : EXIT_FAILURE;
}
