#include "analyzer/tables/call_tree.h"

#include "analyzer/debug/lines.h"

/* Each costs a few hundred bytes while the profile is stored. */
enum { CALLS_MAX = 20000 };

struct call_tree {
    struct tables *tables;
    GArray *frames, *calls;
    GHashTable *frame_numbers; /* by a frame's text */
    GHashTable *call_numbers;  /* by caller and frame */
    GHashTable *of_address;    /* a struct linked_address to its frames, the innermost first */
    GHashTable *of_path;       /* to its innermost call, plus 2 */
};

static guint hash_address(const void *key) {
    const struct linked_address *code = key;
    return g_direct_hash(code->module) ^ g_int64_hash(&code->address);
}

static gboolean equal_addresses(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct linked_address)) == 0;
}

struct call_tree *call_tree_new(struct tables *tables) {
    struct call_tree tree = {
        tables,
        g_array_new(false, false, sizeof(struct stack_frame)),
        g_array_new(false, false, sizeof(struct call)),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_hash_table_new(NULL, NULL),
        g_hash_table_new_full(hash_address, equal_addresses, g_free, (GDestroyNotify)g_array_unref),
        g_hash_table_new(NULL, NULL)};
    return g_memdup2(&tree, sizeof tree);
}

void call_tree_finish(struct call_tree *tree) {
    struct profile *profile = tree->tables->profile;
    PROFILE_FILL(profile, profile->stack_frames, tree->frames);
    PROFILE_FILL(profile, profile->calls, tree->calls);
    g_array_unref(tree->frames);
    g_array_unref(tree->calls);
    g_hash_table_unref(tree->frame_numbers);
    g_hash_table_unref(tree->call_numbers);
    g_hash_table_unref(tree->of_address);
    g_hash_table_unref(tree->of_path);
    g_free(tree);
}

/* A profile keeps each text once, so texts compare by address. */
static int32_t frame_number(struct call_tree *tree, struct stack_frame frame) {
    char *key = g_strdup_printf("%p %p %p %u %d", (void *)frame.module, (void *)frame.function,
                                (void *)frame.source.file, frame.source.line, frame.is_inlined);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(tree->frame_numbers, key))
                       ?: g_array_append_val(tree->frames, frame)->len;
    g_hash_table_insert(tree->frame_numbers, key, GUINT_TO_POINTER(number));
    return (int32_t)number - 1;
}

/* `otherwise` names code that has no file. */
static const GArray *frames_at(struct call_tree *tree, struct linked_address code,
                               const char *otherwise) {
    GArray *numbers = g_hash_table_lookup(tree->of_address, &code);
    if (numbers)
        return numbers;
    struct profile *profile = tree->tables->profile;
    struct module_files *module = code.module;
    struct stack_frame frame = {profile_text(profile, module ? module->identity.path : "[unknown]"),
                                profile_text(profile, module ? module->identity.build_id : ""),
                                code.address,
                                profile_text(profile, otherwise),
                                {profile_text(profile, ""), 0},
                                false};
    g_autoptr(GArray) origins =
        module && module_code(module)
            ? lines_find_all(profile, module_debug(module), module_symbols(module), code.address)
            : NULL;
    numbers = g_array_new(false, false, sizeof(int32_t));
    for (guint i = 0; i < (origins ? origins->len : 1); i++) {
        if (origins) {
            frame.function = g_array_index(origins, struct code_origin, i).function;
            frame.source = g_array_index(origins, struct code_origin, i).source;
            frame.is_inlined = i + 1 < origins->len;
        }
        g_array_append_vals(numbers, &(int32_t){frame_number(tree, frame)}, 1);
    }
    g_hash_table_insert(tree->of_address, g_memdup2(&code, sizeof code), numbers);
    return numbers;
}

static int32_t call_number(struct call_tree *tree, int32_t caller, int32_t frame) {
    void *key = GSIZE_TO_POINTER((gsize)(caller + 1) * G_MAXINT32 + (gsize)(frame + 1));
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(tree->call_numbers, key));
    if (!number) {
        number = g_array_append_vals(tree->calls, &(struct call){caller, frame}, 1)->len;
        g_hash_table_insert(tree->call_numbers, key, GUINT_TO_POINTER(number));
    }
    return (int32_t)number - 1;
}

static int32_t descend(struct call_tree *tree, int32_t call, const GArray *frames) {
    for (guint i = frames->len; i--;)
        call = call_number(tree, call, g_array_index(frames, int32_t, i));
    return call;
}

static bool is_main(const struct call_tree *tree, const GArray *frames) {
    int32_t outermost = g_array_index(frames, int32_t, frames->len - 1);
    return g_str_equal(g_array_index(tree->frames, struct stack_frame, outermost).function, "main");
}

/* What the C library does before main or a thread's function is the same in every stack. */
static int32_t call_of_path(struct call_tree *tree, const struct return_path *path) {
    size_t count = path->returns.count;
    while (!path->is_cut && count && path->returns.items[count - 1].module &&
           module_is_system(path->returns.items[count - 1].module) &&
           strstr(path->returns.items[count - 1].module->identity.path, "/libc"))
        count--;
    g_autoptr(GPtrArray) levels = g_ptr_array_new();
    bool has_main = false;
    for (size_t i = 0; i < count && !has_main; i++) {
        struct linked_address call = {path->returns.items[i].module,
                                      path->returns.items[i].address - 1};
        g_ptr_array_add(levels, (void *)frames_at(tree, call, ""));
        has_main = is_main(tree, levels->pdata[i]);
    }
    int32_t call = path->is_cut && !has_main ? call_number(tree, NONE, NONE) : NONE;
    for (guint i = levels->len; i--;)
        call = descend(tree, call, levels->pdata[i]);
    return call;
}

int32_t call_tree_add(struct call_tree *tree, const struct entry *entry,
                      const struct return_path *path) {
    int32_t site = entry->site == entry->shown ? tables_site(tree->tables, entry->site) : NONE;
    const GArray *own =
        frames_at(tree, (struct linked_address){entry->site->module, entry->site->address},
                  entry->in_kernel ? "[kernel]"
                  : site == NONE   ? ""
                                   : tree->tables->profile->sites.items[site].function);
    if (is_main(tree, own))
        return descend(tree, NONE, own);
    int32_t known = GPOINTER_TO_INT(g_hash_table_lookup(tree->of_path, path));
    if (!known && path && tree->calls->len < CALLS_MAX)
        g_hash_table_insert(tree->of_path, (void *)path,
                            GINT_TO_POINTER(known = call_of_path(tree, path) + 2));
    return descend(tree, known ? known - 2 : call_number(tree, NONE, NONE), own);
}
