#include "rewrite/plan/project_units.h"

#include "core/base/paths.h"
#include "rewrite/files/database.h"
#include "rewrite/files/flags.h"
#include "rewrite/files/sources.h"
#include "rewrite/plan/debug_units.h"
#include "rewrite/plan/project.h"

#include <stdlib.h>

struct gathering {
    const struct change_place *place;
    char *root, *build;
    GPtrArray *binaries;
    struct includes *includes;
    GArray *units;
    GHashTable *paths; /* of those */
};

static GHashTable *set_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static GPtrArray *own_binaries(const struct profile *profile) {
    GPtrArray *binaries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = set_new();
    LIST_EACH(site, profile->sites) {
        if (g_path_is_absolute(site->module) && !path_is_system_binary(site->module) &&
            g_hash_table_add(seen, g_strdup(site->module)))
            g_ptr_array_add(binaries, path_from_text(site->module));
    }
    return binaries;
}

static struct gathering *gathering_new(const struct profile *profile,
                                       const struct change_place *place) {
    struct gathering *all = g_new(struct gathering, 1);
    *all = (struct gathering){.place = place,
                              .root = project_root(place),
                              .build = project_build_folder(place),
                              .binaries = own_binaries(profile),
                              .units = units_new(),
                              .paths = set_new()};
    all->includes = includes_new(all->root, all->build);
    return all;
}

static void gathering_free(struct gathering *all) {
    g_free(all->root);
    g_free(all->build);
    g_ptr_array_unref(all->binaries);
    includes_free(all->includes);
    g_array_unref(all->units);
    g_hash_table_unref(all->paths);
    g_free(all);
}
DEFINE_SCOPED(gathering, gathering_free)

static bool is_inside(const struct gathering *all, const char *path) {
    return path_is_within(path, all->root) ||
           (path_is_within(path, all->build) && !path_holds_many_projects(all->build));
}

static bool is_wanted(const struct gathering *all, const char *path) {
    return !g_hash_table_contains(all->paths, path) && is_inside(all, path);
}

static char *describe(const struct unit *unit) {
    g_autofree char *flags = g_strjoinv("\n", unit->flags);
    return g_strjoin("\n", unit->path, unit->folder, flags, NULL);
}

static bool has_room(const struct gathering *all, guint more, GError **error) {
    return all->units->len + more <= UNITS_MAX || fail(error,
                                                       "%s has over %d files to parse; configure a "
                                                       "smaller build, or make the change by hand",
                                                       all->root, UNITS_MAX);
}

/* Takes what one source of knowledge says of the files that no better one has. */
static bool take(struct gathering *all, const GArray *found, GError **error) {
    g_autoptr(GHashTable) taken = set_new();
    ARRAY_EACH(struct unit, unit, found) {
        if (is_wanted(all, unit->path) && g_hash_table_add(taken, describe(unit)))
            units_add(all->units, unit);
    }
    ARRAY_EACH(struct unit, unit, found) {
        g_hash_table_add(all->paths, g_strdup(unit->path));
    }
    return has_room(all, 0, error);
}

/* Those of the build that was profiled come first. */
static GPtrArray *database_folders(const struct gathering *all) {
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    path_add_upwards(folders, all->build);
    for (guint i = 0; i < all->binaries->len; i++) {
        g_autofree char *folder = g_path_get_dirname(all->binaries->pdata[i]);
        path_add_upwards(folders, folder);
    }
    g_autofree char *build = path_from(all->root, "build"), *out = path_from(all->root, "out");
    const char *others[] = {all->root, ".", build, out};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        path_add_upwards(folders, others[i]);
    return folders;
}

static bool take_databases(struct gathering *all, GError **error) {
    g_autoptr(GPtrArray) folders = database_folders(all);
    for (guint i = 0; i < folders->len; i++) {
        g_autoptr(GArray) found = database_read(folders->pdata[i], error);
        if (!found || !take(all, found, error))
            return false;
    }
    return true;
}

static bool add_missing_units(const struct gathering *all, const char *binary, GArray *found,
                              GError **error) {
    SCOPED(debug_file) file = debug_file_open(binary);
    g_autoptr(GArray) missing = g_array_new(false, false, sizeof(struct debug_unit));
    for (struct debug_unit unit = {0}; file && debug_file_next(file, &unit);) {
        g_autofree char *path = debug_unit_path(&unit, all->place);
        if (path && is_wanted(all, path))
            g_array_append_val(missing, unit);
    }
    if (!has_room(all, found->len + missing->len, error))
        return false;
    ARRAY_EACH(struct debug_unit, unit, missing) {
        debug_unit_note_files(unit, all->place, all->includes);
    }
    ARRAY_EACH(struct debug_unit, unit, missing) {
        debug_unit_add(found, unit, all->place, all->includes);
    }
    return true;
}

static bool take_debug_information(struct gathering *all, GError **error) {
    g_autoptr(GArray) found = units_new();
    for (guint i = 0; i < all->binaries->len; i++)
        if (!add_missing_units(all, all->binaries->pdata[i], found, error))
            return false;
    return take(all, found, error);
}

static const struct unit *nearest_unit(const GArray *units, const char *path, bool is_cxx) {
    const struct unit *nearest = NULL;
    size_t most = 0;
    ARRAY_EACH(struct unit, unit, units) {
        size_t shared = path_shared_length(unit->path, path);
        if (unit_is_cxx(unit) == is_cxx && shared > most) {
            nearest = unit;
            most = shared;
        }
    }
    return nearest;
}

static struct unit borrow(const struct gathering *all, const char *path) {
    bool is_cxx = !g_str_has_suffix(path, ".c");
    const struct unit *same = nearest_unit(all->units, path, is_cxx);
    const struct unit *lender = same ?: nearest_unit(all->units, path, !is_cxx);
    struct unit unit = {g_strdup(path), g_strdup(lender ? lender->folder : all->build), NULL, true};
    /* A C library's test in C++ still needs its macros and folders. */
    unit.flags =
        same ? g_strdupv(same->flags)
             : flags_for_clang(&(struct compiler){0},
                               lender ? (const char *const *)lender->flags : (const char *[]){NULL},
                               is_cxx, unit.folder);
    includes_add_folders(all->includes, &unit, NULL);
    return unit;
}

static bool take_other_users(struct gathering *all, GError **error) {
    g_autoptr(GPtrArray) users = includes_users(all->includes, all->place->path, error);
    if (!users)
        return false;
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (guint i = 0; i < users->len; i++)
        if (is_wanted(all, users->pdata[i]))
            g_ptr_array_add(missing, users->pdata[i]);
    if (!has_room(all, missing->len, error))
        return false;
    g_autoptr(GArray) found = units_new();
    for (guint i = 0; i < missing->len; i++)
        g_array_append_vals(found, (struct unit[]){borrow(all, missing->pdata[i])}, 1);
    return take(all, found, error);
}

GArray *project_units(const struct profile *profile, const struct change_place *place,
                      const GArray *captured, GError **error) {
    SCOPED(gathering) all = gathering_new(profile, place);
    if ((captured && !take(all, captured, error)) || !take_databases(all, error))
        return NULL;
    ARRAY_EACH(struct unit, unit, all->units) {
        includes_find_forced(all->includes, unit);
    }
    return take_debug_information(all, error) && take_other_users(all, error)
               ? g_array_ref(all->units)
               : NULL;
}

GPtrArray *project_compiled_files(const struct profile *profile, const struct change_place *place,
                                  bool *listed) {
    SCOPED(gathering) all = gathering_new(profile, place);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    *listed = take_databases(all, NULL);
    for (guint i = 0; i < all->binaries->len; i++) {
        SCOPED(debug_file) file = debug_file_open(all->binaries->pdata[i]);
        for (struct debug_unit unit = {0}; file && debug_file_next(file, &unit);) {
            g_autofree char *path = debug_unit_path(&unit, place);
            if (!path || !is_inside(all, path))
                continue;
            *listed &= g_hash_table_contains(all->paths, path);
            g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
    return paths;
}
