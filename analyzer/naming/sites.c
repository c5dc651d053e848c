#include "analyzer/naming/sites.h"

#include "analyzer/naming/pointers.h"
#include "analyzer/naming/tail_calls.h"

/* Calls and tail jumps. */
enum { STEPS_MAX = 3 * CALLERS_MAX };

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
        "identical functions folded",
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

/* `routine` is the site's, or a view of that. */
static const struct label *name_in(struct sites *sites, const struct code_site *site,
                                   struct routine *routine) {
    struct flow_query query = {routine, sites->names, site->instruction, site->shape, false, 0};
    struct affine address;
    if (!values_address(routine->values, site->instruction, &address))
        return NULL;
    const struct label *label =
        routine->function->instructions.items[site->instruction].operation == OP_REPEAT
            ? flow_name_range(&query, &address)
            : flow_name(&query, &address).label;
    bool is_slot = address.count == 1 && values_on_stack(routine->values, &address);
    return !label && is_slot ? pointer_spilled(&query) : label;
}

/* Without a caller to say which function ran, all that were folded into the code must agree. */
static const struct label *name_in_every_view(struct sites *sites, const struct code_site *site) {
    const GPtrArray *views = site->routine->views;
    const struct label *label = name_in(sites, site, views->pdata[0]);
    for (guint i = 1; label && i < views->len; i++) {
        const struct label *other = name_in(sites, site, views->pdata[i]);
        if (!other || other->count != label->count || other->parts[0].name != label->parts[0].name)
            return NULL;
    }
    return label;
}

static void name_site(struct sites *sites, struct code_site *site) {
    struct affine address;
    site->gap = gap_of_module(site->module);
    if (site->instruction == NONE ||
        !values_address(site->routine->values, site->instruction, &address))
        return;
    site->shape = access_shape_of(&site->routine->function->instructions.items[site->instruction]);
    bool repeats =
        site->routine->function->instructions.items[site->instruction].operation == OP_REPEAT;
    site->label = site->routine->views ? name_in_every_view(sites, site)
                                       : name_in(sites, site, site->routine);
    bool on_stack = values_on_stack(site->routine->values, &address);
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
        site->gap = affine_factor(&address, IMAGE_SYMBOL) ? GAP_CONSTANTS
                    : site->routine->views                ? GAP_FOLDED
                                                          : GAP_UNTYPED;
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

/* The call at a place in the chain; in folded code, as the function that the next call names. */
static bool find_call(struct sites *sites, const struct caller_chain *chain, int place,
                      struct way *way) {
    const struct code_site *call =
        place < chain->count ? sites_call(sites, chain->modules[place], chain->returns[place])
                             : NULL;
    if (!call || call->instruction == NONE)
        return false;
    struct way outer;
    *way = (struct way){call->routine, call->instruction};
    if (way->routine->views && find_call(sites, chain, place + 1, &outer))
        way->routine = routine_as_called(way->routine, outer.routine, outer.instruction);
    return true;
}

static struct code_site *site_of_way(struct sites *sites, struct way way) {
    return sites_get(sites, way.routine->module,
                     way.routine->function->instructions.items[way.instruction].address);
}

/* `query` is of the call on the stack. Where there are several ways, they must agree. */
static const struct label *name_by_ways(struct flow_query query, const struct ways *ways,
                                        const struct argument_uses *uses,
                                        struct argument_uses *outer) {
    struct way call = {query.routine, query.instruction};
    const struct label *common = NULL;
    for (const struct way *way = ways->items; way < ways->items + ways->count; way++) {
        query.routine = routine_as_called(way->routine, call.routine, call.instruction);
        query.instruction = way->instruction;
        const struct label *label = arguments_name(&query, uses, outer);
        if (!label || (common && label->parts[0].name != common->parts[0].name))
            return NULL;
        common = common ?: label;
    }
    return common;
}

static void take_if_better(struct caller_naming *best, const struct code_site *site,
                           struct caller_naming naming) {
    if (naming.label && (!naming.label->weak || (!best->label && !site->label)))
        *best = naming;
}

struct caller_naming sites_ask_callers(struct sites *sites, const struct code_site *site,
                                       const struct caller_chain *chain) {
    struct caller_naming best = {0};
    struct argument_uses uses = site->uses, outer;
    struct routine *callee = site->routine;
    struct way call;
    struct ways ways;
    for (int next = 0, step = 0;
         uses.count && step < STEPS_MAX && find_call(sites, chain, next, &call);
         uses = outer, step++) {
        struct flow_query query = {call.routine, sites->names,     call.instruction,
                                   site->shape,  site->in_library, 0};
        tail_calls_find(&query, callee, &ways);
        if (!ways.count)
            break;
        struct way way = ways.items[0];
        const struct code_site *from = site_of_way(sites, ways.count == 1 ? way : call);
        struct routine *meant = step || ways.count > 1
                                    ? callee
                                    : routine_as_called(callee, way.routine, way.instruction);
        if (meant != callee)
            take_if_better(&best, site, (struct caller_naming){name_in(sites, site, meant), from});
        if (!best.label || best.label->weak)
            take_if_better(&best, site,
                           (struct caller_naming){name_by_ways(query, &ways, &uses, &outer), from});
        if ((best.label && !best.label->weak) || ways.count > 1 || !from->routine)
            break;
        next += way.routine == call.routine && way.instruction == call.instruction;
        callee = from->routine;
    }
    return best;
}
