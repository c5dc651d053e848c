#include "analyzer/debug/split.h"

#include "analyzer/debug/die.h"
#include "analyzer/debug/dwo_reader.h"
#include "analyzer/debug/dwp.h"

#include <stdlib.h>

struct package {
    struct dwp *dwp;
    bool *opened;             /* for each group of type units */
    size_t next_group;        /* all before it are open */
    const char *build_folder; /* of the first unit that it gave; NULL until then */
};

struct type_unit {
    uint64_t signature;
    Dwarf_Die unit, type;
};

struct split {
    char **paths, **folders;
    GArray *packages; /* NULL until a unit is asked for */
    char *damage;     /* why a package was refused */
    GPtrArray *readers;
    GHashTable *units; /* a skeleton's address to its Dwarf_Die, or to NULL */
    GPtrArray *type_units;
    GHashTable *by_signature;
    guint type_units_given;
};

/* An entry leads only to its Dwarf, which has no room for a pointer of ours. */
struct owner {
    struct split *split;
    const char *build_folder;
};

static GHashTable *owners;
static GMutex owners_lock;

static struct owner owner_of(Dwarf_CU *unit) {
    g_mutex_lock(&owners_lock);
    const struct owner *found =
        owners ? g_hash_table_lookup(owners, dwarf_cu_getdwarf(unit)) : NULL;
    struct owner owner = found ? *found : (struct owner){0};
    g_mutex_unlock(&owners_lock);
    return owner;
}

static void keep_reader(struct split *split, struct dwo_reader *reader, const char *build_folder) {
    struct owner owner = {split, build_folder};
    g_ptr_array_add(split->readers, reader);
    g_mutex_lock(&owners_lock);
    owners = owners ?: g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_insert(owners, dwo_reader_dwarf(reader), g_memdup2(&owner, sizeof owner));
    g_mutex_unlock(&owners_lock);
}

static void drop_reader(void *reader) {
    g_mutex_lock(&owners_lock);
    g_hash_table_remove(owners, dwo_reader_dwarf(reader));
    g_mutex_unlock(&owners_lock);
    dwo_reader_free(reader);
}

struct split *split_new(const char *const *paths, const char *const *folders) {
    struct split *split = g_new(struct split, 1);
    *split = (struct split){.paths = g_strdupv((char **)paths),
                            .folders = g_strdupv((char **)folders),
                            .readers = g_ptr_array_new_with_free_func(drop_reader),
                            .units = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            .type_units = g_ptr_array_new_with_free_func(g_free),
                            .by_signature = g_hash_table_new(g_int64_hash, g_int64_equal)};
    return split;
}

void split_free(struct split *split) {
    g_ptr_array_unref(split->readers);
    g_clear_pointer(&split->packages, g_array_unref);
    g_hash_table_unref(split->units);
    g_hash_table_unref(split->by_signature);
    g_ptr_array_unref(split->type_units);
    g_strfreev(split->paths);
    g_strfreev(split->folders);
    g_free(split->damage);
    g_free(split);
}

static void add_type_unit(struct split *split, Dwarf_CU *unit) {
    struct type_unit found;
    uint8_t kind;
    if (dwarf_cu_info(unit, NULL, &kind, &found.unit, NULL, &found.signature, NULL, NULL) != 0 ||
        (kind != DW_UT_type && kind != DW_UT_split_type) ||
        g_hash_table_contains(split->by_signature, &found.signature) ||
        dwarf_cu_info(unit, NULL, NULL, NULL, &found.type, NULL, NULL, NULL) != 0)
        return;
    struct type_unit *kept = g_memdup2(&found, sizeof found);
    g_ptr_array_add(split->type_units, kept);
    g_hash_table_insert(split->by_signature, &kept->signature, kept);
}

static void add_types(struct split *split, const struct dwo *dwo, const char *build_folder) {
    struct dwo_reader *reader = dwo_reader_of_types(dwo);
    if (!reader)
        return;
    keep_reader(split, reader, build_folder);
    Dwarf *dwarf = dwo_reader_dwarf(reader);
    /* dwarf_get_units does not reach .debug_types unless .debug_info has a unit. */
    bool is_old = dwo->parts[DWO_TYPES];
    uint64_t signature;
    size_t header;
    Dwarf_Die unit;
    for (Dwarf_Off at = 0, next;
         dwarf_next_unit(dwarf, at, &next, &header, NULL, NULL, NULL, NULL,
                         is_old ? &signature : NULL, NULL) == 0 &&
         (is_old ? dwarf_offdie_types : dwarf_offdie)(dwarf, at + header, &unit);
         at = next)
        add_type_unit(split, unit.cu);
}

static void open_group(struct split *split, struct package *package, size_t group) {
    if (package->opened[group])
        return;
    package->opened[group] = true;
    SCOPED_DWO types = {0};
    dwp_types(package->dwp, group, &types);
    add_types(split, &types, package->build_folder);
}

static void package_clear(void *pointer) {
    struct package *package = pointer;
    dwp_free(package->dwp);
    g_free(package->opened);
}

/* Takes the path, and adds it if it leads to a file that no other of them does. */
static void add_candidate(GPtrArray *files, char *path) {
    g_autofree char *owned = path, *real = realpath(owned, NULL);
    if (real && g_file_test(real, G_FILE_TEST_IS_REGULAR) &&
        !g_ptr_array_find_with_equal_func(files, real, g_str_equal, NULL))
        g_ptr_array_add(files, g_steal_pointer(&real));
}

static void open_packages(struct split *split) {
    split->packages = g_array_new(false, false, sizeof(struct package));
    g_array_set_clear_func(split->packages, package_clear);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *name = g_path_get_basename(split->paths[0]);
    for (char **path = split->paths; *path; path++) {
        g_autofree char *folder = g_path_get_dirname(*path);
        add_candidate(files, g_strconcat(*path, ".dwp", NULL));
        add_candidate(files, g_strdup_printf("%s/%s.dwp", folder, name));
    }
    for (char **folder = split->folders; folder && *folder; folder++)
        add_candidate(files, g_strdup_printf("%s/%s.dwp", *folder, name));
    add_candidate(files, g_strdup_printf("/usr/lib/debug/%s.dwp", split->paths[0]));
    for (guint i = 0; i < files->len; i++) {
        g_autoptr(GError) error = NULL;
        struct binary *file = binary_open(files->pdata[i], NULL);
        struct package package = {.dwp = file ? dwp_open(file, &error) : NULL};
        if (package.dwp) {
            package.opened = g_new0(bool, dwp_type_groups(package.dwp) + 1);
            g_array_append_val(split->packages, package);
        } else if (!split->damage) {
            split->damage = error ? g_strdup(error->message)
                                  : g_strdup_printf("%s is unreadable or damaged; check its "
                                                    "permissions, or package the .dwo files again",
                                                    (char *)files->pdata[i]);
        }
    }
}

/* Both leave an error only if they find a file that should have had the unit. */
static bool read_packaged(struct split *split, Dwarf_Die *skeleton, Dwarf_Die *unit,
                          GError **error) {
    uint64_t id = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    ARRAY_EACH(struct package, package, split->packages) {
        SCOPED_DWO dwo = {0};
        if (!dwp_unit(package->dwp, id, &dwo))
            continue;
        struct dwo_reader *reader = dwo_reader_of_unit(&dwo, skeleton, unit);
        if (!reader)
            return fail(error, "a unit in %s is damaged; package the .dwo files again",
                        dwp_path(package->dwp));
        keep_reader(split, reader, NULL);
        package->build_folder = package->build_folder ?: die_string(skeleton, DW_AT_comp_dir) ?: ".";
        return true;
    }
    return false;
}

static bool read_file(struct split *split, const char *path, Dwarf_Die *skeleton, Dwarf_Die *unit,
                      GError **error) {
    SCOPED(binary) file = binary_open(path, NULL);
    SCOPED_DWO dwo = {0};
    SCOPED_DWO types = {0};
    if (file && !dwo_read(file, &dwo, &types, error))
        return false;
    struct dwo_reader *reader = dwo_reader_of_unit(&dwo, skeleton, unit);
    if (!reader)
        return fail(error, "%s is unreadable, damaged or from another build; build again", path);
    keep_reader(split, reader, NULL);
    add_types(split, &types, die_string(skeleton, DW_AT_comp_dir));
    return true;
}

static char *path_from(const char *folder, const char *path) {
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

static GPtrArray *find_files(const struct split *split, Dwarf_Die *skeleton, const char *name) {
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *built = path_from(die_string(skeleton, DW_AT_comp_dir) ?: ".", name);
    g_autofree char *base = g_path_get_basename(name);
    for (char **path = split->paths; *path; path++) {
        g_autofree char *real = realpath(*path, NULL);
        g_autofree char *folder = g_path_get_dirname(real ?: *path);
        add_candidate(files, path_from(folder, built));
        add_candidate(files, path_from(folder, name));
    }
    for (char **folder = split->folders; folder && *folder; folder++) {
        add_candidate(files, g_build_filename(*folder, name, NULL));
        add_candidate(files, g_build_filename(*folder, base, NULL));
    }
    return files;
}

static bool read_unit(struct split *split, Dwarf_Die *skeleton, Dwarf_Die *unit, GError **error) {
    if (!split->packages)
        open_packages(split);
    g_autoptr(GError) cause = NULL;
    if (read_packaged(split, skeleton, unit, &cause))
        return true;
    const char *name = die_string(skeleton, DW_AT_dwo_name)
                           ?: die_string(skeleton, DW_AT_GNU_dwo_name) ?: "a .dwo";
    g_autoptr(GPtrArray) files = find_files(split, skeleton, name);
    for (guint i = 0; i < files->len; i++)
        if (read_file(split, files->pdata[i], skeleton, unit, cause ? NULL : &cause))
            return true;
    if (cause || split->damage)
        return fail(error, "%s", cause ? cause->message : split->damage);
    if (split->packages->len)
        return fail(error,
                    "%s is missing, and %s is from another build; package this build's .dwo files",
                    name, dwp_path(g_array_index(split->packages, struct package, 0).dwp));
    return fail(error,
                "%s is missing, and so is %s.dwp; keep either where the build left it, or give "
                "its folder with --debug-dir",
                name, split->paths[0]);
}

bool split_unit(struct split *split, Dwarf_Die *skeleton, Dwarf_Die *unit, GError **error) {
    void *known;
    if (!g_hash_table_lookup_extended(split->units, skeleton->addr, NULL, &known)) {
        known = read_unit(split, skeleton, unit, error) ? g_memdup2(unit, sizeof *unit) : NULL;
        g_hash_table_insert(split->units, skeleton->addr, known);
    }
    if (known)
        *unit = *(Dwarf_Die *)known;
    return known;
}

bool split_next_type_unit(struct split *split, Dwarf_Die *unit) {
    for (guint i = 0; split->packages && i < split->packages->len; i++) {
        struct package *package = &g_array_index(split->packages, struct package, i);
        /* One that gave no unit is from another build. */
        while (package->build_folder && split->type_units_given == split->type_units->len &&
               package->next_group < dwp_type_groups(package->dwp))
            open_group(split, package, package->next_group++);
    }
    if (split->type_units_given == split->type_units->len)
        return false;
    *unit = ((struct type_unit *)split->type_units->pdata[split->type_units_given++])->unit;
    return true;
}

bool split_follow_signature(Dwarf_Attribute *reference, Dwarf_Die *type) {
    struct split *split = owner_of(reference->cu).split;
    if (!split)
        return false;
    uint64_t signature;
    memcpy(&signature, reference->valp, sizeof signature);
    size_t group;
    ARRAY_EACH(struct package, package, split->packages)
        if (package->build_folder && dwp_group_of(package->dwp, signature, &group))
            open_group(split, package, group);
    const struct type_unit *found = g_hash_table_lookup(split->by_signature, &signature);
    if (found)
        *type = found->type;
    return found;
}

const char *split_build_folder(Dwarf_Die *unit) {
    return owner_of(unit->cu).build_folder;
}
