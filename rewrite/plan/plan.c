#include "rewrite/plan/plan.h"

#include "core/base/paths.h"
#include "core/change/price.h"
#include "rewrite/files/sources.h"
#include "rewrite/lexer/rust_struct.h"
#include "rewrite/plan/project.h"
#include "rewrite/plan/project_units.h"
#include "rewrite/plan/rewriter.h"

static enum language language_of(const struct profile *profile, const struct change *change) {
    if (change->allocations.count)
        return profile->allocations.items[change->allocations.items[0]].language;
    return change->type != NONE   ? profile->types.items[change->type].language
           : change->fields.count ? profile->fields.items[change->fields.items[0]].language
                                  : LANGUAGE_RUST;
}

/* For the objects of one of the user's structs, or for a container's nodes. */
static bool can_pool(const struct profile *profile, const struct change *change) {
    if (change->type != NONE && !profile->types.items[change->type].library)
        return true;
    return change->allocations.count && g_str_has_suffix(change->target, "), nodes");
}

bool plan_is_possible(const struct profile *profile, const struct change *change) {
    /* No huge page fits within a small block, so asking for one there does nothing. */
    if (language_of(profile, change) == LANGUAGE_GO ||
        (change->kind == ADVICE_HUGEPAGES && change_is_in_small_blocks(profile, change)))
        return false;
    if (language_of(profile, change) == LANGUAGE_RUST)
        return change->structs.count == 1;
    if (change->kind == ADVICE_POOL)
        return can_pool(profile, change);
    return change->structs.count || (change->kind == ADVICE_REUSE && change->allocations.count) ||
           (change->fields.count &&
            (change->kind == ADVICE_PAD || change->kind == ADVICE_ALIGN ||
             change->kind == ADVICE_STRIDE || change->kind == ADVICE_PREFETCH ||
             change->kind == ADVICE_HUGEPAGES));
}

static bool places_each_member_once(const struct type *type, const struct proposal *proposal) {
    g_autofree bool *placed = g_new0(bool, type->members.count + 1);
    size_t count = 0;
    LIST_EACH(part, *proposal) {
        LIST_EACH(placement, part->placements) {
            if ((size_t)placement->member >= type->members.count || placed[placement->member])
                return false;
            placed[placement->member] = true;
            count++;
        }
    }
    return count == type->members.count;
}

static bool check_change(const struct profile *profile, const struct change *change,
                         const struct change_place *place, GError **error) {
    const struct type *type = change->structs.count ? &profile->types.items[change->type] : NULL;
    if (type && type->library)
        return fail(error, "%s belongs to a library, whose own code would no longer match it",
                    type->name);
    if (type && !places_each_member_once(type, &change->structs))
        return fail(error, "the advice does not place each member once; record again");
    if (!place->path && place->problem)
        return fail(error, "%s", place->problem);
    if (!place->path)
        return fail(error,
                    "the debug information does not tell where %s is defined, and no single file "
                    "of the build folder defines it",
                    change->target);
    g_autofree char *project = project_root(place);
    return project_owns(project, place->path, error);
}

static bool edit_rust(const struct type *type, const struct change *change, const char *path,
                      struct patch *patch, GError **error) {
    g_autoptr(GBytes) before = source_read(path, error);
    if (!before)
        return false;
    const char *name = source_relative(path, patch->root);
    SCOPED(tokens) tokens = rust_tokens(before);
    SCOPED(rust_struct) found = rust_struct_find(tokens, type, error);
    GString *text = found && rust_struct_bind(found, error)
                        ? rust_struct_edit(found, &change->structs, name, patch, error)
                        : NULL;
    if (!text) {
        g_prefix_error(error, "%s: ", name);
        return false;
    }
    g_autoptr(GBytes) after = g_string_free_to_bytes(text);
    file_changes_add(patch->changes, path, before, after);
    return !g_bytes_equal(before, after) || fail(error, "the source has this layout already");
}

/* By one of the project's own; the C library copies and locks what it is handed, by no layout. */
static bool is_used_by_library(const struct profile *profile, const struct change *change) {
    LIST_EACH(field, change->fields) {
        LIST_EACH(site, profile->fields.items[*field].sites) {
            const char *module = profile->sites.items[*site].module;
            if ((g_str_has_suffix(module, ".so") || strstr(module, ".so.")) &&
                !path_is_system_binary(module))
                return true;
        }
    }
    return false;
}

/* The rewriter may have edited any file of the project. */
static void check_files(const struct profile *profile, const struct change *change,
                        const struct change_place *place, const struct plan_options *options,
                        struct patch *patch) {
    g_autofree char *project = project_root(place);
    g_autoptr(GError) error = NULL;
    ARRAY_EACH(const struct file_change, file, patch->changes) {
        if (!project_owns(project, file->path, &error)) {
            patch->refusal = g_strdup(error->message);
            return;
        }
        if (!path_is_within(file->path, patch->root)) {
            g_free(patch->root);
            patch->root = g_strdup(project);
        }
    }
    const char *name = source_relative(place->path, patch->root);
    if (!options->just_built && source_is_newer(place->path, profile, change))
        patch_add_hazard(patch, false,
                         "%s has changed since the build; rebuild and record again if the advice "
                         "may be out of date",
                         name);
    if (patch->layouts->len && place->path && source_is_header(place->path) &&
        (is_used_by_library(profile, change) || strstr(place->path + strlen(project), "/include/")))
        patch_add_hazard(
            patch, false,
            "%s may be part of a library's ABI; everything that includes %s must be rebuilt",
            change->target, name);
}

/* `indices` are those of the changes that go to the rewriter, which are all in one project. */
static bool rewrite(const struct profile *profile, const struct change *changes,
                    const struct change_place *places, const GArray *indices,
                    const struct plan_options *options, GPtrArray *patches, GError **error) {
    const guint *index = (const guint *)(void *)indices->data;
    SCOPED(profile) asked = profile_revise(profile);
    PROFILE_RESERVE(asked, asked->advice, indices->len);
    g_autofree char **paths = g_new0(char *, indices->len + 1);
    for (guint i = 0; i < indices->len; i++) {
        asked->advice.items[i] =
            (struct advice){changes[index[i]], "", "", "", .speedup = {1, 1, 1, SPEEDUP_MODEL}};
        paths[i] = places[index[i]].path;
    }
    g_autofree char *project = project_root(&places[*index]);
    g_autoptr(GArray) units = project_units(profile, &places[*index], options->units, error);
    struct request request = {asked, paths, ((struct patch *)patches->pdata[*index])->root, project,
                              units};
    g_autoptr(GPtrArray) made = units ? rewriter_run(&request, error) : NULL;
    for (guint i = 0; made && i < indices->len; i++) {
        void *empty = patches->pdata[index[i]];
        patches->pdata[index[i]] = made->pdata[i];
        made->pdata[i] = empty;
    }
    return made;
}

GPtrArray *plan_patches(const struct profile *profile, const struct change *changes, size_t count,
                        const struct plan_options *options, GError **error) {
    g_autoptr(GPtrArray) patches = g_ptr_array_new_with_free_func((GDestroyNotify)patch_free);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) compiled = g_array_new(false, false, sizeof(guint));
    g_autofree struct change_place *places = g_new0(struct change_place, count + 1);
    for (guint i = 0; i < count; i++) {
        places[i] = change_place_of(profile, &changes[i]);
        g_ptr_array_add(paths, places[i].path);
        g_autofree char *root =
            places[i].path ? project_patch_root(&places[i]) : g_get_current_dir();
        struct patch *patch = patch_new(root);
        g_ptr_array_add(patches, patch);
        g_autoptr(GError) refusal = NULL;
        bool is_rust = language_of(profile, &changes[i]) == LANGUAGE_RUST;
        if (!check_change(profile, &changes[i], &places[i], &refusal) ||
            (is_rust && !edit_rust(&profile->types.items[changes[i].type], &changes[i],
                                   places[i].path, patch, &refusal)))
            patch->refusal = g_strdup(refusal->message);
        else if (!is_rust)
            g_array_append_val(compiled, i);
    }
    if (compiled->len && !rewrite(profile, changes, places, compiled, options, patches, error))
        return NULL;
    for (guint i = 0; i < count; i++)
        if (!((struct patch *)patches->pdata[i])->refusal)
            check_files(profile, &changes[i], &places[i], options, patches->pdata[i]);
    return g_steal_pointer(&patches);
}
