/* The live path of every source that samples through perf events: it opens them on the target,
 * filters them in eBPF, reads the rings, blames and unwinds each sample, and watches suspect lines.
 * A source only says which events it wants. */
#pragma once
#include "probe/live/plan.h"
#include "probe/target/session.h"

/* The rate that the options ask for, or the default for a launch or an attach. */
uint32_t sampler_frequency(const struct probe_options *options);

/* Fails with ERROR_UNAVAILABLE, and the target untouched, if the events cannot be opened. */
bool sampler_record(struct session *session, const struct sampling_plan *plan, GError **error);
