/* This machine's speeds, measured once and kept in the user's cache folder. */
#pragma once
#include "core/recording/records.h"

/* Puts them, if they are known. Measuring disturbs the machine, so it is done only on request. */
void machine_speeds_put(struct record_sink sink, bool may_measure);
