/* Confirms that suspect lines move between threads, by short watchpoint bursts under a fixed
 * budget. */
#pragma once
#include "probe/live/tasks.h"
#include "probe/target/session.h"

struct watcher;

/* Borrows all it is given. Without `programs`, hits are read from perf rings. */
struct watcher *watcher_new(struct session *session, struct code_map *code, struct tasks *tasks,
                            struct programs *programs);
void watcher_free(struct watcher *watcher);

void watcher_see(struct watcher *watcher, const struct sample *sample);
/* Ends a burst or starts one. Returns the microseconds until it wants to be called again. */
int64_t watcher_step(struct watcher *watcher);
/* Ends the burst that is under way, if any. */
void watcher_finish(struct watcher *watcher);
/* Whether its watchpoints are set just now. */
bool watcher_is_armed(const struct watcher *watcher);
