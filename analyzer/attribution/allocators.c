#include "analyzer/attribution/allocators.h"

/* Later causes are added up as one unknown, which bounds the search. */
enum { CAUSES_MAX = 2000 };

struct allocators *allocators_new(void) {
    struct allocators allocators = {
        g_hash_table_new_full(linked_address_hash, linked_address_equal, g_free, NULL),
        g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(g_free),
        g_hash_table_new_full(linked_address_hash, linked_address_equal, g_free, NULL), 0};
    return g_memdup2(&allocators, sizeof allocators);
}

void allocators_free(struct allocators *allocators) {
    g_hash_table_unref(allocators->functions);
    g_hash_table_unref(allocators->by_chain);
    g_ptr_array_unref(allocators->causes);
    g_hash_table_unref(allocators->faulting);
    g_free(allocators);
}

bool allocators_have_function(struct allocators *allocators, struct linked_address code) {
    void *known;
    if (g_hash_table_lookup_extended(allocators->functions, &code, NULL, &known))
        return known;
    const struct elf_symbol *symbol =
        code.module && module_code(code.module)
            ? ranges_find(module_symbols(code.module)->functions, code.address)
            : NULL;
    bool is_in = symbol && is_allocator_function(symbol->name);
    g_hash_table_insert(allocators->functions, g_memdup2(&code, sizeof code),
                        GINT_TO_POINTER(is_in));
    return is_in;
}

static char *label_text(struct allocation_naming naming) {
    const struct elf_symbol *symbol =
        !naming.target && naming.is_users
            ? ranges_find(module_symbols(naming.call->module)->functions, naming.call->address)
            : NULL;
    g_autofree char *function = symbol ? elf_symbol_demangle(symbol->name) : NULL;
    if (naming.target)
        return g_strdup_printf("allocator, for %s", naming.target);
    return function ? g_strdup_printf("allocator, from %.*s", (int)strcspn(function, "("), function)
                    : g_strdup("allocator");
}

struct cause *allocators_cause(struct allocators *allocators, struct names *names,
                               struct allocation_naming naming) {
    if (allocators->causes->len >= CAUSES_MAX)
        naming = (struct allocation_naming){0};
    for (guint i = allocators->causes->len; i--;) {
        struct cause *cause = allocators->causes->pdata[i];
        if (cause->naming.call == naming.call && cause->naming.target == naming.target)
            return cause;
    }
    g_autofree char *text = label_text(naming);
    struct cause cause = {naming, .label = names_label_allocator(names, text)};
    g_ptr_array_add(allocators->causes, g_memdup2(&cause, sizeof cause));
    return allocators->causes->pdata[allocators->causes->len - 1];
}
