#include "probe/sources/sim/model/table.h"

#include <stdlib.h>
#include <string.h>

enum { MIN_CAPACITY = 8 };

void *sim_allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

void *sim_enlarge(void *items, size_t count, size_t capacity, size_t size) {
    void *larger = sim_allocate(capacity, size);
    if (count)
        memcpy(larger, items, count * size);
    free(items);
    return larger;
}

static void rebuild(struct sim_table *table) {
    struct sim_table fresh = {.capacity = MIN_CAPACITY};
    SIM_TABLE_EACH(entry, table) {
        fresh.taken++;
    }
    while (fresh.capacity < 3 * fresh.taken)
        fresh.capacity *= 2;
    fresh.entries = sim_allocate(fresh.capacity, sizeof *fresh.entries);
    SIM_TABLE_EACH(entry, table) {
        *sim_table_entry(&fresh, entry->key) = *entry;
    }
    free(table->entries);
    *table = fresh;
}

void sim_table_set(struct sim_table *table, uint64_t key, void *value) {
    if (2 * table->taken >= table->capacity)
        rebuild(table);
    struct sim_table_entry *entry = sim_table_entry(table, key);
    table->taken += !entry->key;
    *entry = (struct sim_table_entry){key, value};
}

void sim_table_clear(struct sim_table *table) {
    free(table->entries);
    *table = (struct sim_table){0};
}

void sim_table_free_all(struct sim_table *table) {
    SIM_TABLE_EACH(entry, table) {
        free(entry->value);
    }
    sim_table_clear(table);
}
