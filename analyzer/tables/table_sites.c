/* The profile's sites, and each field's list of them. */
#include "analyzer/debug/lines.h"
#include "analyzer/tables/jit.h"
#include "analyzer/tables/tables.h"

struct account {
    const struct code_site *site;
    double weight;
    GPtrArray *entries;
};

static int by_cost(const void *a, const void *b) {
    const struct account *left = a, *right = b;
    return left->weight != right->weight ? COMPARE(right->weight, left->weight)
                                         : COMPARE(left->site->address, right->site->address);
}

static int by_share(const void *a, const void *b) {
    return COMPARE(((const struct site_part *)b)->share, ((const struct site_part *)a)->share);
}

static void clear_account(void *account) {
    g_ptr_array_unref(((struct account *)account)->entries);
}

static struct site describe_site(struct profile *profile, const struct code_site *code) {
    struct module_files *module = code->module;
    struct site site = {.module =
                            profile_text(profile, module ? module->identity.path : "[unknown]"),
                        .build_id = profile_text(profile, module ? module->identity.build_id : ""),
                        .address = code->address,
                        .function = "",
                        .source = {"", 0},
                        .instruction = "",
                        .loop = NONE};
    if (!module || !module->code)
        return site;
    size_t available;
    const uint8_t *bytes = binary_bytes(module->code, code->address, &available);
    g_autofree char *text =
        bytes ? binary_architecture(module->code)->text(bytes, available, code->address) : NULL;
    struct code_origin origin =
        lines_find(profile, module_debug(module), module_symbols(module), code->address, NULL);
    site.instruction = profile_text(profile, text);
    struct instruction decoded;
    if (binary_decode(module->code, code->address, &decoded))
        site.write_kind = decoded.write_kind;
    site.function = origin.function;
    site.source = origin.source;
    return site;
}

static void add_part(GArray *parts, int32_t field, double share) {
    ARRAY_EACH(struct site_part, part, parts) {
        if (part->field == field) {
            part->share = MIN(part->share + share, 1);
            return;
        }
    }
    struct site_part part = {field, share};
    g_array_append_val(parts, part);
}

/* `of_fields` has the same parts from each field's side, with a site's index for `field`. */
static void add_site(struct tables *tables, const struct account *account, GPtrArray *of_fields) {
    struct site site = describe_site(tables->profile, account->site);
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct site_part));
    site.share = tables_share(tables, account->weight);
    for (guint i = 0; i < account->entries->len; i++) {
        const struct entry *entry = account->entries->pdata[i];
        double share = tables_share(tables, entry->cost.weight);
        site.access |= entry->access;
        site.samples += (int64_t)entry->samples.count;
        for (int k = 0; entry->label && k < entry->label->count; k++)
            add_part(parts, tables_field(tables, entry->label->parts[k].name),
                     share * entry->label->parts[k].weight);
        if (!entry->label)
            add_part(parts, NONE, share);
    }
    g_array_sort(parts, by_share);
    PROFILE_FILL(tables->profile, site.parts, parts);
    ARRAY_EACH(struct site_part, part, parts) {
        struct site_part mirrored = {(int32_t)tables->sites->len, part->share};
        if (part->field != NONE)
            g_array_append_val(of_fields->pdata[part->field], mirrored);
    }
    g_array_append_val(tables->sites, site);
    g_hash_table_insert(tables->site_indices, (void *)account->site,
                        GUINT_TO_POINTER(tables->sites->len));
}

static GArray *open_accounts(const struct cost_table *cost_table) {
    GArray *accounts = g_array_new(false, false, sizeof(struct account));
    g_array_set_clear_func(accounts, clear_account);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < cost_table->entries->len; i++) {
        struct entry *entry = cost_table_at(cost_table, i);
        if (!entry->access)
            continue;
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, entry->shown));
        if (!number) {
            struct account opened = {entry->shown, 0, g_ptr_array_new()};
            number = g_array_append_val(accounts, opened)->len;
            g_hash_table_insert(numbers, (void *)entry->shown, GUINT_TO_POINTER(number));
        }
        struct account *account = &g_array_index(accounts, struct account, number - 1);
        account->weight += entry->cost.weight;
        g_ptr_array_add(account->entries, entry);
    }
    g_array_sort(accounts, by_cost);
    return accounts;
}

void tables_add_sites(struct tables *tables) {
    g_autoptr(GArray) accounts = open_accounts(tables->cost_table);
    g_autoptr(GPtrArray) of_fields = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (of_fields->len < tables->fields->len)
        g_ptr_array_add(of_fields, g_array_new(false, false, sizeof(struct site_part)));
    ARRAY_EACH(struct account, account, accounts)
        add_site(tables, account, of_fields);
    jit_name_sites(tables);
    for (guint i = 0; i < of_fields->len; i++) {
        struct field *field = &g_array_index(tables->fields, struct field, i);
        GArray *sites = of_fields->pdata[i];
        g_array_sort(sites, by_share);
        PROFILE_RESERVE(tables->profile, field->sites, sites->len);
        for (guint k = 0; k < sites->len; k++)
            field->sites.items[k] = g_array_index(sites, struct site_part, k).field;
    }
}
