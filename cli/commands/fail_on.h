/* The rules of `report --fail-on`, which turn findings into an exit status for CI. */
#pragma once
#include "core/base/error.h"
#include "core/profile/profile.h"

enum { EXIT_RULE_BROKEN = 3 };

#define FAIL_ON_HELP "Exit with 3 on false-sharing[=PCT], true-sharing[=PCT] or gain=PCT"

/* Each is the part at or above which the rule is broken, or NAN if there is no such rule. */
struct fail_rules {
    double false_sharing, true_sharing; /* of all memory cost */
    double gain;                        /* a predicted speed-up, less one */
    bool false_sharing_to_fix;          /* the bare rule: a finding large enough to earn advice */
};

/* `texts` is the option's G_OPTION_ARG_STRING_ARRAY, or NULL; a text may list rules with commas. */
bool fail_rules_parse(char *const *texts, struct fail_rules *rules, GError **error);
/* Says on stderr what breaks a rule, and returns the exit status: EXIT_RULE_BROKEN, EXIT_FAILURE if
 * the profile cannot answer a rule, or else 0. */
int fail_rules_check(const struct fail_rules *rules, const struct profile *profile);
