#include "rewrite/plan/layout_check.h"

#include "core/base/list.h"
#include "rewrite/files/sources.h"
#include "rewrite/plan/debug_file.h"

#include <dwarf.h>

enum { NESTING_MAX = 64 };

#define CHILD_EACH(child, parent)                                                                  \
    for (Dwarf_Die child = first_child(parent); (child).addr; (child) = next_sibling(&(child)))

static Dwarf_Die first_child(Dwarf_Die *parent) {
    Dwarf_Die child;
    return dwarf_child(parent, &child) == 0 ? child : (Dwarf_Die){0};
}

static Dwarf_Die next_sibling(Dwarf_Die *die) {
    Dwarf_Die next;
    return dwarf_siblingof(die, &next) == 0 ? next : (Dwarf_Die){0};
}

static bool follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target) {
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr(die, attribute, &found), target) &&
           (!dwarf_attr(target, DW_AT_signature, &found) || dwarf_formref_die(&found, target));
}

static uint64_t number(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, attribute, &found), &value) == 0 ? value : 0;
}

static bool is_record(Dwarf_Die *die) {
    int tag = dwarf_tag(die);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static uint64_t bit_offset_of(Dwarf_Die *member) {
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t count;
    uint64_t byte = dwarf_attr(member, DW_AT_data_member_location, &location) &&
                            dwarf_getlocation(&location, &operations, &count) == 0 && count == 1
                        ? operations->number
                        : 0;
    uint64_t bit = 8 * byte + number(member, DW_AT_data_bit_offset);
    /* The older form counts from the top of the storage unit. */
    if (dwarf_hasattr(member, DW_AT_bit_offset))
        bit += 8 * number(member, DW_AT_byte_size) - number(member, DW_AT_bit_offset) -
               number(member, DW_AT_bit_size);
    return bit;
}

/* It looks into anonymous structs and unions too. */
static bool find_member(Dwarf_Die *record, const char *name, int depth, uint64_t *bit) {
    CHILD_EACH(member, record) {
        Dwarf_Die inner;
        *bit = 0;
        if (dwarf_tag(&member) == DW_TAG_member &&
            (dwarf_diename(&member) ? g_str_equal(dwarf_diename(&member), name)
                                    : depth < NESTING_MAX && follow(&member, DW_AT_type, &inner) &&
                                          find_member(&inner, name, depth + 1, bit))) {
            *bit += bit_offset_of(&member);
            return true;
        }
    }
    return false;
}

/* Ordered so that the greatest is a unit's: one file can have namesakes in several scopes. */
enum sighting { ABSENT, DIFFERENT, AS_PROMISED };

static enum sighting compare(Dwarf_Die *record, const struct promised_layout *layout) {
    guint named = 0, in_place = 0;
    ARRAY_EACH(struct member_offset, member, layout->members) {
        uint64_t bit;
        if (find_member(record, member->name, 0, &bit)) {
            named++;
            in_place += bit == member->bit;
        }
    }
    if (in_place == layout->members->len && number(record, DW_AT_byte_size) == layout->size)
        return AS_PROMISED;
    return named || !layout->members->len ? DIFFERENT : ABSENT;
}

struct check {
    const struct patch *patch;
    const struct debug_unit *unit;
    GHashTable *imported;     /* the partial units that this one has read */
    enum sighting *sightings; /* for each layout */
};

/* dwarf_decl_file would do, but it aborts on split units. */
static const char *file_of(Dwarf_Die *die) {
    Dwarf_Attribute found;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    size_t count;
    return dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &found), &index) == 0 &&
                   dwarf_cu_die(found.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
                   dwarf_getsrcfiles(&unit, &files, &count) == 0 && index < count
               ? dwarf_filesrc(files, index, NULL, NULL)
               : NULL;
}

/* Where a prefix map hides which file it is, its name must do. */
static bool is_defined_in(const struct check *check, Dwarf_Die *record, const char *path) {
    const char *file = file_of(record);
    if (!file)
        return false;
    g_autofree char *found = source_search(file, check->unit->folder,
                                           (struct source_clues){.near = check->patch->root}, NULL);
    return found ? g_str_equal(found, path) : g_str_equal(path_base(file), path_base(path));
}

static void look_at(struct check *check, Dwarf_Die *record, const char *name) {
    for (guint i = 0; name && i < check->patch->layouts->len; i++) {
        const struct promised_layout *layout =
            &g_array_index(check->patch->layouts, struct promised_layout, i);
        if (!g_str_equal(name, layout->name) || dwarf_hasattr(record, DW_AT_declaration) ||
            !is_defined_in(check, record, layout->path))
            continue;
        enum sighting sighting = compare(record, layout);
        check->sightings[i] = MAX(check->sightings[i], sighting);
    }
}

static void walk(struct check *check, Dwarf_Die *scope, int depth) {
    if (depth > NESTING_MAX)
        return;
    CHILD_EACH(die, scope) {
        int tag = dwarf_tag(&die);
        Dwarf_Die target;
        if (is_record(&die))
            look_at(check, &die, dwarf_diename(&die));
        if (tag == DW_TAG_typedef && follow(&die, DW_AT_type, &target) &&
            dwarf_peel_type(&target, &target) == 0 && is_record(&target) && !dwarf_diename(&target))
            look_at(check, &target, dwarf_diename(&die));
        else if (tag == DW_TAG_imported_unit && follow(&die, DW_AT_import, &target) &&
                 dwarf_tag(&target) == DW_TAG_partial_unit &&
                 g_hash_table_add(check->imported, target.addr))
            walk(check, &target, depth + 1);
        else if (is_record(&die) || tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
                 tag == DW_TAG_lexical_block)
            walk(check, &die, depth + 1);
    }
}

static bool check_unit(const struct patch *patch, struct debug_unit *unit, const char *binary,
                       GError **error) {
    g_autoptr(GHashTable) imported = g_hash_table_new(NULL, NULL);
    g_autofree enum sighting *sightings = g_new0(enum sighting, patch->layouts->len);
    walk(&(struct check){patch, unit, imported, sightings}, &unit->die, 0);
    for (guint i = 0; i < patch->layouts->len; i++) {
        const struct promised_layout *layout =
            &g_array_index(patch->layouts, struct promised_layout, i);
        if (sightings[i] == DIFFERENT)
            return fail(error,
                        "%s in %s has another layout of %s than the patch gives, so it was not "
                        "rebuilt; make the build compile all that includes %s, or clean first",
                        *unit->name ? unit->name : "a unit", binary, layout->name,
                        source_relative(layout->path, patch->root));
    }
    return true;
}

bool layout_check(const struct patch *patch, const GPtrArray *binaries, GError **error) {
    for (guint i = 0; patch->layouts->len && i < binaries->len; i++) {
        SCOPED(debug_file) file = debug_file_open(binaries->pdata[i]);
        for (struct debug_unit unit = {0}; file && debug_file_next(file, &unit);)
            if (dwarf_tag(&unit.die) != DW_TAG_partial_unit &&
                !check_unit(patch, &unit, binaries->pdata[i], error))
                return false;
    }
    return true;
}
