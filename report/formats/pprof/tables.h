/* A pprof message under construction, in which each string, function and mapping appears once. */
#pragma once
#include "core/base/scoped.h"
#include "core/profile/calls.h"

#include <pprof.pb-c.h>

struct pprof_tables;

struct pprof_tables *pprof_tables_new(void);
void pprof_tables_free(struct pprof_tables *tables);
DEFINE_SCOPED(pprof_tables, pprof_tables_free)

int64_t pprof_string(struct pprof_tables *tables, const char *text);
Pprof__ValueType *pprof_value_type(struct pprof_tables *tables, const char *type, const char *unit);

/* These give a location's id. */
uint64_t pprof_code_frame(struct pprof_tables *tables, const struct stack_frame *frame);
uint64_t pprof_data_frame(struct pprof_tables *tables, const char *name,
                          struct source_line declared);

/* `labels` is keys and texts in turn, up to a NULL key. An empty text is left out. */
void pprof_add_sample(struct pprof_tables *tables, const uint64_t *frames, size_t frame_count,
                      const int64_t *values, size_t value_count, const char *const *labels);

/* The message with the tables added to it, serialised. */
GBytes *pprof_tables_pack(const struct pprof_tables *tables, Pprof__Profile message);
