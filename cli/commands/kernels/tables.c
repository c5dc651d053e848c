/* `kernels list`, `run` and `bench`: each builds a JSON value, and prints it or its rows. */
#include "cli/commands/kernels/actions.h"
#include "cli/options/command.h"
#include "core/base/text.h"
#include "core/machine/geometry.h"
#include "kernels/timing/threads.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

enum {
    DRAM_TIMES_LLC = 4,
    MIN_DRAM_BYTES = 128 << 20,
    /* Up to four layouts are in memory at once, though most are far smaller than the slow one. */
    MEMORY_TIMES_MAX = 4,
};

uint64_t kernels_max_bytes(void) {
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return MIN(memory / MEMORY_TIMES_MAX, UINT64_C(16) << 30); /* indexes have 32 bits */
}

void kernels_warn_if_moot(const struct kernel *kernel) {
    if (threads_core_count() < kernel->threads)
        command_say("%s needs %u cores for its threads to contend, and has fewer", kernel->name,
                    kernel->threads);
    if (kernel->answer.advice == ADVICE_HUGEPAGES && !arena_has_huge_pages())
        command_say("transparent huge pages are off, so both layouts of %s get small pages",
                    kernel->name);
}

static void print_json(const json_t *document) {
    json_dumpf(document, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(4));
    putchar('\n');
}

bool kernels_list(const struct kernels_request *request, G_GNUC_UNUSED GError **error) {
    static const char ROW[] = "%-10s  %-51s  %-9s  %s\n";
    json_auto_t *rows = json_array();
    if (!request->json)
        printf(ROW, "kernel", "what it shows", "advice", "layouts, the slow one first");
    for (const struct kernel *const *each = kernels; *each; each++) {
        const struct kernel *kernel = *each;
        const char *advice = advice_kind_name(kernel->answer.advice);
        g_autoptr(GString) names = g_string_new("");
        json_t *layouts = json_array();
        for (size_t i = 0; i < kernel_layout_count(kernel); i++) {
            g_string_append_printf(names, "%s%s", i ? " " : "", kernel->layouts[i].name);
            json_array_append_new(layouts, json_string(kernel->layouts[i].name));
        }
        if (!request->json)
            printf(ROW, kernel->name, kernel->summary, advice, names->str);
        json_array_append_new(rows, json_pack("{ss ss so ss si ss ss ss}", "name", kernel->name,
                                              "summary", kernel->summary, "layouts", layouts,
                                              "fast", kernel->fast, "threads", kernel->threads,
                                              "advice", advice, "target", kernel->answer.target,
                                              "hot_fields", kernel->answer.hot_fields));
    }
    if (request->json)
        print_json(rows);
    return true;
}

static json_t *interval_json(struct interval interval) {
    return json_pack("{sf sf sf}", "value", interval.value, "low", interval.low, "high",
                     interval.high);
}

static void print_heading(const struct kernels_request *request) {
    if (!request->json)
        printf("%-10s  %-12s  %-12s  %-26s  %-24s  %s\n", "kernel", "size", "layout",
               "measured ns an element", "speed-up (95% interval)", "checksum");
}

static void print_timing(const char *kernel, const char *size, const struct layout_timing *timing,
                         bool compared) {
    struct interval time = timing->nanoseconds, gain = timing->speedup;
    g_autofree char *layout =
        g_strjoin("/", timing->layout->name,
                  timing->layout->vectorised ? simd_name(timing->simd) : NULL, NULL);
    g_autofree char *time_text =
        g_strdup_printf("%7.3f (%.3g-%.3g)", time.value, time.low, time.high);
    g_autofree char *gain_text =
        g_strdup_printf("%6.2fx (%.2f-%.2f)", gain.value, gain.low, gain.high);
    printf("%-10s  %-12s  %-12s  %-26s  %-24s  %016" PRIx64 "\n", kernel, size, layout, time_text,
           compared ? gain_text : "", timing->checksum);
    fflush(stdout);
}

/* Times one kernel at one size. `level` is the cache that the size was chosen for, or NULL. */
static bool add_rows(json_t *rows, const struct kernels_request *request,
                     const struct kernel *kernel, uint64_t wanted_bytes, const char *level,
                     GError **error) {
    struct trial trial = {kernel, request->layout, request->simd,
                          kernel_count_for(kernel, wanted_bytes), request->seconds};
    struct comparison comparison;
    if (!comparison_run(&trial, &comparison, error))
        return false;

    json_int_t bytes = trial.count * kernel->element_size;
    g_autofree char *size = g_strjoin(" ", text_bytes(bytes).text, level, NULL);
    for (size_t i = 0; i < comparison.count; i++) {
        const struct layout_timing *timing = &comparison.timings[i];
        if (!request->json)
            print_timing(i ? "" : kernel->name, i ? "" : size, timing, i > 0);
        g_autofree char *checksum = g_strdup_printf("%016" PRIx64, timing->checksum);
        json_array_append_new(rows, json_pack("{ss sI ss? ss ss so so? ss}", "kernel", kernel->name,
                                              "bytes", bytes, "level", level, "layout",
                                              timing->layout->name, "simd", simd_name(timing->simd),
                                              "nanoseconds", interval_json(timing->nanoseconds),
                                              "speedup", i ? interval_json(timing->speedup) : NULL,
                                              "checksum", checksum));
    }
    return true;
}

bool kernels_run(const struct kernels_request *request, GError **error) {
    const struct kernel *kernel = request->kernel;
    json_t *rows = json_array();
    json_auto_t *document = json_pack("{so}", "timings", rows);
    kernels_warn_if_moot(kernel);
    print_heading(request);
    if (!add_rows(rows, request, kernel, request->bytes ?: kernel->default_bytes, NULL, error))
        return false;
    if (request->json)
        print_json(document);
    return true;
}

/* A size that the level holds with ease, and the one before it does not. */
static uint64_t bytes_for_level(enum level level) {
    struct geometry geometry = geometry_of_this_machine();
    switch (level) {
    case LEVEL_L1:
        return geometry.l1.size / 2;
    case LEVEL_L2:
        return geometry.l2.size / 2;
    case LEVEL_LLC:
        return geometry.llc.size / 4;
    default:
        return MIN(MAX(geometry.llc.size * DRAM_TIMES_LLC, MIN_DRAM_BYTES), kernels_max_bytes());
    }
}

static bool add_sizes(json_t *rows, const struct kernels_request *request,
                      const struct kernel *kernel, GError **error) {
    kernels_warn_if_moot(kernel);
    if (kernel->fixed_size || request->bytes)
        return add_rows(rows, request, kernel, request->bytes, NULL, error);
    for (enum level level = LEVEL_L1; level <= LEVEL_DRAM; level++)
        if (!add_rows(rows, request, kernel, bytes_for_level(level), level_name(level), error))
            return false;
    return true;
}

static void print_rate(const char *what, struct interval rate) {
    const double gigabyte = 1 << 30;
    printf("  %-20s %6.1f GB/s (%.1f-%.1f)\n", what, rate.value / gigabyte, rate.low / gigabyte,
           rate.high / gigabyte);
}

static bool add_bandwidth(json_t *document, const struct kernels_request *request, GError **error) {
    json_int_t bytes = request->bytes ?: bytes_for_level(LEVEL_DRAM);
    struct bandwidth rates;
    if (!bandwidth_measure(bytes, request->simd, &rates, error))
        return false;
    json_object_set_new(document, "bandwidth",
                        json_pack("{sI so so so so}", "bytes", bytes, "memcpy",
                                  interval_json(rates.copy), "memchr", interval_json(rates.scan),
                                  "soa_update", interval_json(rates.update), "slowdown",
                                  interval_json(rates.slowdown)));
    if (request->json)
        return true;
    printf("\nStreaming through %s on one thread, bytes read plus bytes written:\n",
           text_bytes(bytes).text);
    print_rate("memcpy", rates.copy);
    print_rate("memchr", rates.scan);
    print_rate("particles, soa", rates.update);
    printf(
        "For each byte the SoA update takes %.2fx (%.2f-%.2f) as long as the better of the two.\n",
        rates.slowdown.value, rates.slowdown.low, rates.slowdown.high);
    return true;
}

bool kernels_bench(const struct kernels_request *request, GError **error) {
    json_t *rows = json_array();
    json_auto_t *document = json_pack("{so}", "timings", rows);
    print_heading(request);
    for (const struct kernel *const *kernel = kernels; *kernel; kernel++)
        if ((!request->kernel || request->kernel == *kernel) &&
            !add_sizes(rows, request, *kernel, error))
            return false;
    if ((!request->kernel || request->kernel == kernel_find("particles")) &&
        !add_bandwidth(document, request, error))
        return false;
    if (request->json)
        print_json(document);
    return true;
}
