#include "analyzer/debug/data_type.h"

enum { DIMENSIONS_MAX = 16, POINTER_SIZE = 8 };

static const struct data_type void_type = {.kind = DATA_VOID};

static const struct data_type *read_type(struct debug_info *info, Dwarf_Die *type, int depth);

void data_type_free(void *pointer) {
    struct data_type *type = pointer;
    g_free(type->members.items);
    g_free(type);
}

/* Steps through typedefs and qualifiers. Returns false at void. */
static bool peel(Dwarf_Die *die, Dwarf_Die *last_typedef) {
    for (int i = 0; i < NESTING_MAX; i++) {
        int tag = dwarf_tag(die);
        if (tag == DW_TAG_typedef)
            *last_typedef = *die;
        else if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
                 tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type &&
                 tag != DW_TAG_template_alias)
            return true;
        if (!die_follow(die, DW_AT_type, die))
            return false;
    }
    return false;
}

static bool is_internal(const char *name) {
    static const char *const prefixes[] = {
        "std::",       "__gnu_cxx::", "__cxxabiv1::", "core::",      "alloc::",
        "hashbrown::", "boost::",     "absl::",       "&",           "*const ",
        "*mut ",       "pthread_",    "__pthread",    "__va_list",   "__atomic",
        "atomic_flag", "(",           "sync.",        "sync/atomic."};
    static const char *const names[] = {"sem_t", "new_sem", "mtx_t", "cnd_t"};
    for (size_t i = 0; name && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    for (size_t i = 0; name && i < G_N_ELEMENTS(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* Entries are at least a byte long, so the inner dimensions can be keyed by their subranges. */
static struct data_type *add_type(struct debug_info *info, Dwarf_Die *key, enum data_kind kind) {
    struct data_type *type = g_hash_table_lookup(info->types, key->addr);
    if (!type) {
        type = g_new0(struct data_type, 1);
        *type = (struct data_type){.kind = kind, .info = info, .die = *key};
        g_hash_table_insert(info->types, key->addr, type);
    }
    return type;
}

static const struct data_type *read_array(struct debug_info *info, Dwarf_Die *die, int depth) {
    Dwarf_Die element_die, dimensions[DIMENSIONS_MAX];
    int count = 0;
    CHILD_EACH(child, die)
        if (dwarf_tag(&child) == DW_TAG_subrange_type && count < DIMENSIONS_MAX)
            dimensions[count++] = child;
    if (!count || !die_follow(die, DW_AT_type, &element_die))
        return &void_type;
    const struct data_type *element = read_type(info, &element_die, depth + 1);
    while (count--) {
        struct data_type *array = add_type(info, count ? &dimensions[count] : die, DATA_ARRAY);
        if (array->kind != DATA_ARRAY || array->element)
            return &void_type; /* it contains itself */
        array->element = element;
        array->count = die_number(&dimensions[count], DW_AT_count,
                                  die_number(&dimensions[count], DW_AT_upper_bound, -1) + 1);
        if (array->count > TYPE_SIZE_MAX / MAX(element->size, 1))
            array->count = 0;
        array->size = array->count * element->size;
        element = array;
    }
    return element;
}

static const struct data_type *find_definition(struct debug_info *info, const char *name,
                                               int depth) {
    Dwarf_Die definition;
    if (debug_info_definition(info, name, &definition))
        return read_type(info, &definition, depth + 1);
    return info->find_elsewhere && !is_internal(name)
               ? info->find_elsewhere(info->elsewhere_context, name)
               : NULL;
}

static const struct data_type *read_record(struct debug_info *info, Dwarf_Die *die,
                                           Dwarf_Die *last_typedef, int depth) {
    const char *name = debug_info_name(info, die);
    if (!name && last_typedef->addr)
        name = debug_info_name(info, last_typedef);
    bool incomplete = dwarf_hasattr(die, DW_AT_declaration) || !dwarf_hasattr(die, DW_AT_byte_size);
    const struct data_type *defined =
        incomplete && name ? find_definition(info, name, depth) : NULL;
    struct data_type *type = add_type(info, die, DATA_RECORD);
    type->name = name;
    type->internal = is_internal(name);
    type->is_union = dwarf_tag(die) == DW_TAG_union_type;
    type->incomplete = incomplete;
    type->size = MIN(die_number(die, DW_AT_byte_size, 0), TYPE_SIZE_MAX);
    type->target = defined;
    return defined ?: type;
}

static const struct data_type *read_type(struct debug_info *info, Dwarf_Die *raw, int depth) {
    Dwarf_Die die = *raw, last_typedef = {0};
    if (depth > NESTING_MAX || !peel(&die, &last_typedef))
        return &void_type;
    struct data_type *type = g_hash_table_lookup(info->types, die.addr);
    if (type)
        return type->incomplete && type->target ? type->target : type;
    if (die_is_record(&die))
        return read_record(info, &die, &last_typedef, depth);
    int tag = dwarf_tag(&die);
    if (tag == DW_TAG_array_type)
        return read_array(info, &die, depth);
    if (tag == DW_TAG_subroutine_type || tag == DW_TAG_subrange_type)
        return &void_type;

    bool points = tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
                  tag == DW_TAG_rvalue_reference_type;
    uint64_t encoding = die_number(&die, DW_AT_encoding, 0);
    Dwarf_Word size;
    Dwarf_Die member;
    if (dwarf_aggregate_size(&die, &size) != 0)
        size = POINTER_SIZE;
    if (tag == DW_TAG_ptr_to_member_type && die_follow(&die, DW_AT_type, &member) &&
        dwarf_tag(&member) == DW_TAG_subroutine_type)
        size = 2 * POINTER_SIZE;
    type = add_type(info, &die, points ? DATA_POINTER : DATA_SCALAR);
    type->size = MIN(size, TYPE_SIZE_MAX);
    type->floating = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
    return type;
}

const struct data_type *data_type_read(struct debug_info *info, Dwarf_Die *type) {
    return read_type(info, type, 0);
}

const struct data_type *data_type_of(struct debug_info *info, Dwarf_Die *owner) {
    Dwarf_Die type;
    return die_follow(owner, DW_AT_type, &type) ? read_type(info, &type, 0) : &void_type;
}

const struct data_type *data_type_target(const struct data_type *pointer) {
    struct data_type *cache = (struct data_type *)pointer;
    if (!cache->target)
        cache->target = data_type_of(cache->info, &cache->die);
    return cache->target;
}

const struct data_type *data_type_argument(const struct data_type *record, int number) {
    Dwarf_Die die = record->die;
    CHILD_EACH(child, &die)
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter && number-- == 0)
            return data_type_of(record->info, &child);
    return NULL;
}

bool data_type_open_ended(const struct data_type *type) {
    for (int i = 0; i < NESTING_MAX && type->kind == DATA_RECORD; i++) {
        if (!data_type_opened(type)->members.count)
            return false;
        type = type->members.items[type->members.count - 1].type;
    }
    return type->kind == DATA_ARRAY && type->count <= 1;
}

bool data_type_same(const struct data_type *a, const struct data_type *b) {
    return a == b || (a->name && b->name && a->size == b->size && strcmp(a->name, b->name) == 0);
}
