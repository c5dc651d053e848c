#include "probe/watch/objects.h"

#include <sys/uio.h>
#include <unistd.h>

enum { ANSWERS = 127, BLOCK_BYTES_MIN = 32, BLOCK_BYTES_MAX = 1 << 16, OBJECT_BYTES_MAX = 1 << 20 };

struct answer {
    uint64_t word;
    uint32_t pid;
    bool is_vtable;
};

struct objects {
    struct code_map *code;
    struct answer answers[ANSWERS];
};

struct objects *objects_new(struct code_map *code) {
    struct objects *objects = g_new0(struct objects, 1);
    objects->code = code;
    return objects;
}

void objects_free(struct objects *objects) {
    g_free(objects);
}

static bool peek(uint32_t pid, uint64_t address, void *words, size_t size) {
    struct iovec here = {words, size}, there = {GSIZE_TO_POINTER(address), size};
    return process_vm_readv((pid_t)pid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* By the Itanium ABI, the distance to the whole object and its type_info precede the functions. */
static bool is_vtable(struct objects *objects, uint32_t pid, uint64_t word) {
    struct answer *answer = &objects->answers[word / WORD_SIZE % ANSWERS];
    struct {
        int64_t offset_to_top;
        uint64_t type_info, function;
    } head;
    if (answer->word != word || answer->pid != pid)
        *answer =
            (struct answer){word, pid,
                            word % WORD_SIZE == 0 && code_map_in_module(objects->code, pid, word) &&
                                peek(pid, word - 2ULL * WORD_SIZE, &head, sizeof head) &&
                                head.offset_to_top <= 0 && head.offset_to_top > -OBJECT_BYTES_MAX &&
                                code_map_find(objects->code, pid, head.function)};
    return answer->is_vtable;
}

/* glibc keeps a block's size before it, with a bit for a used neighbour and one for the arena. */
static bool is_block_header(uint64_t word, uint64_t base, uint64_t address) {
    uint64_t flags = word % MALLOC_ALIGN, size = word - flags;
    return base % MALLOC_ALIGN == 0 && (flags == 1 || flags == 5) && size >= BLOCK_BYTES_MIN &&
           size <= BLOCK_BYTES_MAX && address - base < size;
}

void objects_describe(struct objects *objects, struct hit *hits, const uint64_t *bases,
                      size_t count) {
    uint64_t page = getpagesize();
    for (size_t i = 0; i < count; i++) {
        uint64_t words[2], base = bases[i];
        /* Only on the page that the target has just used, so that no other is faulted in. */
        if (!base || base % WORD_SIZE || base > hits[i].address ||
            (base - WORD_SIZE) / page != hits[i].address / page)
            continue;
        if (!peek(hits[i].pid, base - WORD_SIZE, words, sizeof words))
            return;
        hits[i].flags |= HIT_BASE_READ |
                         (is_block_header(words[0], base, hits[i].address) ? HIT_STARTS_BLOCK : 0);
        hits[i].vtable = is_vtable(objects, hits[i].pid, words[1]) ? words[1] : 0;
    }
}
