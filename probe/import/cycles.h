/* Turns samples of cycles into samples of time. */
#pragma once
#include <glib.h>
#include <stdint.h>

/* Each struct sample's weight goes from cycles to nanoseconds, at the speed that the samples' own
 * times show. Returns how many a second a running thread took. */
uint32_t cycles_to_time(GArray *samples);
