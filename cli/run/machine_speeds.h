/* This machine's speeds and where its interrupts land, each measured once and kept in the user's
 * cache folder. */
#pragma once
#include "core/arch/architecture.h"
#include "core/recording/records.h"

/* Puts them, if they are known and the run is judged by this machine's caches. Measuring disturbs
 * the machine, so it is done only on request. */
void machine_speeds_put(struct record_sink sink, const struct geometry *judged, bool may_measure);
/* What the architecture says, or else the machine. */
enum landing machine_landing(void);
