#include "probe/import/converter.h"

#include "core/base/list.h"
#include "core/code/find.h"
#include "core/profile/data_source.h"
#include "probe/import/cycles.h"
#include "probe/import/event_kind.h"
#include "probe/live/memory.h"
#include "probe/target/clock.h"

#include <sys/stat.h>

enum { MISSING_BINARIES_NAMED = 5, IDLE_THREAD = 0 };

struct converter {
    struct converter_options options;
    struct recording *recording;
    struct code_map *code;
    const struct architecture *arch; /* of the binaries that were found, or NULL */
    uint64_t boundaries;             /* the starts and sizes of mappings, ORed */
    enum event_use use;              /* of the samples kept so far */
    uint64_t clock;                  /* which one, since two would count the time twice */
    uint32_t abilities, frequency;
    bool has_registers, has_skid;
    bool no_access;  /* some sample of a memory event was of no load or store */
    char *left_out;  /* the name of one event whose samples were not used */
    GArray *missing; /* a note for each of the first few binaries that were not found */
};

static void describe_module(void *context, G_GNUC_UNUSED uint32_t number,
                            const struct perf_item *mmap, struct module *module) {
    const struct converter_options *options = &((struct converter *)context)->options;
    const char *listed =
        options->build_ids ? g_hash_table_lookup(options->build_ids, mmap->mmap.path) : NULL;
    if (!*module->build_id && listed)
        module->build_id = listed;
    struct stat status;
    if (*module->build_id || stat(module->path, &status) != 0)
        return;
    /* With no build id, a file that is newer than the recording must not pass for the one in it. */
    module->size = status.st_size;
    module->modified_at =
        options->written_at ? MIN(status.st_mtime, options->written_at) : status.st_mtime;
}

static struct binary *open_module(void *context, uint32_t number) {
    struct converter *converter = context;
    const struct module *module =
        &g_array_index(converter->recording->modules, struct module, number);
    if (module->path[0] != '/')
        return NULL;
    g_autoptr(GError) error = NULL;
    struct binary *binary = find_code(module, converter->options.debug_dirs, &error);
    if (!binary && converter->missing->len < MISSING_BINARIES_NAMED) {
        g_autofree char *text = g_strconcat(
            "some time could not be told to be at memory accesses, as ", error->message, NULL);
        struct note note = {g_string_chunk_insert(converter->recording->strings, text),
                            BLIND_TO_MODULE, number};
        g_array_append_val(converter->missing, note);
    }
    converter->arch = binary ? binary_architecture(binary) : converter->arch;
    return binary;
}

struct converter *converter_new(const struct converter_options *options) {
    struct converter *converter = g_new0(struct converter, 1);
    converter->options = *options;
    converter->recording = recording_new();
    converter->code =
        code_map_new(recording_sink(converter->recording), options->origin, LANDS_UNKNOWN,
                     (struct module_source){describe_module, open_module, converter, NULL});
    converter->missing = g_array_new(false, false, sizeof(struct note));
    return converter;
}

void converter_free(struct converter *converter) {
    if (!converter)
        return;
    code_map_free(converter->code);
    recording_free(converter->recording);
    g_array_unref(converter->missing);
    g_free(converter->left_out);
    g_free(converter);
}

void converter_note(struct converter *converter, uint32_t blind_spots, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    recording_add(converter->recording,
                  &(struct record){RECORD_NOTE, .note = {note, .blind_spots = blind_spots}});
}

void converter_add_sideband(struct converter *converter, const struct perf_item *item) {
    if (item->type == PERF_RECORD_MMAP && !perf_in_kernel(item))
        converter->boundaries |= item->mmap.start | item->mmap.size;
    code_map_add(converter->code, item);
}

static void leave_out(struct converter *converter, const char *event_name) {
    if (!converter->left_out)
        converter->left_out = g_strdup(*event_name ? event_name : "an unnamed event");
}

static void adopt(struct converter *converter, enum event_use use) {
    if (use > converter->use && converter->use != EVENT_UNUSABLE) {
        leave_out(converter, converter->use == EVENT_CYCLES ? "cycles" : "the clock");
        g_array_set_size(converter->recording->samples, 0);
        converter->abilities = 0;
        converter->has_registers = converter->has_skid = false;
    }
    converter->use = use;
}

/* Of a clock or of cycles. A precise sample's registers are those of a later interrupt. */
static void fill_timed_sample(struct converter *converter, const struct perf_event_attr *attr,
                              const struct perf_item *item, struct sample *sample) {
    struct registers registers = {0};
    uint64_t user_ip = 0;
    bool has_registers = perf_registers_get(&item->sample.user_registers, &registers, &user_ip);
    bool in_kernel = perf_in_kernel(item), is_clock = converter->use == EVENT_CLOCK;
    bool is_precise = !is_clock && attr->precise_ip;
    /* The kernel turns a clock's frequency into a fixed period. */
    sample->weight = is_clock && attr->freq && attr->sample_freq ? NS_IN_SECOND / attr->sample_freq
                                                                 : perf_period(attr, item);
    sample->flags = in_kernel ? SAMPLE_IN_KERNEL : 0;
    sample->raw_ip = sample->ip = in_kernel ? user_ip : item->sample.ip;
    struct frame frame = frame_at(user_ip, &registers, item->sample.stack);
    struct code_place place =
        code_map_resolve(converter->code, has_registers ? &frame : NULL, sample);
    has_registers &= !is_precise;
    if (place.blamer && !in_kernel)
        blamer_fill(place.blamer,
                    is_precise && item->misc & PERF_RECORD_MISC_EXACT_IP ? STOP_EXACT : STOP_TIMER,
                    place.bias, has_registers ? &registers : NULL, place.return_address, sample);
    converter->has_registers |= has_registers;
    converter->has_skid |= !is_clock && !is_precise;
    converter->frequency = is_clock     ? NS_IN_SECOND / MAX(sample->weight, 1)
                           : attr->freq ? attr->sample_freq
                                        : 0;
}

/* A file does not say what its CPU can report, so that is learnt from what it did report. */
static uint32_t abilities_shown(struct data_source source, struct event_kind kind) {
    if (source.operation != OPERATION_LOAD)
        return 0;
    /* Most Arm cores report snoops, but never that the line was modified. */
    bool sees_hitm = source.hitm || (source.snoop_known && !kind.decoded);
    return (source.level || source.l1_miss ? RUN_SEES_LEVELS : 0) |
           (source.tlb_known ? RUN_SEES_TLB : 0) | (sees_hitm ? RUN_SEES_HITM : 0);
}

static bool fill_memory_sample(struct converter *converter, const struct perf_event_attr *attr,
                               struct event_kind kind, const struct perf_item *item,
                               struct sample *sample) {
    struct perf_item exact = *item;
    exact.misc |= kind.decoded ? PERF_RECORD_MISC_EXACT_IP : 0;
    if (!memory_sample_fill(attr, kind.access, &exact, sample))
        return false;
    adopt(converter, EVENT_MEMORY);
    memory_sample_locate(converter->code, attr, &exact, sample);
    struct data_source source = data_source_decode(sample->data_source);
    if (source.operation == OPERATION_STORE)
        sample->weight = perf_period(attr, item); /* until settle_stores */
    converter->abilities |= abilities_shown(source, kind) | (kind.is_ibs ? RUN_HITM_IS_LOOSE : 0);
    converter->frequency = attr->freq ? attr->sample_freq : 0;
    return true;
}

static bool takes_timed(const struct converter *converter, enum event_use use,
                        const struct perf_event_attr *attr) {
    return use >= MAX(converter->use, EVENT_CYCLES) &&
           (converter->use != EVENT_CLOCK || converter->clock == attr->config);
}

void converter_add_sample(struct converter *converter, const struct perf_event_attr *attr,
                          const char *event_name, const struct perf_item *item) {
    struct event_kind kind = event_kind_of(attr, event_name);
    struct sample sample = {.time = code_map_time(converter->code, item->time),
                            .pid = item->pid,
                            .tid = item->tid,
                            .cpu = item->cpu};
    if (kind.use == EVENT_MEMORY) {
        if (!fill_memory_sample(converter, attr, kind, item, &sample)) {
            converter->no_access = true;
            return;
        }
    } else if (takes_timed(converter, kind.use, attr)) {
        if (item->tid == IDLE_THREAD)
            return;
        converter->clock = attr->config;
        adopt(converter, kind.use);
        fill_timed_sample(converter, attr, item, &sample);
    } else {
        if (kind.use != EVENT_HELPER)
            leave_out(converter, event_name);
        return;
    }
    converter->abilities |= attr->exclude_kernel ? 0 : RUN_SEES_KERNEL;
    converter->abilities |= attr->mmap_data && attr->mmap2 ? RUN_SEES_SHARED_MEMORY : 0;
    recording_add(converter->recording, &(struct record){RECORD_SAMPLE, .sample = sample});
}

static bool is_store(const struct sample *sample) {
    return data_source_decode(sample->data_source).operation == OPERATION_STORE;
}

/* Stores keep a weight only where there are no loads to mix them with. */
static void settle_stores(struct converter *converter) {
    GArray *samples = converter->recording->samples;
    bool has_loads = false, has_stores = false, has_latencies = false;
    ARRAY_EACH(struct sample, sample, samples) {
        has_stores |= sample->access & ACCESS_WRITE;
        has_loads |= !is_store(sample);
        has_latencies |= !is_store(sample) && sample->latency;
    }
    ARRAY_EACH(struct sample, sample, samples) {
        if (has_loads && is_store(sample))
            sample->weight = 0;
    }
    if (!has_stores && converter->abilities & RUN_HITM_IS_LOOSE)
        converter_note(converter, BLIND_TO_OVERLAP,
                       "IBS sampled no store, so it cannot show sharing; record without `ldlat`");
    if (!has_latencies)
        converter_note(converter, 0,
                       "no load's latency was recorded, so shares are of sampled %s and not of "
                       "their cost; `perf mem record` records it",
                       has_loads ? "loads" : "stores");
}

static void note_clock_limits(struct converter *converter) {
    ARRAY_EACH(const struct note, note, converter->missing)
        recording_add(converter->recording, &(struct record){RECORD_NOTE, .note = *note});
    if (converter->arch && !converter->arch->landing)
        converter_note(converter, BLIND_TO_PART,
                       "on %s it depends on the core where an interrupt lands, which perf does not "
                       "record, so time may be missed or put down to another access; record with "
                       "dodprof, which measures it",
                       converter->arch->name);
    if (converter->has_skid)
        converter_note(converter, 0,
                       "these samples of cycles are not precise, so some time may be put down to "
                       "a later access; record `-e cycles:pp`, or use `perf mem record`");
    if (!converter->has_registers)
        converter_note(
            converter, BLIND_TO_OVERLAP | BLIND_TO_ADDRESSES,
            "perf recorded no registers, so addresses, cache levels and sharing are "
            "unknown; record `-e cpu-clock --call-graph dwarf,1024`, and give its perf.data to "
            "`dodprof report -i`");
}

static bool refuse_empty(const struct converter *converter, const char *input, GError **error) {
    static const char remedy[] = "record with `perf mem record` or a plain `perf record`";
    if (converter->left_out)
        return fail(error, "%s holds samples of %s, which say nothing of memory accesses; %s",
                    input, converter->left_out, remedy);
    if (converter->no_access)
        return fail(error, "no sample in %s has a data source, as from IBS before Linux 6.1; %s",
                    input, remedy);
    return fail(error, "%s holds no samples; %s, for longer", input, remedy);
}

/* perf does not record it, but every mapping is of whole pages. */
static uint32_t page_size_of(const struct converter *converter) {
    uint64_t common = converter->boundaries & -converter->boundaries;
    uint32_t smallest = GEOMETRY_TYPICAL.page_size;
    return converter->arch ? CLAMP(common, smallest, converter->arch->largest_page) : smallest;
}

struct recording *converter_finish(struct converter *converter, struct run run, const char *input,
                                   GError **error) {
    GArray *samples = converter->recording->samples;
    if (!samples->len) {
        refuse_empty(converter, input, error);
        return NULL;
    }
    uint32_t found_frequency = converter->use == EVENT_CYCLES ? cycles_to_time(samples) : 0;
    if (converter->use == EVENT_MEMORY)
        settle_stores(converter);
    else
        note_clock_limits(converter);
    if (converter->left_out)
        converter_note(converter, 0, "the samples of %s were left out", converter->left_out);

    struct run_end end = {g_array_index(samples, struct sample, samples->len - 1).time,
                          .wait_status = -1};
    run.source = converter->use == EVENT_MEMORY ? SOURCE_HARDWARE : SOURCE_TIMER;
    run.transport = TRANSPORT_FILE;
    run.elf_machine = converter->arch ? converter->arch->elf_machine : 0;
    run.geometry.page_size = page_size_of(converter);
    run.abilities = converter->abilities;
    run.frequency = converter->frequency ?: found_frequency;
    int64_t written_at = converter->options.written_at;
    run.started_at = written_at ? written_at - (int64_t)(end.time / NS_IN_SECOND) : 0;
    recording_add(converter->recording, &(struct record){RECORD_RUN, .run = run});
    recording_add(converter->recording, &(struct record){RECORD_RUN_END, .run_end = end});
    return g_steal_pointer(&converter->recording);
}
