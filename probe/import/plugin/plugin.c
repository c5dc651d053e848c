/* dodprof-perf.so: `perf script --dlfilter` hands it each sample that perf can decode, and it
 * writes them as a recording. perf passes on no other records, so the mappings and the threads are
 * pieced together from what it says about each sample. */
#include "core/base/list.h"
#include "core/base/text.h"
#include "core/recording/writer.h"
#include "probe/import/converter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#pragma GCC visibility push(default)
#include <perf/perf_dlfilter.h>
struct perf_dlfilter_fns perf_dlfilter_fns; /* perf fills it in */
#pragma GCC visibility pop

enum { HIDE_SAMPLE = 1, SMALLEST_PAGE = 4096 };

struct plugin {
    char *path;
    struct recording_writer *writer;
    struct converter *converter; /* NULL until the first sample */
    GHashTable *known;           /* what was last said of each thread and page */
};

static void say(const char *text) {
    g_autofree char *printable = text_printable(text);
    fprintf(stderr, "dodprof: %s\n", printable);
}

static void plugin_free(struct plugin *plugin) {
    converter_free(plugin->converter);
    recording_writer_free(plugin->writer);
    g_hash_table_unref(plugin->known);
    g_free(plugin->path);
    g_free(plugin);
}

const char *filter_description(const char **long_description) {
    *long_description = "Writes memory or cpu-clock samples to " RECORDING_DEFAULT_PATH
                        ", or to the file that --dlarg names.\nRead it with `dodprof report`.";
    return "Write a dodprof recording";
}

int start(void **data, void *context) {
    int count;
    char **arguments = perf_dlfilter_fns.args(context, &count);
    if (count > 1) {
        say("the plugin takes one --dlarg, the file to write; leave out the others");
        return -EINVAL;
    }
    const char *path = count ? arguments[0] : RECORDING_DEFAULT_PATH;
    g_autoptr(GError) error = NULL;
    struct recording_writer *writer = recording_writer_new(path, NULL, &error);
    if (!writer) {
        say(error->message);
        return -EIO;
    }
    struct plugin *plugin = g_new(struct plugin, 1);
    *plugin =
        (struct plugin){.path = g_strdup(path),
                        .writer = writer,
                        .known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    *data = plugin;
    return 0;
}

/* Takes both strings. */
static bool is_news(struct plugin *plugin, char *subject, char *fact) {
    bool differs = g_strcmp0(g_hash_table_lookup(plugin->known, subject), fact) != 0;
    g_hash_table_insert(plugin->known, subject, fact);
    return differs;
}

static void add_thread(struct plugin *plugin, struct perf_item item, const char *name) {
    if (!is_news(plugin, g_strdup_printf("%u", item.tid), g_strdup(name)))
        return;
    item.type = PERF_RECORD_COMM;
    item.misc = 0;
    item.name = name;
    converter_add_sideband(plugin->converter, &item);
}

/* perf gives an instruction's file and its offset there, which makes a mapping of one page. */
static void add_page(struct plugin *plugin, struct perf_item item,
                     const struct perf_dlfilter_al *place) {
    uint64_t ip = item.sample.ip, within_page = ip % SMALLEST_PAGE;
    bool is_jit = g_pattern_match_simple("/tmp/perf-*.map", place->dso);
    item.type = PERF_RECORD_MMAP;
    item.misc = PERF_RECORD_MISC_USER;
    item.mmap = (struct perf_mmap){.start = ip - within_page,
                                   .size = SMALLEST_PAGE,
                                   .file_offset = place->addr - within_page,
                                   .executable = true,
                                   .path = is_jit ? "//anon" : place->dso};
    perf_build_id_text(place->buildid, place->buildid_size, item.mmap.build_id);
    if (is_news(plugin, g_strdup_printf("%u %" PRIx64, item.pid, item.mmap.start),
                g_strdup_printf("%" PRIx64 " %s %s", item.mmap.file_offset, item.mmap.build_id,
                                item.mmap.path)))
        converter_add_sideband(plugin->converter, &item);
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *context) {
    struct plugin *plugin = data;
    if (!plugin->converter)
        plugin->converter = converter_new(&(struct converter_options){.origin = sample->time});
    struct perf_item item = {.type = PERF_RECORD_SAMPLE,
                             .misc =
                                 (sample->misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | sample->cpumode,
                             .pid = sample->pid,
                             .tid = sample->tid,
                             .cpu = MAX(sample->cpu, 0),
                             .time = sample->time,
                             .sample = {.ip = sample->ip,
                                        .address = sample->addr,
                                        .period = sample->period,
                                        .data_source = sample->data_src,
                                        .latency = sample->weight}};
    const struct perf_dlfilter_al *place = perf_dlfilter_fns.resolve_ip(context);
    if (place && place->comm)
        add_thread(plugin, item, place->comm);
    if (place && place->dso && !perf_in_kernel(&item))
        add_page(plugin, item, place);
    converter_add_sample(plugin->converter, perf_dlfilter_fns.attr(context), sample->event, &item);
    return HIDE_SAMPLE;
}

static void put_all(struct record_sink sink, enum record_kind kind, GArray *items) {
    size_t size = g_array_get_element_size(items);
    for (size_t i = 0; i < items->len; i++) {
        struct record record = {.kind = kind};
        memcpy(&record.run, items->data + i * size, size); /* the start of the union */
        sink.put(sink.context, &record);
    }
}

static void put_recording(struct record_sink sink, const struct recording *recording) {
    sink.put(sink.context, &(struct record){RECORD_RUN, .run = recording->run});
    put_all(sink, RECORD_MODULE, recording->modules);
    put_all(sink, RECORD_MAPPING, recording->mappings);
    put_all(sink, RECORD_THREAD, recording->threads);
    put_all(sink, RECORD_SAMPLE, recording->samples);
    ARRAY_EACH(const struct note, note, recording->notes)
        sink.put(sink.context, &(struct record){RECORD_NOTE, .note = *note});
    sink.put(sink.context, &(struct record){RECORD_RUN_END, .run_end = recording->end});
}

static bool write_recording(struct plugin *plugin, GError **error) {
    if (!plugin->converter)
        return fail(error, "perf passed on no samples, so %s was not written", plugin->path);
    converter_note(plugin->converter, 0,
                   "perf tells a plugin neither of lost samples nor of the recording machine's "
                   "caches; those of the machine that converted the file are assumed");
    struct run run = {.geometry = geometry_of_this_machine(),
                      .command = "perf script",
                      .command_is_public = true};
    SCOPED(recording) recording = converter_finish(plugin->converter, run, "perf's input", error);
    if (!recording)
        return false;
    put_recording(recording_writer_sink(plugin->writer), recording);
    if (!recording_writer_finish(plugin->writer, error))
        return false;
    g_autofree char *quoted = g_shell_quote(plugin->path);
    g_autofree char *done = g_strdup_printf("wrote %u samples; read them with dodprof report -i %s",
                                            recording->samples->len, quoted);
    say(done);
    return true;
}

int stop(void *data, G_GNUC_UNUSED void *context) {
    if (!data)
        return 0;
    g_autoptr(GError) error = NULL;
    bool written = write_recording(data, &error);
    plugin_free(data);
    if (written)
        return 0;
    say(error->message);
    /* perf ignores what we return here, and a script must not go on to read an older file. */
    exit(EXIT_FAILURE);
}
