/* Holds a changed program against the old one: first what it does, then how long it takes. */
#pragma once
#include "cli/tune/baseline.h"
#include "cli/tune/snapshot.h"
#include "cli/tune/verdict.h"

/* Runs old and new in interleaved pairs. Fails if the new one behaves differently. Either version
 * may be left installed. */
bool versions_compare(const struct subject *subject, const struct baseline *baseline,
                      const struct snapshot *binaries, struct speed_verdict *verdict,
                      GError **error);
