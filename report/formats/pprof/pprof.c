#include "report/formats/pprof/pprof.h"

#include "report/formats/pprof/tables.h"

#include <gio/gio.h>
#include <gio/gunixoutputstream.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define NANOSECONDS 1e9
/* A comment that starts so marks a profile as dodprof's. */
#define SIGNATURE "dodprof: "

enum { VALUE_SAMPLES, VALUE_COST, VALUE_MISSES, MISS_KINDS = 9, FRAMES_MAX = 3 };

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

struct stack {
    uint64_t frames[FRAMES_MAX]; /* the leaf first */
    size_t depth;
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

static void add_sample(struct builder *builder, const struct stack *stack, struct amounts amounts) {
    int64_t values[VALUE_MISSES + MISS_KINDS] = {amounts.samples, amounts.cost};
    size_t count = VALUE_MISSES;
    for (size_t kind = 0; kind < MISS_KINDS; kind++)
        if (is_counted(builder->profile, kind))
            values[count++] = MAX(amounts.misses.of[kind], 0);
    static const int64_t zeros[G_N_ELEMENTS(values)];
    if (memcmp(values, zeros, sizeof values) != 0)
        pprof_add_sample(builder->tables, stack->frames, stack->depth, values, count);
}

static void push_data(struct builder *builder, struct stack *stack, const char *name,
                      struct source_line declared) {
    stack->frames[stack->depth++] = pprof_data_frame(builder->tables, name, declared);
}

static void push_field(struct builder *builder, struct stack *stack, int32_t index) {
    if (index == NONE) {
        push_data(builder, stack, "[unnamed]", nowhere);
        return;
    }
    const struct profile *profile = builder->profile;
    const struct field *field = &profile->fields.items[index];
    push_data(builder, stack, field->name, field->declared);
    if (field->type != NONE)
        push_data(builder, stack, field->target, profile->types.items[field->type].declared);
}

static int64_t cost_of(const struct builder *builder, double share) {
    double cost = share * builder->profile->totals.weight;
    return cost > 0 ? llround(MIN(cost, (double)(INT64_MAX / 2))) : 0;
}

static void add_site(struct builder *builder, const struct site *site) {
    uint64_t code = pprof_code_frame(builder->tables, site);
    double share_so_far = 0;
    int64_t samples_so_far = 0;
    LIST_EACH(part, site->parts) {
        struct stack stack = {{code}, 1};
        push_field(builder, &stack, part->field);
        /* Rounding the running sum keeps the site's count exact. */
        share_so_far += part->share;
        double fraction = site->share > 0 ? MIN(share_so_far / site->share, 1) : 1;
        int64_t samples = llround(fraction * site->samples) - samples_so_far;
        samples_so_far += samples;
        add_sample(builder, &stack,
                   (struct amounts){.samples = samples, .cost = cost_of(builder, part->share)});
    }
}

/* The profile knows misses by field, not by instruction, so their stacks have no code frame. */
static void add_misses(struct builder *builder) {
    const struct totals *totals = &builder->profile->totals;
    struct miss_counts left = counts_of(totals->misses, totals->estimated);
    LIST_EACH(field, builder->profile->fields) {
        struct stack stack = {0};
        push_field(builder, &stack, field - builder->profile->fields.items);
        struct miss_counts own = counts_of(field->misses, field->estimated);
        add_sample(builder, &stack, (struct amounts){.misses = own});
        for (size_t kind = 0; kind < MISS_KINDS; kind++)
            left.of[kind] = MAX(left.of[kind], 0) - MAX(own.of[kind], 0);
    }
    struct stack stack = {0};
    push_field(builder, &stack, NONE);
    add_sample(builder, &stack, (struct amounts){.misses = left});
}

static void add_samples(struct builder *builder) {
    double share_left = 1;
    LIST_EACH(site, builder->profile->sites) {
        add_site(builder, site);
        LIST_EACH(part, site->parts) {
            share_left -= part->share;
        }
    }
    struct stack stack = {0};
    push_field(builder, &stack, NONE);
    add_sample(builder, &stack, (struct amounts){.cost = cost_of(builder, share_left)});
    add_misses(builder);
}

static GBytes *encode(const struct profile *profile) {
    SCOPED(pprof_tables) tables = pprof_tables_new();
    add_samples(&(struct builder){.profile = profile, .tables = tables});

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

static bool write_gzipped(GOutputStream *output, GBytes *bytes, GError **error) {
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
    g_autoptr(GOutputStream) stream = g_converter_output_stream_new(output, G_CONVERTER(gzip));
    return g_output_stream_write_all(stream, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                     NULL, NULL, error) &&
           g_output_stream_close(stream, NULL, error);
}

static bool write_stdout(GBytes *bytes, GError **error) {
    if (isatty(STDOUT_FILENO))
        return fail(error, "a pprof profile is binary; name a file, or redirect the output");
    g_autoptr(GOutputStream) output = g_unix_output_stream_new(STDOUT_FILENO, false);
    return write_gzipped(output, bytes, error);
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

bool pprof_check_output(const char *path, GError **error) {
    struct stat status;
    if (g_str_equal(path, "-") || lstat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is a link, a folder or a device; name a file, or - for stdout",
                    path);
    /* "report --pprof run.data" is an easy slip for "report run.data --pprof OUT". */
    if (status.st_size && !is_own_profile(path))
        return fail(error,
                    "%s exists and is not a pprof profile that dodprof wrote; move it away, or "
                    "name another file (--pprof names the file to write, and -i the recording)",
                    path);
    return true;
}

static bool write_file(const char *path, GBytes *bytes, GError **error) {
    if (!pprof_check_output(path, error))
        return false;
    struct stat status;
    int mode = stat(path, &status) == 0 ? (int)(status.st_mode & ACCESSPERMS) : DEFFILEMODE;
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    GMemoryOutputStream *gzipped = G_MEMORY_OUTPUT_STREAM(memory);
    g_autoptr(GError) cause = NULL;
    if (write_gzipped(memory, bytes, &cause) &&
        g_file_set_contents_full(path, g_memory_output_stream_get_data(gzipped),
                                 g_memory_output_stream_get_data_size(gzipped),
                                 G_FILE_SET_CONTENTS_CONSISTENT, mode, &cause))
        return true;
    return fail(error, "cannot write %s: %s; name another file", path, cause->message);
}

bool pprof_write(const struct profile *profile, const char *path, GError **error) {
    g_autoptr(GBytes) bytes = encode(profile);
    return g_str_equal(path, "-") ? write_stdout(bytes, error) : write_file(path, bytes, error);
}
