/* A piece of advice: its gain, its reason, the old and the new map, and its code. */
#include "core/change/proposal.h"
#include "core/profile/names.h"
#include "report/describe/map.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

enum { MAP_GAP = 2, MAX_STRUCTS_DRAWN = 8 };

void describe_advice_title(struct page *page, const struct advice *advice) {
    const struct speedup *speedup = &advice->speedup;
    page_flowf(page, 2, ROLE_HEADING, "%s %s", advice_kind_name(advice->change.kind),
               advice->change.target);
    if (isnan(speedup->value))
        return;
    page_put(page, ROLE_PLAIN, ",");
    page_flowf(page, 2, ROLE_GOOD, " about %s as fast", figure_gain(speedup->value).text);
    const char *basis = speedup_basis_name(speedup->basis);
    if (speedup->low < speedup->high)
        page_flowf(page, 2, ROLE_DIM, " (%s–%s, estimated by %s)", figure_gain(speedup->low).text,
                   figure_gain(speedup->high).text, basis);
    else
        page_flowf(page, 2, ROLE_DIM, " (estimated by %s)", basis);
}

static void put_maps(struct page *page, const struct view_context *view,
                     const struct advice *advice) {
    const struct type *type = &view->profile->types.items[advice->change.type];
    int width = (page->style.width - MAP_GAP) / 2;
    SCOPED(page) old = page_like(page, width);
    page_put(old, ROLE_DIM, "  now ");
    map_put_title(old, view, type->name, type->size);
    page_end(old);
    map_put(old, view, advice->change.type, NULL, NONE);

    SCOPED(page) new = page_like(page, width);
    size_t drawn = MIN(advice->change.structs.count, MAX_STRUCTS_DRAWN);
    for (size_t i = 0; i < drawn; i++) {
        const struct proposed_struct *part = &advice->change.structs.items[i];
        page_put(new, ROLE_DIM, i ? "  and " : "  new ");
        map_put_title(new, view, part->name, part->size);
        page_end(new);
        map_put(new, view, advice->change.type, part, NONE);
    }
    if (drawn < advice->change.structs.count) {
        page_putf(new, ROLE_DIM, "  and %zu more", advice->change.structs.count - drawn);
        page_end(new);
    }
    page_gap(page);
    page_beside(page, old, new);
    map_put_legend(page, view, advice->change.type);
}

void describe_advice(struct page *page, const struct view_context *view, int32_t index,
                     enum detail detail) {
    const struct advice *advice = &view->profile->advice.items[index];
    page_gap(page);
    page_putf(page, ROLE_HEADING, "%d. ", index + 1);
    describe_advice_title(page, advice);
    page_end(page);
    page_flow(page, 2, ROLE_PLAIN, advice->why);
    page_end(page);
    if (islessgreater(figure_lines(advice->lines_before), figure_lines(advice->lines_after)))
        fact_put(page, "lines", "%g → %g touched for each element (estimated)",
                 figure_lines(advice->lines_before), figure_lines(advice->lines_after));
    if (*advice->drawbacks)
        fact_put(page, "drawback", "%s", advice->drawbacks);
    if (detail == DETAIL_FULL && advice->change.structs.count)
        put_maps(page, view, advice);
    if (*advice->code) {
        g_autofree char *code = advice_code_abridged(view->profile, advice);
        page_gap(page);
        page_code(page, 4, code);
    }
}
