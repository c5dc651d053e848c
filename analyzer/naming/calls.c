#include "analyzer/naming/calls.h"

#include "core/code/call_effects.h"
#include "core/code/image_addresses.h"

enum { STUB_INSTRUCTIONS_MAX = 6 };

static const struct elf_symbol *slot_of(struct module_files *module,
                                        const struct instruction *jump) {
    return jump->memory.in_image
               ? ranges_find(module_symbols(module)->slots, (uint64_t)jump->memory.displacement)
               : NULL;
}

/* The slot that the code at an address jumps through, if it does nothing else that shows. */
static const struct elf_symbol *slot_of_stub(struct module_files *module, uint64_t at) {
    const struct architecture *arch = binary_architecture(module->code);
    struct image_addresses known = {0};
    struct instruction stub;
    for (int i = 0; i < STUB_INSTRUCTIONS_MAX && binary_decode(module->code, at, &stub); i++) {
        stub = image_addresses_follow(&known, arch, stub);
        if (stub.operation == OP_JUMP)
            return slot_of(module, &stub);
        bool prepares = (stub.operation == OP_MOVE || stub.operation == OP_ADDRESS) &&
                        (stub.source == OPERAND_IMMEDIATE || stub.memory.in_image) &&
                        stub.destination >= 0 && !register_is_argument(arch, stub.destination);
        if (stub.operation != OP_NOP && !prepares)
            break;
        at += stub.length;
    }
    return NULL;
}

struct callee callee_of(struct module_files *module, const struct instruction *call) {
    GArray *functions = module_symbols(module)->functions;
    struct callee callee = {call->has_immediate ? (uint64_t)call->immediate : 0, NULL};
    const struct elf_symbol *slot = callee.address && !ranges_find(functions, callee.address)
                                        ? slot_of_stub(module, callee.address)
                                        : slot_of(module, call);
    if (slot)
        callee = (struct callee){slot->name ? 0 : slot->addend, slot->name};
    const struct elf_symbol *symbol =
        callee.address ? ranges_find(functions, callee.address) : NULL;
    if (symbol)
        callee.name = symbol->name;
    return callee;
}

guint callee_hash(const void *key) {
    const struct callee *function = key;
    return function->address ? g_int64_hash(&function->address) : g_str_hash(function->name);
}

gboolean callee_equal(const void *a, const void *b) {
    const struct callee *left = a, *right = b;
    return left->address == right->address &&
           (left->address || strcmp(left->name, right->name) == 0);
}

bool register_is_argument(const struct architecture *arch, int reg) {
    for (int i = 0; i < arch->argument_count; i++)
        if (arch->arguments[i] == reg)
            return true;
    return false;
}

struct call_effect call_effect_of(void *context, const struct instruction *call) {
    struct module_files *module = context;
    static const char *const fatal[] = {"abort",
                                        "exit",
                                        "_exit",
                                        "__assert_fail",
                                        "__stack_chk_fail",
                                        "longjmp",
                                        "__longjmp_chk",
                                        "siglongjmp",
                                        "pthread_exit",
                                        "__cxa_throw",
                                        "__cxa_rethrow",
                                        "_Unwind_Resume",
                                        "_ZSt9terminatev",
                                        NULL};
    struct callee callee = callee_of(module, call);
    bool is_fatal =
        callee.name && (g_strv_contains(fatal, callee.name) ||
                        (g_str_has_prefix(callee.name, "_ZSt") && strstr(callee.name, "__throw_")));
    return callee.address && !is_fatal
               ? call_effect_at(module->code, &module->call_effects, callee.address)
               : (struct call_effect){is_fatal, binary_architecture(module->code)->clobbered};
}
