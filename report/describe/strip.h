/* Draws one cache line as a row of named blocks. */
#pragma once
#include "core/profile/heat.h"
#include "report/page/page.h"

struct block {
    const char *name;
    uint64_t offset, size;
    enum heat heat;
    bool chosen;
    bool second_shade; /* set by stretch_of */
    char mark;         /* written under it, or 0 */
};

enum { STRIP_MAX_CELLS = 128 };

struct strip {
    uint32_t line_size;
    int indent; /* the column at which it starts */
    int cells;
};

/* The widest strip that fits between an indent and a margin on the right. */
struct strip strip_fitting(const struct page *page, uint32_t line_size, int indent, int margin);
void strip_put_ruler(struct page *page, struct strip strip);

/* A stretch of memory, whose blocks are sorted by offset. Bytes that none covers are holes. */
struct stretch {
    const struct block *blocks;
    size_t count;
    uint64_t size;
};

/* Sorts an array of blocks, and borrows it. */
struct stretch stretch_of(GArray *blocks, uint64_t size);

/* Adds the line that starts at `from` to the page's open line. */
void strip_put(struct page *page, struct strip strip, struct stretch stretch, uint64_t from);
/* A whole line with the marks of the same blocks, or nothing if they have none. */
void strip_put_marks(struct page *page, struct strip strip, struct stretch stretch, uint64_t from);
/* Two cells that look as such a block does, for a legend. */
void strip_put_sample(struct page *page, enum heat heat);
