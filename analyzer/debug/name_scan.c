#include "analyzer/debug/name_scan.h"

#include "analyzer/debug/static_variables.h"
#include "core/base/list.h"

#define TYPEDEF "typedef "
#define HASH_START UINT64_C(0xcbf29ce484222325)

/* A key's lowest bit says that it is exact. */
enum { EXACT = 1, BYTES_A_THREAD = 4 << 20, THREADS_MAX = 32 };

struct found {
    uint64_t exact, loose; /* the first is 0 if the whole name is unknown */
};

struct work {
    GArray *units; /* uint64_t, as in an entry */
    int next;
};

/* libdw is not safe to share, so each thread has its own view of the same bytes. */
struct scanner {
    struct work *work;
    GThread *thread;
    Dwarf *dwarf, *shared;
    GArray *in_unit, *entries;
    GHashTable *seen; /* exact keys, and imported units */
};

static uint64_t hash_more(uint64_t hash, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * 0x100000001b3;
    return hash;
}

static uint64_t exact_key(uint64_t hash, bool is_typedef) {
    return (hash + is_typedef) << 1 | EXACT;
}

static uint64_t loose_key(const char *part) {
    return hash_more(HASH_START, part, strcspn(part, "<")) << 1;
}

static const char *without_typedef(const char *name) {
    return name + (g_str_has_prefix(name, TYPEDEF) ? strlen(TYPEDEF) : 0);
}

uint64_t name_key_exact(const char *name) {
    const char *plain = without_typedef(name);
    return exact_key(hash_more(HASH_START, plain, strlen(plain)), plain != name);
}

uint64_t name_key_loose(const char *name) {
    const char *last = without_typedef(name);
    int depth = 0;
    for (const char *at = last; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        last = !depth && *at == ':' ? at + 1 : last;
    }
    return loose_key(last);
}

uint64_t name_key_of_address(uint64_t address) {
    return hash_more(0, (const char *)&address, sizeof address) << 1;
}

static void add_piece(void *in_unit, struct static_variable *piece) {
    g_array_append_val(in_unit, ((struct found){0, name_key_of_address(piece->address)}));
}

static bool is_template_parameter(int tag) {
    return tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter ||
           tag == DW_TAG_GNU_template_parameter_pack || tag == DW_TAG_GNU_template_template_param;
}

static bool skim(struct scanner *scanner, Dwarf_Die *parent, uint64_t scope, int depth);

/* `scope` is the hash of the qualifiers, or 0 if they are unknown. */
static void skim_named(struct scanner *scanner, Dwarf_Die *die, uint64_t scope, int depth) {
    GArray *found = scanner->in_unit;
    guint first = found->len;
    int tag = dwarf_tag(die);
    const char *name = dwarf_diename(die);
    if (dwarf_hasattr(die, DW_AT_specification) || dwarf_hasattr(die, DW_AT_signature))
        scope = 0;
    uint64_t hash = scope && name ? hash_more(scope, name, strlen(name)) : 0;
    bool is_typedef = tag == DW_TAG_typedef;
    if (name && (is_typedef || dwarf_hasattr(die, DW_AT_byte_size)) &&
        !dwarf_hasattr(die, DW_AT_declaration))
        g_array_append_val(
            found, ((struct found){hash ? exact_key(hash, is_typedef) : 0, loose_key(name)}));
    /* Under -gsimple-template-names, a name lacks its arguments. */
    if (!is_typedef && skim(scanner, die, hash ? hash_more(hash, "::", 2) : scope, depth + 1) &&
        name && !strchr(name, '<'))
        for (guint i = first; i < found->len; i++)
            g_array_index(found, struct found, i).exact = 0;
}

/* Returns whether the parent is a template. */
static bool skim(struct scanner *scanner, Dwarf_Die *parent, uint64_t scope, int depth) {
    bool is_template = false;
    if (depth > NESTING_MAX)
        return false;
    CHILD_EACH(child, parent) {
        int tag = dwarf_tag(&child);
        Dwarf_Die imported;
        is_template |= is_template_parameter(tag);
        if (tag == DW_TAG_namespace || tag == DW_TAG_typedef || die_is_record(&child))
            skim_named(scanner, &child, scope, depth);
        else if (tag == DW_TAG_variable)
            static_variable_each(&child, add_piece, scanner->in_unit);
        else if (tag == DW_TAG_imported_unit && die_follow(&child, DW_AT_import, &imported) &&
                 g_hash_table_add(scanner->seen, imported.addr))
            skim(scanner, &imported, HASH_START, depth + 1);
    }
    return is_template;
}

bool name_entry_unit(Dwarf *dwarf, const struct name_entry *entry, Dwarf_Die *unit) {
    return (entry->unit & 1 ? dwarf_offdie_types : dwarf_offdie)(dwarf, entry->unit >> 1, unit);
}

static void *skim_units(void *context) {
    struct scanner *scanner = context;
    const GArray *units = scanner->work->units;
    for (guint i; scanner->dwarf && (i = g_atomic_int_add(&scanner->work->next, 1)) < units->len;) {
        struct name_entry entry = {.unit = g_array_index(units, uint64_t, i)};
        Dwarf_Die unit;
        g_array_set_size(scanner->in_unit, 0);
        if (name_entry_unit(scanner->dwarf, &entry, &unit))
            skim(scanner, &unit, HASH_START, 0);
        ARRAY_EACH(const struct found, found, scanner->in_unit) {
            entry.key = found->exact ?: found->loose;
            if (!found->exact || g_hash_table_add(scanner->seen, GSIZE_TO_POINTER(entry.key)))
                g_array_append_val(scanner->entries, entry);
        }
    }
    return NULL;
}

static void scanner_open(struct scanner *scanner, Dwarf *dwarf, struct work *work) {
    Dwarf *shared = dwarf_getalt(dwarf);
    *scanner = (struct scanner){
        .work = work,
        .dwarf = dwarf_begin_elf(dwarf_getelf(dwarf), DWARF_C_READ, NULL),
        .shared = shared ? dwarf_begin_elf(dwarf_getelf(shared), DWARF_C_READ, NULL) : NULL,
        .in_unit = g_array_new(false, false, sizeof(struct found)),
        .entries = g_array_new(false, false, sizeof(struct name_entry)),
        .seen = g_hash_table_new(NULL, NULL)};
    if (scanner->dwarf && scanner->shared)
        dwarf_setalt(scanner->dwarf, scanner->shared);
}

static void scanner_close(struct scanner *scanner, GArray *all) {
    if (scanner->thread)
        g_thread_join(scanner->thread);
    g_array_append_vals(all, scanner->entries->data, scanner->entries->len);
    g_array_unref(scanner->entries);
    g_array_unref(scanner->in_unit);
    g_hash_table_unref(scanner->seen);
    dwarf_end(scanner->dwarf);
    dwarf_end(scanner->shared);
}

static int in_order(const void *left, const void *right) {
    const struct name_entry *a = left, *b = right;
    return COMPARE(a->key, b->key) ?: COMPARE(a->unit, b->unit);
}

static GArray *without_repeats(GArray *entries) {
    g_array_sort(entries, in_order);
    struct name_entry *all = (struct name_entry *)(void *)entries->data;
    guint count = 0;
    for (guint i = 0; i < entries->len; i++)
        if (!count || all[i].key != all[count - 1].key ||
            (!(all[i].key & EXACT) && all[i].unit != all[count - 1].unit))
            all[count++] = all[i];
    return g_array_set_size(entries, count);
}

GArray *name_scan(Dwarf *dwarf) {
    g_autoptr(GArray) units = g_array_new(false, false, sizeof(uint64_t));
    uint64_t bytes = 0;
    Dwarf_Half version;
    uint8_t type;
    Dwarf_Die top;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(dwarf, unit, &unit, &version, &type, &top, NULL) == 0;) {
        if (!top.addr || type == DW_UT_skeleton)
            continue;
        uint64_t place = dwarf_dieoffset(&top) << 1 | (version < 5 && type == DW_UT_type);
        g_array_append_val(units, place);
        bytes = MAX(bytes, place >> 1);
    }
    struct work work = {units, 0};
    struct scanner scanners[THREADS_MAX];
    size_t count = MIN(MIN(g_get_num_processors(), THREADS_MAX), 1 + bytes / BYTES_A_THREAD);
    for (size_t i = 0; i < count; i++)
        scanner_open(&scanners[i], dwarf, &work);
    for (size_t i = 1; i < count; i++)
        scanners[i].thread = g_thread_try_new("names", skim_units, &scanners[i], NULL);
    GArray *entries = g_array_new(false, false, sizeof(struct name_entry));
    for (size_t i = 0; i < count; i++) {
        if (!scanners[i].thread)
            skim_units(&scanners[i]);
        scanner_close(&scanners[i], entries);
    }
    return without_repeats(entries);
}
