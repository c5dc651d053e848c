/* A whole run of tune: profiles, offers each piece of advice in turn, and sums up. */
#pragma once
#include "cli/tune/subject.h"

/* After an error too, it tells what was kept until then. */
bool session_run(const struct subject *subject, bool unattended, GError **error);
