/* Only one fault in many is sampled, so no page is seen twice. But a block of pages that has far
 * more faults than pages must have had the same ones again. */
#include "analyzer/attribution/refaults.h"

#include "core/base/list.h"

enum { SAMPLES_A_BLOCK = 8 };
/* Chance alone seldom gives a block this many times its pages. */
static const double BEYOND_CHANCE = 2;

static void *block_of(const struct sample *fault, uint64_t bytes) {
    return GSIZE_TO_POINTER(fault->address / bytes ^ (uint64_t)fault->pid << 40);
}

float *refaults_find(const struct recording *recording) {
    uint64_t period = 1;
    ARRAY_EACH(const struct sample, fault, recording->faults)
        period = MAX(period, MIN(fault->period, UINT32_MAX));
    uint64_t pages = SAMPLES_A_BLOCK * period, bytes = pages * recording->run.geometry.page_size;

    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    ARRAY_EACH(const struct sample, fault, recording->faults) {
        void *block = block_of(fault, bytes);
        gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, block));
        g_hash_table_insert(counts, block, GSIZE_TO_POINTER(count + fault->period));
    }
    float *parts = g_new(float, recording->faults->len + 1), *part = parts;
    ARRAY_EACH(const struct sample, fault, recording->faults) {
        double times =
            (double)GPOINTER_TO_SIZE(g_hash_table_lookup(counts, block_of(fault, bytes))) /
            (double)pages;
        /* Reading a file that is mapped again is not an allocation. */
        *part++ =
            times > BEYOND_CHANCE && fault->access != ACCESS_READ ? (float)(1 - 1 / times) : 0;
    }
    return parts;
}
