#include "report/describe/strip.h"

#include "report/page/columns.h"

/* With a multiple of this many cells, every four-byte member of a 64-byte line is equally wide. */
enum { CELL_STEP = 16, MIN_TICK_CELLS = 4, MIN_EDGED_CELLS = 2 };

struct strip strip_fitting(const struct page *page, uint32_t line_size, int indent, int margin) {
    int cells = (page->style.width - indent - margin) / CELL_STEP * CELL_STEP;
    return (struct strip){line_size, indent, CLAMP(cells, CELL_STEP, STRIP_MAX_CELLS)};
}

void strip_put_ruler(struct page *page, struct strip strip) {
    uint32_t step = 8;
    while (step * strip.cells / strip.line_size < MIN_TICK_CELLS)
        step *= 2;
    for (uint32_t byte = 0; byte < strip.line_size; byte += step) {
        page_tab(page, strip.indent + byte * strip.cells / strip.line_size);
        page_putf(page, ROLE_DIM, "%u", byte);
    }
    page_end(page);
}

static int compare_blocks(const void *a, const void *b) {
    return COMPARE(((const struct block *)a)->offset, ((const struct block *)b)->offset);
}

struct stretch stretch_of(GArray *blocks, uint64_t size) {
    g_array_sort(blocks, compare_blocks);
    for (guint i = 0; i < blocks->len; i++)
        g_array_index(blocks, struct block, i).second_shade = i % 2;
    return (struct stretch){(const struct block *)(void *)blocks->data, blocks->len, size};
}

static int cell_of(struct strip strip, uint64_t from, uint64_t offset) {
    return (CLAMP(offset, from, from + strip.line_size) - from) * strip.cells / strip.line_size;
}

static int rank(const struct block *block) {
    return !block ? -1 : block->chosen ? HEAT_HOT + 1 : (int)block->heat;
}

/* Where blocks overlap, or share a cell, the one that matters most is shown. */
static void assign_cells(struct strip strip, struct stretch stretch, uint64_t from,
                         const struct block *owners[STRIP_MAX_CELLS]) {
    for (size_t i = 0; i < stretch.count && stretch.blocks[i].offset < from + strip.line_size;
         i++) {
        const struct block *block = &stretch.blocks[i];
        if (!block->size || block->offset + block->size <= from)
            continue;
        int first = cell_of(strip, from, block->offset);
        int end = MAX(first + 1, cell_of(strip, from, block->offset + block->size));
        for (int cell = first; cell < end; cell++)
            if (rank(block) > rank(owners[cell]))
                owners[cell] = block;
    }
}

static enum role block_role(enum heat heat, bool second_shade) {
    static const enum role roles[] = {ROLE_BLOCK_COLD, ROLE_BLOCK_WARM, ROLE_BLOCK_HOT};
    return roles[heat] + second_shade;
}

static const char *block_fill(const struct page *page, enum heat heat) {
    static const char *const patterns[] = {"-", "=", "#"};
    return page->style.shaded ? " " : patterns[heat];
}

static void put_block(struct page *page, const struct block *block, bool starts, int cells) {
    enum role role =
        block->chosen ? ROLE_BLOCK_CHOSEN : block_role(block->heat, block->second_shade);
    int end = page_column(page) + cells;
    /* Shades already set neighbours apart, so there the name needs the cell more than the edge. */
    if (page->style.shaded ? cells > columns_of(block->name) : cells >= MIN_EDGED_CELLS)
        page_put(page, role, !starts ? "…" : page->style.shaded ? "▏" : "|");
    page_clip(page, role, block->name, end - page_column(page));
    page_fill_to(page, role, block_fill(page, block->heat), end);
}

void strip_put(struct page *page, struct strip strip, struct stretch stretch, uint64_t from) {
    const struct block *owners[STRIP_MAX_CELLS] = {0};
    assign_cells(strip, stretch, from, owners);
    int used = cell_of(strip, from, stretch.size);
    page_tab(page, strip.indent);
    for (int cell = 0, end = 0; cell < strip.cells; cell = end) {
        const struct block *block = owners[cell];
        while (end < strip.cells && owners[end] == block)
            end++;
        if (block)
            put_block(page, block, block->offset >= from, end - cell);
        else
            page_fill_to(page, ROLE_DIM, "·", strip.indent + MIN(end, used));
        if (!block && end < strip.cells)
            page_tab(page, strip.indent + end);
    }
}

void strip_put_marks(struct page *page, struct strip strip, struct stretch stretch, uint64_t from) {
    const struct block *owners[STRIP_MAX_CELLS] = {0};
    assign_cells(strip, stretch, from, owners);
    for (int cell = 0; cell < strip.cells; cell++) {
        if (!owners[cell] || !owners[cell]->mark)
            continue;
        char mark = owners[cell]->mark;
        page_tab(page, strip.indent + cell);
        page_putf(page, g_ascii_islower(mark) ? ROLE_WARM : ROLE_BAD, "%c", mark);
    }
    if (page_column(page))
        page_end(page);
}

void strip_put_sample(struct page *page, enum heat heat) {
    page_fill_to(page, block_role(heat, false), block_fill(page, heat), page_column(page) + 2);
}
