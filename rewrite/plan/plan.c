#include "rewrite/plan/plan.h"

#include "core/base/paths.h"
#include "core/change/proposal.h"
#include "rewrite/files/sources.h"
#include "rewrite/plan/hazards.h"
#include "rewrite/plan/project.h"

#include <stdlib.h>

static bool rewrites_struct(const struct change *change) {
    return change->type != NONE && change->structs.count == 1;
}

/* Padding an array's elements, or what a pointer leads to, changes the code that uses them. */
static bool aligns_variables(const struct profile *profile, const struct change *change) {
    bool between_globals = change->kind == ADVICE_PAD && change->sharing != NONE &&
                           profile->sharing.items[change->sharing].neighbours == NEIGHBOURS_GLOBALS;
    if (!change->amount || !change->fields.count ||
        !(between_globals || change->kind == ADVICE_ALIGN))
        return false;
    LIST_EACH(index, change->fields) {
        const struct field *field = &profile->fields.items[*index];
        if (field->kind != FIELD_VARIABLE || !*field->declaration ||
            (!between_globals && strchr(field->declaration, '*')))
            return false;
    }
    return true;
}

bool plan_is_possible(const struct profile *profile, const struct change *change) {
    return (change->kind == ADVICE_PAD || change->kind == ADVICE_ALIGN ||
            change->kind == ADVICE_REORDER) &&
           (rewrites_struct(change) || aligns_variables(profile, change));
}

struct planner {
    const struct profile *profile;
    const struct change *change;
    const char *project;
    bool just_built;
    struct patch *patch;
};

/* The change to a file, which starts as none. It lasts until the next call. */
static struct file_change *open_file(struct planner *planner, const char *path,
                                     struct edit_options *options, GError **error) {
    struct patch *patch = planner->patch;
    *options = (struct edit_options){.is_header = source_is_header(path),
                                     .may_be_stale =
                                         !planner->just_built &&
                                         source_is_newer(path, planner->profile, planner->change)};
    if (!file_changes_find(patch->changes, path)) {
        g_autoptr(GBytes) text =
            project_owns(planner->project, path, error) ? source_read(path, error) : NULL;
        if (!text)
            return NULL;
        file_changes_add(patch->changes, path, text, text);
        if (options->may_be_stale)
            hazards_add(patch->hazards, false,
                        "%s has changed since the build, though not in these declarations; "
                        "rebuild and record again if the advice may be out of date",
                        source_relative(path, patch->root));
    }
    return file_changes_find(patch->changes, path);
}

static struct tokens *tokens_of(const struct file_change *file, enum language language) {
    return tokens_new(g_bytes_get_data(file->after, NULL), g_bytes_get_size(file->after), language);
}

static bool take_edit(const struct planner *planner, struct file_change *file, GString *edited,
                      GError **error) {
    if (!edited) {
        g_prefix_error(error, "%s: ", source_relative(file->path, planner->patch->root));
        return false;
    }
    g_bytes_unref(file->after);
    file->after = g_string_free_to_bytes(edited);
    return true;
}

static bool fail_on_missing(const char *file, const char *name, GError **error) {
    if (!*file)
        return fail(error,
                    "the debug information does not tell where %s is defined, and no single file "
                    "of the build folder defines it",
                    name);
    return fail(error, "%s is not on this machine; run this where the program was built", file);
}

static void search_file(struct hazard_search *search, const char *path, const char *root) {
    g_autoptr(GBytes) text = source_read(path, NULL);
    if (text)
        hazard_search_file(search, source_relative(path, root), g_bytes_get_data(text, NULL),
                           g_bytes_get_size(text));
}

/* By one of the project's own; the C library copies and locks what it is handed, by no layout. */
static bool is_used_by_library(const struct planner *planner) {
    LIST_EACH(field, planner->change->fields) {
        LIST_EACH(site, planner->profile->fields.items[*field].sites) {
            const char *module = planner->profile->sites.items[*site].module;
            if ((g_str_has_suffix(module, ".so") || strstr(module, ".so.")) &&
                !path_is_system_binary(module))
                return true;
        }
    }
    return false;
}

static void find_hazards(const struct planner *planner, const struct layout_change *layout,
                         const char *path) {
    const struct patch *patch = planner->patch;
    SCOPED(hazard_search)
    search = hazard_search_new(layout, planner->change->structs.items[0].align);
    search_file(search, path, patch->root);
    bool complete = true,
         shared = source_is_header(path) && layout->type->language != LANGUAGE_RUST;
    g_autoptr(GPtrArray) files = shared ? source_list(patch->root, &complete) : g_ptr_array_new();
    /* Headers go first, as they give the type its other names. */
    for (int headers = 1; headers >= 0; headers--)
        for (guint i = 0; i < files->len; i++)
            if (source_is_header(files->pdata[i]) == headers && !g_str_equal(files->pdata[i], path))
                search_file(search, files->pdata[i], patch->root);
    hazard_search_report(search, patch->hazards);

    if (!complete)
        hazards_add(patch->hazards, false, "%s is too large to search whole for uses of %s",
                    patch->root, layout->type->name);
    if (shared && (is_used_by_library(planner) || strstr(path + strlen(patch->root), "/include/")))
        hazards_add(
            patch->hazards, false,
            "%s may be part of a library's ABI; everything that includes %s must be rebuilt",
            layout->type->name, source_relative(path, patch->root));
}

static bool plan_struct(struct planner *planner, const char *path, GError **error) {
    const struct type *type = &planner->profile->types.items[planner->change->type];
    const struct proposed_struct *proposed = &planner->change->structs.items[0];
    if (type->library)
        return fail(error, "%s belongs to a library, whose own code would no longer match it",
                    type->name);
    if (!path)
        return fail_on_missing(type->declared.file, type->name, error);
    if (proposed->placements.count != type->members.count)
        return fail(error, "the advice does not place each member once; record again");

    g_autofree int32_t *order = g_new0(int32_t, type->members.count + 1);
    g_autofree uint32_t *aligns = g_new0(uint32_t, type->members.count + 1);
    LIST_EACH(placement, proposed->placements) {
        order[placement - proposed->placements.items] = placement->member;
        if ((size_t)placement->member < type->members.count)
            aligns[placement->member] = placement->added_align;
    }
    struct layout_change layout = {type, order, aligns,
                                   proposal_added_align(&planner->change->structs, type)};
    struct edit_options options;
    struct file_change *file = open_file(planner, path, &options, error);
    if (!file)
        return false;
    SCOPED(tokens) tokens = tokens_of(file, type->language);
    if (!take_edit(planner, file, edit_struct(tokens, &layout, options, error), error))
        return false;
    find_hazards(planner, &layout, path);
    return true;
}

static bool plan_variable(struct planner *planner, const struct field *field, GError **error) {
    g_autofree char *path = source_find(field->declared.file, field->build_folder);
    if (!path)
        return fail_on_missing(field->declared.file, field->target, error);
    if (!path_is_within(path, planner->patch->root) && path_is_within(path, planner->project)) {
        g_free(planner->patch->root);
        planner->patch->root = g_strdup(planner->project);
    }
    struct edit_options options;
    struct file_change *file = open_file(planner, path, &options, error);
    if (!file)
        return false;
    const char *scope_end = strrchr(field->target, ':');
    SCOPED(tokens) tokens = tokens_of(file, field->language);
    return take_edit(planner, file,
                     edit_variable_alignment(tokens, scope_end ? scope_end + 1 : field->target,
                                             field->declared.line, planner->change->amount, options,
                                             error),
                     error);
}

static bool plan(struct planner *planner, const char *path, GError **error) {
    if (rewrites_struct(planner->change))
        return plan_struct(planner, path, error);
    LIST_EACH(field, planner->change->fields) {
        if (!plan_variable(planner, &planner->profile->fields.items[*field], error))
            return false;
    }
    return true;
}

static bool changes_something(const struct patch *patch, GError **error) {
    ARRAY_EACH(struct file_change, file, patch->changes) {
        if (!g_bytes_equal(file->before, file->after))
            return true;
    }
    return fail(error,
                "the declarations stay as they are; the change is in the code that uses them");
}

static struct patch *plan_patch(const struct profile *profile, const struct change *change,
                                bool just_built) {
    struct change_place place = change_place_of(profile, change);
    g_autofree char *path = place.path;
    g_autofree char *project = path ? project_root(&place) : g_get_current_dir();
    g_autofree char *root = path ? project_patch_root(&place) : g_get_current_dir();
    struct patch *patch = patch_new(root);
    struct planner planner = {profile, change, project, just_built, patch};
    g_autoptr(GError) error = NULL;
    if (!plan(&planner, path, &error) || !changes_something(patch, &error))
        patch->refusal = g_strdup(error->message);
    return patch;
}

GPtrArray *plan_patches(const struct profile *profile, const struct change *changes, size_t count,
                        const struct plan_options *options, GError **error G_GNUC_UNUSED) {
    GPtrArray *patches = g_ptr_array_new_with_free_func((GDestroyNotify)patch_free);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(patches, plan_patch(profile, &changes[i], options->just_built));
    return patches;
}
