#include "kernels/replay/generator.h"

#include <errno.h>
#include <sys/mman.h>

#ifdef __aarch64__
#define WRITE_LOOP aarch64_write_loop
#else
#define WRITE_LOOP x86_64_write_loop
#endif

enum { CODE_BYTES = 64 << 10, LINE = 64 };

uint64_t cursor_unit(const struct pattern *pattern, const struct pattern_loop *loop,
                     int32_t cursor) {
    uint64_t unit = 0;
    for (size_t i = 0; i < loop->access_count; i++)
        if (loop->accesses[i].cursor == cursor) {
            uint64_t size = pattern->arrays[loop->accesses[i].array].element_size;
            unit = unit == 0 || unit == size ? size : 1;
        }
    return unit && loop->cursors[cursor].kind != CURSOR_RANDOM ? unit : 1;
}

uint64_t cursor_step(const struct pattern *pattern, const struct pattern_loop *loop,
                     int32_t cursor) {
    return loop->cursors[cursor].levels[0].step * cursor_unit(pattern, loop, cursor);
}

bool is_later_link(const struct pattern_loop *loop, const struct pattern_access *access) {
    for (const struct pattern_access *earlier = loop->accesses; earlier < access; earlier++)
        if (earlier->cursor == access->cursor && earlier->is_link)
            return access->is_link && access->cursor != NONE;
    return false;
}

bool cursor_is_linked(const struct pattern_loop *loop, int32_t cursor) {
    for (size_t i = 0; i < loop->access_count; i++)
        if (loop->accesses[i].cursor == cursor && loop->accesses[i].is_link)
            return true;
    return false;
}

const struct pattern_access *next_line(const struct pattern_loop *loop, int32_t cursor,
                                       const struct pattern_access *last) {
    for (const struct pattern_access *access = last ? last + 1 : loop->accesses;
         access < loop->accesses + loop->access_count; access++)
        if (access->cursor == cursor &&
            !(last && last->array == access->array && access->offset - last->offset < LINE))
            return access;
    return NULL;
}

uint32_t loop_code_operations(const struct pattern_loop *loop) {
    static const uint32_t of_cursor[] = {
        [CURSOR_STRIDED] = 2, [CURSOR_RANDOM] = 5, [CURSOR_LISTED] = 3};
    enum { OF_BRANCH = 1, OF_LINK = 3, OF_UPDATE = 3 };
    uint32_t carried_latency =
        loop->work.carried_latency / MULTIPLY_CYCLES + loop->work.carried_latency % MULTIPLY_CYCLES;
    uint32_t count = OF_BRANCH + carried_latency + loop->work.arithmetic + loop->work.other;
    for (size_t i = 0; i < loop->cursor_count; i++)
        count += of_cursor[loop->cursors[i].kind];
    for (size_t i = 0; i < loop->access_count; i++) {
        const struct pattern_access *access = &loop->accesses[i];
        count += access->is_link                                  ? OF_LINK
                 : access->access == (ACCESS_READ | ACCESS_WRITE) ? OF_UPDATE
                                                                  : 1;
    }
    return count;
}

struct loop_code *loop_code_new(const struct pattern *pattern, const struct pattern_loop *loop,
                                const uint64_t *places, GError **error) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    WRITE_LOOP(pattern, loop, places, bytes);
    g_assert(bytes->len <= CODE_BYTES);

    void *pages =
        mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED ||
        mprotect(memcpy(pages, bytes->data, bytes->len), CODE_BYTES, PROT_READ | PROT_EXEC) != 0) {
        g_set_error(error, DODPROF_ERROR, ERROR_UNAVAILABLE,
                    "this system gives the replay kernel no executable memory: %s",
                    g_strerror(errno));
        if (pages != MAP_FAILED)
            munmap(pages, CODE_BYTES);
        return NULL;
    }
    __builtin___clear_cache(pages, (char *)pages + bytes->len);
    struct loop_code *code = g_new(struct loop_code, 1);
    code->run = pages;
    return code;
}

void loop_code_free(struct loop_code *code) {
    munmap(code->run, CODE_BYTES);
    g_free(code);
}
