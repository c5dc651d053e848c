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

struct code_origin lines_find(struct profile *profile, struct debug_info *info,
                              const struct symbols *symbols, uint64_t address,
                              const uint64_t *span) {
    struct code_origin origin = {0};
    g_autofree char *file = info ? line_in_table(info, address, &origin.source.line) : NULL;
    Dwarf_Die chain[NESTING_MAX + 1];
    if (info && debug_info_function_at(info, address, &chain[0])) {
        int inner = find_inlined(chain[0], address, chain, 1) - 1;
        for (; inner > 0 &&
               (path_is_library(file) || (span && dwarf_haspc(&chain[inner], *span) != 1));
             inner--) {
            g_free(file);
            file = die_file(&chain[inner], DW_AT_call_file);
            origin.source.line = (uint32_t)die_number(&chain[inner], DW_AT_call_line, 0);
        }
        /* Code that was merged from several lines has line 0; its function is the nearest truth. */
        if (file && !origin.source.line) {
            g_free(file);
            file = die_file(&chain[inner], DW_AT_decl_file);
            origin.source.line = (uint32_t)die_number(&chain[inner], DW_AT_decl_line, 0);
        }
        const char *name = debug_info_name(info, &chain[inner]);
        /* gcc names an OpenMP body by its symbol. */
        g_autofree char *plain = name ? elf_symbol_demangle(name) : NULL;
        if (plain && strcmp(plain, name) != 0)
            plain[strcspn(plain, "(") ?: strlen(plain)] = '\0';
        g_autofree char *tidy = plain ? spell_tidily(plain) : NULL;
        origin.function = tidy ? profile_text(profile, tidy) : NULL;
        origin.language = die_language(&chain[0], info->language);
    }
    if (!origin.function) {
        const struct elf_symbol *symbol = ranges_find(symbols->functions, address);
        g_autofree char *name = symbol ? elf_symbol_demangle(symbol->name) : NULL;
        origin.function = profile_text(profile, name);
    }
    origin.source.file = profile_text(profile, file);
    return origin;
}
