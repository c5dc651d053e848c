#include "kernels/timing/arena.h"

#include "core/base/text.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    STAGGER = 5 * 128,
    SLACK = 8 * HUGE_PAGE, /* for what alignment skips */
};

struct arena {
    char *start, *next;
    size_t size;
    unsigned blocks;
};

struct arena *arena_new(size_t capacity, GError **error) {
    size_t size = capacity + SLACK;
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        g_set_error(error, DODPROF_ERROR, ERROR_UNAVAILABLE,
                    "cannot map %s: %s; free some memory or raise ulimit -v", text_bytes(size).text,
                    g_strerror(errno));
        return NULL;
    }
    struct arena arena = {.start = start, .next = start, .size = size};
    return g_memdup2(&arena, sizeof arena);
}

void arena_free(struct arena *arena) {
    munmap(arena->start, arena->size);
    g_free(arena);
}

static void *take(struct arena *arena, size_t bytes, size_t boundary, size_t offset) {
    char *block = arena->next + (offset - (uintptr_t)arena->next) % boundary;
    arena->next = block + bytes;
    g_assert(arena->next <= arena->start + arena->size);
    return block;
}

void *arena_take(struct arena *arena, size_t bytes) {
    return take(arena, bytes, PAGE, (size_t)arena->blocks++ * STAGGER);
}

void *arena_take_pages(struct arena *arena, size_t bytes, bool huge) {
    bytes += -bytes % HUGE_PAGE;
    void *block = take(arena, bytes, HUGE_PAGE, 0);
    madvise(block, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return block;
}

bool arena_has_huge_pages(void) {
    g_autofree char *modes = NULL;
    return getpagesize() == PAGE &&
           g_file_get_contents("/sys/kernel/mm/transparent_hugepage/enabled", &modes, NULL, NULL) &&
           !strstr(modes, "[never]") && prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) == 0;
}
