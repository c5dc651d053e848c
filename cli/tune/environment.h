/* Times the program as it is under other values of GLIBC_TUNABLES. */
#pragma once
#include "cli/tune/tuning.h"

/* A setting that proves faster goes into the summary. It fails only on an interrupt. */
bool environment_tune(struct tuning *tuning, GError **error);
