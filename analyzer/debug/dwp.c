#include "analyzer/debug/dwp.h"

#include "core/base/list.h"
#include "core/code/debug_sections.h"

enum { COLUMN_KINDS = 9, HEADER_BYTES = 16 };

/* A unit's share of each section. */
struct row {
    struct piece {
        uint64_t offset, size;
    } pieces[DWO_STR];
};

struct key {
    uint64_t id;
    uint32_t row;
};

struct index {
    GArray *rows;
    GArray *keys; /* by id: the file's hash table could make every look-up a full scan */
};

struct dwp {
    struct binary *file;
    const Elf_Data *sections[DWO_PARTS];
    struct index units, types; /* each row of `types` is a group */
};

static uint32_t word_at(const uint8_t *table, uint64_t index) {
    uint32_t word;
    memcpy(&word, table + index * sizeof word, sizeof word);
    return word;
}

/* NONE for macros, which are not read. */
static int part_of_column(uint32_t version, uint32_t column) {
    static const int parts[][COLUMN_KINDS] = {
        {NONE, DWO_INFO, DWO_TYPES, DWO_ABBREV, DWO_LINE, DWO_LOC, DWO_STR_OFFSETS, NONE, NONE},
        {NONE, DWO_INFO, NONE, DWO_ABBREV, DWO_LINE, DWO_LOCLISTS, DWO_STR_OFFSETS, NONE,
         DWO_RNGLISTS}};
    return column < COLUMN_KINDS ? parts[version == 5][column] : NONE;
}

static int by_id(const void *a, const void *b) {
    return COMPARE(((const struct key *)a)->id, ((const struct key *)b)->id);
}

static bool read_index(const struct dwp *dwp, const Elf_Data *data, struct index *index) {
    if (!data)
        return true;
    if (data->d_size < HEADER_BYTES)
        return false;
    uint32_t version = word_at(data->d_buf, 0);
    uint64_t columns = word_at(data->d_buf, 1), rows = word_at(data->d_buf, 2);
    uint64_t slots = word_at(data->d_buf, 3);
    if (!rows)
        return true;
    if ((version != 2 && version != 5) || !columns || columns >= COLUMN_KINDS || rows > slots ||
        HEADER_BYTES + 12 * slots + 4 * columns * (2 * rows + 1) > data->d_size)
        return false;
    const uint8_t *ids = (const uint8_t *)data->d_buf + HEADER_BYTES, *numbers = ids + 8 * slots;
    const uint8_t *kinds = numbers + 4 * slots, *offsets = kinds + 4 * columns;
    const uint8_t *sizes = offsets + 4 * columns * rows;
    for (uint64_t i = 0; i < rows; i++) {
        struct row row = {0};
        for (uint64_t column = 0; column < columns; column++) {
            int part = part_of_column(version, word_at(kinds, column));
            struct piece piece = {word_at(offsets, i * columns + column),
                                  word_at(sizes, i * columns + column)};
            if (part == NONE || !piece.size)
                continue;
            if (!dwp->sections[part] || piece.offset + piece.size > dwp->sections[part]->d_size)
                return false;
            row.pieces[part] = piece;
        }
        g_array_append_val(index->rows, row);
    }
    for (uint64_t slot = 0; slot < slots; slot++) {
        struct key key = {.row = word_at(numbers, slot)};
        memcpy(&key.id, ids + 8 * slot, sizeof key.id);
        if (key.row > rows)
            return false;
        if (key.row--)
            g_array_append_val(index->keys, key);
    }
    g_array_sort(index->keys, by_id);
    return true;
}

static bool extend(struct row *group, const struct row *next) {
    enum dwo_part part = next->pieces[DWO_TYPES].size ? DWO_TYPES : DWO_INFO;
    struct row expected = *group;
    expected.pieces[part].offset += group->pieces[part].size;
    expected.pieces[part].size = next->pieces[part].size;
    if (memcmp(&expected, next, sizeof expected) != 0)
        return false;
    group->pieces[part].size += next->pieces[part].size;
    return true;
}

/* Neighbours that share all their tables can be opened as one. */
static void group_rows(struct index *index) {
    struct row *rows = (struct row *)(void *)index->rows->data;
    g_autofree uint32_t *groups = g_new(uint32_t, index->rows->len + 1);
    uint32_t count = 0;
    for (guint i = 0; i < index->rows->len; i++) {
        if (!count || !extend(&rows[count - 1], &rows[i]))
            rows[count++] = rows[i];
        groups[i] = count - 1;
    }
    g_array_set_size(index->rows, count);
    ARRAY_EACH(struct key, key, index->keys)
        key->row = groups[key->row];
}

static struct index index_new(void) {
    return (struct index){g_array_new(false, false, sizeof(struct row)),
                          g_array_new(false, false, sizeof(struct key))};
}

struct dwp *dwp_open(struct binary *file, GError **error) {
    SCOPED(dwp) dwp = g_new(struct dwp, 1);
    *dwp = (struct dwp){.file = file, .units = index_new(), .types = index_new()};
    if (!binary_inflate(file, error))
        return NULL;
    Elf *elf = binary_elf(file);
    for (int part = 0; part < DWO_PARTS; part++)
        dwp->sections[part] = debug_section_data(elf, dwo_part_kind(part));
    if (!read_index(dwp, debug_section_data(elf, "cu_index"), &dwp->units) ||
        !read_index(dwp, debug_section_data(elf, "tu_index"), &dwp->types) ||
        !dwp->units.keys->len) {
        (void)fail(error,
                   "the index of %s is damaged or empty; package the .dwo files again, and note "
                   "that GNU dwp needs a build with -gdwarf-4",
                   binary_path(file));
        return NULL;
    }
    group_rows(&dwp->types);
    return g_steal_pointer(&dwp);
}

void dwp_free(struct dwp *dwp) {
    GArray *arrays[] = {dwp->units.rows, dwp->units.keys, dwp->types.rows, dwp->types.keys};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    binary_free(dwp->file);
    g_free(dwp);
}

const char *dwp_path(const struct dwp *dwp) {
    return binary_path(dwp->file);
}

static bool find_row(const struct index *index, uint64_t id, size_t *row) {
    guint at;
    if (!g_array_binary_search(index->keys, &(struct key){.id = id}, by_id, &at))
        return false;
    *row = g_array_index(index->keys, struct key, at).row;
    return true;
}

static void cut(const struct dwp *dwp, const struct row *row, struct dwo *dwo) {
    for (int part = 0; part < DWO_STR; part++)
        if (row->pieces[part].size)
            dwo->parts[part] =
                g_bytes_new_static((char *)dwp->sections[part]->d_buf + row->pieces[part].offset,
                                   row->pieces[part].size);
    const Elf_Data *strings = dwp->sections[DWO_STR];
    dwo->parts[DWO_STR] = strings ? g_bytes_new_static(strings->d_buf, strings->d_size) : NULL;
}

bool dwp_unit(const struct dwp *dwp, uint64_t id, struct dwo *unit) {
    size_t row;
    if (!find_row(&dwp->units, id, &row))
        return false;
    cut(dwp, &g_array_index(dwp->units.rows, struct row, row), unit);
    return true;
}

size_t dwp_type_groups(const struct dwp *dwp) {
    return dwp->types.rows->len;
}

bool dwp_group_of(const struct dwp *dwp, uint64_t signature, size_t *group) {
    return find_row(&dwp->types, signature, group);
}

void dwp_types(const struct dwp *dwp, size_t group, struct dwo *types) {
    cut(dwp, &g_array_index(dwp->types.rows, struct row, group), types);
}
