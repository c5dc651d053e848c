#include "core/code/function_names.h"

#include "core/base/list.h"
#include "core/base/paths.h"
#include "core/code/find.h"
#include "core/code/symbols.h"

#include <dwarf.h>
#include <stdlib.h>

enum { RIVALS_SHOWN = 4 };
enum fit { FIT_NONE, FIT_TAIL, FIT_WHOLE };

#define UNNAMED_SPACE "(anonymous namespace)::"

static char *without(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

/* Rust's older symbols demangle as C++ does, but for their punctuation and their hash. */
static char *spelled_out(const char *name) {
    static const char *const escapes[][2] = {{"_$LT$", "<"},      {"$LT$", "<"}, {"$GT$", ">"},
                                             {"$u20$", " "},      {"$RF$", ""},  {"..", "::"},
                                             {UNNAMED_SPACE, ""}, {".(*", "."},  {").", "."}};
    g_autoptr(GString) text = g_string_new(name);
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        g_string_replace(text, escapes[i][0], escapes[i][1], 0);
    return without("\\[abi:\\w+]| \\[clone .*|(::h[0-9a-f]{16})?(\\.(isra|constprop|lto_priv|llvm)"
                   "\\.\\d+)*$",
                   text->str);
}

char *function_name_bare(const char *name) {
    if (strstr(name, ".cold") || strstr(name, ".part.") || strstr(name, "._omp_fn"))
        return NULL;
    g_autofree char *spelled = spelled_out(name), *text = without("^(crate)?::|::(?=<)", spelled);
    g_autoptr(GString) bare = g_string_new(NULL);
    /* <World as System>::run goes by World::run. */
    bool is_impl = *text == '<', in_trait = false;
    int depth = 0;
    for (const char *at = text + is_impl; *at; at++) {
        if (!depth && g_str_has_prefix(at, "operator()")) {
            g_string_append(bare, "operator()");
            at += strlen("operator()") - 1;
        } else if (!depth && *at == '(') {
            return strstr(at, ")::") || strstr(at, " const::") ? NULL : g_strdup(bare->str);
        } else if (*at == '<' || *at == '>') {
            in_trait &= depth || *at == '<';
            depth = MAX(depth + (*at == '<' ? 1 : -1), 0);
        } else if (!depth && *at == ' ') {
            in_trait |= is_impl;
            g_string_truncate(bare, is_impl ? bare->len : 0);
        } else if (!depth && *at == '.') { /* Go's */
            g_string_append(bare, "::");
        } else if (!depth && !in_trait) {
            g_string_append_c(bare, *at);
        }
    }
    return g_strdup(bare->str);
}

/* Rust's newer symbols hold each part of the path after its length, and before any type that fills
 * in a generic. A closure's begins otherwise. In a trait's method, letters begin the paths of the
 * impl, the type and then the trait, of which only the last part counts. */
static char *rust_path(const char *symbol) {
    enum { TRAIT_PATH = 3 };
    g_autofree char *parts = without("(?<=[CMX])s[0-9a-zA-Z]*_|B[0-9a-zA-Z]{0,2}_", symbol);
    GString *path = g_string_new(NULL);
    int wanted = 1, paths = 1;
    char *at = parts + strlen("_R");
    for (; *at && !g_ascii_isdigit(*at); at++)
        wanted += *at == 'N';
    const char *impl = strpbrk(parts, "MX");
    impl = impl && impl < at ? impl : NULL;
    for (size_t kept = 0; *at && (wanted || impl);) {
        size_t length = g_ascii_isdigit(*at) ? strtoul(at, &at, 10) : 0;
        length = strnlen(at += length && *at == '_', length);
        if (!length) {
            at += *at != '\0';
            continue;
        }
        g_string_truncate(path, kept);
        g_string_append_printf(path, "%s%.*s", path->len ? "::" : "", (int)length, at);
        kept = impl && *impl == 'X' && paths >= TRAIT_PATH ? kept : path->len;
        wanted--;
        at += length;
        paths += g_ascii_isalpha(*at);
        if (impl && *at == 'C')
            break;
    }
    return g_string_free(path, g_str_has_prefix(symbol, "_RNC"));
}

char *function_name_demangled(const char *symbol) {
    return g_str_has_prefix(symbol, "_R") ? rust_path(symbol) : elf_symbol_demangle(symbol);
}

static const char *last_part(const char *bare) {
    return strrchr(bare, ':') ? strrchr(bare, ':') + 1 : bare;
}

static enum fit fit_of(const char *full, const char *written, const char *wanted) {
    g_autofree char *bare = function_name_bare(full), *tail = g_strconcat("::", wanted, NULL);
    g_autofree char *tight = without("\\s", full), *typed = without("\\s", written);
    if (!bare || (strpbrk(written, "(<") && *written != '<' && !strstr(tight, last_part(typed)) &&
                  !g_str_has_suffix(typed, "()")))
        return FIT_NONE;
    return g_str_equal(bare, wanted)      ? FIT_WHOLE
           : g_str_has_suffix(bare, tail) ? FIT_TAIL
                                          : FIT_NONE;
}

struct search {
    const char *written, *wanted;
    enum fit best;
    GArray *entries;
    GPtrArray *names;
};

static void consider(struct search *search, const struct elf_symbol *symbol) {
    bool is_exact = g_str_equal(symbol->name, search->written);
    const char *last = last_part(search->wanted);
    if (!is_exact && !strstr(symbol->name, last + (*last == '~')) &&
        !strstr(search->wanted, "operator"))
        return;
    g_autofree char *full = function_name_demangled(symbol->name);
    enum fit fit = is_exact ? FIT_WHOLE : full ? fit_of(full, search->written, search->wanted) : 0;
    if (!fit || fit < search->best)
        return;
    if (fit > search->best) {
        g_array_set_size(search->entries, 0);
        g_ptr_array_set_size(search->names, 0);
    }
    search->best = fit;
    ARRAY_EACH(const uint64_t, known, search->entries)
        if (*known == symbol->range.start)
            return;
    g_array_append_val(search->entries, symbol->range.start);
    g_autofree char *name = spelled_out(full ?: symbol->name);
    if (!g_ptr_array_find_with_equal_func(search->names, name, g_str_equal, NULL))
        g_ptr_array_add(search->names, g_steal_pointer(&name));
}

/* NULL if the binary has its own, or is the system's, whose exported names must do. */
static struct binary *debug_file_of(const struct binary *binary) {
    struct module module = {.path = binary_path(binary), .build_id = binary_build_id(binary)};
    return binary_has_debug_info(binary) || *module.path != '/' ||
                   path_is_system_binary(module.path)
               ? NULL
               : find_debug_file(&module, binary, NULL, NULL);
}

GArray *function_entries(struct binary *binary, const char *written, GError **error) {
    g_autofree char *wanted = function_name_bare(written);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, true);
    SCOPED(binary) debug = debug_file_of(binary);
    struct symbols *symbols = symbols_new();
    symbols_add(symbols, binary_elf(binary));
    if (debug)
        symbols_add(symbols, binary_elf(debug));
    struct search search = {written, wanted && *wanted ? wanted : written, FIT_NONE, entries,
                            names};
    ARRAY_EACH(const struct elf_symbol, symbol, symbols->functions)
        consider(&search, symbol);
    /* Types have many spellings, so without a match they are taken for a hint. */
    search.written = search.wanted;
    if (!names->len && !g_str_equal(written, search.wanted))
        ARRAY_EACH(const struct elf_symbol, symbol, symbols->functions)
            consider(&search, symbol);
    symbols_free(symbols);
    if (names->len <= 1)
        return g_steal_pointer(&entries);
    guint count = names->len;
    g_ptr_array_set_size(names, (int)MIN(count, RIVALS_SHOWN));
    g_autofree char *list = g_strjoinv("', '", (char **)names->pdata);
    (void)fail_with(error, ERROR_USAGE, "'%s' fits %u functions; name one, such as '%s'", written,
                    count, list);
    return NULL;
}

bool function_has_namesake(struct binary *binary, const char *written) {
    g_autofree char *wanted = function_name_bare(written);
    g_autoptr(GArray) entries = function_entries(binary, last_part(wanted ?: written), NULL);
    return !entries || entries->len;
}

static int stop_at_inlined(Dwarf_Die *function, void *name) {
    return g_strcmp0(dwarf_diename(function), name) == 0 && dwarf_hasattr(function, DW_AT_inline)
               ? DWARF_CB_ABORT
               : DWARF_CB_OK;
}

bool function_is_inlined(struct binary *binary, const char *written) {
    g_autofree char *wanted = function_name_bare(written);
    SCOPED(binary) separate = debug_file_of(binary);
    struct binary *debug = separate ?: binary;
    Dwarf *dwarf = wanted && binary_inflate(debug, NULL)
                       ? dwarf_begin_elf(binary_elf(debug), DWARF_C_READ, NULL)
                       : NULL;
    bool found = false;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf && !found && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        found = dwarf_getfuncs(&die, stop_at_inlined, (void *)last_part(wanted), 0) > 0;
    dwarf_end(dwarf);
    return found;
}
