#include "rewrite/files/patch.h"

#include "core/base/list.h"

static void clear_hazard(void *hazard) {
    g_free(((struct hazard *)hazard)->text);
}

static void clear_member(void *member) {
    g_free(((struct member_offset *)member)->name);
}

static void clear_layout(void *item) {
    struct promised_layout *layout = item;
    g_free(layout->name);
    g_free(layout->path);
    g_array_unref(layout->members);
}

static GArray *array_new(size_t item_size, GDestroyNotify clear) {
    GArray *array = g_array_new(false, false, item_size);
    g_array_set_clear_func(array, clear);
    return array;
}

struct patch *patch_new(const char *root) {
    struct patch *patch = g_new(struct patch, 1);
    *patch = (struct patch){.root = g_strdup(root),
                            .changes = file_changes_new(),
                            .hazards = array_new(sizeof(struct hazard), clear_hazard),
                            .layouts = array_new(sizeof(struct promised_layout), clear_layout),
                            .units = g_ptr_array_new_with_free_func(g_free)};
    return patch;
}

void patch_free(struct patch *patch) {
    g_free(patch->root);
    g_free(patch->refusal);
    g_array_unref(patch->changes);
    g_array_unref(patch->hazards);
    g_array_unref(patch->layouts);
    g_ptr_array_unref(patch->units);
    g_free(patch);
}

void patch_add_hazard(struct patch *patch, bool silent, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ARRAY_EACH(struct hazard, known, patch->hazards) {
        if (g_str_equal(known->text, text))
            return;
    }
    struct hazard hazard = {g_steal_pointer(&text), silent};
    g_array_append_val(patch->hazards, hazard);
}

struct promised_layout *patch_add_layout(struct patch *patch, const char *name, const char *path,
                                         uint64_t size) {
    struct promised_layout layout = {g_strdup(name), g_strdup(path), size,
                                     array_new(sizeof(struct member_offset), clear_member)};
    g_array_append_val(patch->layouts, layout);
    return &g_array_index(patch->layouts, struct promised_layout, patch->layouts->len - 1);
}

bool patch_may_corrupt(const struct patch *patch) {
    ARRAY_EACH(struct hazard, hazard, patch->hazards) {
        if (hazard->silent)
            return true;
    }
    return false;
}
