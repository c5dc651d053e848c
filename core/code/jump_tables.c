#include "core/code/graph.h"

enum { LOOK_BACK = 8, BOUND_LOOK_BACK = 24, STRAY_ENTRIES = 4, COUNTED_ENTRIES_MAX = 4096 };

struct table {
    int32_t jump;
    uint64_t address;
    /* An entry, shifted, is the distance from `origin`. */
    uint64_t origin;
    uint8_t size, shift;
    bool is_signed;
    uint64_t count; /* 0 if unknown */
};

/* The compiler may load the table's address long before the jump, as when it hoists it out of a
 * loop. A register that also held something else in between yields no valid entry. */
static uint64_t address_loaded_into(const struct function *function, int32_t from, int8_t reg) {
    uint64_t offset = 0;
    for (int32_t i = from - 1; i >= 0; i--) {
        const struct instruction *load = &function->instructions.items[i];
        if (load->operation == OP_ADDRESS && load->destination == reg && load->memory.in_image)
            return (uint64_t)load->memory.displacement + offset;
        /* The rest of the way from the start of a page. */
        if (load->operation == OP_ADD && load->destination == reg && load->left >= 0 &&
            load->source == OPERAND_IMMEDIATE && function->arch->link != NONE && !offset)
            reg = load->left, offset = (uint64_t)load->immediate;
    }
    return 0;
}

/* The instruction that runs before this one: the last, or one that jumps here. Else NONE. */
static int32_t way_in(const struct function *function, int32_t to) {
    const struct instruction *all = function->instructions.items;
    if (to && all[to - 1].operation != OP_JUMP && all[to - 1].operation != OP_RETURN)
        return to - 1;
    for (int32_t i = 0; i < (int32_t)function->instructions.count; i++)
        if (all[i].operation == OP_BRANCH && (uint64_t)all[i].immediate == all[to].address)
            return i;
    return NONE;
}

/* From the comparison or the mask that keeps the index within the table. */
static uint64_t count_entries(const struct function *function, int32_t load) {
    int8_t index = function->instructions.items[load].memory.index;
    for (int32_t at = load, steps = 0;
         steps < BOUND_LOOK_BACK && (at = way_in(function, at)) != NONE; steps++) {
        const struct instruction *before = &function->instructions.items[at];
        if (before->destination != index)
            continue;
        if ((before->operation == OP_COMPARE || before->operation == OP_AND) &&
            before->source == OPERAND_IMMEDIATE)
            return (uint64_t)before->immediate < COUNTED_ENTRIES_MAX ? before->immediate + 1 : 0;
        if (before->operation != OP_MOVE || before->source < 0)
            return 0;
        index = before->source;
    }
    return 0;
}

/* Its entries count instructions from a label. Any number does, so they do not show its end. */
static bool find_narrow_table(const struct function *function, int32_t load, struct table *table) {
    const struct instruction *all = function->instructions.items;
    for (int32_t i = load + 1; i < table->jump; i++) {
        if (all[i].operation != OP_ADD || all[i].source != all[load].destination ||
            all[i].shift <= 0)
            continue;
        *table = (struct table){table->jump,
                                address_loaded_into(function, load, all[load].memory.base),
                                address_loaded_into(function, i, all[i].left),
                                (uint8_t)all[load].memory.size,
                                (uint8_t)all[i].shift,
                                all[i].is_signed,
                                count_entries(function, load)};
    }
    return table->address && table->origin && table->count;
}

/* A label whose address is taken just before the jump, or else the table itself. */
static uint64_t origin_of_offsets(const struct function *function, int32_t load,
                                  const struct table *table) {
    for (int32_t i = table->jump - 1; i >= 0 && i >= load - 1; i--) {
        const struct instruction *label = &function->instructions.items[i];
        if (label->operation == OP_ADDRESS && label->memory.in_image &&
            (uint64_t)label->memory.displacement == label->address)
            return label->address;
    }
    return table->address;
}

static bool find_table(const struct function *function, int32_t jump, struct table *table) {
    for (int32_t i = jump; i >= 0 && i > jump - LOOK_BACK; i--) {
        const struct memory_operand *entry = &function->instructions.items[i].memory;
        if (!entry->access || entry->index == NONE)
            continue;
        *table = (struct table){.jump = jump, .size = (uint8_t)entry->size, .is_signed = true};
        if (entry->size <= 4 && find_narrow_table(function, i, table))
            return true;
        if (entry->size == WORD_SIZE && entry->base == NONE)
            table->address = (uint64_t)entry->displacement;
        else if (entry->size == 4 && entry->base != NONE && !table->shift)
            table->address = address_loaded_into(function, i, entry->base);
        else
            continue;
        if (!table->address && entry->scale == 1) /* unoptimised code swaps the two */
            table->address = address_loaded_into(function, i, entry->index);
        if (entry->size == 4)
            table->origin = origin_of_offsets(function, i, table);
        return table->address != 0;
    }
    return false;
}

/* A table ends where the next begins, or where entries stop leading to instructions. A few may
 * lead to a cold part that was not decoded. */
static void read_table(const struct function *function, const struct binary *binary,
                       const struct table *table, uint64_t limit, GArray *jumps) {
    int strays = 0;
    size_t available = 0, step = table->size;
    const uint8_t *bytes = binary_bytes(binary, table->address, &available);
    available = MIN(available, table->count ? table->count * step : limit - table->address);
    for (size_t at = 0; bytes && at + step <= available; at += step) {
        uint64_t entry = 0, sign = (uint64_t)table->is_signed << (8 * step - 1);
        memcpy(&entry, bytes + at, step);
        uint64_t target = table->origin + (((entry ^ sign) - sign) << table->shift);
        struct jump jump = {table->jump, function_index_at(function, target)};
        if (jump.to != NONE) {
            g_array_append_val(jumps, jump);
            strays = 0;
        } else if (++strays > STRAY_ENTRIES) {
            break;
        }
    }
}

static int by_address(const void *a, const void *b) {
    return COMPARE(((const struct table *)a)->address, ((const struct table *)b)->address);
}

void jump_tables_read(const struct function *function, const struct binary *binary, GArray *jumps) {
    g_autoptr(GArray) tables = g_array_new(false, false, sizeof(struct table));
    for (int32_t i = 0; i < (int32_t)function->instructions.count; i++) {
        const struct instruction *jump = &function->instructions.items[i];
        struct table table;
        if (jump->operation == OP_JUMP && !jump->has_immediate && find_table(function, i, &table))
            g_array_append_val(tables, table);
    }
    g_array_sort(tables, by_address);
    uint64_t limit = UINT64_MAX, previous = UINT64_MAX;
    for (guint i = tables->len; i-- > 0;) {
        const struct table *table = &g_array_index(tables, struct table, i);
        if (table->address != previous)
            limit = previous;
        previous = table->address;
        read_table(function, binary, table, limit, jumps);
    }
}
