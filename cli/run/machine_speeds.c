#include "cli/run/machine_speeds.h"

#include "kernels/timing/calibration.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* A noisy moment is not kept for ever. */
enum { KEPT_SECONDS = 30 * 24 * 3600 };

/* A home folder may serve several machines, and a virtual machine may move to another processor. */
static char *cache_path(struct geometry geometry) {
    g_autofree char *identity = g_strdup_printf(
        "%s %s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT, VERSION,
        g_get_host_name(), geometry.l1.size, geometry.l2.size, geometry.llc.size);
    g_autofree char *name = g_strdup_printf("speeds-%08x", g_str_hash(identity));
    return g_build_filename(g_get_user_cache_dir(), "dodprof", name, NULL);
}

static bool read_cache(const char *path, struct speeds *speeds) {
    GStatBuf status;
    g_autofree char *content = NULL;
    gsize size;
    if (g_stat(path, &status) != 0 || status.st_size != sizeof *speeds ||
        ABS(time(NULL) - status.st_mtime) > KEPT_SECONDS ||
        !g_file_get_contents(path, &content, &size, NULL) || size != sizeof *speeds)
        return false;
    memcpy(speeds, content, size);
    return speeds_are_measured(speeds);
}

/* Under sudo, root must not make folders in the user's home. */
static bool is_own(const char *folder) {
    GStatBuf status;
    g_autofree char *parent = g_path_get_dirname(folder);
    if (g_stat(folder, &status) == 0)
        return status.st_uid == geteuid();
    return strlen(parent) < strlen(folder) && is_own(parent);
}

void machine_speeds_put(struct record_sink sink, const struct geometry *judged, bool may_measure) {
    struct geometry own = geometry_of_this_machine();
    if (judged->line_size && (judged->l2.size != own.l2.size || judged->llc.size != own.llc.size))
        return;
    g_autofree char *path = cache_path(own), *folder = g_path_get_dirname(path);
    struct record record = {.kind = RECORD_SPEEDS};
    if (!read_cache(path, &record.speeds)) {
        if (!may_measure || !calibration_measure(&record.speeds))
            return;
        if (is_own(folder) && g_mkdir_with_parents(folder, 0700) == 0)
            g_file_set_contents(path, (const char *)&record.speeds, sizeof record.speeds, NULL);
    }
    sink.put(sink.context, &record);
}
