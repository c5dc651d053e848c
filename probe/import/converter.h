/* Builds a recording from what perf recorded, for the perf.data reader and for the perf plugin. */
#pragma once
#include "core/recording/recording.h"
#include "probe/perf/parse.h"

struct converter_options {
    uint64_t origin;               /* perf's time at which the run began */
    const char *const *debug_dirs; /* NULL-terminated, or NULL */
    GHashTable *build_ids;         /* from path to hex, for mappings that have none; or NULL */
    int64_t written_at;            /* seconds since the epoch at which perf ended; 0 if unknown */
};

struct converter;

/* Borrows what the options point to. */
struct converter *converter_new(const struct converter_options *options);
void converter_free(struct converter *converter);
DEFINE_SCOPED(converter, converter_free)

/* These two come in time order. */
void converter_add_sideband(struct converter *converter, const struct perf_item *item);
void converter_add_sample(struct converter *converter, const struct perf_event_attr *attr,
                          const char *event_name, const struct perf_item *item);
void converter_note(struct converter *converter, uint32_t blind_spots, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Hands over the memory samples, or else those of a clock or of cycles, and fails with none. `run`
 * gives the geometry and the command. `input` names the origin in messages. */
struct recording *converter_finish(struct converter *converter, struct run run, const char *input,
                                   GError **error);
