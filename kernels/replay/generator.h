/* What the code generators share. Each appends the function that `struct loop_code` runs. */
#pragma once
#include "kernels/replay/code.h"

enum { VECTOR = 16 };

void x86_64_write_loop(const struct pattern *pattern, const struct pattern_loop *loop,
                       const uint64_t *places, GByteArray *bytes);
void aarch64_write_loop(const struct pattern *pattern, const struct pattern_loop *loop,
                        const uint64_t *places, GByteArray *bytes);

bool cursor_is_linked(const struct pattern_loop *loop, int32_t cursor);
/* The cursor's first access after `last` that lies on another line. Both may be NULL. */
const struct pattern_access *next_line(const struct pattern_loop *loop, int32_t cursor,
                                       const struct pattern_access *last);
