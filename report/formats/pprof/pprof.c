#include "report/formats/pprof/pprof.h"

#include "core/profile/names.h"
#include "core/profile/stacks.h"
#include "report/formats/pprof/tables.h"
#include "report/formats/report_file.h"

#include <gio/gio.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define NANOSECONDS 1e9
/* A comment that starts so marks a profile as dodprof's. */
#define SIGNATURE "dodprof: "

enum { VALUE_SAMPLES, VALUE_COST, VALUE_MISSES, MISS_KINDS = 9 };

static const char *const miss_names[MISS_KINDS] = {
    "l1_misses",           "llc_misses",          "tlb_misses",           "hitm",
    "estimated_l1_misses", "estimated_l2_misses", "estimated_llc_misses", "estimated_tlb_misses",
    "estimated_hitm"};

/* Each source's cost has a name of its own, so pprof refuses to merge unlike things. */
static const struct {
    const char *name, *unit, *comment;
} costs[] = {
    [SOURCE_TIMER] = {"memory_time", "nanoseconds", SIGNATURE "measured time at memory accesses"},
    [SOURCE_HARDWARE] = {"load_latency", "cycles",
                         SIGNATURE "measured load latency; misses count sampled loads"},
    [SOURCE_SIM] = {"simulated_cost", "cycles", SIGNATURE "simulated cost and misses"},
};

static const struct source_line nowhere = {"", 0};

/* Where a sample goes. */
struct trail {
    int32_t field, call, sharing; /* each may be NONE */
    const char *thread;
};

/* As in miss_names; below 0 if unknown. */
struct miss_counts {
    int64_t of[MISS_KINDS];
};

struct amounts {
    int64_t samples, cost;
    struct miss_counts misses;
};

struct builder {
    const struct profile *profile;
    struct pprof_tables *tables;
    uint64_t *locations; /* of each stack frame, or 0 */
};

static int64_t whole(double estimate) {
    return estimate >= 0 ? llround(MIN(estimate, 0x1p61)) : COUNT_UNKNOWN;
}

static struct miss_counts counts_of(struct misses misses, struct estimates estimated) {
    return (struct miss_counts){{misses.l1, misses.llc, misses.tlb, misses.hitm,
                                 whole(estimated.l1), whole(estimated.l2), whole(estimated.llc),
                                 whole(estimated.tlb), whole(estimated.hitm)}};
}

/* pprof has no "unknown", so a count that the source lacks is left out rather than given as 0. But
 * profiles merge only if they have the same values, so the timer's are always there. */
static bool is_counted(const struct profile *profile, size_t kind) {
    if (g_str_has_prefix(miss_names[kind], "estimated") && profile->run.source != SOURCE_HARDWARE)
        return profile->run.source == SOURCE_TIMER && profile->totals.estimated.l1 >= 0;
    return counts_of(profile->totals.misses, profile->totals.estimated).of[kind] != COUNT_UNKNOWN;
}

static size_t locate(struct builder *builder, struct trail trail, uint64_t *locations) {
    const struct profile *profile = builder->profile;
    const struct field *field = trail.field == NONE ? NULL : &profile->fields.items[trail.field];
    size_t depth = 0;
    locations[depth++] = pprof_data_frame(builder->tables, field ? field->name : "[unnamed]",
                                          field ? field->declared : nowhere);
    struct stack_path path;
    stack_path_of(profile, trail.call, &path);
    for (size_t i = 0; i < path.count; i++) {
        uint64_t *id = &builder->locations[path.frames[i] - profile->stack_frames.items];
        locations[depth++] = *id = *id ?: pprof_code_frame(builder->tables, path.frames[i]);
    }
    if (path.is_cut)
        locations[depth++] = pprof_data_frame(builder->tables, "[cut]", nowhere);
    return depth;
}

static void add_sample(struct builder *builder, struct trail trail, struct amounts amounts) {
    const struct profile *profile = builder->profile;
    int64_t values[VALUE_MISSES + MISS_KINDS] = {amounts.samples, amounts.cost};
    size_t count = VALUE_MISSES;
    for (size_t kind = 0; kind < MISS_KINDS; kind++)
        if (is_counted(profile, kind))
            values[count++] = MAX(amounts.misses.of[kind], 0);
    static const int64_t zeros[G_N_ELEMENTS(values)];
    if (memcmp(values, zeros, sizeof values) == 0)
        return;
    const struct field *field = trail.field == NONE ? NULL : &profile->fields.items[trail.field];
    const char *type = field && field->type != NONE ? field->target : "",
               *sharing = trail.sharing == NONE
                              ? ""
                              : sharing_kind_name(profile->sharing.items[trail.sharing].kind);
    uint64_t locations[STACK_FRAMES_MAX + 2];
    pprof_add_sample(
        builder->tables, locations, locate(builder, trail, locations), values, count,
        (const char *[]){"type", type, "thread", trail.thread, "sharing", sharing, NULL});
}

static struct trail without_code(int32_t field) {
    return (struct trail){field, NONE, NONE, ""};
}

static int64_t cost_of(const struct builder *builder, double share) {
    double cost = share * builder->profile->totals.weight;
    return cost > 0 ? llround(MIN(cost, (double)(INT64_MAX / 2))) : 0;
}

/* The profile knows misses by field, not by instruction, so their stacks have no code frame. */
static void add_misses(struct builder *builder) {
    const struct totals *totals = &builder->profile->totals;
    struct miss_counts left = counts_of(totals->misses, totals->estimated);
    LIST_EACH(field, builder->profile->fields) {
        struct miss_counts own = counts_of(field->misses, field->estimated);
        add_sample(builder, without_code(field - builder->profile->fields.items),
                   (struct amounts){.misses = own});
        for (size_t kind = 0; kind < MISS_KINDS; kind++)
            left.of[kind] = MAX(left.of[kind], 0) - MAX(own.of[kind], 0);
    }
    add_sample(builder, without_code(NONE), (struct amounts){.misses = left});
}

/* Rounding the running sums keeps the totals exact. */
static void add_samples(struct builder *builder) {
    double share = 0, samples = 0;
    struct amounts given = {0};
    LIST_EACH(stack, builder->profile->stacks) {
        share += stack->share;
        samples += stack->samples > 0 ? stack->samples : 0;
        struct amounts so_far = {.samples = whole(samples),
                                 .cost = cost_of(builder, MIN(share, 1))};
        add_sample(builder,
                   (struct trail){stack->field, stack->call, stack->sharing, stack->thread},
                   (struct amounts){.samples = so_far.samples - given.samples,
                                    .cost = so_far.cost - given.cost});
        given = so_far;
    }
    add_sample(builder, without_code(NONE),
               (struct amounts){.cost = cost_of(builder, 1) - given.cost});
    add_misses(builder);
}

static GBytes *encode(const struct profile *profile) {
    SCOPED(pprof_tables) tables = pprof_tables_new();
    g_autofree uint64_t *locations = g_new0(uint64_t, profile->stack_frames.count + 1);
    add_samples(&(struct builder){profile, tables, locations});

    enum source source = profile->run.source;
    Pprof__ValueType *types[VALUE_MISSES + MISS_KINDS] = {
        [VALUE_SAMPLES] = pprof_value_type(tables, "samples", "count"),
        [VALUE_COST] = pprof_value_type(tables, costs[source].name, costs[source].unit)};
    Pprof__Profile message = PPROF__PROFILE__INIT;
    message.sample_types = types;
    message.n_sample_types = VALUE_MISSES;
    for (size_t kind = 0; kind < MISS_KINDS; kind++)
        if (is_counted(profile, kind))
            types[message.n_sample_types++] = pprof_value_type(tables, miss_names[kind], "count");
    message.default_sample_type = types[VALUE_COST]->type;
    message.period_type = types[VALUE_COST];
    bool periodic = source == SOURCE_TIMER && profile->run.frequency;
    message.period = periodic ? llround(NANOSECONDS / profile->run.frequency) : 1;
    message.time_nanos = llround(NANOSECONDS * profile->run.started_at);
    message.duration_nanos = llround(NANOSECONDS * profile->totals.seconds);
    int64_t comment = pprof_string(tables, costs[source].comment);
    message.comments = &comment;
    message.n_comments = 1;
    return pprof_tables_pack(tables, message);
}

static GBytes *gzipped(GBytes *bytes) {
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
    g_autoptr(GOutputStream) stream = g_converter_output_stream_new(memory, G_CONVERTER(gzip));
    g_output_stream_write_all(stream, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL,
                              NULL, NULL);
    g_output_stream_close(stream, NULL, NULL);
    return g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(memory));
}

/* NULL unless the whole file is gzipped, and could be one of our profiles by its start and size. */
static GByteArray *read_gzipped(const char *path) {
    enum { SAMPLE_TYPES_TAG = 0x0a, MAX_BYTES = 256 << 20 };
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return NULL;
    g_autoptr(GByteArray) plain = g_byte_array_new();
    uint8_t chunk[BUFSIZ];
    int size;
    do {
        size = gzread(file, chunk, sizeof chunk);
        g_byte_array_append(plain, chunk, MAX(size, 0));
    } while (size > 0 && plain->data[0] == SAMPLE_TYPES_TAG && plain->len < MAX_BYTES);
    bool whole = size == 0 && !gzdirect(file);
    return gzclose(file) == Z_OK && whole ? g_steal_pointer(&plain) : NULL;
}

/* pprof keeps our comment in what it merges, but encodes the result in its own way. */
static bool is_own_profile(const char *path) {
    g_autoptr(GByteArray) plain = read_gzipped(path);
    Pprof__Profile *message = plain ? pprof__profile__unpack(NULL, plain->len, plain->data) : NULL;
    if (!message)
        return false;
    g_autofree uint8_t *packed = g_malloc(pprof__profile__get_packed_size(message));
    bool own = message->n_comments == 1 && (uint64_t)message->comments[0] < message->n_strings &&
               g_str_has_prefix(message->strings[message->comments[0]], SIGNATURE) &&
               pprof__profile__pack(message, packed) == plain->len &&
               memcmp(packed, plain->data, plain->len) == 0;
    pprof__profile__free_unpacked(message, NULL);
    return own;
}

static const struct report_file pprof_file = {"a pprof profile", "--pprof", is_own_profile};

bool pprof_check_output(const char *path, GError **error) {
    if (g_str_equal(path, "-") && isatty(STDOUT_FILENO))
        return fail(error, "a pprof profile is binary; name a file, or redirect the output");
    return report_file_check(&pprof_file, path, error);
}

bool pprof_write(const struct profile *profile, const char *path, GError **error) {
    g_autoptr(GBytes) plain = encode(profile), packed = gzipped(plain);
    return report_file_write(&pprof_file, path, packed, DEFFILEMODE, error);
}
