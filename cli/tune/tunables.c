#include "cli/tune/tunables.h"

#include "core/change/model.h"

#include <gnu/libc-version.h>
#include <math.h>

static const char *const HUGE_PAGES[] = {"glibc.malloc.hugetlb=1", NULL};
/* Freed memory stays in the heap, so that it need not be faulted in again. */
static const char *const KEEP_MEMORY[] = {"glibc.malloc.trim_threshold=1073741824",
                                          "glibc.malloc.mmap_threshold=1073741824",
                                          "glibc.malloc.top_pad=67108864", NULL};

/* Of the run. */
static const double NOTABLE_SHARE = 0.05;
/* Starting a process takes a few hundred, and a thousand take about a millisecond. */
enum { NOTABLE_FAULTS = 10000 };

struct tunables_host tunables_host_of_this_machine(void) {
    g_autofree char *mode = NULL;
    bool on_request =
        g_file_get_contents("/sys/kernel/mm/transparent_hugepage/enabled", &mode, NULL, NULL) &&
        strstr(mode, "[madvise]");
    return (struct tunables_host){g_getenv("GLIBC_TUNABLES"),
                                  on_request && strverscmp(gnu_get_libc_version(), "2.35") >= 0};
}

/* The allocator's own time counts too, as growing and trimming the heap is a part of it. Most
 * sources do not see the kernel, so its time is taken from the kernel's accounts. */
static bool is_busy_with_faults(const struct profile *profile, const struct child_outcome *run) {
    double share = fmax(run->kernel_seconds / (run->kernel_seconds + run->user_seconds),
                        profile->totals.kernel_share);
    share = isfinite(share) ? share : 0;
    LIST_EACH(site, profile->sites) {
        if (g_regex_match_simple("^(_int_|__libc_|sys)?(malloc|calloc|realloc|free)$",
                                 site->function, 0, 0))
            share += runtime_fraction(profile, site->share);
    }
    return run->page_faults >= NOTABLE_FAULTS && share >= NOTABLE_SHARE;
}

/* In scattered data, or in a walk that steps over whole pages. */
static bool is_beyond_tlb(const struct profile *profile) {
    const struct geometry *geometry = &profile->run.geometry;
    double share = 0;
    LIST_EACH(loop, profile->loops) {
        LIST_EACH(stream, loop->streams) {
            struct demand demand = demand_of(profile, loop, stream);
            if (demand.pages > (double)geometry->tlb.size && demand.new_pages >= 1)
                share += stream->share;
        }
    }
    return runtime_fraction(profile, share) >= NOTABLE_SHARE;
}

static bool has_name_of(const char *tunables, const char *setting) {
    g_autofree char *name = g_strdup_printf(":%.*s=", (int)strcspn(setting, "="), setting);
    g_autofree char *list = g_strconcat(":", tunables, NULL);
    return strstr(list, name);
}

static char *with_settings(const char *tunables, const char *const *settings) {
    GString *value = g_string_new(tunables);
    for (; *settings; settings++)
        if (!has_name_of(tunables, *settings))
            g_string_append_printf(value, "%s%s", value->len ? ":" : "", *settings);
    return g_string_free(value, false);
}

static void add_value(GPtrArray *values, const char *own, const char *value) {
    if (!g_str_equal(value, own) &&
        !g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL))
        g_ptr_array_add(values, g_strdup(value));
}

GPtrArray *tunables_to_try(const struct profile *profile, const struct child_outcome *run,
                           struct tunables_host host) {
    const char *own = host.own ? host.own : "";
    g_autofree char *huge = with_settings(own, HUGE_PAGES), *keep = with_settings(own, KEEP_MEMORY);
    g_autofree char *both = with_settings(huge, KEEP_MEMORY);
    bool faults = is_busy_with_faults(profile, run);
    bool wants_huge = host.huge_pages_on_request && (faults || is_beyond_tlb(profile));
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    if (wants_huge)
        add_value(values, own, huge);
    if (faults)
        add_value(values, own, keep);
    /* A heap that grows in small steps gets no huge pages without the padding. */
    if (wants_huge)
        add_value(values, own, both);
    return values;
}
