/* Some programs copy their code onto huge pages or other memory at the same address. Such a range
 * is mapped to its file again, if the rest of that file is still loaded around it and the bytes
 * are the same. That takes a process that is alive, and whose memory may be read. */
#pragma once
#include "probe/live/code_map.h"

struct remapped_text;

/* Borrows the map. */
struct remapped_text *remapped_text_new(struct code_map *code);
void remapped_text_free(struct remapped_text *remapped);
DEFINE_SCOPED(remapped_text, remapped_text_free)

/* Takes any record that the map has just taken. */
void remapped_text_add(struct remapped_text *remapped, const struct perf_item *item);
/* Takes a sample before the map does. A copy is complete by the time that it runs. */
void remapped_text_see(struct remapped_text *remapped, const struct perf_item *sample);
