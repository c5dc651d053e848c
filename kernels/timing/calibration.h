/* Measures how fast this machine reaches data of each size. */
#pragma once
#include "core/machine/speeds.h"

/* It takes about half a second and 256 MB, in a process of its own, so that a memory limit ends
 * only that. False if it did not finish. */
bool calibration_measure(struct speeds *speeds);
