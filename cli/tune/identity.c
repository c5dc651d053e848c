#include "cli/tune/identity.h"

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A layout is told by where it puts the members, a fix for sharing by the fields, and any other
 * change by the function that it is made in. */
static GString *describe(const struct profile *profile, const struct change *change) {
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%d %s", change->kind, change->target);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    LIST_EACH(part, change->structs) {
        LIST_EACH(placement, part->placements) {
            const struct type *type = &profile->types.items[change->type];
            g_ptr_array_add(names,
                            g_strdup_printf("%s in %td at %" G_GUINT64_FORMAT,
                                            type->members.items[placement->member].name,
                                            part - change->structs.items,
                                            placement->offset / profile->run.geometry.line_size));
        }
    }
    if (!change->structs.count && change->sharing != NONE)
        LIST_EACH(field, profile->sharing.items[change->sharing].fields)
            g_ptr_array_add(names, g_strdup(profile->fields.items[*field].name));
    if (!names->len && change->stream != NONE && change->loops.count)
        g_ptr_array_add(names, g_strdup(profile->loops.items[change->loops.items[0]].function));
    g_ptr_array_sort(names, compare_names);
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(key, "\n%s", (const char *)names->pdata[i]);
    return key;
}

char *identity_of_advice(const struct profile *profile, const struct advice *advice) {
    GString *key = describe(profile, &advice->change);
    unsigned twins = 0; /* such as two loops of one function */
    for (const struct advice *earlier = profile->advice.items; earlier < advice; earlier++) {
        g_autoptr(GString) other = describe(profile, &earlier->change);
        twins += g_string_equal(key, other);
    }
    g_string_append_printf(key, "\n%u", twins);
    return g_string_free(key, false);
}
