/* Turns perf's records about processes into ours: modules, mappings, forks, execs, threads, lost.
 */
#pragma once
#include "core/base/scoped.h"
#include "core/recording/locations.h"
#include "probe/perf/parse.h"

struct sideband_options {
    struct record_sink sink;
    uint64_t origin; /* perf's time at which the run began; earlier records get time 0 */
    /* Optional. Called once for each new module, with the MMAP that first names it, before its
     * record is put. It may fill in what perf did not know; strings that it sets need only last
     * until sideband_add returns. */
    void (*describe)(void *context, uint32_t number, const struct perf_item *mmap,
                     struct module *module);
    void *context;
    /* Optional. False if the module's file has been overwritten: to map it again makes a new one.
     */
    bool (*is_current)(void *context, uint32_t number);
};

/* It numbers the modules, so nothing else may put one on the same sink. */
struct sideband;

struct sideband *sideband_new(const struct sideband_options *options);
void sideband_free(struct sideband *sideband);
DEFINE_SCOPED(sideband, sideband_free)

/* Takes MMAP, COMM, FORK, LOST and LOST_SAMPLES, parsed or made up from /proc, and ignores others.
 * Kernel mappings are dropped; anonymous code becomes the module "[jit]". */
void sideband_add(struct sideband *sideband, const struct perf_item *item);
/* The data mappings so far. */
struct address_spaces *sideband_data(const struct sideband *sideband);

/* Of the path in an MMAP. The caller frees the module's. */
bool sideband_is_anonymous(const char *path);
char *sideband_module_path(const char *mapped);

/* perf's time as the run's. */
uint64_t sideband_time(const struct sideband *sideband, uint64_t perf_time);
