#include "probe/live/code_map.h"

#include "core/address_spaces.h"
#include "core/list.h"
#include "probe/live/mapped_file.h"
#include "probe/perf/sideband.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Past this many, chains are forgotten and written again when next seen, to bound memory. */
enum { CHAINS_MAX = 1 << 16 };

struct code {
    struct module module;
    int fd;                /* -1 if the file is out of reach */
    struct binary *binary; /* NULL then, or if it is no program for this machine */
    struct blamer *blamer; /* with the next, made on first use */
    struct unwinder *unwinder;
    bool sampled, handed_over;
};

struct code_map {
    struct session *session;
    struct sideband *sideband;
    struct address_spaces *spaces;
    time_t started_at;
    GArray *codes; /* by module number */
    GStringChunk *strings;
    GHashTable *chains; /* struct callers to its number */
    uint32_t chain_count;
};

static guint chain_hash(const void *key) {
    const struct callers *chain = key;
    uint64_t hash = 0;
    for (size_t i = 0; i < chain->count; i++)
        hash = (hash + chain->addresses[i]) * 0x9e3779b97f4a7c15;
    return hash >> 32;
}

static gboolean chain_equal(const void *a, const void *b) {
    const struct callers *first = a, *second = b;
    return memcmp(first->addresses, second->addresses, sizeof first->addresses) == 0;
}

static void put(void *context, const struct record *record) {
    struct code_map *map = context;
    address_spaces_add(map->spaces, record);
    map->session->sink.put(map->session->sink.context, record);
}

static void hand_over_if_hidden(const struct code_map *map, struct code *code) {
    const struct probe_listener *listener = &map->session->options->listener;
    const char *path = code->module.path;
    if (!listener->hidden_file || !code->binary || code->handed_over || path[0] == '[' ||
        mapped_file_is_at(code->fd, path))
        return;
    code->handed_over = true;
    listener->hidden_file(listener->context, &code->module, code->fd);
}

static void describe(void *context, G_GNUC_UNUSED uint32_t number, const struct perf_item *mmap,
                     struct module *module) {
    struct code_map *map = context;
    struct code code = {.fd = -1};
    struct stat status;
    if (strcmp(module->path, "[vdso]") == 0)
        code.fd = mapped_file_vdso();
    else if (module->path[0] == '/')
        code.fd = mapped_file_open(mmap, module->path, map->started_at);
    if (code.fd >= 0)
        code.binary = binary_open_fd(fcntl(code.fd, F_DUPFD_CLOEXEC, 0), module->path, NULL);
    if (code.binary)
        module->build_id = binary_build_id(code.binary);
    if (code.binary && module->path[0] == '/' && fstat(code.fd, &status) == 0) {
        module->size = status.st_size;
        module->modified_at = status.st_mtime;
    }
    code.module = *module;
    code.module.path = g_string_chunk_insert(map->strings, module->path);
    code.module.build_id = g_string_chunk_insert(map->strings, module->build_id);
    hand_over_if_hidden(map, &code);
    g_array_append_val(map->codes, code);
}

static void code_clear(void *data) {
    struct code *code = data;
    g_clear_pointer(&code->blamer, blamer_free);
    g_clear_pointer(&code->unwinder, unwinder_free);
    g_clear_pointer(&code->binary, binary_free);
    if (code->fd >= 0)
        close(code->fd);
}

struct code_map *code_map_new(struct session *session, uint64_t origin) {
    struct code_map *map = g_new(struct code_map, 1);
    struct sideband_options options = {{put, map}, origin, describe, map};
    *map =
        (struct code_map){.session = session,
                          .sideband = sideband_new(&options),
                          .spaces = address_spaces_new(),
                          .started_at = time(NULL),
                          .codes = g_array_new(false, false, sizeof(struct code)),
                          .strings = g_string_chunk_new(4096),
                          .chains = g_hash_table_new_full(chain_hash, chain_equal, g_free, NULL)};
    g_array_set_clear_func(map->codes, code_clear);
    return map;
}

void code_map_free(struct code_map *map) {
    sideband_free(map->sideband);
    address_spaces_free(map->spaces);
    g_array_unref(map->codes);
    g_string_chunk_free(map->strings);
    g_hash_table_unref(map->chains);
    g_free(map);
}

void code_map_add(struct code_map *map, const struct perf_item *item) {
    sideband_add(map->sideband, item);
}

void code_map_forget(struct code_map *map, uint32_t pid) {
    address_spaces_forget(map->spaces, pid);
}

void code_map_finish(struct code_map *map) {
    ARRAY_EACH(struct code, code, map->codes) {
        if (!code->sampled)
            continue;
        hand_over_if_hidden(map, code);
        if (code->fd < 0 && code->module.path[0] == '/')
            session_note(map->session,
                         "could not open %s as it was mapped, so its time has no addresses; if it "
                         "was deleted or replaced, use sudo, or else raise ulimit -n",
                         code->module.path);
    }
}

uint64_t code_map_time(const struct code_map *map, uint64_t clock_time) {
    return sideband_time(map->sideband, clock_time);
}

static struct code *code_of(const struct code_map *map, const struct mapping *mapping) {
    return &g_array_index(map->codes, struct code, mapping->module);
}

/* NULL unless the mapping's code can be read. */
static struct code *readable_code(const struct code_map *map, const struct mapping *mapping,
                                  uint64_t *bias) {
    struct code *code = code_of(map, mapping);
    if (!code->binary || !binary_bias(code->binary, mapping->start, mapping->file_offset, bias))
        return NULL;
    if (!code->blamer) {
        code->blamer = blamer_new(code->binary);
        code->unwinder = unwinder_new(code->binary);
    }
    return code;
}

static struct callers unwind(const struct code_map *map, const struct address_space *space,
                             struct frame frame) {
    struct callers chain = {0};
    const struct mapping *mapping = address_space_find(space, frame.ip);
    while (mapping && chain.count < CALLERS_MAX) {
        uint64_t bias;
        struct code *code = readable_code(map, mapping, &bias);
        if (!code || !unwinder_step(code->unwinder, bias, &frame))
            break;
        /* Only an address in code is kept, so that none of the target's data can reach the file. */
        mapping = address_space_find(space, frame.ip);
        if (mapping) {
            code_of(map, mapping)->sampled = true;
            chain.addresses[chain.count++] = frame.ip;
        }
    }
    return chain;
}

static uint32_t chain_number(struct code_map *map, const struct callers *chain) {
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(map->chains, chain));
    if (number || !chain->count)
        return number;
    if (g_hash_table_size(map->chains) == CHAINS_MAX)
        g_hash_table_remove_all(map->chains);
    number = ++map->chain_count;
    g_hash_table_insert(map->chains, g_memdup2(chain, sizeof *chain), GUINT_TO_POINTER(number));
    put(map, &(struct record){RECORD_CALLERS, .callers = *chain});
    return number;
}

struct code_place code_map_resolve(struct code_map *map, const struct frame *frame,
                                   struct sample *sample) {
    const struct address_space *space = address_spaces_at(map->spaces, sample->pid, sample->time);
    const struct mapping *mapping = address_space_find(space, sample->raw_ip);
    struct code_place place = {0};
    if (!mapping)
        return place;
    code_of(map, mapping)->sampled = true;
    const struct code *code = readable_code(map, mapping, &place.bias);
    struct callers chain = frame ? unwind(map, space, *frame) : (struct callers){0};
    sample->callers = chain_number(map, &chain);
    place.blamer = code ? code->blamer : NULL;
    const struct mapping *caller = address_space_find(space, chain.addresses[0]);
    if (caller && caller->module == mapping->module)
        place.return_address = chain.addresses[0];
    return place;
}
