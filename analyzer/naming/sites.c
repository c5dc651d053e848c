#include "analyzer/naming/sites.h"

#include "analyzer/naming/calls.h"
#include "analyzer/naming/pointers.h"

struct sites {
    struct names *names;
    GHashTable *all;
};

const char *gap_reason(enum gap gap) {
    static const char *const reasons[GAP_COUNT] = {
        "type not found",
        "spills on the stack",
        "constants and linker tables",
        "no debug information",
        "binary not found",
        "JIT code",
        "kernel",
    };
    return reasons[gap];
}

static guint site_hash(const void *key) {
    const struct code_site *site = key;
    return (guint)(site->address * 31 + GPOINTER_TO_SIZE(site->module));
}

static gboolean site_equal(const void *a, const void *b) {
    const struct code_site *left = a, *right = b;
    return left->module == right->module && left->address == right->address;
}

struct sites *sites_new(void) {
    struct sites *sites = g_new(struct sites, 1);
    sites->names = names_new();
    sites->all = g_hash_table_new_full(site_hash, site_equal, g_free, NULL);
    return sites;
}

void sites_free(struct sites *sites) {
    g_hash_table_unref(sites->all);
    names_free(sites->names);
    g_free(sites);
}

struct names *sites_names(const struct sites *sites) {
    return sites->names;
}

struct code_site *sites_get(struct sites *sites, struct module_files *module, uint64_t address) {
    struct code_site key = {.module = module, .address = address, .instruction = NONE};
    struct code_site *site = g_hash_table_lookup(sites->all, &key);
    if (site)
        return site;
    site = g_memdup2(&key, sizeof key);
    site->routine = module ? routine_at(module, address) : NULL;
    if (site->routine)
        site->instruction = function_index_at(site->routine->function, address);
    g_hash_table_add(sites->all, site);
    return site;
}

enum gap gap_of_module(struct module_files *module) {
    if (!module || (module_is_anonymous(module) && strcmp(module->identity.path, "[vdso]") != 0))
        return GAP_JIT;
    if (!module_is_anonymous(module) && !module_code(module))
        return GAP_NO_BINARY;
    return GAP_NO_DEBUG_INFO;
}

static void name_site(struct sites *sites, struct code_site *site) {
    struct affine address;
    site->gap = gap_of_module(site->module);
    if (site->instruction == NONE ||
        !values_address(site->routine->values, site->instruction, &address))
        return;
    site->shape = access_shape_of(&site->routine->function->instructions.items[site->instruction]);
    struct flow_query query = {site->routine, sites->names, site->instruction,
                               site->shape,   false,        0};
    bool repeats =
        site->routine->function->instructions.items[site->instruction].operation == OP_REPEAT;
    site->label = repeats ? flow_name_range(&query, &address) : flow_name(&query, &address).label;
    bool on_stack = values_on_stack(site->routine->values, &address);
    if (!site->label && on_stack && address.count == 1)
        site->label = pointer_spilled(&query);
    if (!site->label || site->label->weak)
        arguments_find(site->routine, &address, repeats, &site->uses);
    if (!site->label && !on_stack && !affine_factor(&address, IMAGE_SYMBOL))
        arguments_of_container(site->routine, &site->uses);
    g_autofree char *file = site->uses.count && site->routine->die.addr
                                ? die_file(&site->routine->die, DW_AT_decl_file)
                                : NULL;
    site->in_library =
        !site->routine->die.addr || module_is_system(site->module) || path_is_library(file);
    if (on_stack)
        site->gap = GAP_STACK;
    else if (site->routine->die.addr)
        site->gap = affine_factor(&address, IMAGE_SYMBOL) ? GAP_CONSTANTS : GAP_UNTYPED;
}

const struct code_site *sites_named(struct sites *sites, struct module_files *module,
                                    uint64_t address) {
    struct code_site *site = sites_get(sites, module, address);
    if (!site->named)
        name_site(sites, site);
    site->named = true;
    return site;
}

const struct code_site *sites_call(struct sites *sites, struct module_files *module,
                                   uint64_t return_address) {
    struct routine *routine = module ? routine_at(module, return_address - 1) : NULL;
    int32_t index = routine ? function_index_before(routine->function, return_address) : NONE;
    const struct instruction *call =
        index == NONE ? NULL : &routine->function->instructions.items[index];
    return call && call->operation == OP_CALL ? sites_get(sites, module, call->address) : NULL;
}

/* The function that a call enters, if that can be told. An imported name that is no plain function
 * of `likely` is chosen at load time, as memcpy is. */
static struct routine *entered_by(struct module_files *module, const struct instruction *call,
                                  struct module_files *likely) {
    struct callee callee = callee_of(module, call);
    if (callee.address)
        return callee.name ? routine_at(module, callee.address) : NULL;
    const struct elf_symbol *symbol =
        callee.name ? symbols_function(module_symbols(likely), callee.name) : NULL;
    return symbol ? routine_at(likely, symbol->range.start) : NULL;
}

/* The one jump by which `from` can go on into `to`, or NONE. */
static int32_t tail_jump(struct routine *from, struct routine *to) {
    int32_t found = NONE;
    for (int32_t i = 0; i < (int32_t)from->function->instructions.count; i++) {
        const struct instruction *jump = &from->function->instructions.items[i];
        if ((jump->operation != OP_JUMP && jump->operation != OP_BRANCH) ||
            (jump->has_immediate &&
             function_index_at(from->function, (uint64_t)jump->immediate) != NONE))
            continue;
        struct callee callee = callee_of(from->module, jump);
        struct routine *entered = entered_by(from->module, jump, to->module);
        if (entered ? entered != to : !callee.name)
            continue;
        if (found != NONE)
            return NONE;
        found = i;
    }
    return found;
}

struct caller_naming sites_ask_callers(struct sites *sites, const struct code_site *site,
                                       const struct caller_chain *chain) {
    struct caller_naming best = {0};
    struct argument_uses uses = site->uses, outer;
    struct routine *callee = site->routine;
    for (int next = 0; next < chain->count && uses.count; uses = outer) {
        const struct code_site *call =
            sites_call(sites, chain->modules[next], chain->returns[next]);
        if (!call)
            break;
        const struct instruction *instruction =
            &call->routine->function->instructions.items[call->instruction];
        /* A function that left by a jump has no frame, but it has had its say on the arguments. */
        struct routine *entered = entered_by(call->module, instruction, callee->module);
        if (entered && entered != callee) {
            int32_t jump = tail_jump(entered, callee);
            if (jump == NONE)
                break;
            call = sites_get(sites, entered->module,
                             entered->function->instructions.items[jump].address);
        } else {
            next++;
        }
        if (call->instruction == NONE || (entered && entered != callee && call->routine != entered))
            break;
        struct flow_query query = {call->routine, sites->names,     call->instruction,
                                   site->shape,   site->in_library, 0};
        const struct label *label = arguments_name(&query, &uses, &outer);
        if (label && (!label->weak || (!best.label && !site->label)))
            best = (struct caller_naming){label, call};
        if (label && !label->weak)
            break;
        callee = call->routine;
    }
    return best;
}
