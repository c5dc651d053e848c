#include "report/formats/pprof/tables.h"

#include "core/profile/stacks.h"

#include <inttypes.h>

/* Addresses are as linked. pprof merges mappings by build id and size, so all get one size. */
#define MAPPING_LIMIT (1ULL << 47)

struct table {
    GPtrArray *items;
    GHashTable *ids; /* from an item's key to its place, counted from 1 */
};

struct pprof_tables {
    struct table strings, mappings, functions, locations;
    GPtrArray *samples;
    GPtrArray *blocks;
};

static struct table table_new(void) {
    return (struct table){g_ptr_array_new_with_free_func(g_free),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static void table_clear(struct table *table) {
    g_ptr_array_unref(table->items);
    g_hash_table_unref(table->ids);
}

static uint64_t table_next_id(const struct table *table) {
    return table->items->len + 1;
}

/* Copies the item in unless its key is there already, and gives the id. Takes the key. */
static uint64_t table_intern(struct table *table, char *key, const void *item, size_t size) {
    uint64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(table->ids, key));
    if (!id) {
        id = table_next_id(table);
        g_ptr_array_add(table->items, g_memdup2(item, size));
    }
    g_hash_table_insert(table->ids, key, GSIZE_TO_POINTER(id));
    return id;
}

static void *keep(struct pprof_tables *tables, const void *bytes, size_t size) {
    void *copy = g_memdup2(bytes, size);
    g_ptr_array_add(tables->blocks, copy);
    return copy;
}

struct pprof_tables *pprof_tables_new(void) {
    struct pprof_tables *tables = g_new(struct pprof_tables, 1);
    *tables = (struct pprof_tables){.strings = table_new(),
                                    .mappings = table_new(),
                                    .functions = table_new(),
                                    .locations = table_new(),
                                    .samples = g_ptr_array_new(),
                                    .blocks = g_ptr_array_new_with_free_func(g_free)};
    pprof_string(tables, ""); /* the format wants it first */
    return tables;
}

void pprof_tables_free(struct pprof_tables *tables) {
    table_clear(&tables->strings);
    table_clear(&tables->mappings);
    table_clear(&tables->functions);
    table_clear(&tables->locations);
    g_ptr_array_unref(tables->samples);
    g_ptr_array_unref(tables->blocks);
    g_free(tables);
}

int64_t pprof_string(struct pprof_tables *tables, const char *text) {
    return (int64_t)table_intern(&tables->strings, g_strdup(text), text, strlen(text) + 1) - 1;
}

Pprof__ValueType *pprof_value_type(struct pprof_tables *tables, const char *type,
                                   const char *unit) {
    Pprof__ValueType value_type = PPROF__VALUE_TYPE__INIT;
    value_type.type = pprof_string(tables, type);
    value_type.unit = pprof_string(tables, unit);
    return keep(tables, &value_type, sizeof value_type);
}

static uint64_t mapping_id(struct pprof_tables *tables, const struct stack_frame *frame) {
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = table_next_id(&tables->mappings);
    mapping.memory_limit = MAPPING_LIMIT;
    mapping.filename = pprof_string(tables, frame->module);
    mapping.build_id = pprof_string(tables, frame->build_id);
    /* Otherwise pprof looks for the binary, and replaces our names with its own. */
    mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = true;
    char *key = g_strdup_printf("%" PRId64 " %" PRId64, mapping.filename, mapping.build_id);
    return table_intern(&tables->mappings, key, &mapping, sizeof mapping);
}

static uint64_t function_id(struct pprof_tables *tables, const char *name, const char *file) {
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = table_next_id(&tables->functions);
    function.name = pprof_string(tables, name);
    function.filename = pprof_string(tables, file);
    char *key = g_strdup_printf("%" PRId64 " %" PRId64, function.name, function.filename);
    return table_intern(&tables->functions, key, &function, sizeof function);
}

static uint64_t location_id(struct pprof_tables *tables, uint64_t mapping, uint64_t address,
                            const char *name, struct source_line source) {
    Pprof__Line line = PPROF__LINE__INIT;
    line.function_id = function_id(tables, name, source.file);
    line.line = source.line;
    Pprof__Line *lines[] = {keep(tables, &line, sizeof line)};

    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = table_next_id(&tables->locations);
    location.mapping_id = mapping;
    location.address = address;
    location.lines = keep(tables, lines, sizeof lines);
    location.n_lines = G_N_ELEMENTS(lines);
    char *key = g_strdup_printf("%" PRIu64 " %" PRIx64 " %" PRIu64 " %u", mapping, address,
                                line.function_id, source.line);
    return table_intern(&tables->locations, key, &location, sizeof location);
}

uint64_t pprof_code_frame(struct pprof_tables *tables, const struct stack_frame *frame) {
    return location_id(tables, mapping_id(tables, frame), frame->address, stack_frame_name(frame),
                       frame->source);
}

uint64_t pprof_data_frame(struct pprof_tables *tables, const char *name,
                          struct source_line declared) {
    return location_id(tables, 0, 0, name, declared);
}

void pprof_add_sample(struct pprof_tables *tables, const uint64_t *frames, size_t frame_count,
                      const int64_t *values, size_t value_count, const char *const *labels) {
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (; *labels; labels += 2) {
        Pprof__Label label = PPROF__LABEL__INIT;
        label.key = pprof_string(tables, labels[0]);
        label.text = pprof_string(tables, labels[1]);
        if (label.text)
            g_ptr_array_add(own, keep(tables, &label, sizeof label));
    }
    sample.labels = keep(tables, own->pdata, own->len * sizeof *own->pdata);
    sample.n_labels = own->len;
    sample.location_ids = keep(tables, frames, frame_count * sizeof *frames);
    sample.n_location_ids = frame_count;
    sample.values = keep(tables, values, value_count * sizeof *values);
    sample.n_values = value_count;
    g_ptr_array_add(tables->samples, keep(tables, &sample, sizeof sample));
}

#define SET_REPEATED(message, field, array)                                                        \
    ((message).field = (void *)(array)->pdata, (message).n_##field = (array)->len)

GBytes *pprof_tables_pack(const struct pprof_tables *tables, Pprof__Profile message) {
    SET_REPEATED(message, strings, tables->strings.items);
    SET_REPEATED(message, mappings, tables->mappings.items);
    SET_REPEATED(message, functions, tables->functions.items);
    SET_REPEATED(message, locations, tables->locations.items);
    SET_REPEATED(message, samples, tables->samples);
    uint8_t *packed = g_malloc(pprof__profile__get_packed_size(&message));
    return g_bytes_new_take(packed, pprof__profile__pack(&message, packed));
}
