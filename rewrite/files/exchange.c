#include "rewrite/files/exchange.h"

#include "core/profile/encoding.h"

#define REQUEST_TYPE "(sayaayayaya(ayayaayb))"
#define PATCH_TYPE "(aya(ayayay)a(ayb)a(ayayta(ayt))aay)"

static GVariant *variant_of(GBytes *content) {
    return g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, content, true);
}

static GBytes *bytes_of(GVariant *floating) {
    g_autoptr(GVariant) whole = g_variant_ref_sink(floating);
    return g_variant_get_data_as_bytes(whole);
}

GBytes *request_encode(const struct request *request) {
    g_autoptr(GBytes) profile = profile_encode(request->profile);
    GVariantBuilder units = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayayaayb)"));
    ARRAY_EACH(const struct unit, unit, request->units) {
        g_variant_builder_add(&units, "(^ay^ay^aayb)", unit->path, unit->folder, unit->flags,
                              unit->borrowed);
    }
    return bytes_of(g_variant_new("(s@ay^aay^ay^aya(ayayaayb))", VERSION, variant_of(profile),
                                  request->paths, request->root, request->project, &units));
}

struct request *request_decode(GBytes *bytes, GError **error) {
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(REQUEST_TYPE), bytes, false));
    SCOPED(request) request = g_new0(struct request, 1);
    const char *version;
    g_autoptr(GVariant) encoded = NULL;
    g_autoptr(GVariantIter) units = NULL;
    g_variant_get(whole, "(&s@ay^aay^ay^aya(ayayaayb))", &version, &encoded, &request->paths,
                  &request->root, &request->project, &units);
    request->units = units_new();
    struct unit unit;
    for (gboolean borrowed; g_variant_iter_next(units, "(^ay^ay^aayb)", &unit.path, &unit.folder,
                                                &unit.flags, &borrowed);) {
        unit.borrowed = borrowed;
        g_array_append_val(request->units, unit);
    }
    g_autoptr(GBytes) profile = g_variant_get_data_as_bytes(encoded);
    if (!g_str_equal(version, VERSION))
        (void)fail(error, "dodprof-rewrite is of version " VERSION
                          ", and dodprof is not; install both again");
    else if ((request->profile = profile_decode(profile, error)) &&
             g_strv_length(request->paths) == request->profile->advice.count)
        return g_steal_pointer(&request);
    else if (request->profile)
        (void)fail(error, "the request is damaged");
    return NULL;
}

void request_free(struct request *request) {
    g_clear_pointer(&request->profile, profile_free);
    g_strfreev(request->paths);
    g_free(request->root);
    g_free(request->project);
    g_array_unref(request->units);
    g_free(request);
}

static GVariant *encode_patch(const struct patch *patch) {
    GVariantBuilder changes = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayayay)"));
    GVariantBuilder hazards = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayb)"));
    GVariantBuilder layouts = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayayta(ayt))"));
    ARRAY_EACH(const struct file_change, change, patch->changes) {
        g_variant_builder_add(&changes, "(^ay@ay@ay)", change->path, variant_of(change->before),
                              variant_of(change->after));
    }
    ARRAY_EACH(const struct hazard, hazard, patch->hazards) {
        g_variant_builder_add(&hazards, "(^ayb)", hazard->text, hazard->silent);
    }
    ARRAY_EACH(const struct promised_layout, layout, patch->layouts) {
        GVariantBuilder members = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayt)"));
        ARRAY_EACH(const struct member_offset, member, layout->members) {
            g_variant_builder_add(&members, "(^ayt)", member->name, member->bit);
        }
        g_variant_builder_add(&layouts, "(^ay^ayta(ayt))", layout->name, layout->path, layout->size,
                              &members);
    }
    return g_variant_new("(^aya(ayayay)a(ayb)a(ayayta(ayt))@aay)", patch->refusal ?: "", &changes,
                         &hazards, &layouts,
                         g_variant_new_bytestring_array((const char *const *)patch->units->pdata,
                                                        patch->units->len));
}

GBytes *patches_encode(const GPtrArray *patches) {
    GVariantBuilder all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" PATCH_TYPE));
    for (guint i = 0; i < patches->len; i++)
        g_variant_builder_add_value(&all, encode_patch(patches->pdata[i]));
    return bytes_of(g_variant_builder_end(&all));
}

static void decode_layouts(GVariantIter *layouts, struct patch *patch) {
    const char *name, *path;
    guint64 size;
    for (GVariantIter *members;
         g_variant_iter_next(layouts, "(^&ay^&ayta(ayt))", &name, &path, &size, &members);) {
        struct promised_layout *layout = patch_add_layout(patch, name, path, size);
        for (struct member_offset member;
             g_variant_iter_next(members, "(^ayt)", &member.name, &member.bit);)
            g_array_append_val(layout->members, member);
        g_variant_iter_free(members);
    }
}

static struct patch *decode_patch(GVariant *variant, const char *root) {
    struct patch *patch = patch_new(root);
    const char *text;
    g_autoptr(GVariantIter) changes = NULL, hazards = NULL, layouts = NULL, units = NULL;
    g_variant_get(variant, "(^&aya(ayayay)a(ayb)a(ayayta(ayt))aay)", &text, &changes, &hazards,
                  &layouts, &units);
    patch->refusal = *text ? g_strdup(text) : NULL;
    for (GVariant *old, *new; g_variant_iter_next(changes, "(^&ay@ay@ay)", &text, &old, &new);) {
        g_autoptr(GBytes) before = g_variant_get_data_as_bytes(old),
                          after = g_variant_get_data_as_bytes(new);
        file_changes_add(patch->changes, text, before, after);
        g_variant_unref(old);
        g_variant_unref(new);
    }
    for (gboolean silent; g_variant_iter_next(hazards, "(^&ayb)", &text, &silent);)
        patch_add_hazard(patch, silent, "%s", text);
    decode_layouts(layouts, patch);
    while (g_variant_iter_next(units, "^&ay", &text))
        g_ptr_array_add(patch->units, g_strdup(text));
    return patch;
}

GPtrArray *patches_decode(GBytes *bytes, const char *root) {
    g_autoptr(GVariant) all =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("a" PATCH_TYPE), bytes, false));
    GPtrArray *patches = g_ptr_array_new_with_free_func((GDestroyNotify)patch_free);
    for (gsize i = 0; i < g_variant_n_children(all); i++) {
        g_autoptr(GVariant) one = g_variant_get_child_value(all, i);
        g_ptr_array_add(patches, decode_patch(one, root));
    }
    return patches;
}
