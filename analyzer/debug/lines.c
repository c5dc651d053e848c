#include "analyzer/debug/lines.h"

#include "analyzer/debug/spelling.h"

/* Appends the inlined calls around the address, outermost first. */
static int find_inlined(Dwarf_Die scope, uint64_t address, Dwarf_Die *chain, int count) {
    for (int depth = 0; depth < NESTING_MAX; depth++) {
        Dwarf_Die inner = {0};
        CHILD_EACH(child, &scope) {
            int tag = dwarf_tag(&child);
            if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
                dwarf_haspc(&child, address) == 1) {
                inner = child;
                break;
            }
        }
        if (!inner.addr)
            break;
        scope = inner;
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            chain[count++] = scope;
    }
    return count;
}

static char *line_in_table(struct debug_info *info, uint64_t address, uint32_t *number) {
    Dwarf_Die unit;
    Dwarf_Line *line =
        debug_info_unit_at(info, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int found = 0;
    if (!file || dwarf_lineno(line, &found) != 0)
        return NULL;
    *number = (uint32_t)found;
    return unit_path(&unit, file);
}

static const char *function_name(struct profile *profile, struct debug_info *info, Dwarf_Die *die,
                                 const struct symbols *symbols, uint64_t address) {
    const char *name = die ? debug_info_name(info, die) : NULL;
    const struct elf_symbol *symbol = name ? NULL : ranges_find(symbols->functions, address);
    g_autofree char *plain = name || symbol ? elf_symbol_demangle(name ?: symbol->name) : NULL;
    /* gcc names an OpenMP body by its symbol. */
    if (name && strcmp(plain, name) != 0)
        plain[strcspn(plain, "(") ?: strlen(plain)] = '\0';
    g_autofree char *tidy = name ? spell_tidily(plain) : NULL;
    return profile_text(profile, tidy ?: plain);
}

/* A place in the source, and the functions around it, the outermost first. */
struct nest {
    char *file;
    uint32_t line;
    Dwarf_Die chain[NESTING_MAX + 1];
    int count;
};

static void nest_open(struct nest *nest, struct debug_info *info, uint64_t address) {
    nest->line = 0;
    nest->file = info ? line_in_table(info, address, &nest->line) : NULL;
    nest->count = info && debug_info_function_at(info, address, nest->chain)
                      ? find_inlined(nest->chain[0], address, nest->chain, 1)
                      : 0;
}

static void nest_go_to(struct nest *nest, unsigned file_attribute, unsigned line_attribute) {
    g_free(nest->file);
    nest->file = die_file(&nest->chain[nest->count - 1], file_attribute);
    nest->line = (uint32_t)die_number(&nest->chain[nest->count - 1], line_attribute, 0);
}

static void nest_leave(struct nest *nest) {
    nest_go_to(nest, DW_AT_call_file, DW_AT_call_line);
    nest->count--;
}

static struct code_origin nest_origin(struct nest *nest, struct profile *profile,
                                      struct debug_info *info, const struct symbols *symbols,
                                      uint64_t address) {
    /* Code that was merged from several lines has line 0; its function is the nearest truth. */
    if (nest->count && nest->file && !nest->line)
        nest_go_to(nest, DW_AT_decl_file, DW_AT_decl_line);
    Dwarf_Die *function = nest->count ? &nest->chain[nest->count - 1] : NULL;
    return (struct code_origin){function_name(profile, info, function, symbols, address),
                                {profile_text(profile, nest->file), nest->line},
                                function ? die_language(nest->chain, info->language) : 0};
}

GArray *lines_find_all(struct profile *profile, struct debug_info *info,
                       const struct symbols *symbols, uint64_t address) {
    GArray *origins = g_array_new(false, false, sizeof(struct code_origin));
    struct nest nest;
    for (nest_open(&nest, info, address);; nest_leave(&nest)) {
        struct code_origin origin = nest_origin(&nest, profile, info, symbols, address);
        g_array_append_val(origins, origin);
        if (nest.count <= 1)
            break;
    }
    g_free(nest.file);
    return origins;
}

struct code_origin lines_find(struct profile *profile, struct debug_info *info,
                              const struct symbols *symbols, uint64_t address,
                              const uint64_t *span) {
    struct nest nest;
    nest_open(&nest, info, address);
    while (nest.count > 1 && (path_is_library(nest.file) ||
                              (span && dwarf_haspc(&nest.chain[nest.count - 1], *span) != 1)))
        nest_leave(&nest);
    struct code_origin origin = nest_origin(&nest, profile, info, symbols, address);
    g_free(nest.file);
    return origin;
}
