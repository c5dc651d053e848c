/* What the code generators share. Each appends the function that `struct loop_code` runs. */
#pragma once
#include "kernels/replay/code.h"

enum { VECTOR = 16, MULTIPLY_CYCLES = 3 };

void x86_64_write_loop(const struct pattern *pattern, const struct pattern_loop *loop,
                       const uint64_t *places, GByteArray *bytes);
void aarch64_write_loop(const struct pattern *pattern, const struct pattern_loop *loop,
                        const uint64_t *places, GByteArray *bytes);

/* What a strided cursor advances by, in the units of cursor_unit(). */
uint64_t cursor_step(const struct pattern *pattern, const struct pattern_loop *loop,
                     int32_t cursor);
bool cursor_is_linked(const struct pattern_loop *loop, int32_t cursor);
/* Whether it is a link that must wait for an earlier one of its cursor. */
bool is_later_link(const struct pattern_loop *loop, const struct pattern_access *access);
/* The cursor's first access after `last` that lies on another line. Both may be NULL. */
const struct pattern_access *next_line(const struct pattern_loop *loop, int32_t cursor,
                                       const struct pattern_access *last);
