/* What a tuning session tells and asks its user. */
#pragma once
#include "rewrite/plan/plan.h"

/* One line on stdout, made printable. */
void dialogue_tell(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Returns one of the letters in `choices`; Enter gives the first. The end of the input, or an
 * interrupt, gives '\0'. */
char dialogue_ask(const char *question, const char *choices);
/* Shows the advice with its diff, or else with what to write by hand. `patch` may be NULL. */
bool dialogue_offer(const struct profile *profile, const struct advice *advice,
                    const struct patch *patch, GError **error);
/* Opens $VISUAL, $EDITOR or vi at the place. */
bool dialogue_edit(const struct change_place *place, GError **error);
