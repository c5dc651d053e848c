#include "analyzer/debug/jit_symbols.h"

#include "core/base/list.h"
#include "core/code/range.h"

struct named_range {
    struct range range;
    const char *name;
};

struct jit_symbols {
    GHashTable *by_pid; /* each a sorted GArray of struct named_range */
};

static void sort_ranges(G_GNUC_UNUSED void *pid, void *ranges, G_GNUC_UNUSED void *unused) {
    ranges_sort(ranges);
}

struct jit_symbols *jit_symbols_new(const struct recording *recording) {
    struct jit_symbols *symbols = g_new(struct jit_symbols, 1);
    symbols->by_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    ARRAY_EACH(const struct jit_symbol, symbol, recording->jit_symbols) {
        GArray *ranges = g_hash_table_lookup(symbols->by_pid, GUINT_TO_POINTER(symbol->pid));
        if (!ranges)
            g_hash_table_insert(symbols->by_pid, GUINT_TO_POINTER(symbol->pid),
                                ranges = g_array_new(false, false, sizeof(struct named_range)));
        struct named_range named = {{symbol->start, symbol->end}, symbol->name};
        g_array_append_val(ranges, named);
    }
    g_hash_table_foreach(symbols->by_pid, sort_ranges, NULL);
    return symbols;
}

void jit_symbols_free(struct jit_symbols *symbols) {
    g_hash_table_unref(symbols->by_pid);
    g_free(symbols);
}

const char *jit_symbols_name(const struct jit_symbols *symbols, uint32_t pid, uint64_t address) {
    GArray *ranges = g_hash_table_lookup(symbols->by_pid, GUINT_TO_POINTER(pid));
    const struct named_range *found = ranges ? ranges_find(ranges, address) : NULL;
    return found ? found->name : NULL;
}
