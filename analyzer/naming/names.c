#include "analyzer/naming/names.h"

#include "analyzer/debug/spelling.h"

struct names {
    GStringChunk *strings;
    GHashTable *names;      /* by text */
    GHashTable *labels;     /* by their bytes */
    GHashTable *type_names; /* for each record */
    GHashTable *namesakes;  /* the first record of each name */
};

struct names *names_new(void) {
    struct names *names = g_new(struct names, 1);
    names->strings = g_string_chunk_new(4096);
    names->names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    names->labels =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    names->type_names = g_hash_table_new(NULL, NULL);
    names->namesakes = g_hash_table_new(g_str_hash, g_str_equal);
    return names;
}

void names_free(struct names *names) {
    g_hash_table_unref(names->names);
    g_hash_table_unref(names->labels);
    g_hash_table_unref(names->type_names);
    g_hash_table_unref(names->namesakes);
    g_string_chunk_free(names->strings);
    g_free(names);
}

size_t names_count(const struct names *names) {
    return g_hash_table_size(names->names);
}

static const char *keep(struct names *names, char *text) {
    g_autofree char *owned = text;
    return g_string_chunk_insert_const(names->strings, owned);
}

static bool same_layout(const struct data_type *a, const struct data_type *b) {
    if (a->size != b->size ||
        data_type_opened(a)->members.count != data_type_opened(b)->members.count)
        return false;
    for (size_t i = 0; i < a->members.count; i++)
        if (a->members.items[i].offset != b->members.items[i].offset ||
            g_strcmp0(a->members.items[i].name, b->members.items[i].name) != 0)
            return false;
    return true;
}

static char *place_of(const struct data_type *record) {
    Dwarf_Die die = record->die;
    g_autofree char *file = die_file(&die, DW_AT_decl_file);
    g_autofree char *base = g_path_get_basename(file ?: "?");
    return g_strdup_printf("%s:%u", base, (unsigned)die_number(&die, DW_AT_decl_line, 0));
}

const char *names_of_type(struct names *names, const struct data_type *record) {
    const char *name = g_hash_table_lookup(names->type_names, record);
    if (name)
        return name;
    name = keep(names, spell_tidily(record->name ?: "struct"));
    const struct data_type *first = g_hash_table_lookup(names->namesakes, name);
    if (!record->name || (first && !same_layout(first, record))) {
        g_autofree char *place = place_of(record);
        name = keep(names, g_strdup_printf("%s (%s)", name, place));
    } else if (!first) {
        g_hash_table_insert(names->namesakes, (void *)name, (void *)record);
    }
    g_hash_table_insert(names->type_names, (void *)record, (void *)name);
    return name;
}

/* Locals of one name count as one, unless they are different containers: what lies behind each is
 * named from this. */
static const char *key_of(struct names *names, const struct name *name) {
    const struct name *first =
        name_is_weak(name) ? g_hash_table_lookup(names->names, name->text) : NULL;
    const struct data_type *container = name->leaf.container;
    if (!first ||
        (first->leaf.storage == name->leaf.storage &&
         (name->leaf.storage <= STORAGE_ARRAY || data_type_same(first->leaf.container, container))))
        return name->text;
    return keep(names, g_strconcat(name->text, "\n", container ? container->name : "", NULL));
}

static const struct name *intern(struct names *names, const struct name *name) {
    const char *key = key_of(names, name);
    struct name *kept = g_hash_table_lookup(names->names, key);
    if (!kept) {
        kept = g_memdup2(name, sizeof *name);
        kept->id = (int32_t)names_count(names);
        g_hash_table_insert(names->names, (void *)key, kept);
    } else if (!kept->element && name->element && !kept->nodes_of) {
        kept->element = name->element;
        kept->element_size = name->element_size;
    }
    return kept;
}

static const struct name *name_nodes(struct names *names, struct name name) {
    g_autofree char *container = spell_tidily(name.leaf.container->name);
    name.text = name.stem =
        keep(names, g_strdup_printf("%s (%s), %s", name.stem, container,
                                    name.leaf.storage == STORAGE_NODES ? "nodes" : "counts"));
    name.nodes_of = name.leaf.container;
    name.element = NULL;
    name.element_size = 0;
    return intern(names, &name);
}

/* `leaf` is NULL if the type there is unknown. */
static const struct name *name_behind(struct names *names, const struct name *owner,
                                      const struct leaf *leaf, bool indexed) {
    if (owner->nodes_of)
        return owner;
    struct name name = *owner;
    enum storage storage = owner->leaf.storage;
    name.pointers_followed++;
    name.kind = owner->leaf.holder ? FIELD_BEHIND : FIELD_VARIABLE;
    if (storage == STORAGE_NODES ||
        (storage == STORAGE_SHARED && leaf && leaf->type->kind == DATA_RECORD && !leaf->storage))
        return name_nodes(names, name);
    const struct leaf *content = leaf ?: &(struct leaf){0};
    name.element = content->type;
    name.element_size = content->element_size;
    name.row_size = content->row_size;
    name.leaf.storage = content->storage;
    name.leaf.container = content->container;
    name.leaf.is_atomic = content->is_atomic;
    /* A reference to one container or lock is no array of them. */
    bool single =
        leaf && leaf->type->internal && !indexed && !storage && !*leaf->path && !owner->leaf.holder;
    name.text = keep(names, single ? g_strconcat("*", owner->stem, NULL)
                                   : g_strconcat(owner->stem, *content->path == '[' ? "" : "[]",
                                                 content->path, NULL));
    name.stem = single ? owner->stem : name.text;
    return intern(names, &name);
}

static const struct name *name_leaf(struct names *names, const struct leaf *leaf,
                                    const struct variable *variable) {
    struct name name = {.leaf = *leaf,
                        .element = leaf->type,
                        .element_size = leaf->element_size,
                        .row_size = leaf->row_size};
    if (leaf->holder) {
        name.target = names_of_type(names, leaf->holder);
        name.element_size = g_str_has_suffix(leaf->path, "[]") ? leaf->element_size : 0;
    } else {
        name.target = keep(names, spell_tidily(variable->name));
        name.kind = variable->local ? FIELD_LOCAL : FIELD_VARIABLE;
        name.variable = *variable;
        name.variable.name = name.target;
    }
    name.text = name.stem = keep(names, g_strconcat(name.target, leaf->path, NULL));
    return intern(names, &name);
}

bool name_is_weak(const struct name *name) {
    return !name->leaf.holder && name->variable.local;
}

static struct label *label_new(int count) {
    struct label *label = g_malloc0(sizeof *label + count * sizeof *label->parts);
    label->count = count;
    return label;
}

static const struct label *intern_label(struct names *names, struct label *label) {
    label->weak = name_is_weak(label->parts[0].name) && label->parts[0].name->kind != FIELD_LOCAL;
    GBytes *bytes = g_bytes_new_take(label, sizeof *label + label->count * sizeof *label->parts);
    GBytes *known = g_hash_table_lookup(names->labels, bytes);
    if (known)
        g_bytes_unref(bytes);
    else
        g_hash_table_add(names->labels, known = bytes);
    return g_bytes_get_data(known, NULL);
}

const struct label *names_label(struct names *names, const struct reading *reading,
                                const struct variable *variable, const struct name *owner) {
    g_assert(reading->count > 0);
    g_autofree struct label *label = label_new(reading->count);
    uint64_t bytes = 0;
    for (int i = 0; i < reading->count; i++)
        bytes += reading->leaves[i].bytes;
    label->count = 0;
    for (const struct leaf *leaf = reading->leaves; leaf < reading->leaves + reading->count;
         leaf++) {
        if (!leaf->holder && !variable && !owner)
            return NULL;
        const struct name *name = leaf->holder || variable
                                      ? name_leaf(names, leaf, variable)
                                      : name_behind(names, owner, leaf, reading->indexed);
        if (!label->count || label->parts[label->count - 1].name != name)
            label->parts[label->count++] =
                (struct label_part){name, 0, leaf->used_offset, leaf->used_size};
        label->parts[label->count - 1].weight += (double)leaf->bytes / (double)bytes;
    }
    label->object = reading->leaves[0].object;
    label->offset = reading->offset;
    label->object_offset = reading->object_offset;
    label->indexed = reading->indexed;
    label->varies = reading->varies;
    label->vague = reading->vague;
    return intern_label(names, g_steal_pointer(&label));
}

static const struct label *vague_label(struct names *names, const struct name *name) {
    struct label *label = label_new(1);
    label->parts[0] = (struct label_part){.name = name, .weight = 1};
    label->vague = label->offset_unknown = true;
    return intern_label(names, label);
}

const struct label *names_label_behind(struct names *names, const struct name *owner) {
    return vague_label(names, name_behind(names, owner, NULL, true));
}

const struct label *names_label_whole(struct names *names, const struct data_type *record) {
    struct leaf leaf = {.holder = record,
                        .path = ".<any>",
                        .is_any_member = true,
                        .type = record,
                        .size = record->size};
    return vague_label(names, name_leaf(names, &leaf, NULL));
}

const struct label *names_label_symbol(struct names *names, const struct variable *variable,
                                       uint64_t size) {
    return vague_label(names, name_leaf(names, &(struct leaf){.size = size}, variable));
}

const struct label *names_label_allocator(struct names *names, const char *text) {
    struct name name = {.text = keep(names, g_strdup(text)), .kind = FIELD_ALLOCATOR};
    name.target = name.stem = name.variable.name = name.text;
    return vague_label(names, intern(names, &name));
}
