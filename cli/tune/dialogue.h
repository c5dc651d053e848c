/* What a tuning session tells and asks its user. */
#pragma once
#include "rewrite/plan/plan.h"

/* One line on stdout, made printable. */
void dialogue_tell(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Returns one of the letters in `choices`; Enter gives the first. The end of the input, or an
 * interrupt, gives '\0'. */
char dialogue_ask(const char *question, const char *choices);
void dialogue_gap(void);
/* The case for it and against it. */
void dialogue_show_advice(const struct advice *advice);
/* With its warnings. */
void dialogue_show_patch(const struct patch *patch, const GString *diff);
/* Opens $VISUAL, $EDITOR or vi at the place. */
bool dialogue_edit(const struct change_place *place, GError **error);
