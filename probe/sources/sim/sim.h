/* The `sim` source: runs the target under our Valgrind tool, which simulates its caches. */
#pragma once
#include "probe/target/session.h"

/* `transport` is always TRANSPORT_VALGRIND. */
bool sim_record(struct session *session, enum transport transport, GError **error);
/* Fails with ERROR_UNAVAILABLE, and says how to get the tool. */
bool sim_available(GError **error);
