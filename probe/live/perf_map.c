#include "probe/live/perf_map.h"

#include "core/base/text.h"
#include "core/code/range.h"

#include <sys/stat.h>
#include <unistd.h>

struct line {
    struct range range;
    const char *name, *end;
};

struct naming {
    const uint64_t *addresses;
    size_t count, unnamed;
    struct line *winners; /* for each address; without a name while it has none */
    size_t *next_unnamed; /* at or after each, by way of others; so no address is visited twice */
};

/* A number and the blanks after it. */
static bool read_hex(const char **at, const char *end, uint64_t *number) {
    if (end - *at > 2 && g_ascii_strncasecmp(*at, "0x", 2) == 0)
        *at += 2;
    const char *first = *at;
    for (*number = 0; *at < end && g_ascii_isxdigit(**at) && !(*number >> 60); ++*at)
        *number = *number << 4 | g_ascii_xdigit_value(**at);
    const char *after = *at;
    while (*at < end && (**at == ' ' || **at == '\t'))
        ++*at;
    return first < after && after < *at;
}

static bool parse_line(const char *at, const char *end, struct line *line) {
    uint64_t size;
    if (!read_hex(&at, end, &line->range.start) || !read_hex(&at, end, &size))
        return false;
    line->range.end = line->range.start + size;
    line->name = at;
    line->end = end - (at < end && end[-1] == '\r');
    return line->range.start < line->range.end && at < line->end && *at;
}

static size_t first_unnamed(struct naming *naming, size_t index) {
    size_t *next = naming->next_unnamed;
    for (; next[index] != index; index = next[index])
        next[index] = next[next[index]];
    return index;
}

static void name_addresses(struct naming *naming, const struct line *line) {
    size_t low = 0, high = naming->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (naming->addresses[middle] < line->range.start)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = first_unnamed(naming, low);
         i < naming->count && naming->addresses[i] < line->range.end;
         i = first_unnamed(naming, i)) {
        naming->winners[i] = *line;
        naming->next_unnamed[i] = i + 1;
        naming->unnamed--;
    }
}

/* From the last to the first. One without its newline is still being written. */
static void read_lines(struct naming *naming, const char *text, size_t size, bool starts_file) {
    for (const char *end = memrchr(text, '\n', size); end && naming->unnamed;) {
        const char *before = memrchr(text, '\n', end - text);
        struct line line;
        if ((before || starts_file) && parse_line(before ? before + 1 : text, end, &line))
            name_addresses(naming, &line);
        end = before;
    }
}

static void put_symbols(const struct naming *naming, uint32_t pid, struct record_sink sink) {
    for (size_t first = 0, end = 0; first < naming->count; first = end) {
        const struct line *line = &naming->winners[first];
        while (end < naming->count && naming->winners[end].name == line->name)
            end++;
        if (!line->name)
            continue;
        g_autofree char *raw =
            g_strndup(line->name, MIN(line->end - line->name, PERF_MAP_NAME_MAX));
        g_autofree char *name = text_printable(raw);
        struct jit_symbol symbol = {pid, naming->addresses[first], naming->addresses[end - 1] + 1,
                                    name};
        sink.put(sink.context, &(struct record){RECORD_JIT_SYMBOL, .jit_symbol = symbol});
    }
}

void perf_map_read(int fd, uint32_t pid, const GArray *addresses, struct record_sink sink) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return;
    size_t size = MIN(status.st_size, PERF_MAP_BYTES_MAX), count = addresses->len;
    g_autofree char *text = g_malloc(size + 1);
    if (pread(fd, text, size, status.st_size - (off_t)size) != (ssize_t)size)
        return;
    g_autofree struct line *winners = g_new0(struct line, count + 1);
    g_autofree size_t *next_unnamed = g_new(size_t, count + 1);
    for (size_t i = 0; i <= count; i++)
        next_unnamed[i] = i;
    struct naming naming = {(void *)addresses->data, count, count, winners, next_unnamed};
    read_lines(&naming, text, size, (off_t)size == status.st_size);
    put_symbols(&naming, pid, sink);
}
