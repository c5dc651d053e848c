#include "probe/live/unwind.h"

#include <dwarf.h>

enum { RULES_MAX = 1 << 16 };

/* Offsets are from the canonical frame address, which is the caller's stack pointer. */
struct rule {
    uint64_t address;
    bool known, has_no_caller;
    bool returns_by_link; /* the return address is still in its register */
    uint8_t base;
    int32_t base_offset, return_offset;
    int32_t saved_at[GENERAL_REGISTERS]; /* 0 for one that is still in its register */
};

struct unwinder {
    struct binary *binary;
    GHashTable *rules;
};

struct frame frame_at(uint64_t ip, const struct registers *registers, struct perf_bytes stack) {
    return (struct frame){
        .ip = ip,
        .registers = *registers,
        .stack_address = registers->arch ? registers->values[registers->arch->stack_pointer] : 0,
        .stack = stack};
}

struct unwinder *unwinder_new(struct binary *binary) {
    struct unwinder *unwinder = g_new(struct unwinder, 1);
    unwinder->binary = binary;
    unwinder->rules = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder) {
    g_hash_table_unref(unwinder->rules);
    g_free(unwinder);
}

enum saved { SAVED_NOWHERE, SAVED_IN_PLACE, SAVED_ON_STACK, SAVED_OTHERWISE };

static enum saved find_saved(Dwarf_Frame *frame, int number, int32_t *offset) {
    Dwarf_Op space[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, space, &ops, &count) != 0)
        return SAVED_OTHERWISE;
    if (count == 0)
        return ops ? SAVED_NOWHERE : SAVED_IN_PLACE;
    if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst)
        return SAVED_OTHERWISE;
    *offset = (int32_t)ops[1].number;
    return SAVED_ON_STACK;
}

static bool read_rule(const struct architecture *arch, Dwarf_Frame *frame, struct rule *rule) {
    Dwarf_Op *ops;
    size_t count;
    enum saved returns = find_saved(frame, arch->return_address, &rule->return_offset);
    rule->has_no_caller = returns == SAVED_NOWHERE;
    rule->returns_by_link = returns == SAVED_IN_PLACE && arch->link != NONE;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_bregx ||
        ops->number >= (unsigned)arch->general_registers)
        return false;
    rule->base = ops->number;
    rule->base_offset = (int32_t)ops->number2;
    for (int number = 0; number < arch->general_registers; number++)
        if (number != arch->stack_pointer && !(arch->clobbered & register_bit(number)) &&
            find_saved(frame, number, &rule->saved_at[number]) == SAVED_OTHERWISE &&
            number == arch->frame_pointer)
            return false;
    return returns == SAVED_ON_STACK || rule->returns_by_link;
}

static const struct rule *rule_at(struct unwinder *unwinder, uint64_t address) {
    struct rule *rule = g_hash_table_lookup(unwinder->rules, &address);
    if (rule)
        return rule;
    if (g_hash_table_size(unwinder->rules) == RULES_MAX)
        g_hash_table_remove_all(unwinder->rules);
    rule = g_new0(struct rule, 1);
    rule->address = address;
    Dwarf_CFI *cfi = binary_cfi(unwinder->binary);
    Dwarf_Frame *frame;
    if (cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0) {
        rule->known = read_rule(binary_architecture(unwinder->binary), frame, rule);
        free(frame);
    }
    g_hash_table_add(unwinder->rules, rule);
    return rule;
}

bool frame_read_stack(const struct frame *frame, uint64_t address, uint64_t *value) {
    uint64_t offset = address - frame->stack_address;
    if (frame->stack.size < sizeof *value || offset > frame->stack.size - sizeof *value)
        return false;
    memcpy(value, frame->stack.data + offset, sizeof *value);
    return true;
}

bool unwinder_step(struct unwinder *unwinder, uint64_t bias, struct frame *frame) {
    /* A call may be its function's last instruction, so look up the call itself. */
    const struct rule *rule = rule_at(unwinder, frame->ip - bias - frame->is_caller);
    const struct architecture *arch = binary_architecture(unwinder->binary);
    uint64_t *values = frame->registers.values;
    bool base_is_right =
        !frame->is_caller || rule->base == arch->stack_pointer || rule->base == arch->frame_pointer;
    if (!rule->known || !base_is_right)
        return false;
    uint64_t caller_stack = values[rule->base] + rule->base_offset;
    if (rule->returns_by_link && !frame->is_caller)
        frame->ip = values[arch->link];
    else if (rule->returns_by_link || caller_stack <= values[arch->stack_pointer] ||
             !frame_read_stack(frame, caller_stack + rule->return_offset, &frame->ip))
        return false;
    frame->ip &= arch->address_bits;
    /* In an epilogue a slot lies below the copy, and its register has been restored already. */
    for (int number = 0; number < arch->general_registers; number++)
        if (rule->saved_at[number])
            frame_read_stack(frame, caller_stack + rule->saved_at[number], &values[number]);
    values[arch->stack_pointer] = caller_stack;
    frame->is_caller = true;
    return true;
}

bool unwinder_is_at_start(struct unwinder *unwinder, uint64_t bias, const struct frame *frame) {
    return rule_at(unwinder, frame->ip - bias - frame->is_caller)->has_no_caller;
}
