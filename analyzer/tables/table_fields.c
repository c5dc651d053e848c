/* The profile's fields, and the shares of the types that hold them. */
#include "analyzer/debug/export.h"
#include "analyzer/debug/spelling.h"
#include "analyzer/naming/storage.h"
#include "analyzer/tables/footprint.h"
#include "analyzer/tables/tables.h"

#include <math.h>

struct account {
    const struct name *name;
    struct cost cost;
    double by_evidence[EVIDENCE_NEIGHBOUR + 1];
    GPtrArray *entries;
};

struct type_account {
    const struct data_type *record;
    const char *name;
    double weight;
};

static void describe_variable(struct profile *profile, const struct variable *variable,
                              struct field *field) {
    Dwarf_Die die = variable->die;
    if (!variable->info)
        return;
    field->language = die_language(&die, variable->info->language);
    g_autofree char *declaration = spell_declaration(variable->info, &die, field->language);
    field->declared = export_declaration(profile, &die);
    field->declaration = profile_text(profile, declaration);
    field->build_folder = profile_text(profile, die_build_folder(&die));
    g_autofree char *unit_file = die_unit_file(&die);
    field->unit_file = profile_text(profile, unit_file);
}

static void describe_member(struct tables *tables, const struct name *name, struct field *field) {
    field->type = tables_type(tables, name->leaf.holder);
    const struct type *type = &g_array_index(tables->types, struct type, field->type);
    if (!name->leaf.is_any_member)
        field->member = exported_member_at(type, name->leaf.offset, name->leaf.first_member);
    field->language = type->language;
    field->declared = type->declared;
    if (field->member != NONE && type->members.items[field->member].line)
        field->declared.line = type->members.items[field->member].line;
}

static struct type_marks marks_of(const struct name *name) {
    if (name->leaf.member)
        return die_type_marks(&name->leaf.member->die, name->pointers_followed);
    return name->variable.info ? die_type_marks(&name->variable.die, name->pointers_followed)
                               : (struct type_marks){0};
}

static bool is_link(const struct name *name) {
    return name->kind == FIELD_MEMBER && name->leaf.member &&
           name->leaf.member->name == name->leaf.first_member &&
           name->leaf.member->type->kind == DATA_POINTER &&
           data_type_same(data_type_target(name->leaf.member->type), name->leaf.holder);
}

static enum content content_of(const struct name *name) {
    if (name->nodes_of && name->leaf.storage == STORAGE_SHARED)
        return CONTENT_REFERENCE_COUNT;
    if (!name->element)
        return CONTENT_OTHER;
    if (marks_of(name).spin_lock)
        return CONTENT_SPIN_LOCK;
    if (storage_is_shared_lock(name->element))
        return CONTENT_SHARED_LOCK;
    if (storage_is_pointer(name->element))
        return is_link(name) ? CONTENT_LINK : CONTENT_POINTER;
    return storage_is_floating(name->element) ? CONTENT_FLOATING : CONTENT_OTHER;
}

int32_t tables_field(struct tables *tables, const struct name *name) {
    int32_t number = GPOINTER_TO_INT(g_hash_table_lookup(tables->field_indices, name));
    if (number)
        return number - 1;
    struct profile *profile = tables->profile;
    g_autofree char *element = name->element ? spell_data_type(name->element) : NULL;
    struct field field = {
        .name = profile_text(profile, name->text),
        .target = profile_text(profile, name->target),
        .kind = name->kind,
        .type = NONE,
        .member = NONE,
        .offset = name->leaf.offset,
        .size = name->leaf.size,
        .element_size = name->element_size,
        .row_size = name->row_size,
        .element_type = profile_text(profile, element),
        .is_lock = name->element && storage_is_lock(name->element),
        .is_atomic = name->leaf.is_atomic || marks_of(name).atomic,
        .content = content_of(name),
        .declared = {"", 0},
        .declaration = "",
        .build_folder = "",
        .unit_file = "",
        .latency = NAN,
        .misses = tables_misses(tables, &(struct cost){0}),
        .estimated = tables_estimates(tables, &(struct cost){0}),
        .evidence = EVIDENCE_FLOW,
    };
    field.is_atomic_qualified =
        field.is_atomic && name->element && !storage_is_atomic(name->element);
    if (name->leaf.holder)
        describe_member(tables, name, &field);
    else
        describe_variable(profile, &name->variable, &field);
    g_ptr_array_add(tables->field_names, (void *)name);
    number = (int32_t)g_array_append_val(tables->fields, field)->len;
    g_hash_table_insert(tables->field_indices, (void *)name, GINT_TO_POINTER(number));
    return number - 1;
}

static enum level estimate_level(const struct tables *tables, const struct account *account) {
    const struct geometry *geometry = &tables->usable;
    const struct name *name = account->name;
    double step =
        name->kind == FIELD_MEMBER && !name->element_size ? (double)name->leaf.holder->size : 0;
    struct coverage coverage = {geometry->line_size, MAX(step, geometry->line_size), 1, 1, false};
    struct spread spread = spread_of(tables->cost_table, account->entries, false);
    double bytes = footprint_of(&spread, &coverage, geometry).bytes.value;
    spread_clear(&spread);
    return isnan(bytes) ? LEVEL_UNKNOWN : geometry_level_holding(geometry, bytes);
}

static void add_field(struct tables *tables, const struct account *account) {
    const struct cost *cost = &account->cost;
    int32_t index = tables_field(tables, account->name);
    struct field *field = &g_array_index(tables->fields, struct field, index);
    field->share = tables_share(tables, cost->weight);
    field->write_share = tables_share(tables, cost->write_weight);
    field->read_share = MAX(field->share - field->write_share, 0);
    field->reads = llround(MIN(cost->reads, 0x1p62));
    field->writes = llround(MIN(cost->writes, 0x1p62));
    field->latency = cost->timed_loads > 0 ? cost->latency / cost->timed_loads : NAN;
    field->misses = tables_misses(tables, cost);
    field->estimated = tables_estimates(tables, cost);
    field->served_from = tables->cost_table->recording->run.source == SOURCE_TIMER
                             ? estimate_level(tables, account)
                             : cost_level(cost);
    for (enum evidence evidence = 0; evidence <= EVIDENCE_NEIGHBOUR; evidence++)
        if (account->by_evidence[evidence] > account->by_evidence[field->evidence])
            field->evidence = evidence;
    if (field->type == NONE)
        return;
    struct type *type = &g_array_index(tables->types, struct type, field->type);
    type->share = MIN(type->share + field->share, 1);
    if (field->member != NONE)
        type->members.items[field->member].share =
            MIN(type->members.items[field->member].share + field->share, 1);
}

static int by_field_cost(const void *a, const void *b) {
    const struct account *left = a, *right = b;
    if (left->cost.weight != right->cost.weight)
        return COMPARE(right->cost.weight, left->cost.weight);
    return strcmp(left->name->text, right->name->text);
}

static int by_type_cost(const void *a, const void *b) {
    const struct type_account *left = a, *right = b;
    return left->weight != right->weight ? COMPARE(right->weight, left->weight)
                                         : strcmp(left->name, right->name);
}

static void clear_account(void *account) {
    g_ptr_array_unref(((struct account *)account)->entries);
}

static GArray *open_accounts(const struct cost_table *cost_table) {
    GArray *accounts = g_array_new(false, false, sizeof(struct account));
    g_array_set_clear_func(accounts, clear_account);
    g_autofree guint *numbers = g_new0(guint, names_count(sites_names(cost_table->sites)) + 1);
    for (guint i = 0; i < cost_table->entries->len; i++) {
        struct entry *entry = cost_table_at(cost_table, i);
        for (int k = 0; entry->label && entry->access && k < entry->label->count; k++) {
            const struct label_part *part = &entry->label->parts[k];
            if (!numbers[part->name->id]) {
                struct account opened = {.name = part->name, .entries = g_ptr_array_new()};
                numbers[part->name->id] = g_array_append_val(accounts, opened)->len;
            }
            struct account *account =
                &g_array_index(accounts, struct account, numbers[part->name->id] - 1);
            cost_add(&account->cost, &entry->cost, part->weight);
            account->by_evidence[entry->evidence] +=
                part->weight * entry->cost.weight + entry->cost.samples;
            g_ptr_array_add(account->entries, entry);
        }
    }
    g_array_sort(accounts, by_field_cost);
    return accounts;
}

static void add_types_by_cost(struct tables *tables, GArray *accounts) {
    g_autoptr(GArray) types = g_array_new(false, false, sizeof(struct type_account));
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    ARRAY_EACH(struct account, account, accounts) {
        struct type_account type = {account->name->leaf.holder, account->name->target, 0};
        if (!type.record)
            continue;
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, type.name));
        if (!number)
            g_hash_table_insert(numbers, (void *)type.name,
                                GUINT_TO_POINTER(number = g_array_append_val(types, type)->len));
        g_array_index(types, struct type_account, number - 1).weight += account->cost.weight;
    }
    g_array_sort(types, by_type_cost);
    ARRAY_EACH(struct type_account, type, types)
        tables_type(tables, type->record);
}

void tables_add_fields(struct tables *tables) {
    g_autoptr(GArray) accounts = open_accounts(tables->cost_table);
    add_types_by_cost(tables, accounts);
    ARRAY_EACH(struct account, account, accounts)
        add_field(tables, account);
}
