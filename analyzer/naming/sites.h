/* Names what one instruction accesses, from its own function and from its callers. */
#pragma once
#include "analyzer/naming/arguments.h"

/* Why an access has no name. */
enum gap {
    GAP_UNTYPED,
    GAP_STACK,
    GAP_CONSTANTS,
    GAP_NO_DEBUG_INFO,
    GAP_NO_BINARY,
    GAP_JIT,
    GAP_KERNEL,
    GAP_FOLDED,
    GAP_COUNT,
};

const char *gap_reason(enum gap gap);
/* The gap of an instruction there that has no debug information. The module may be NULL. */
enum gap gap_of_module(struct module_files *module);

struct code_site {
    struct module_files *module; /* NULL if nothing was mapped there */
    uint64_t address;            /* as linked */
    struct routine *routine;     /* or NULL */
    int32_t instruction;         /* in the routine, or NONE */

    bool named; /* the rest has been worked out */
    struct access_shape shape;
    const struct label *label; /* or NULL */
    enum gap gap;
    bool in_library;
    struct argument_uses uses; /* none, unless a caller may know better */
};

struct sites;

struct sites *sites_new(void);
void sites_free(struct sites *sites);
struct names *sites_names(const struct sites *sites);

struct code_site *sites_get(struct sites *sites, struct module_files *module, uint64_t address);
/* The same, with its name. */
const struct code_site *sites_named(struct sites *sites, struct module_files *module,
                                    uint64_t address);

/* Return addresses as linked, innermost first. */
struct caller_chain {
    int count;
    struct module_files *modules[CALLERS_MAX];
    uint64_t returns[CALLERS_MAX];
};

/* The call that returns to an address; NULL if there is none. */
const struct code_site *sites_call(struct sites *sites, struct module_files *module,
                                   uint64_t return_address);

struct caller_naming {
    const struct label *label; /* NULL if the callers know no better */
    const struct code_site *call;
};

struct caller_naming sites_ask_callers(struct sites *sites, const struct code_site *site,
                                       const struct caller_chain *chain);
