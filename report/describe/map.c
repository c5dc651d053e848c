#include "report/describe/map.h"

#include "core/change/proposal.h"
#include "report/describe/strip.h"
#include "report/describe/threads.h"
#include "report/describe/words.h"
#include "report/page/columns.h"
#include "report/page/figures.h"

/* A report draws a longer struct's lines only where they have a cost, and no more than this. */
enum { GUTTER = 6, MAX_REPORT_ROWS = 32 };

static GArray *blocks_of(const struct view_context *view, int32_t index,
                         const struct proposed_struct *layout, int32_t chosen) {
    const struct type *type = &view->profile->types.items[index];
    g_autofree char *marks = thread_marks(view->profile, index);
    GArray *blocks = g_array_new(false, false, sizeof(struct block));
    for (size_t i = 0; i < (layout ? layout->placements.count : type->members.count); i++) {
        int32_t number = layout ? layout->placements.items[i].member : (int32_t)i;
        const struct member *member = &type->members.items[number];
        struct block block = {
            .name = member_title(member),
            .offset = layout ? layout->placements.items[i].offset : member->offset,
            .size = member->size,
            .heat = view->heat ? heat_of(view->heat, index, number) : HEAT_COLD,
            .chosen = number == chosen,
            .mark = marks[number],
        };
        g_array_append_val(blocks, block);
    }
    return blocks;
}

/* The first byte from `from` on at which a block starts or ends, or the stretch does. */
static uint64_t next_edge(struct stretch stretch, uint64_t from) {
    uint64_t edge = stretch.size - 1;
    for (size_t i = 0; i < stretch.count && stretch.blocks[i].offset < edge; i++) {
        const struct block *block = &stretch.blocks[i];
        uint64_t last = block->offset + MAX(block->size, 1) - 1;
        if (last >= from)
            edge = MIN(edge, block->offset >= from ? block->offset : last);
    }
    return edge;
}

static void put_row(struct page *page, struct strip strip, struct stretch stretch, uint64_t from) {
    for (size_t i = 0; i < stretch.count && stretch.blocks[i].offset < from + strip.line_size; i++)
        if (stretch.blocks[i].chosen && stretch.blocks[i].offset >= from)
            page->focus = page->lines->len;
    page_putf(page, ROLE_DIM, "%*s", strip.indent - 1, figure_exact((double)from).text);
    strip_put(page, strip, stretch, from);
    page_end(page);
    strip_put_marks(page, strip, stretch, from);
}

/* How many lines from `from` on hold only cold members, the last line aside. */
static uint64_t cold_lines(struct stretch stretch, uint64_t from, uint32_t line_size) {
    for (const struct block *block = stretch.blocks; block < stretch.blocks + stretch.count;
         block++)
        if ((block->heat != HEAT_COLD || block->mark) && block->offset >= from)
            return (block->offset - from) / line_size;
    return (stretch.size - 1 - from) / line_size;
}

void map_put(struct page *page, const struct view_context *view, int32_t type,
             const struct proposed_struct *layout, int32_t chosen) {
    g_autoptr(GArray) blocks = blocks_of(view, type, layout, chosen);
    struct stretch rest =
        stretch_of(blocks, layout ? layout->size : view->profile->types.items[type].size);
    uint32_t line_size = view->profile->run.geometry.line_size;
    int gutter = MAX(GUTTER, (int)strlen(figure_exact((double)rest.size).text) + 1);
    struct strip strip = strip_fitting(page, line_size, gutter, 0);
    strip_put_ruler(page, strip);
    bool abridged = view->heat && !page->style.screen && rest.size / line_size > MAX_REPORT_ROWS;
    for (uint64_t from = 0, rows = 1; from < rest.size; from += line_size, rows++) {
        for (; rest.count && rest.blocks->offset + rest.blocks->size < from; rest.count--)
            rest.blocks++;
        uint64_t alike = from ? (next_edge(rest, from) - from) / line_size : 0;
        if (abridged && from)
            alike = rows < MAX_REPORT_ROWS ? cold_lines(rest, from, line_size)
                                           : (rest.size - 1 - from) / line_size;
        if (alike > 1) {
            page_putf(page, ROLE_DIM, "%*s⋮ %s more lines", gutter - 2, "",
                      figure_integer(alike).text);
            page_end(page);
            from += alike * line_size;
        }
        put_row(page, strip, rest, from);
    }
}

static void add_side(GString *text, char mark, const char *verb, struct side side) {
    const struct accessor *accessor = side.accessor;
    const char *name = accessor->task           ? owner_word(side.sharing)
                       : *accessor->thread_name ? accessor->thread_name
                                                : "thread";
    g_string_append_printf(text, "%c: %s %s %s %u  ", mark, verb,
                           accessor->task && side.sharing->ownership == OWNED_BY_NONE ? "in" : "by",
                           name, accessor->task ?: accessor->tid);
}

static void put_thread_legend(struct page *page, const struct profile *profile, const char *marks,
                              size_t count) {
    struct thread_letters letters = thread_letters_of(profile);
    g_autoptr(GString) text = g_string_new(NULL);
    bool has_tasks = false;
    for (size_t i = 0; i < letters.count; i++) {
        if (memchr(marks, 'A' + (int)i, count))
            add_side(text, 'A' + i, "written", letters.sides[i]);
        if (memchr(marks, 'a' + (int)i, count))
            add_side(text, 'a' + i, "read", letters.sides[i]);
        has_tasks |= letters.sides[i].sharing->ownership == OWNED_BY_TASKS;
    }
    if (memchr(marks, MARK_SEVERAL, count))
        g_string_append_printf(text, "%c: written by several threads%s", MARK_SEVERAL,
                               has_tasks ? " or tasks" : "");
    if (text->len) {
        page_flow(page, GUTTER, ROLE_DIM, g_strchomp(text->str));
        page_end(page);
    }
}

void map_put_legend(struct page *page, const struct view_context *view, int32_t type) {
    page_tab(page, GUTTER);
    for (int heat = HEAT_HOT; heat >= HEAT_COLD; heat--) {
        strip_put_sample(page, heat);
        page_putf(page, ROLE_DIM, " %s  ", heat_name(heat));
    }
    page_put(page, ROLE_DIM, "·· hole");
    page_end(page);
    g_autofree char *marks = thread_marks(view->profile, type);
    put_thread_legend(page, view->profile, marks, view->profile->types.items[type].members.count);
}

void map_put_title(struct page *page, const struct view_context *view, const char *name,
                   uint64_t size) {
    uint32_t line_size = view->profile->run.geometry.line_size;
    uint64_t lines = (size + line_size - 1) / line_size;
    g_autofree char *facts =
        g_strdup_printf("  %s, %s", text_bytes(size).text, figure_counted(lines, "line").text);
    page_name(page, ROLE_HEADING, name, page_room(page) - columns_of(facts));
    page_put(page, ROLE_PLAIN, facts);
}

static void put_cost_behind(struct page *page, const struct view_context *view, int32_t type) {
    double behind = 0;
    for (size_t i = 0; i < view->profile->types.items[type].members.count; i++)
        behind += heat_cost_of(view->heat, type, i).behind;
    if (behind > 0) {
        page_flowf(page, GUTTER, ROLE_DIM,
                   "Not drawn: the memory behind its pointers, with %s of memory cost.",
                   figure_share(behind).text);
        page_end(page);
    }
}

void describe_type(struct page *page, const struct view_context *view, int32_t index,
                   int32_t member) {
    const struct type *type = &view->profile->types.items[index];
    page_gap(page);
    map_put_title(page, view, type->name, type->size);
    uint64_t padding = type_padding(type);
    if (padding)
        page_flowf(page, 2, ROLE_PLAIN, ", %s in holes", text_bytes(padding).text);
    page_flowf(page, 2, ROLE_PLAIN, ", aligned to %u%s%s", type->align,
               type->packed ? ", packed" : "", type->library ? ", a library's" : "");
    source_put(page, type->declared);
    page_end(page);
    map_put(page, view, index, NULL, member);
    if (view->heat) {
        map_put_legend(page, view, index);
        put_cost_behind(page, view, index);
    }
}
