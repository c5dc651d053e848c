/* Ward's clustering, among neighbours only. */
#include "analyzer/tables/phases.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

enum { PHASES_MAX = 8, PHASE_SAMPLES_MIN = 60, PHASES_IN_RUN_MAX = 30 };
/* The part of the time that goes to other things from one phase to the next, at least. */
static const double DISTINCT = 0.4;

struct stretch {
    struct mix mix;
    double samples;
    size_t slices;
};

static double distance(const struct stretch *a, const struct stretch *b) {
    double sum = 0;
    for (int i = 0; i < MIX_KINDS && a->samples > 0 && b->samples > 0; i++)
        sum += fabs(a->mix.samples[i] / a->samples - b->mix.samples[i] / b->samples);
    return sum / 2;
}

static bool is_slight(const struct stretch *stretch, size_t slices) {
    return stretch->samples < PHASE_SAMPLES_MIN || stretch->slices * PHASES_IN_RUN_MAX < slices;
}

static bool join_closest(GArray *stretches, size_t slices) {
    struct stretch *all = (struct stretch *)(void *)stretches->data, *best = NULL;
    double least = INFINITY;
    for (struct stretch *a = all, *b = a + 1; b < all + stretches->len; a++, b++) {
        double apart = distance(a, b),
               cost = apart * apart * a->samples * b->samples / fmax(a->samples + b->samples, 1);
        if (cost < least && (apart < DISTINCT || is_slight(a, slices) || is_slight(b, slices)))
            best = a, least = cost;
    }
    if (!best)
        return false;
    for (int i = 0; i < MIX_KINDS; i++)
        best->mix.samples[i] += best[1].mix.samples[i];
    best->samples += best[1].samples;
    best->slices += best[1].slices;
    return g_array_remove_index(stretches, best + 1 - all);
}

void phases_find(const struct mix *slices, size_t count, uint32_t *phases) {
    g_autoptr(GArray) stretches = g_array_new(false, false, sizeof(struct stretch));
    for (size_t i = 0; i < count; i++) {
        struct stretch stretch = {slices[i], 0, 1};
        for (int kind = 0; kind < MIX_KINDS; kind++)
            stretch.samples += slices[i].samples[kind];
        g_array_append_val(stretches, stretch);
    }
    while (count && join_closest(stretches, count))
        continue;
    for (guint phase = 0; phase < stretches->len; phase++)
        for (size_t i = 0; i < g_array_index(stretches, struct stretch, phase).slices; i++)
            *phases++ = stretches->len <= PHASES_MAX ? phase : 0;
}
