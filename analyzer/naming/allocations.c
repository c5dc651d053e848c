#include "analyzer/naming/allocations.h"

#include "analyzer/naming/calls.h"

#include <dwarf.h>

enum { INSTRUCTIONS_AROUND = 120 };

static const char *without_prefix(const char *symbol) {
    static const char *const prefixes[] = {"__GI___libc_", "__GI___", "__libc_", "_rjem_",
                                           "je_",          "tc_",     "mi_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(symbol, prefixes[i]))
            return symbol + strlen(prefixes[i]);
    return symbol;
}

static bool frees(const char *symbol) {
    static const char *const names[] = {"free",           "cfree",         "sdallocx", "_int_free",
                                        "__rust_dealloc", "__rdl_dealloc", NULL};
    return g_strv_contains(names, without_prefix(symbol)) || g_str_has_prefix(symbol, "_ZdlPv") ||
           g_str_has_prefix(symbol, "_ZdaPv");
}

bool is_allocator_function(const char *symbol) {
    static const char *const names[] = {"malloc",
                                        "calloc",
                                        "realloc",
                                        "reallocarray",
                                        "memalign",
                                        "aligned_alloc",
                                        "posix_memalign",
                                        "valloc",
                                        "mallocx",
                                        "_int_malloc",
                                        "_int_memalign",
                                        "_mid_memalign",
                                        "__rust_alloc",
                                        "__rust_realloc",
                                        "__rust_alloc_zeroed",
                                        "__rdl_alloc",
                                        "__rdl_realloc",
                                        "__rdl_alloc_zeroed",
                                        NULL};
    /* A versioned symbol is "free@GLIBC_2.2.5", and a clone "_mid_memalign.constprop.0". */
    g_autofree char *plain = g_strndup(symbol, strcspn(symbol, "@."));
    return frees(plain) || g_strv_contains(names, without_prefix(plain)) ||
           g_str_has_prefix(plain, "_Znwm") || g_str_has_prefix(plain, "_Znam");
}

struct allocation_naming allocation_of_label(struct names *names, const struct label *label,
                                             const struct code_site *call) {
    const struct name *name = label ? label->parts[0].name : NULL;
    if (!name)
        return (struct allocation_naming){.call = call};
    if (name->kind != FIELD_MEMBER)
        return (struct allocation_naming){call, name->text, .is_buffer = !name->nodes_of};
    const struct data_type *object = label->object ?: name->leaf.holder;
    return (struct allocation_naming){call, names_of_type(names, object), .object = object,
                                      .is_buffer = label->indexed};
}

/* The block that is freed, or else the one that is returned. */
static bool block_of_call(const struct code_site *call, struct affine *block) {
    const struct function *function = call->routine->function;
    const char *callee =
        callee_of(call->module, &function->instructions.items[call->instruction]).name;
    g_autofree char *plain = callee ? g_strndup(callee, strcspn(callee, "@")) : NULL;
    bool is_known = plain && frees(plain)
                        ? values_register(call->routine->values, call->instruction,
                                          function->arch->arguments[0], block)
                        : call->instruction + 1 < (int32_t)function->instructions.count &&
                              values_register(call->routine->values, call->instruction + 1,
                                              function->arch->result, block);
    return is_known && block->count;
}

/* A block is named as the accesses to it beside the call are. A container's name says most. */
static const struct label *label_of_block(struct sites *sites, const struct code_site *call) {
    const struct function *function = call->routine->function;
    struct affine block, address;
    if (!block_of_call(call, &block))
        return NULL;
    struct flow_query query = {
        call->routine,
        sites_names(sites),
        MIN(call->instruction + 1, (int32_t)function->instructions.count - 1),
        {.size = 1},
        true,
        0};
    const struct label *best = flow_name(&query, &block).label;
    for (int32_t i = MAX(call->instruction - INSTRUCTIONS_AROUND, 0);
         i < MIN(call->instruction + INSTRUCTIONS_AROUND, (int32_t)function->instructions.count);
         i++) {
        const struct instruction *access = &function->instructions.items[i];
        if (!access->memory.access || !values_address(call->routine->values, i, &address) ||
            !affine_same_terms(&address, &block))
            continue;
        const struct label *label = sites_named(sites, call->module, access->address)->label;
        if (label && (!best || label->parts[0].name->nodes_of || (best->weak && !label->weak)))
            best = label;
    }
    return best;
}

static const struct label *label_of_container(struct sites *sites, const struct code_site *call,
                                              const struct caller_chain *chain, int next) {
    struct code_site within = *call;
    within.shape = (struct access_shape){.size = WORD_SIZE};
    within.label = NULL;
    within.in_library = true;
    within.uses.count = 0;
    arguments_of_container(call->routine, &within.uses);
    struct caller_chain rest = {.count = chain->count - next};
    for (int i = 0; i < rest.count; i++)
        rest.modules[i] = chain->modules[next + i], rest.returns[i] = chain->returns[next + i];
    return sites_ask_callers(sites, &within, &rest).label;
}

/* The outermost library function that was inlined around an address. */
static bool inlined_library_call(Dwarf_Die scope, uint64_t address, Dwarf_Die *found) {
    for (int depth = 0; depth < NESTING_MAX && dwarf_child(&scope, found) == 0; depth++) {
        while (dwarf_haspc(found, address) != 1)
            if (dwarf_siblingof(found, found) != 0)
                return false;
        g_autofree char *file =
            dwarf_tag(found) == DW_TAG_inlined_subroutine ? die_file(found, DW_AT_decl_file) : NULL;
        if (file && path_is_library(file))
            return true;
        scope = *found;
    }
    return false;
}

/* An inlined method allocates for the container that the rest of it uses, if that is just one. */
static const struct label *label_of_inlined(struct sites *sites, const struct code_site *call) {
    const struct function *function = call->routine->function;
    const struct label *found = NULL;
    Dwarf_Die method;
    if (!call->routine->die.addr ||
        !inlined_library_call(call->routine->die, call->address, &method))
        return NULL;
    for (int32_t i = MAX(call->instruction - INSTRUCTIONS_AROUND, 0);
         i < MIN(call->instruction + INSTRUCTIONS_AROUND, (int32_t)function->instructions.count);
         i++) {
        const struct instruction *access = &function->instructions.items[i];
        const struct label *label =
            access->memory.access && dwarf_haspc(&method, access->address) == 1
                ? sites_named(sites, call->module, access->address)->label
                : NULL;
        const struct name *name = label ? label->parts[0].name : NULL;
        if (!name || !(name->nodes_of || name->leaf.storage == STORAGE_ARRAY ||
                       name->leaf.storage == STORAGE_NODES))
            continue;
        label = names_label_behind(sites_names(sites), name);
        if (found && found->parts[0].name != label->parts[0].name)
            return NULL;
        found = label;
    }
    return found;
}

/* A function that ends by jumping to the allocator has no frame. */
static const struct code_site *past_tail_call(struct sites *sites, const struct code_site *call) {
    struct callee callee =
        callee_of(call->module, &call->routine->function->instructions.items[call->instruction]);
    struct routine *entered = callee.address && !(callee.name && is_allocator_function(callee.name))
                                  ? routine_at(call->module, callee.address)
                                  : NULL;
    const struct instruction *jump = NULL;
    for (size_t i = 0; entered && i < entered->function->instructions.count; i++) {
        const struct instruction *each = &entered->function->instructions.items[i];
        const char *name = each->operation == OP_JUMP ? callee_of(call->module, each).name : NULL;
        if (name && is_allocator_function(name) && jump)
            return call;
        jump = name && is_allocator_function(name) ? each : jump;
    }
    return jump ? sites_get(sites, call->module, jump->address) : call;
}

static bool is_users(const struct code_site *call) {
    g_autofree char *file =
        call->routine->die.addr ? die_file(&call->routine->die, DW_AT_decl_file) : NULL;
    return !module_is_system(call->module) && !path_is_library(file);
}

/* Whether its function hands the block on to its own caller, as xmalloc does. */
static bool is_wrapper(const struct code_site *call) {
    const struct function *function = call->routine->function;
    struct affine block, result;
    if (!block_of_call(call, &block))
        return false;
    bool passes = values_symbol(call->routine->values, block.terms[0].symbol).kind == SYMBOL_ENTRY;
    for (int32_t i = 0; i < (int32_t)function->instructions.count && !passes; i++)
        passes = function->instructions.items[i].operation == OP_RETURN &&
                 values_register(call->routine->values, i, function->arch->result, &result) &&
                 affine_same_terms(&result, &block);
    return passes;
}

/* Returns whether the callers need not be asked. */
static bool ask(struct sites *sites, const struct code_site *call, const struct caller_chain *chain,
                int next, const struct label **label) {
    const struct label *own =
        label_of_container(sites, call, chain, next) ?: label_of_block(sites, call);
    if (!own || own->weak)
        own = label_of_inlined(sites, call) ?: own;
    *label = own && (!*label || (*label)->weak) ? own : *label;
    return is_users(call) && ((*label && !(*label)->weak) || !is_wrapper(call));
}

struct allocation_naming allocation_name(struct sites *sites, const struct caller_chain *chain) {
    struct allocation_naming naming = {0};
    const struct label *label = NULL;
    bool is_settled = false;
    for (int i = 0; i < chain->count && !is_settled; i++) {
        const struct code_site *call = sites_call(sites, chain->modules[i], chain->returns[i]);
        if (!call || call->instruction == NONE)
            break;
        const struct code_site *jump = i ? call : past_tail_call(sites, call);
        is_settled =
            jump != call && jump->instruction != NONE && ask(sites, jump, chain, i, &label);
        naming.call = is_settled ? jump : call;
        is_settled = is_settled || ask(sites, call, chain, i + 1, &label);
    }
    naming = allocation_of_label(sites_names(sites), label, naming.call);
    naming.is_users = naming.call && is_users(naming.call);
    return naming;
}
