#include "core/code/find.h"

#include "core/code/symbols.h"

#include <elfutils/debuginfod.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gmodule.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum { BUILD_ID_DIGITS_MIN = 4, COPY_NAME_PART_MAX = 100 };

struct search {
    const struct module *module;
    bool for_code, for_shared;
    const int *root;  /* of another process, or NULL */
    const char *link; /* .gnu_debuglink */
    GElf_Word link_checksum;
    struct binary *found;
    char *refusal;
};

bool binary_has_debug_info(const struct binary *binary) {
    return section_named(binary_elf(binary), ".debug_info") ||
           section_named(binary_elf(binary), ".zdebug_info");
}

/* In nanoseconds, as two builds can come within a second; or in seconds, from an older recorder. */
static bool has_date(const struct stat *status, int64_t date) {
    enum { NANOSECONDS = 1000000000 };
    return status->st_mtime == date || (status->st_mtime == date / NANOSECONDS &&
                                        status->st_mtim.tv_nsec == date % NANOSECONDS);
}

static bool is_unchanged(const struct module *module, const char *path) {
    struct stat status;
    if (!module->size)
        return true;
    return stat(path, &status) == 0 && (uint64_t)status.st_size == module->size &&
           (strcmp(path, module->path) != 0 || has_date(&status, module->modified_at));
}

static bool belongs(const struct search *search, const struct binary *binary) {
    if (*search->module->build_id)
        return strcmp(binary_build_id(binary), search->module->build_id) == 0;
    if (search->for_code)
        return is_unchanged(search->module, binary_path(binary));
    size_t size;
    const char *image = elf_rawfile(binary_elf(binary), &size);
    return search->link && image && crc32_z(0, (const Bytef *)image, size) == search->link_checksum;
}

static bool has_contents(const struct search *search, const struct binary *binary) {
    if (search->for_code)
        return section_named(binary_elf(binary), ".text");
    return binary_has_debug_info(binary) ||
           (search->for_shared && section_named(binary_elf(binary), ".debug_str"));
}

/* A file that is named like the wanted one is worth a word when it does not match. */
static void consider(struct search *search, struct binary *opened, bool by_name) {
    SCOPED(binary) binary = opened;
    if (!binary || !has_contents(search, binary))
        return;
    if (belongs(search, binary))
        search->found = g_steal_pointer(&binary);
    else if (by_name && !search->refusal && *search->module->build_id)
        search->refusal =
            g_strdup_printf("%s was refused, as its build id is %s and not %s", binary_path(binary),
                            *binary_build_id(binary) ? binary_build_id(binary) : "missing",
                            search->module->build_id);
    else if (by_name && !search->refusal)
        search->refusal =
            g_strdup_printf("%s was refused, as it is from another build", binary_path(binary));
}

/* Links lead where they do for that process, and only a regular file is opened. */
static struct binary *open_within(int root, const char *path) {
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    SCOPED_FD place = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    g_autofree char *pinned = g_strdup_printf("/proc/self/fd/%d", place);
    int fd = g_file_test(pinned, G_FILE_TEST_IS_REGULAR) ? open(pinned, O_RDONLY | O_CLOEXEC) : -1;
    return fd < 0 ? NULL : binary_open_fd(fd, path, NULL);
}

G_GNUC_PRINTF(2, 3) static void try_path(struct search *search, const char *format, ...) {
    if (search->found)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (search->root)
        consider(search, open_within(*search->root, path), true);
    else if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        consider(search, binary_open(path, NULL), true);
}

static bool has_usable_id(const struct module *module) {
    size_t digits = strspn(module->build_id, "0123456789abcdef");
    return digits >= BUILD_ID_DIGITS_MIN && !module->build_id[digits];
}

static void try_tree(struct search *search, const char *root) {
    const char *id = search->module->build_id;
    static const char *const endings[] = {".debug", "", "/elf", "/debug"};
    for (size_t i = 0; has_usable_id(search->module) && i < G_N_ELEMENTS(endings); i++)
        try_path(search, "%s/.build-id/%.2s/%s%s", root, id, id + 2, endings[i]);
    g_autofree char *folder = g_path_get_dirname(search->module->path);
    if (search->link)
        try_path(search, "%s/%s/%s", root, folder, search->link);
}

char *find_name_of_copy(const struct module *module, bool debug) {
    g_autofree char *name = g_path_get_basename(module->path);
    g_autofree char *version = has_usable_id(module)
                                   ? g_strdup(module->build_id)
                                   : g_strdup_printf("%" G_GUINT64_FORMAT "-%" G_GINT64_FORMAT,
                                                     module->size, module->modified_at);
    return g_strdup_printf("%.*s-%.*s%s", COPY_NAME_PART_MAX, name, COPY_NAME_PART_MAX, version,
                           debug ? ".debug" : "");
}

static void try_folder(struct search *search, const char *folder) {
    g_autofree char *name = g_path_get_basename(search->module->path);
    g_autofree char *copy = find_name_of_copy(search->module, !search->for_code);
    try_path(search, "%s/%s", folder, copy);
    try_tree(search, folder);
    if (search->link)
        try_path(search, "%s/%s", folder, search->link);
    try_path(search, "%s/%s.debug", folder, name);
    try_path(search, "%s/%s", folder, name);
    try_path(search, "%s/%s", folder, search->module->path);
    g_autoptr(GDir) listing = *search->module->build_id ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *entry; listing && !search->found && (entry = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, entry, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            consider(search, binary_open(path, NULL), false);
    }
}

/* Loaded only on request: the client brings curl and a TLS library, which take longer to load than
 * all the rest of a short run. */
static void try_servers(struct search *search) {
    const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (search->found || !servers || !*servers || !has_usable_id(search->module))
        return;
    GModule *library = g_module_open("libdebuginfod.so.1", G_MODULE_BIND_LAZY);
    __typeof__(debuginfod_begin) *begin;
    __typeof__(debuginfod_find_debuginfo) *find;
    __typeof__(debuginfod_end) *end;
    const char *call =
        search->for_code ? "debuginfod_find_executable" : "debuginfod_find_debuginfo";
    if (!library || !g_module_symbol(library, "debuginfod_begin", (void **)&begin) ||
        !g_module_symbol(library, call, (void **)&find) ||
        !g_module_symbol(library, "debuginfod_end", (void **)&end)) {
        g_free(search->refusal);
        search->refusal = g_strdup("DEBUGINFOD_URLS is set, but libdebuginfod is not installed");
        return;
    }
    debuginfod_client *client = begin();
    g_autofree char *path = NULL;
    int fd = client ? find(client, (const unsigned char *)search->module->build_id, 0, &path) : -1;
    if (fd >= 0)
        consider(search, binary_open_fd(fd, path, NULL), true);
    end(client);
}

static void try_elsewhere(struct search *search, const char *const *folders) {
    for (; folders && *folders; folders++)
        try_folder(search, *folders);
    try_tree(search, SYSTEM_DEBUG_FOLDER);
    g_autofree char *perf_cache = g_build_filename(g_get_home_dir(), ".debug", NULL);
    try_tree(search, g_getenv("PERF_BUILDID_DIR") ? g_getenv("PERF_BUILDID_DIR") : perf_cache);
    try_servers(search);
}

struct binary *find_code(const struct module *module, const char *const *folders, GError **error) {
    struct search search = {.module = module, .for_code = true};
    try_path(&search, "%s", module->path);
    try_elsewhere(&search, folders);
    g_autofree char *refusal = search.refusal;
    if (!search.found)
        (void)fail(error,
                   "the recorded %s was not found%s%s; give the folder that has it with "
                   "--debug-dir",
                   module->path, refusal ? ": " : "", refusal ? refusal : "");
    return search.found;
}

static void try_beside(struct search *search, const struct binary *code) {
    search->link = dwelf_elf_gnu_debuglink(binary_elf(code), &search->link_checksum);
    g_autofree char *folder = g_path_get_dirname(binary_path(code));
    if (search->link) {
        try_path(search, "%s/%s", folder, search->link);
        try_path(search, "%s/.debug/%s", folder, search->link);
    }
    try_path(search, "%s.debug", binary_path(code));
}

struct binary *find_debug_file(const struct module *module, const struct binary *code,
                               const char *const *folders, GError **error) {
    struct search search = {.module = module};
    try_beside(&search, code);
    try_elsewhere(&search, folders);
    g_autofree char *refusal = search.refusal;
    if (!search.found)
        (void)fail(error,
                   "%s has no debug information%s%s; build it with -g, install its debug "
                   "package, or give its debug file's folder with --debug-dir",
                   module->path, refusal ? ", and " : "", refusal ? refusal : "");
    return search.found;
}

struct binary *find_debug_file_within(int root, const struct module *module,
                                      const struct binary *code) {
    struct search search = {.module = module, .root = &root};
    try_beside(&search, code);
    try_tree(&search, SYSTEM_DEBUG_FOLDER);
    g_free(search.refusal);
    return search.found;
}

/* Returns the build id in .gnu_debugaltlink, which follows the path there; or NULL. */
static char *read_shared_link(const struct binary *debug, const char **path) {
    Elf_Scn *section = section_named(binary_elf(debug), ".gnu_debugaltlink");
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    const uint8_t *end = data && data->d_buf ? memchr(data->d_buf, 0, data->d_size) : NULL;
    if (!end)
        return NULL;
    *path = data->d_buf;
    GString *id = g_string_new(NULL);
    while (++end < (const uint8_t *)data->d_buf + data->d_size)
        g_string_append_printf(id, "%02x", *end);
    return g_string_free(id, false);
}

static struct binary *find_shared(const struct binary *debug, const int *root,
                                  const char *const *folders) {
    struct module shared = {0};
    g_autofree char *id = read_shared_link(debug, &shared.path);
    if (!id)
        return NULL;
    shared.build_id = id;
    struct search search = {.module = &shared, .for_shared = true, .root = root};
    g_autofree char *folder = g_path_get_dirname(binary_path(debug));
    try_path(&search, "%s/%s", g_path_is_absolute(shared.path) ? "" : folder, shared.path);
    try_tree(&search, SYSTEM_DEBUG_FOLDER);
    for (; folders && *folders; folders++)
        try_folder(&search, *folders);
    g_free(search.refusal);
    return search.found;
}

struct binary *find_shared_file(const struct binary *debug, const char *const *folders) {
    return find_shared(debug, NULL, folders);
}

struct binary *find_shared_file_within(int root, const struct binary *debug) {
    return find_shared(debug, &root, NULL);
}
