#include "analyzer/debug/modules.h"

#include "analyzer/debug/data_type.h"
#include "core/base/paths.h"
#include "core/code/find.h"

struct modules {
    char **debug_dirs;
    GHashTable *by_identity;
    GPtrArray *in_order;
    uint64_t copy_budget;
};

static void module_free(void *pointer) {
    struct module_files *module = pointer;
    g_clear_pointer(&module->routines, g_hash_table_unref);
    g_clear_pointer(&module->globals, g_tree_unref);
    g_clear_pointer(&module->call_effects, g_hash_table_unref);
    g_clear_pointer(&module->exports, g_hash_table_unref);
    g_clear_pointer(&module->references, g_hash_table_unref);
    g_clear_pointer(&module->aliased, g_hash_table_unref);
    debug_info_free(module->debug);
    symbols_free(module->symbols);
    binary_free(module->shared_file);
    binary_free(module->debug_file);
    binary_free(module->code);
    g_free((char *)module->identity.path);
    g_free((char *)module->identity.build_id);
    g_free(module->problem);
    g_free(module);
}

struct modules *modules_new(const char *const *debug_dirs) {
    struct modules *modules = g_new(struct modules, 1);
    modules->debug_dirs = g_strdupv((char **)debug_dirs);
    modules->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    modules->in_order = g_ptr_array_new_with_free_func(module_free);
    modules->copy_budget = SNAPSHOT_BYTES_IN_ALL;
    return modules;
}

void modules_free(struct modules *modules) {
    g_hash_table_unref(modules->by_identity);
    g_ptr_array_unref(modules->in_order);
    g_strfreev(modules->debug_dirs);
    g_free(modules);
}

struct module_files *modules_get(struct modules *modules, const struct module *identity) {
    g_autofree char *key =
        g_strdup_printf("%s %" G_GINT64_FORMAT " %s", identity->build_id,
                        *identity->build_id ? 0 : identity->modified_at, identity->path);
    struct module_files *module = g_hash_table_lookup(modules->by_identity, key);
    if (!module) {
        module = g_new0(struct module_files, 1);
        module->all = modules;
        module->identity = *identity;
        module->identity.path = g_strdup(identity->path);
        module->identity.build_id = g_strdup(identity->build_id);
        g_hash_table_insert(modules->by_identity, g_steal_pointer(&key), module);
        g_ptr_array_add(modules->in_order, module);
    }
    return module;
}

const GPtrArray *modules_all(const struct modules *modules) {
    return modules->in_order;
}

void module_adopt(struct module_files *module, struct binary *code) {
    module->code = code;
    module->code_tried = true;
    if (code)
        binary_extent(code, &module->extent.start, &module->extent.end);
}

void modules_lend(struct modules *modules, const struct file_set *set) {
    struct module_files *module = modules_get(modules, &set->module);
    if (!module->code)
        module_adopt(module, file_set_open(set, FILE_CODE));
    if (!module->code || module->debug)
        return;
    module->debug_file = module->debug_file ?: file_set_open(set, FILE_DEBUG);
    module->shared_file = module->shared_file ?: file_set_open(set, FILE_SHARED_DEBUG);
    module->debug_tried = false;
    g_clear_pointer(&module->problem, g_free);
}

bool module_is_anonymous(const struct module_files *module) {
    return module->identity.path[0] == '[';
}

bool module_is_system(const struct module_files *module) {
    return path_is_system_binary(module->identity.path);
}

/* The target may still run, and overwrite a plugin while it is being read here. Takes `code`. */
static struct binary *copy_of(struct module_files *module, struct binary *code) {
    int fd = code && !module_is_system(module)
                 ? binary_snapshot(binary_fd(code), &module->all->copy_budget)
                 : -1;
    if (fd < 0)
        return code;
    struct binary *copy = binary_open_fd(fd, binary_path(code), NULL);
    if (copy && !g_str_equal(binary_build_id(copy), binary_build_id(code)))
        g_clear_pointer(&copy, binary_free);
    binary_free(code);
    return copy;
}

struct binary *module_code(struct module_files *module) {
    if (!module->code_tried && !module_is_anonymous(module)) {
        g_autoptr(GError) error = NULL;
        module_adopt(module, copy_of(module, find_code(&module->identity,
                                                       (void *)module->all->debug_dirs, &error)));
        module->problem = error ? g_strdup(error->message) : NULL;
    }
    return module->code;
}

/* The system's libraries are searched only if they are open already: inflating all their debug
 * information for one opaque pointer would cost more than the whole analysis. */
static const struct data_type *find_elsewhere(void *context, const char *name) {
    struct module_files *asking = context;
    GPtrArray *all = asking->all->in_order;
    for (guint i = 0; i < all->len; i++) {
        struct module_files *module = all->pdata[i];
        struct debug_info *info = module_is_system(module) ? module->debug : module_debug(module);
        Dwarf_Die definition;
        if (module != asking && info && debug_info_definition(info, name, &definition))
            return data_type_read(info, &definition);
    }
    return NULL;
}

struct debug_info *module_debug(struct module_files *module) {
    if (module->debug_tried || !module_code(module))
        return module->debug;
    module->debug_tried = true;
    g_autoptr(GError) error = NULL;
    const char *const *folders = (void *)module->all->debug_dirs;
    if (!module->debug_file && !binary_has_debug_info(module->code))
        module->debug_file = find_debug_file(&module->identity, module->code, folders, &error);
    if (!error) {
        struct binary *debug = module->debug_file ?: module->code;
        module->shared_file = module->shared_file ?: find_shared_file(debug, folders);
        const char *paths[] = {module->identity.path, binary_path(module->code), binary_path(debug),
                               NULL};
        module->debug = debug_info_open_among(debug, module->shared_file, paths, folders, &error);
    }
    if (!module->debug) {
        module->problem = g_strdup(error ? error->message : "");
        return NULL;
    }
    module->debug->system = module_is_system(module);
    module->debug->find_elsewhere = find_elsewhere;
    module->debug->elsewhere_context = module;
    return module->debug;
}

struct symbols *module_symbols(struct module_files *module) {
    if (!module->symbols) {
        module_debug(module);
        module->symbols = symbols_new();
        symbols_add(module->symbols, binary_elf(module->code));
        if (module->debug_file)
            symbols_add(module->symbols, binary_elf(module->debug_file));
    }
    return module->symbols;
}
