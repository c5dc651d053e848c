#include "analyzer/sharing/numbering.h"

#include <glib.h>

enum { FIRST_CAPACITY = 256 };

static uint32_t *slot_of(const struct numbering *numbering, uint64_t high, uint64_t low) {
    uint64_t hash = (high * 0x9e3779b97f4a7c15U ^ low) * 0xd6e8feb86659fd93U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    for (size_t at = hash >> 32;; at++) {
        uint32_t *slot = &numbering->slots[at & (numbering->capacity - 1)];
        const struct numbering_key *key = *slot ? &numbering->keys[*slot - 1] : NULL;
        if (!key || (key->high == high && key->low == low))
            return slot;
    }
}

static void grow(struct numbering *numbering) {
    numbering->capacity = MAX(numbering->capacity * 4, FIRST_CAPACITY);
    numbering->keys = g_renew(struct numbering_key, numbering->keys, numbering->capacity / 2);
    g_free(numbering->slots);
    numbering->slots = g_new0(uint32_t, numbering->capacity);
    for (size_t i = 0; i < numbering->count; i++)
        *slot_of(numbering, numbering->keys[i].high, numbering->keys[i].low) = i + 1;
}

uint32_t numbering_get(struct numbering *numbering, uint64_t high, uint64_t low) {
    if (numbering->count == numbering->capacity / 2)
        grow(numbering);
    uint32_t *slot = slot_of(numbering, high, low);
    if (!*slot) {
        numbering->keys[numbering->count] = (struct numbering_key){high, low};
        *slot = ++numbering->count;
    }
    return *slot - 1;
}

void numbering_clear(struct numbering *numbering) {
    g_free(numbering->keys);
    g_free(numbering->slots);
    *numbering = (struct numbering){0};
}
