/* Shows the what-if editor's layout, and how it compares with the program's. */
#include "core/change/price.h"
#include "report/describe/map.h"
#include "report/describe/threads.h"
#include "report/describe/words.h"
#include "report/page/figures.h"
#include "tui/editor.h"

enum { MAX_LOOPS = 3, MAX_FINDINGS = 2, LABEL_COLUMNS = 30 };

/* Differences below this part are rounding. */
static const double SAME_WITHIN = 0.005;

static void put_label(struct page *page, const char *label) {
    page_tab(page, 2);
    page_name(page, ROLE_PLAIN, label, LABEL_COLUMNS - 4);
    page_tab(page, LABEL_COLUMNS);
}

static void put_change(struct page *page, double before, double after, const char *unit) {
    bool same = fabs(after - before) <= SAME_WITHIN * before;
    page_putf(page, ROLE_PLAIN, "%6.15g → ", before);
    page_putf(page, same ? ROLE_PLAIN : after < before ? ROLE_GOOD : ROLE_BAD, "%-6.15g", after);
    page_putf(page, ROLE_DIM, " %s", unit);
    if (!same && before > 0)
        page_putf(page, after < before ? ROLE_GOOD : ROLE_BAD, "  %+.0f%%",
                  100 * (after / before - 1));
    page_end(page);
}

static double lines_touched(const struct editor *editor, const struct proposal *proposal,
                            const struct loop *loop) {
    const struct profile *profile = editor->profile;
    double lines = 0;
    LIST_EACH(stream, loop->streams) {
        if (stream->type == editor->type)
            lines += proposal_traffic(proposal, &profile->types.items[editor->type], stream,
                                      profile->run.geometry.line_size)
                         .lines;
    }
    return figure_lines(lines);
}

static void put_loops(struct page *page, const struct editor *editor, size_t most) {
    const struct profile *profile = editor->profile;
    for (size_t i = 0, shown = 0; i < profile->loops.count && shown < most; i++) {
        const struct loop *loop = &profile->loops.items[i];
        double before = lines_touched(editor, editor->original, loop);
        if (before == 0)
            continue;
        g_autofree char *label =
            g_strdup_printf("#%zu %s %s", i + 1, loop->function, figure_share(loop->share).text);
        put_label(page, label);
        put_change(page, before, lines_touched(editor, editor->proposal, loop), "lines an element");
        shown++;
    }
}

static bool involves(const struct editor *editor, const struct sharing *sharing) {
    LIST_EACH(field, sharing->fields) {
        if (editor->profile->fields.items[*field].type == editor->type)
            return true;
    }
    return false;
}

static void put_sharing(struct page *page, const struct editor *editor, size_t most) {
    size_t shown = 0;
    LIST_EACH(sharing, editor->profile->sharing) {
        if (!involves(editor, sharing) || shown++ >= most)
            continue;
        bool gone = proposal_fixes(editor->proposal, editor->profile, editor->type, sharing);
        g_autofree char *label =
            g_strdup_printf("%s %s", sharing_word(sharing), figure_share(sharing->share).text);
        g_autofree char *title = sharing_title(editor->profile, sharing);
        put_label(page, label);
        page_put(page, gone ? ROLE_GOOD : ROLE_BAD, gone ? "   gone  " : "remains  ");
        page_name(page, ROLE_DIM, title, page_room(page));
        page_end(page);
    }
}

static void put_gain(struct page *page, const struct editor *editor) {
    struct change change = editor_change(editor);
    double gain = change_speedup(editor->profile, &change).value;
    bool same = fabs(gain - 1) <= SAME_WITHIN;
    put_label(page, "whole run");
    page_put(page, ROLE_PLAIN, "    1× → ");
    page_putf(page,
              same       ? ROLE_PLAIN
              : gain > 1 ? ROLE_GOOD
                         : ROLE_BAD,
              "%s", same ? "1×" : figure_gain(gain).text);
    page_put(page, ROLE_DIM, " as fast, by the model");
    page_end(page);
}

void editor_put_scores(struct page *page, const struct editor *editor, bool roomy) {
    enum { ROOMY_FACTOR = 4 };
    const struct type *type = &editor->profile->types.items[editor->type];
    page_put(page, ROLE_HEADING, "What if: ");
    page_name(page, ROLE_HEADING, type->name, page_room(page) / 2);
    page_put(page, ROLE_DIM, "  the program's layout → yours, estimated");
    page_end(page);
    put_gain(page, editor);
    put_label(page, "size");
    put_change(page, type->size, proposal_size(editor->proposal), "bytes");
    put_loops(page, editor, MAX_LOOPS * (roomy ? ROOMY_FACTOR : 1));
    put_sharing(page, editor, MAX_FINDINGS * (roomy ? ROOMY_FACTOR : 1));
}

void editor_put_maps(struct page *page, const struct view_context *view_context,
                     const struct editor *editor, int32_t chosen) {
    LIST_EACH(part, *editor->proposal) {
        map_put_title(page, view_context, part->name, part->size);
        page_end(page);
        map_put(page, view_context, editor->type, part, chosen);
    }
    map_put_legend(page, view_context, editor->type);
}

void editor_put_code(struct page *page, const struct editor *editor) {
    g_autofree char *code =
        proposal_code(editor->proposal, &editor->profile->types.items[editor->type]);
    page_gap(page);
    page_code(page, 0, code);
}

struct table *editor_list(const struct view_context *view_context, const struct editor *editor) {
    static const struct column columns[] = {
        {"in", FORMAT_NAME, NEED_HIGH},      {"offset", FORMAT_INTEGER, NEED_ALWAYS},
        {"size", FORMAT_BYTES, NEED_ALWAYS}, {"member", FORMAT_NAME, NEED_ALWAYS},
        {"heat", FORMAT_WORD, NEED_ALWAYS},  {"align", FORMAT_INTEGER, NEED_ALWAYS},
        {"thread", FORMAT_WORD, NEED_HIGH},
    };
    const struct type *type = &view_context->profile->types.items[editor->type];
    g_autofree char *marks = thread_marks(view_context->profile, editor->type);
    struct table *table = TABLE_NEW(columns);
    LIST_EACH(part, *editor->proposal) {
        const char *name = editor->proposal->count > 1 ? table_text(table, "%s", part->name) : NULL;
        LIST_EACH(placement, part->placements) {
            int32_t index = placement->member;
            const struct member *member = &type->members.items[index];
            enum heat heat = heat_of(view_context->heat, editor->type, index);
            TABLE_ADD(table, ((struct place){PLACE_MEMBER, editor->type, index}),
                      TEXT(name, ROLE_DIM), NUMBER(placement->offset, ROLE_PLAIN),
                      NUMBER(member->size, ROLE_PLAIN),
                      TEXT(member_declaration(member), ROLE_PLAIN),
                      TEXT(heat_name(heat), heat_role(heat)),
                      placement->added_align ? NUMBER(placement->added_align, ROLE_GOOD) : UNKNOWN,
                      TEXT(table_text(table, "%c", marks[index]), ROLE_BAD));
        }
    }
    return table;
}
