/* A hash table from numbers to pointers, for code that cannot link GLib. Zeroed, it is empty. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct sim_table {
    struct sim_table_entry {
        uint64_t key; /* 0 if the entry is free */
        void *value;  /* set it to NULL to remove the key */
    } * entries;
    size_t capacity, taken;
};

/* Zeroed memory, for free(). Aborts if there is none. */
void *sim_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
/* Moves `count` items to a new block with room for `capacity`. */
void *sim_enlarge(void *items, size_t count, size_t capacity, size_t size);

/* Adds a key that is not 0, or replaces its value. */
void sim_table_set(struct sim_table *table, uint64_t key, void *value);
/* Leaves the values to their owner. */
void sim_table_clear(struct sim_table *table);
/* Calls free() on each value too. */
void sim_table_free_all(struct sim_table *table);

static inline uint64_t sim_hash(uint64_t key) {
    key *= UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 32;
}

/* The key's entry, or the free one where it would go. */
static inline struct sim_table_entry *sim_table_entry(const struct sim_table *table, uint64_t key) {
    for (size_t index = sim_hash(key);; index++) {
        struct sim_table_entry *entry = &table->entries[index & (table->capacity - 1)];
        if (entry->key == key || !entry->key)
            return entry;
    }
}

static inline void *sim_table_get(const struct sim_table *table, uint64_t key) {
    return table->capacity ? sim_table_entry(table, key)->value : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator
#define SIM_TABLE_EACH(entry, table)                                                               \
    for (struct sim_table_entry *entry = (table)->entries;                                         \
         entry && entry < (table)->entries + (table)->capacity; entry++)                           \
        if (entry->value)
// NOLINTEND(bugprone-macro-parentheses)
