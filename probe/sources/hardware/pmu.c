#include "probe/sources/hardware/pmu.h"

#include <string.h>

enum { CONFIG_BITS = 64 };

char *pmu_text(const char *folder, const char *file) {
    g_autofree char *path = g_build_filename(folder, file, NULL);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

uint64_t pmu_number(const char *folder, const char *file) {
    g_autofree char *text = pmu_text(folder, file);
    return text ? g_ascii_strtoull(text, NULL, 0) : 0;
}

bool pmu_has(const char *folder, const char *file) {
    g_autofree char *path = g_build_filename(folder, file, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool refuse_file(const char *folder, const char *file, GError **error) {
    return fail_with(error, ERROR_UNAVAILABLE, "%s/%s is missing, or is not as expected", folder,
                     file);
}

static __u64 *config_named(struct perf_event_attr *attr, const char *name) {
    if (g_str_equal(name, "config"))
        return &attr->config;
    if (g_str_equal(name, "config1"))
        return &attr->config1;
    return g_str_equal(name, "config2") ? &attr->config2 : NULL;
}

/* Moves the low bits of the value into a range such as "8-15" or "19". */
static bool place_bits(const char *range, uint64_t *value, __u64 *config) {
    char *end;
    uint64_t low = g_ascii_strtoull(range, &end, 10);
    uint64_t high = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : low;
    if (end == range || *end || low > high || high >= CONFIG_BITS)
        return false;
    for (uint64_t bit = low; bit <= high; bit++, *value >>= 1)
        *config = (*config & ~(1ULL << bit)) | (*value & 1) << bit;
    return true;
}

/* A format is "config:0-7", or has several ranges: "config:0-7,32-35". */
bool pmu_set_term(const char *folder, const char *term, uint64_t value,
                  struct perf_event_attr *attr, GError **error) {
    g_autofree char *file = g_build_filename("format", term, NULL);
    g_autofree char *format = pmu_text(folder, file);
    g_auto(GStrv) parts = g_strsplit_set(format ? format : "", ":,", -1);
    __u64 *config = parts[0] ? config_named(attr, parts[0]) : NULL;
    bool placed = config && parts[1];
    for (size_t i = 1; placed && parts[i]; i++)
        placed = place_bits(parts[i], &value, config);
    return (placed && !value) || refuse_file(folder, file, error);
}

/* An event is "event=0xcd,umask=0x1,ldlat=3"; a term with no value is 1. */
static bool set_event(const char *folder, const char *event, struct perf_event_attr *attr,
                      GError **error) {
    g_autofree char *file = g_build_filename("events", event, NULL);
    g_autofree char *text = pmu_text(folder, file);
    if (!text || !*text)
        return refuse_file(folder, file, error);
    g_auto(GStrv) terms = g_strsplit(text, ",", -1);
    for (char **term = terms; *term; term++) {
        char *value = *term, *end = NULL;
        const char *name = strsep(&value, "=");
        uint64_t number = value ? g_ascii_strtoull(value, &end, 0) : 1;
        if (value && (end == value || *end))
            return refuse_file(folder, file, error);
        if (!pmu_set_term(folder, name, number, attr, error))
            return false;
    }
    return true;
}

bool pmu_select(const char *folder, const char *event, struct perf_event_attr *attr,
                GError **error) {
    attr->type = pmu_number(folder, "type");
    if (!attr->type)
        return refuse_file(folder, "type", error);
    return !event || set_event(folder, event, attr, error);
}
