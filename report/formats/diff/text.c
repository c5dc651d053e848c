#include "core/profile/names.h"
#include "report/formats/diff/writers.h"
#include "report/page/figures.h"
#include "report/page/table.h"

static struct short_text amount_text(enum cost_unit unit, double amount) {
    if (unit == UNIT_SHARE || unit == UNIT_CYCLES)
        return unit == UNIT_SHARE ? figure_share(amount) : text_count(amount);
    struct short_text result;
    bool long_run = amount >= 999.5;
    snprintf(result.text, sizeof result.text, "%.3g %s", long_run ? amount / 1000 : amount,
             long_run ? "s" : "ms");
    return result;
}

static struct short_text change_text(const struct difference_row *row) {
    const struct cost *old = &row->sides[SIDE_OLD], *new = &row->sides[SIDE_NEW];
    struct short_text result;
    if (row->unseen)
        g_strlcpy(result.text, "unknown", sizeof result.text);
    else if (!old->amount || !new->present)
        g_strlcpy(result.text, new->present ? "new" : "gone", sizeof result.text);
    else
        snprintf(result.text, sizeof result.text, "%+lld%%%s",
                 llround((new->amount / old->amount - 1) * 100), row->clear ? "" : " ~");
    return result;
}

static enum role role_of(const struct difference_row *row) {
    return !row->clear ? ROLE_DIM : difference_row_change(row) < 0 ? ROLE_GOOD : ROLE_BAD;
}

static struct value cost_value(struct table *table, enum cost_unit unit, const struct cost *cost) {
    return TEXT(cost->present ? table_text(table, "%s", amount_text(unit, cost->amount).text) : "-",
                ROLE_PLAIN);
}

static struct value layout_value(struct table *table, const struct difference_row *row) {
    const struct cost *old = &row->sides[SIDE_OLD], *new = &row->sides[SIDE_NEW];
    if (islessgreater(old->offset, new->offset))
        return TEXT(table_text(table, "offset %.0f to %.0f", old->offset, new->offset), ROLE_PLAIN);
    if (islessgreater(old->size, new->size))
        return TEXT(table_text(table, "size %s to %s", text_bytes(old->size).text,
                               text_bytes(new->size).text),
                    ROLE_PLAIN);
    return UNKNOWN;
}

static void write_rows(const struct difference *difference, const char *title, const GArray *rows,
                       double min_share, struct page *page) {
    const struct column columns[] = {
        {title, FORMAT_NAME, NEED_ALWAYS},    {"Old", FORMAT_WORD, NEED_ALWAYS},
        {"New", FORMAT_WORD, NEED_ALWAYS},    {"Change", FORMAT_WORD, NEED_ALWAYS},
        {"Layout", FORMAT_WORD, NEED_MEDIUM},
    };
    SCOPED(table) table = TABLE_NEW(columns);
    ARRAY_EACH(struct difference_row, row, rows) {
        double share = fmax(row->sides[SIDE_OLD].share, row->sides[SIDE_NEW].share);
        if (share > 0 && share >= min_share)
            TABLE_ADD(table, (struct place){0}, TEXT(row->name, ROLE_PLAIN),
                      cost_value(table, difference->unit, &row->sides[SIDE_OLD]),
                      cost_value(table, difference->unit, &row->sides[SIDE_NEW]),
                      TEXT(table_text(table, "%s", change_text(row).text), role_of(row)),
                      layout_value(table, row));
    }
    if (table_rows(table)) {
        page_gap(page);
        table_put(table, page);
    }
}

static void write_run(const char *side, const struct profile *profile, struct page *page) {
    page_putf(page, ROLE_STRONG, "%s  ", side);
    page_putf(page, ROLE_PLAIN, "%.3g s, %s from %s: ", profile->totals.seconds,
              figure_counted((double)profile->totals.samples, "sample").text,
              source_name(profile->run.source));
    page_clip(page, ROLE_PLAIN, profile->run.command, page_room(page));
    page_end(page);
}

static void write_total(const struct difference *difference, struct page *page) {
    const struct difference_row *total = &difference->total;
    page_gap(page);
    if (difference->unit == UNIT_SHARE) {
        page_flow(page, 0, ROLE_PLAIN,
                  "These runs' costs are not in one unit, so each row is a share of its own run's "
                  "memory cost: one share grows when another shrinks.");
    } else {
        page_putf(page, ROLE_PLAIN, "Memory cost%s (%s%s): %s to %s, ",
                  difference->unit == UNIT_RATE ? " for each CPU second" : "",
                  provenance_of(difference->profiles[SIDE_OLD]->run.source).share,
                  difference->unit == UNIT_CYCLES ? " cycles" : "",
                  amount_text(difference->unit, total->sides[SIDE_OLD].amount).text,
                  amount_text(difference->unit, total->sides[SIDE_NEW].amount).text);
        page_put(page, role_of(total), change_text(total).text);
    }
    page_end(page);
}

static void write_fates(const struct difference *difference, struct page *page) {
    ARRAY_EACH(const struct difference_row, row, difference->sharing) {
        bool appeared = g_str_equal(difference_row_fate(row), "appeared");
        if (!appeared && !g_str_equal(difference_row_fate(row), "went"))
            continue;
        page_flowf(page, 2, appeared ? ROLE_BAD : ROLE_GOOD, "%s %.*s sharing%s",
                   appeared ? "Appeared:" : "Went:", (int)strcspn(row->name, ":"), row->name,
                   row->name + strcspn(row->name, ":"));
        page_end(page);
    }
}

static void write_coverage(const char *side, const struct profile *profile, struct page *page) {
    if (profile->coverage.sharing.seen == SEEN_ALL)
        return;
    page_gap(page);
    page_flowf(page, 0, ROLE_WARM, "The %s run may have sharing that was not seen: %s.", side,
               profile->coverage.sharing.why);
    page_end(page);
}

void difference_write_page(const struct difference *difference, double min_share,
                           struct page *page) {
    write_run("Old", difference->profiles[SIDE_OLD], page);
    write_run("New", difference->profiles[SIDE_NEW], page);
    write_total(difference, page);
    write_fates(difference, page);
    write_rows(difference, "Type", difference->types, min_share, page);
    write_rows(difference, "Field", difference->fields, min_share, page);
    write_rows(difference, "Sharing", difference->sharing, 0, page);
    write_coverage("old", difference->profiles[SIDE_OLD], page);
    write_coverage("new", difference->profiles[SIDE_NEW], page);
    page_gap(page);
    page_flow(page, 0, ROLE_DIM,
              difference->unit == UNIT_RATE
                  ? "~ marks a change that could be noise. An attach does no fixed work, so each "
                    "cost is for one CPU second of its run: one grows when another shrinks."
                  : "~ marks a change that could be noise. Both runs must do the same work.");
    page_end(page);
}
