#include "cli/tune/lineup.h"

#include "rewrite/files/sources.h"

static void clear_entry(void *item) {
    struct entry *entry = item;
    if (entry->diff)
        g_string_free(entry->diff, true);
    g_free(entry->refusal);
}

struct lineup *lineup_new(const struct profile *profile, const struct advice *advice) {
    struct lineup *lineup = g_new(struct lineup, 1);
    *lineup = (struct lineup){rivals_of(profile, advice), NULL,
                              g_array_new(false, false, sizeof(struct entry))};
    g_array_set_clear_func(lineup->entries, clear_entry);
    ARRAY_EACH(const struct rival, rival, lineup->rivals) {
        struct entry entry = {.rival = rival};
        if (rival->advised || plan_is_possible(profile, &rival->change))
            g_array_append_val(lineup->entries, entry);
    }
    return lineup;
}

void lineup_free(struct lineup *lineup) {
    g_array_unref(lineup->entries);
    g_clear_pointer(&lineup->patches, g_ptr_array_unref);
    g_array_unref(lineup->rivals);
    g_free(lineup);
}

bool lineup_can_plan(const struct lineup *lineup, const struct profile *profile) {
    return lineup->entries->len > 1 ||
           plan_is_possible(profile, &lineup_advised(lineup)->rival->change);
}

/* The journal brings back only the files within its project. */
static char *refusal_of(const struct patch *patch, const char *root) {
    if (patch->refusal)
        return g_strdup(patch->refusal);
    ARRAY_EACH(struct file_change, change, patch->changes) {
        if (!path_is_within(change->path, root))
            return g_strdup_printf("%s lies outside the project in %s", change->path, root);
    }
    return NULL;
}

static bool take_patch(struct entry *entry, const struct patch *patch, const char *root,
                       GHashTable *tried, GError **error) {
    entry->refusal = refusal_of(patch, root);
    if (entry->refusal)
        return true;
    entry->diff = file_changes_diff(patch->changes, patch->root, error);
    if (!entry->diff)
        return false;
    g_autoptr(GBytes) key = g_bytes_new(entry->diff->str, entry->diff->len);
    entry->tried = g_hash_table_contains(tried, key);
    entry->patch = patch;
    return true;
}

static bool is_duplicate(const struct lineup *lineup, const struct entry *entry) {
    if (!entry->diff || entry->rival->advised)
        return false;
    ARRAY_EACH(const struct entry, other, lineup->entries) {
        if ((other < entry || other->rival->advised) && other->diff &&
            g_string_equal(other->diff, entry->diff))
            return true;
    }
    return false;
}

bool lineup_plan(struct lineup *lineup, const struct profile *profile,
                 const struct plan_options *options, const char *root, GHashTable *tried,
                 GError **error) {
    struct change changes[RIVALS_MAX] = {0};
    struct entry *planned[RIVALS_MAX];
    size_t count = 0;
    ARRAY_EACH(struct entry, entry, lineup->entries) {
        if (plan_is_possible(profile, &entry->rival->change)) {
            planned[count] = entry;
            changes[count++] = entry->rival->change;
        }
    }
    lineup->patches = plan_patches(profile, changes, count, options, error);
    if (!lineup->patches)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!take_patch(planned[i], lineup->patches->pdata[i], root, tried, error))
            return false;
    for (guint i = lineup->entries->len; i-- > 0;)
        if (is_duplicate(lineup, &g_array_index(lineup->entries, struct entry, i)))
            g_array_remove_index(lineup->entries, i);
    return true;
}

const struct entry *lineup_advised(const struct lineup *lineup) {
    const struct entry *entry = &g_array_index(lineup->entries, struct entry, 0);
    while (!entry->rival->advised)
        entry++;
    return entry;
}

static bool is_safe(const struct entry *entry) {
    return entry->patch && !entry->tried && !patch_may_corrupt(entry->patch);
}

static bool is_favoured(const struct entry *entry, const struct entry *over) {
    if (is_safe(entry) != is_safe(over))
        return is_safe(entry);
    if (entry->rival->advised || over->rival->advised)
        return entry->rival->advised;
    return entry->rival->speedup.value > over->rival->speedup.value;
}

const struct entry *lineup_favourite(const struct lineup *lineup) {
    const struct entry *favourite = NULL;
    ARRAY_EACH(const struct entry, entry, lineup->entries) {
        if (entry->patch && !entry->tried && (!favourite || is_favoured(entry, favourite)))
            favourite = entry;
    }
    return favourite;
}

GPtrArray *lineup_starters(const struct lineup *lineup) {
    const struct entry *favourite = lineup_favourite(lineup);
    GPtrArray *starters = g_ptr_array_new();
    ARRAY_EACH(struct entry, entry, lineup->entries) {
        if (entry == favourite || is_safe(entry))
            g_ptr_array_add(starters, entry);
    }
    return starters;
}
