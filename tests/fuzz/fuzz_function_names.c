/* The input is a symbol, or what a user gives to --frame. */
#include "core/code/function_names.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *symbol = g_strndup(size ? (const char *)data : "", size);
    /* C++ names are the work of libstdc++. */
    g_autofree char *full =
        g_str_has_prefix(symbol, "_Z") ? g_strdup(symbol) : function_name_demangled(symbol);
    g_autofree char *bare = full ? function_name_bare(full) : NULL;
    if (bare && strlen(bare) > strlen(full))
        abort();
    return 0;
}
