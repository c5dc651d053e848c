/* The input is a binary: all its types are read and spelled, and all its accesses named. */
#include "analyzer/debug/export.h"
#include "analyzer/debug/lines.h"
#include "analyzer/naming/sites.h"
#include "tests/fuzz/input.h"

enum { FUNCTIONS_MAX = 16, INSTRUCTIONS_MAX = 500 };

static void read_types(struct profile *profile, struct debug_info *info) {
    debug_info_definition(info, "game::Missing<int>", &(Dwarf_Die){0});
    g_autoptr(GList) names = debug_info_definition_names(info);
    for (const GList *name = names; name; name = name->next) {
        Dwarf_Die die;
        struct type type;
        const struct data_type *read =
            debug_info_definition(info, name->data, &die) ? data_type_read(info, &die) : NULL;
        if (read && read->kind == DATA_RECORD)
            export_type(profile, read, name->data, &type);
    }
}

static void name_accesses(struct profile *profile, struct module_files *module) {
    struct sites *sites = sites_new();
    GArray *functions = module_symbols(module)->functions;
    for (guint f = 0; f < MIN(functions->len, FUNCTIONS_MAX); f++) {
        uint64_t start = g_array_index(functions, struct elf_symbol, f).range.start;
        const struct routine *routine = routine_at(module, start);
        lines_find(profile, module->debug, module->symbols, start, NULL);
        for (size_t i = 0;
             routine && i < MIN(routine->function->instructions.count, INSTRUCTIONS_MAX); i++)
            sites_named(sites, module, routine->function->instructions.items[i].address);
    }
    sites_free(sites);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct module identity = {.path = input_as_file(data, size), .build_id = ""};
    struct binary *binary = binary_open(identity.path, NULL);
    if (!binary)
        return 0;
    SCOPED(modules) modules = modules_new(NULL);
    SCOPED(profile) profile = profile_new();
    struct module_files *module = modules_get(modules, &identity);
    module_adopt(module, binary);
    if (module_debug(module))
        read_types(profile, module->debug);
    name_accesses(profile, module);
    return 0;
}
