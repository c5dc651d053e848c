#include "core/code/graph.h"

enum { LOOK_BACK = 8, STRAY_ENTRIES = 4 };

struct table {
    int32_t jump;
    uint64_t address;
    bool relative; /* 32-bit offsets from the table, as position-independent code has */
};

/* The compiler may load the table's address long before the jump, as when it hoists it out of a
 * loop. A register that also held something else in between yields no valid entry. */
static uint64_t address_loaded_into(const struct function *function, int32_t from, int reg) {
    for (int32_t i = from - 1; i >= 0; i--) {
        const struct instruction *load = &function->instructions.items[i];
        if (load->operation == OP_ADDRESS && load->destination == reg && load->memory.in_image)
            return (uint64_t)load->memory.displacement;
    }
    return 0;
}

static bool find_table(const struct function *function, int32_t jump, struct table *table) {
    for (int32_t i = jump; i >= 0 && i > jump - LOOK_BACK; i--) {
        const struct memory_operand *entry = &function->instructions.items[i].memory;
        if (!entry->access || entry->index == NONE)
            continue;
        if (entry->size == WORD_SIZE && entry->base == NONE)
            *table = (struct table){jump, (uint64_t)entry->displacement, false};
        else if (entry->size == 4 && entry->base != NONE)
            *table = (struct table){jump, address_loaded_into(function, i, entry->base), true};
        else
            continue;
        if (!table->address && entry->scale == 1) /* unoptimised code swaps the two */
            table->address = address_loaded_into(function, i, entry->index);
        return table->address != 0;
    }
    return false;
}

/* A table ends where the next begins, or where entries stop leading to instructions. A few may
 * lead to a cold part that was not decoded. */
static void read_table(const struct function *function, const struct binary *binary,
                       const struct table *table, uint64_t limit, GArray *jumps) {
    int strays = 0;
    size_t available = 0, step = table->relative ? 4 : WORD_SIZE;
    const uint8_t *bytes = binary_bytes(binary, table->address, &available);
    for (size_t at = 0; bytes && at + step <= MIN(available, limit - table->address); at += step) {
        int32_t offset;
        uint64_t target;
        memcpy(&offset, bytes + at, sizeof offset);
        if (table->relative)
            target = table->address + offset;
        else
            memcpy(&target, bytes + at, sizeof target);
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
