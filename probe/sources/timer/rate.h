/* The timer's rate for an attach. An interrupt costs several times as much under some hypervisors
 * as on bare metal, so the rate goes by what one costs here. */
#pragma once
#include <linux/perf_event.h>
#include <stdint.h>

/* The nanoseconds that one interrupt of the event takes from this thread; 0 if that is unknown. */
uint64_t rate_measure_interrupt(struct perf_event_attr event);
/* `usual`, or a lower rate if that would take too much of the target's time. */
uint32_t rate_within_budget(uint32_t usual, uint64_t interrupt_ns);
