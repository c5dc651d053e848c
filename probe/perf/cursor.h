/* Reads fields off bytes that someone else wrote. A read past the end gives zeros and marks the
 * cursor, so a parser checks once, when it is done. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at;
    size_t left;
    bool overrun;
};

/* Steps over `count` items of `size` bytes, and returns the first; NULL if they are not there. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t count, uint64_t size) {
    uint64_t bytes;
    if (cursor->overrun || __builtin_mul_overflow(count, size, &bytes) || bytes > cursor->left) {
        cursor->overrun = true;
        cursor->left = 0;
        return NULL;
    }
    const uint8_t *taken = cursor->at;
    cursor->at += bytes;
    cursor->left -= bytes;
    return taken;
}

static inline void cursor_copy(struct cursor *cursor, void *into, size_t size) {
    const uint8_t *from = cursor_take(cursor, 1, size);
    if (from)
        memcpy(into, from, size);
    else
        memset(into, 0, size);
}

static inline uint64_t cursor_u64(struct cursor *cursor) {
    uint64_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint32_t cursor_u32(struct cursor *cursor) {
    uint32_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

/* A string that is padded to `size` bytes; "" if it does not end within them. */
static inline const char *cursor_string(struct cursor *cursor, size_t size) {
    const uint8_t *text = cursor_take(cursor, 1, size);
    if (text && memchr(text, '\0', size))
        return (const char *)text;
    cursor->overrun = true;
    return "";
}
