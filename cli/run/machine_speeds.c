#include "cli/run/machine_speeds.h"

#include "core/base/cache.h"
#include "kernels/timing/calibration.h"
#include "kernels/timing/landing.h"

/* A home folder may serve several machines, and a virtual machine may move to another processor. */
static char *cache_name(const char *kind, struct geometry geometry) {
    g_autofree char *identity = g_strdup_printf(
        "%s %s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT, VERSION,
        g_get_host_name(), geometry.l1.size, geometry.l2.size, geometry.llc.size);
    return g_strdup_printf("%s-%08x", kind, g_str_hash(identity));
}

static bool read_cache(const char *name, struct speeds *speeds) {
    g_autoptr(GBytes) kept = cache_read(name);
    if (!kept || g_bytes_get_size(kept) != sizeof *speeds)
        return false;
    memcpy(speeds, g_bytes_get_data(kept, NULL), sizeof *speeds);
    return speeds_are_measured(speeds);
}

void machine_speeds_put(struct record_sink sink, const struct geometry *judged, bool may_measure) {
    struct geometry own = geometry_of_this_machine();
    if (judged->line_size && (judged->l2.size != own.l2.size || judged->llc.size != own.llc.size))
        return;
    g_autofree char *name = cache_name("speeds", own);
    struct record record = {.kind = RECORD_SPEEDS};
    if (!read_cache(name, &record.speeds)) {
        if (!may_measure || !calibration_measure(&record.speeds))
            return;
        cache_write(name, &record.speeds, sizeof record.speeds);
    }
    sink.put(sink.context, &record);
}

enum landing machine_landing(void) {
    if (host_architecture->landing)
        return host_architecture->landing;
    g_autofree char *name = cache_name("landing", geometry_of_this_machine());
    g_autoptr(GBytes) kept = cache_read(name);
    const uint8_t *known =
        kept && g_bytes_get_size(kept) == 1 ? g_bytes_get_data(kept, NULL) : NULL;
    if (known && *known < LANDING_COUNT)
        return *known;
    uint8_t landing = landing_measure();
    if (landing)
        cache_write(name, &landing, sizeof landing);
    return landing;
}
