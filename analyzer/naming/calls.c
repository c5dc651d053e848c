#include "analyzer/naming/calls.h"

enum { STUB_INSTRUCTIONS_MAX = 3, FATAL_FUNCTION_BYTES_MAX = 2048 };

static bool decode_at(struct module_files *module, uint64_t address, struct instruction *decoded) {
    size_t available;
    const uint8_t *bytes = binary_bytes(module->code, address, &available);
    return bytes && instruction_decode(bytes, available, address, decoded);
}

static const struct symbol *slot_of(struct module_files *module, const struct instruction *jump) {
    return jump->memory.access && jump->memory.in_image
               ? ranges_find(module_symbols(module)->slots, (uint64_t)jump->memory.displacement)
               : NULL;
}

struct callee callee_of(struct module_files *module, const struct instruction *call) {
    GArray *functions = module_symbols(module)->functions;
    const struct symbol *slot = slot_of(module, call);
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
    const struct symbol *symbol = callee.address ? ranges_find(functions, callee.address) : NULL;
    if (symbol)
        callee.name = symbol->name;
    return callee;
}

static bool has_no_way_out(struct module_files *module, uint64_t start) {
    struct range range;
    if (!binary_function(module->code, start, &range) || range.start != start ||
        range.end - start > FATAL_FUNCTION_BYTES_MAX)
        return false;
    struct instruction instruction;
    for (uint64_t at = start; at < range.end; at += instruction.length) {
        if (!decode_at(module, at, &instruction) || instruction.operation == OP_RETURN)
            return false;
        if ((instruction.operation == OP_JUMP || instruction.operation == OP_BRANCH) &&
            !(instruction.has_immediate && range_holds(range, (uint64_t)instruction.immediate)))
            return false;
    }
    return true;
}

bool call_never_returns(void *context, const struct instruction *call) {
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
    struct module_files *module = context;
    struct callee callee = callee_of(module, call);
    if (callee.name && (g_strv_contains(fatal, callee.name) ||
                        (g_str_has_prefix(callee.name, "_ZSt") && strstr(callee.name, "__throw_"))))
        return true;
    if (!callee.address)
        return false;
    if (!module->fatal_calls)
        module->fatal_calls = g_hash_table_new(NULL, NULL);
    void *key = GSIZE_TO_POINTER(callee.address), *known;
    if (!g_hash_table_lookup_extended(module->fatal_calls, key, NULL, &known)) {
        known = GINT_TO_POINTER(has_no_way_out(module, callee.address));
        g_hash_table_insert(module->fatal_calls, key, known);
    }
    return known != NULL;
}
