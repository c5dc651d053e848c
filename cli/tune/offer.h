/* Shows one piece of advice with its rivals, and tries them if the user agrees. */
#pragma once
#include "cli/tune/tuning.h"

/* The advice is from the present baseline. The outcome goes into the summary. */
bool offer_advice(struct tuning *tuning, const struct advice *advice, GError **error);
