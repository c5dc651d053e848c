#include "analyzer/naming/calls.h"

enum { STUB_INSTRUCTIONS_MAX = 3, CALLEE_BYTES_MAX = 2048, CALLS_FOLLOWED_MAX = 1 };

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

static struct call_effect effect_at(struct module_files *module, uint64_t start, int depth);

static struct call_effect read_effect(struct module_files *module, uint64_t start, int depth) {
    struct call_effect unknown = {false, convention.clobbered}, effect = {true, 0};
    struct range range;
    if (!binary_function(module->code, start, &range) || range.start != start ||
        range.end - start > CALLEE_BYTES_MAX)
        return unknown;
    struct instruction next;
    for (uint64_t at = start;
         at < range.end && (effect.never_returns || effect.clobbers != unknown.clobbers);
         at += next.length) {
        if (!decode_at(module, at, &next))
            return unknown;
        bool jumps = next.operation == OP_JUMP || next.operation == OP_BRANCH;
        bool leaves =
            jumps && !(next.has_immediate && range_holds(range, (uint64_t)next.immediate));
        effect.never_returns &= !leaves && next.operation != OP_RETURN;
        if (!leaves && next.operation != OP_CALL)
            effect.clobbers |= next.writes & convention.clobbered;
        else if (next.has_immediate && depth < CALLS_FOLLOWED_MAX &&
                 effect.clobbers != unknown.clobbers)
            effect.clobbers |= effect_at(module, (uint64_t)next.immediate, depth + 1).clobbers;
        else
            effect.clobbers = unknown.clobbers;
    }
    return effect;
}

static struct call_effect effect_at(struct module_files *module, uint64_t start, int depth) {
    if (!module->call_effects)
        module->call_effects = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const struct call_effect *known =
        g_hash_table_lookup(module->call_effects, GSIZE_TO_POINTER(start));
    struct call_effect effect = known ? *known : read_effect(module, start, depth);
    if (!known)
        g_hash_table_insert(module->call_effects, GSIZE_TO_POINTER(start),
                            g_memdup2(&effect, sizeof effect));
    return effect;
}

struct call_effect call_effect_of(void *module, const struct instruction *call) {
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
    return callee.address && !is_fatal ? effect_at(module, callee.address, 0)
                                       : (struct call_effect){is_fatal, convention.clobbered};
}
