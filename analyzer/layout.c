#include "analyzer/layout.h"

#include "analyzer/debug/export.h"
#include "analyzer/debug/modules.h"
#include "analyzer/debug/spelling.h"

enum { SUGGESTIONS_MAX = 6 };

static const char *without_keyword(const char *name) {
    static const char *const keywords[] = {"struct ", "class ", "union ", "typedef "};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (g_str_has_prefix(name, keywords[i]))
            return name + strlen(keywords[i]);
    return name;
}

static bool find_exactly(struct debug_info *info, const char *name, Dwarf_Die *die) {
    g_autofree char *as_typedef = g_strconcat("typedef ", name, NULL);
    return debug_info_definition(info, name, die) || debug_info_definition(info, as_typedef, die);
}

static void add_once(GPtrArray *names, const char *name) {
    if (names->len <= SUGGESTIONS_MAX &&
        !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (void *)name);
}

static char *list_names(GPtrArray *names) {
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, SUGGESTIONS_MAX); i++) {
        g_autofree char *tidy = spell_tidily(names->pdata[i]);
        g_string_append_printf(list, "%s%s", i ? ", " : "", tidy);
    }
    return g_string_free(g_string_append(list, names->len > SUGGESTIONS_MAX ? ", ..." : ""), false);
}

static bool find_loosely(struct debug_info *info, const char *path, const char *name,
                         Dwarf_Die *die, GError **error) {
    g_autoptr(GList) all = g_list_sort(debug_info_definition_names(info), (GCompareFunc)strcmp);
    g_autoptr(GPtrArray) matches = g_ptr_array_new();
    g_autoptr(GPtrArray) similar = g_ptr_array_new();
    g_autofree char *ending = g_strconcat("::", name, NULL);
    for (const GList *item = all; item; item = item->next) {
        const char *known = without_keyword(item->data);
        g_autofree char *tidy = spell_tidily(known);
        if (strcmp(tidy, name) == 0 || g_str_has_suffix(tidy, ending))
            add_once(matches, known);
        else if (strcasestr(spell_unqualified(known), name))
            add_once(similar, known);
    }
    g_autofree char *choices = list_names(matches->len ? matches : similar);
    if (matches->len == 1)
        return find_exactly(info, matches->pdata[0], die);
    if (matches->len)
        return fail(error, "%s has several types called %s; name one of %s", path, name, choices);
    if (info->problem)
        return fail(error, "%s", info->problem);
    if (similar->len)
        return fail(error, "%s has no type called %s; did you mean %s?", path, name, choices);
    return fail(error,
                "%s has no type called %s; check the spelling, and that the program uses it: "
                "compilers leave unused types out",
                path, name);
}

static const struct data_type *find_record(struct module_files *module, const char *path,
                                           const char *name, GError **error) {
    struct debug_info *info = module_debug(module);
    Dwarf_Die die;
    if (!info) {
        (void)fail(error, "%s", module->problem);
        return NULL;
    }
    if (!find_exactly(info, name, &die) && !find_loosely(info, path, name, &die, error))
        return NULL;
    const struct data_type *type = data_type_read(info, &die);
    for (int i = 0; i < NESTING_MAX && (type->kind == DATA_POINTER || type->kind == DATA_ARRAY);
         i++)
        type = type->kind == DATA_POINTER ? data_type_target(type) : type->element;
    if (type->kind == DATA_RECORD && !type->incomplete)
        return type;
    (void)fail(error,
               type->kind == DATA_RECORD
                   ? "%s is only declared in %s; name the binary that defines it"
                   : "%s has no members in %s; name a struct, class or union",
               name, path);
    return NULL;
}

struct profile *layout_find(const char *path, const char *name, const char *const *debug_dirs,
                            GError **error) {
    SCOPED(binary) binary = binary_open(path, error);
    if (!binary)
        return NULL;
    /* Only the linker makes the names in its debug information point at the right text. */
    if (elf64_getehdr(binary_elf(binary))->e_type == ET_REL) {
        (void)fail(error,
                   "%s is an object file; name the program or library that it is linked into",
                   path);
        return NULL;
    }
    SCOPED(modules) modules = modules_new(debug_dirs);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    struct module identity = {.path = absolute, .build_id = binary_build_id(binary)};
    struct module_files *module = modules_get(modules, &identity);
    module_adopt(module, g_steal_pointer(&binary));
    const struct data_type *record = find_record(module, path, without_keyword(name), error);
    if (!record)
        return NULL;
    struct profile *profile = profile_new();
    g_autofree char *tidy = spell_tidily(record->name ?: name);
    profile->run.geometry = geometry_of_this_machine();
    PROFILE_RESERVE(profile, profile->types, 1);
    export_type(profile, record, tidy, profile->types.items);
    return profile;
}
