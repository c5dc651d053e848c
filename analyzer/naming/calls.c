#include "analyzer/naming/calls.h"

#include "core/code/call_effects.h"

enum { STUB_INSTRUCTIONS_MAX = 3 };

static bool decode_at(struct module_files *module, uint64_t address, struct instruction *decoded) {
    size_t available;
    const uint8_t *bytes = binary_bytes(module->code, address, &available);
    return bytes && instruction_decode(bytes, available, address, decoded);
}

static const struct elf_symbol *slot_of(struct module_files *module,
                                        const struct instruction *jump) {
    return jump->memory.access && jump->memory.in_image
               ? ranges_find(module_symbols(module)->slots, (uint64_t)jump->memory.displacement)
               : NULL;
}

struct callee callee_of(struct module_files *module, const struct instruction *call) {
    GArray *functions = module_symbols(module)->functions;
    const struct elf_symbol *slot = slot_of(module, call);
    struct callee callee = {call->has_immediate ? (uint64_t)call->immediate : 0, NULL};
    struct instruction stub;
    uint64_t at = callee.address;
    for (int i = 0; at && i < STUB_INSTRUCTIONS_MAX && decode_at(module, at, &stub); i++) {
        at = stub.operation == OP_NOP || stub.source == OPERAND_IMMEDIATE ? at + stub.length : 0;
        if (stub.operation == OP_JUMP && !ranges_find(functions, callee.address))
            slot = slot_of(module, &stub);
    }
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

bool register_is_argument(int reg) {
    for (int i = 0; i < convention.argument_count; i++)
        if (convention.arguments[i] == reg)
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
               : (struct call_effect){is_fatal, convention.clobbered};
}
