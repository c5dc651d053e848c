/* The timer source: samples of where each thread spends its time, on any machine. */
#pragma once
#include "probe/target/session.h"

bool timer_record(struct session *session, enum transport transport, GError **error);
/* Whether this user may sample time in the kernel too. */
bool timer_sees_kernel(void);
/* Whether this user may sample at all. */
bool timer_available(GError **error);
