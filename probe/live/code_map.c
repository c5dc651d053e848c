#include "probe/live/code_map.h"

#include "probe/perf/sideband.h"

/* Past this many, chains are forgotten and written again when next seen, to bound memory. */
enum { CHAINS_MAX = 1 << 16 };

struct code {
    bool asked_for;
    struct binary *binary; /* NULL, as are the rest, if the code cannot be read */
    struct blamer *blamer;
    struct unwinder *unwinder;
    GHashTable *counters;
};

struct code_map {
    struct record_sink sink;
    struct module_source source;
    enum landing landing;
    struct sideband *sideband;
    struct address_spaces *spaces;
    GArray *codes;      /* by module number */
    GHashTable *chains; /* struct callers to its number */
    uint32_t chain_count;
};

static guint chain_hash(const void *key) {
    const struct callers *chain = key;
    uint64_t hash = 0;
    for (size_t i = 0; i < chain->count; i++)
        hash = (hash + chain->addresses[i]) * 0x9e3779b97f4a7c15;
    return hash >> 32;
}

static gboolean chain_equal(const void *a, const void *b) {
    const struct callers *first = a, *second = b;
    return memcmp(first->addresses, second->addresses, sizeof first->addresses) == 0;
}

static void put(void *context, const struct record *record) {
    struct code_map *map = context;
    address_spaces_add(map->spaces, record);
    map->sink.put(map->sink.context, record);
}

static void describe(void *context, uint32_t number, const struct perf_item *mmap,
                     struct module *module) {
    struct code_map *map = context;
    map->source.describe(map->source.context, number, mmap, module);
    g_array_set_size(map->codes, number + 1);
}

static bool is_current(void *context, uint32_t number) {
    const struct code_map *map = context;
    return !map->source.is_current || map->source.is_current(map->source.context, number);
}

static void code_clear(void *data) {
    struct code *code = data;
    g_clear_pointer(&code->blamer, blamer_free);
    g_clear_pointer(&code->unwinder, unwinder_free);
    g_clear_pointer(&code->counters, g_hash_table_unref);
    g_clear_pointer(&code->binary, binary_free);
}

struct code_map *code_map_new(struct record_sink sink, uint64_t origin, enum landing landing,
                              struct module_source source) {
    struct code_map *map = g_new(struct code_map, 1);
    struct sideband_options options = {{put, map}, origin, describe, map, is_current};
    *map =
        (struct code_map){.sink = sink,
                          .source = source,
                          .landing = landing,
                          .sideband = sideband_new(&options),
                          .spaces = address_spaces_new(),
                          .codes = g_array_new(false, true, sizeof(struct code)),
                          .chains = g_hash_table_new_full(chain_hash, chain_equal, g_free, NULL)};
    g_array_set_clear_func(map->codes, code_clear);
    return map;
}

void code_map_free(struct code_map *map) {
    sideband_free(map->sideband);
    address_spaces_free(map->spaces);
    g_array_unref(map->codes);
    g_hash_table_unref(map->chains);
    g_free(map);
}

void code_map_add(struct code_map *map, const struct perf_item *item) {
    sideband_add(map->sideband, item);
}

void code_map_forget(struct code_map *map, uint32_t pid) {
    address_spaces_forget(map->spaces, pid);
    address_spaces_forget(code_map_data(map), pid);
}

struct address_spaces *code_map_data(const struct code_map *map) {
    return sideband_data(map->sideband);
}

const struct mapping *code_map_find(struct code_map *map, uint32_t pid, uint64_t address) {
    return address_space_find(address_spaces_at(map->spaces, pid, UINT64_MAX), address);
}

uint64_t code_map_time(const struct code_map *map, uint64_t clock_time) {
    return sideband_time(map->sideband, clock_time);
}

static struct code *open_code(const struct code_map *map, uint32_t module) {
    struct code *code = &g_array_index(map->codes, struct code, module);
    if (code->asked_for)
        return code;
    code->asked_for = true;
    code->binary = map->source.open(map->source.context, module);
    if (code->binary) {
        code->blamer = blamer_new(code->binary, map->landing);
        code->unwinder = unwinder_new(code->binary);
        code->counters = counters_table_new();
    }
    return code;
}

/* NULL unless the mapping's code can be read. */
static struct code *readable_code(const struct code_map *map, const struct mapping *mapping,
                                  uint64_t *bias) {
    struct code *code = open_code(map, mapping->module);
    return code->binary && binary_bias(code->binary, mapping->start, mapping->file_offset, bias)
               ? code
               : NULL;
}

struct binary *code_map_binary(struct code_map *map, const struct mapping *mapping,
                               uint64_t *bias) {
    const struct code *code = readable_code(map, mapping, bias);
    return code ? code->binary : NULL;
}

/* Returns how many return addresses it found. `is_whole` may be NULL. */
static uint32_t unwind(const struct code_map *map, const struct address_space *space,
                       struct frame frame, uint64_t *addresses, uint32_t most, bool *is_whole) {
    uint32_t count = 0;
    const struct mapping *mapping = address_space_find(space, frame.ip);
    while (mapping && count < most) {
        uint64_t bias;
        struct code *code = readable_code(map, mapping, &bias);
        if (!code || !unwinder_step(code->unwinder, bias, &frame)) {
            if (code && is_whole)
                *is_whole = unwinder_is_at_start(code->unwinder, bias, &frame);
            break;
        }
        /* Only an address in code is kept, so that none of the target's data can reach the file. */
        mapping = address_space_find(space, frame.ip);
        if (mapping)
            addresses[count++] = frame.ip;
    }
    return count;
}

void code_map_put_stack(struct code_map *map, const struct frame *frame,
                        struct deep_sample sample) {
    uint64_t addresses[DEEP_CALLERS_MAX];
    bool is_whole = false;
    uint32_t count = unwind(map, address_spaces_at(map->spaces, sample.pid, sample.time), *frame,
                            addresses, DEEP_CALLERS_MAX, &is_whole);
    g_autoptr(GString) callers = g_string_new(NULL);
    for (uint32_t i = 0; i < count; i++)
        g_string_append_printf(callers, " %" G_GINT64_MODIFIER "x", addresses[i]);
    sample.raw_ip = frame->ip;
    sample.is_cut = !is_whole;
    sample.callers = callers->str;
    put(map, &(struct record){RECORD_DEEP_SAMPLE, .deep_sample = sample});
}

uint64_t code_map_earlier_store(struct code_map *map, struct frame frame,
                                const struct sample *sample) {
    enum { FRAMES_MAX = 3 };
    const struct address_space *space = address_spaces_at(map->spaces, sample->pid, sample->time);
    uint64_t address = 0, bias;
    bool goes_on = true;
    for (int depth = 0; depth < FRAMES_MAX && goes_on && !address; depth++) {
        const struct mapping *mapping = address_space_find(space, frame.ip);
        const struct code *code = mapping ? readable_code(map, mapping, &bias) : NULL;
        if (!code)
            break;
        address = blamer_earlier_store(code->blamer, frame.ip, bias, &frame.registers,
                                       g_random_int(), &goes_on);
        goes_on = goes_on && unwinder_step(code->unwinder, bias, &frame);
    }
    return address;
}

static struct loop_position read_counter(const struct counter *counter, const struct frame *frame,
                                         uint64_t bias) {
    struct loop_position position = {counter->header + bias, .is_bounded = counter->is_bounded};
    uint64_t value, step;
    if (!expression_apply(&counter->value, &frame->registers, bias, &value) ||
        !expression_apply(&counter->step, &frame->registers, bias, &step) ||
        (counter->slot_size && !frame_read_stack(frame, value, &value)))
        return position;
    double count = counter->slot_size == 4 ? (int32_t)value : (double)(int64_t)value;
    position.is_read = step;
    position.left = step ? -count / (double)(int64_t)step : 0;
    return position;
}

struct progress_in_loops code_map_progress(struct code_map *map, struct frame frame,
                                           const struct sample *sample) {
    enum { FRAMES_MAX = 24 };
    const struct address_space *space = address_spaces_at(map->spaces, sample->pid, sample->time);
    struct progress_in_loops progress = {0};
    bool uncounted = false;
    for (int depth = 0; depth < FRAMES_MAX && progress.count < COUNTERS_MAX; depth++) {
        uint64_t bias;
        const struct mapping *mapping = address_space_find(space, frame.ip);
        const struct code *code = mapping ? readable_code(map, mapping, &bias) : NULL;
        if (!code)
            break;
        const struct counters *counters = counters_at(blamer_decoder(code->blamer), code->counters,
                                                      frame.ip - bias, frame.is_caller);
        for (int i = 0; i < counters->count && progress.count < COUNTERS_MAX; i++) {
            /* In a recursion, one loop runs at several depths at once. */
            for (int inner = 0; inner < progress.count; inner++)
                if (progress.loops[inner].header == counters->all[i].header + bias)
                    return progress;
            progress.loops[progress.count] = read_counter(&counters->all[i], &frame, bias);
            progress.loops[progress.count++].has_uncounted_inside =
                uncounted || counters->all[i].has_uncounted_inside;
            uncounted = false;
        }
        uncounted |= counters->has_uncounted_outside;
        if (!unwinder_step(code->unwinder, bias, &frame))
            break;
    }
    return progress;
}

bool code_map_in_module(struct code_map *map, uint32_t pid, uint64_t address) {
    size_t count;
    const struct address_space *space = address_spaces_at(map->spaces, pid, UINT64_MAX);
    const struct mapping *all = address_space_mappings(space, &count),
                         *below = address_space_below(space, address);
    /* A linker puts read-only data after the code, or before it. */
    size_t above = below ? below - all + 1 : 0;
    for (size_t i = above - !!below; i <= above && i < count; i++) {
        uint64_t bias, low, high;
        const struct code *code = readable_code(map, &all[i], &bias);
        if (!code)
            continue;
        binary_extent(code->binary, &low, &high);
        if (address - bias >= low && address - bias < high)
            return true;
    }
    return false;
}

uint32_t code_map_number_callers(struct code_map *map, const struct callers *chain) {
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(map->chains, chain));
    if (number || !chain->count)
        return number;
    if (g_hash_table_size(map->chains) == CHAINS_MAX)
        g_hash_table_remove_all(map->chains);
    number = ++map->chain_count;
    g_hash_table_insert(map->chains, g_memdup2(chain, sizeof *chain), GUINT_TO_POINTER(number));
    put(map, &(struct record){RECORD_CALLERS, .callers = *chain});
    return number;
}

struct code_place code_map_resolve(struct code_map *map, const struct frame *frame,
                                   struct sample *sample) {
    const struct address_space *space = address_spaces_at(map->spaces, sample->pid, sample->time);
    const struct mapping *mapping = address_space_find(space, sample->raw_ip);
    struct code_place place = {0};
    if (!mapping)
        return place;
    const struct code *code = readable_code(map, mapping, &place.bias);
    struct callers chain = {0};
    chain.count = frame ? unwind(map, space, *frame, chain.addresses, CALLERS_MAX, NULL) : 0;
    sample->callers = code_map_number_callers(map, &chain);
    place.blamer = code ? code->blamer : NULL;
    const struct mapping *caller = address_space_find(space, chain.addresses[0]);
    if (caller && caller->module == mapping->module)
        place.return_address = chain.addresses[0];
    return place;
}
