/* Marks each call of the function that starts a frame of a game or a server. It is a breakpoint in
 * a debug register, which the target's threads inherit, so its code is never changed. */
#pragma once
#include "probe/live/code_map.h"
#include "probe/target/session.h"

struct frame_starts;

/* Before a launch: refuses a name that the program has inlined, or has several times. */
bool frame_function_check(const char *program, const char *function, GError **error);

struct frame_starts *frame_starts_new(struct session *session, struct code_map *code);
void frame_starts_free(struct frame_starts *starts);

/* Takes any perf record but a sample, once the code map has it. */
void frame_starts_add(struct frame_starts *starts, const struct perf_item *item);
/* Puts the calls up to that time of the clock. */
void frame_starts_drain(struct frame_starts *starts, uint64_t until);
/* How long the sampler may sleep, so that few calls come before the function is found. */
int64_t frame_starts_patience_us(const struct frame_starts *starts);
/* Notes why there are no frames, if so. */
void frame_starts_finish(struct frame_starts *starts);
