#include "report/describe/timeline.h"

#include "core/profile/phases.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

enum { LABEL_COLUMNS = 22, STRIPS = 3, ROOMY_STRIPS = 6 };

static double busiest_slice(const struct profile *profile) {
    double most = 0;
    LIST_EACH(slice, profile->timeline)
        most = fmax(most, slice->share);
    return most;
}

static const struct sharing *sharing_in(const struct profile *profile, const struct slice *slice) {
    LIST_EACH(sharing, profile->sharing)
        if (slice_has_sharing(slice, sharing))
            return sharing;
    return NULL;
}

static const char *thread_title(struct table *table, const struct slice_thread *thread) {
    return table_text(table, "%s%s%u", thread->name, *thread->name ? " " : "thread ", thread->tid);
}

struct table *list_slices(const struct profile *profile, double mark) {
    static const struct column columns[] = {
        {"from", FORMAT_WORD, NEED_ALWAYS},  {"share", FORMAT_SHARE, NEED_ALWAYS},
        {"", FORMAT_BAR, NEED_MEDIUM},       {"costliest field", FORMAT_NAME, NEED_ALWAYS},
        {"thread", FORMAT_NAME, NEED_LOW},   {"phase", FORMAT_INTEGER, NEED_HIGH},
        {"sharing", FORMAT_WORD, NEED_HIGH},
    };
    struct table *table = TABLE_NEW(columns);
    double most = busiest_slice(profile);
    LIST_EACH(slice, profile->timeline) {
        const struct sharing *sharing = sharing_in(profile, slice);
        bool is_marked = slice->from == mark;
        TABLE_ADD(table, place_at(PLACE_SLICE, slice - profile->timeline.items),
                  TEXT(table_text(table, "%s%.3f s", is_marked ? "[ " : "", slice->from),
                       is_marked ? ROLE_HEADING : ROLE_PLAIN),
                  NUMBER(slice->share, ROLE_PLAIN), NUMBER(slice->share / most, ROLE_WARM),
                  slice->fields.count
                      ? TEXT(field_title(profile, slice->fields.items->field), ROLE_PLAIN)
                      : UNKNOWN,
                  slice->threads.count ? TEXT(thread_title(table, slice->threads.items), ROLE_DIM)
                                       : UNKNOWN,
                  profile_has_phases(profile) ? NUMBER(slice->phase + 1, ROLE_PLAIN) : UNKNOWN,
                  sharing ? TEXT(sharing_word(sharing), ROLE_BAD) : UNKNOWN);
    }
    return table;
}

/* Of the whole run's memory cost. */
static double share_in(const struct slice *slice, int32_t field, uint32_t tid) {
    LIST_EACH(part, slice->fields)
        if (part->field == field)
            return part->share * slice->share;
    LIST_EACH(thread, slice->threads)
        if (field == NONE && thread->tid == tid)
            return thread->share * slice->share;
    return 0;
}

static const struct slice *slice_at(const struct profile *profile, int column, int columns) {
    return &profile->timeline.items[(size_t)column * profile->timeline.count / columns];
}

static int start_strip(struct page *page, enum role role, const char *label) {
    page_name(page, role, label, MIN(LABEL_COLUMNS, page_room(page) / 3) - 1);
    page_tab(page, MIN(LABEL_COLUMNS, page->style.width / 3));
    return MAX(page_room(page) - 1, 1);
}

static void put_strip(struct page *page, const struct profile *profile, const char *label,
                      int32_t field, uint32_t tid) {
    static const char *const shades[] = {" ", "·", "░", "▒", "█"};
    int columns = start_strip(page, field == NONE ? ROLE_DIM : ROLE_PLAIN, label);
    double most = busiest_slice(profile);
    for (int column = 0; column < columns; column++) {
        const struct slice *slice = slice_at(profile, column, columns);
        double share = share_in(slice, field, tid);
        while (column + 1 < columns && ++slice < slice_at(profile, column + 1, columns))
            share = fmax(share, share_in(slice, field, tid));
        double part = most > 0 ? share / most : 0;
        page_put(page, field == NONE ? ROLE_COLD : ROLE_HOT,
                 shades[(part > 0) + (part > 0.1) + (part > 0.3) + (part > 0.6)]);
    }
    page_end(page);
}

static void put_marks(struct page *page, const struct profile *profile) {
    int columns = start_strip(page, ROLE_DIM, "phase, ! sharing");
    for (int column = 0; column < columns; column++) {
        const struct slice *slice = slice_at(profile, column, columns);
        if (!column || slice_at(profile, column - 1, columns)->phase != slice->phase)
            page_putf(page, ROLE_STRONG, "%u", (slice->phase + 1) % 10);
        else if (sharing_in(profile, slice))
            page_put(page, ROLE_BAD, "!");
        else
            page_put(page, ROLE_DIM, "─");
    }
    page_end(page);
}

static int by_share(const void *a, const void *b) {
    return COMPARE(((const struct slice_thread *)b)->share,
                   ((const struct slice_thread *)a)->share);
}

static GArray *busiest_threads(const struct profile *profile) {
    GArray *all = g_array_new(false, false, sizeof(struct slice_thread));
    LIST_EACH(slice, profile->timeline)
        LIST_EACH(thread, slice->threads) {
            guint at = 0;
            while (at < all->len && g_array_index(all, struct slice_thread, at).tid != thread->tid)
                at++;
            if (at == all->len)
                g_array_append_vals(all, &(struct slice_thread){thread->tid, thread->name, 0}, 1);
            g_array_index(all, struct slice_thread, at).share += thread->share * slice->share;
        }
    g_array_sort(all, by_share);
    return all;
}

void describe_timeline(struct page *page, const struct profile *profile, bool is_roomy) {
    size_t most = is_roomy ? ROOMY_STRIPS : STRIPS;
    if (!profile->timeline.count)
        return;
    put_marks(page, profile);
    for (size_t i = 0; i < MIN(profile->fields.count, most) && profile->fields.items[i].share > 0;
         i++)
        put_strip(page, profile, profile->fields.items[i].name, (int32_t)i, 0);
    g_autoptr(GArray) threads = busiest_threads(profile);
    for (guint i = 0; threads->len > 1 && i < MIN(threads->len, most); i++) {
        const struct slice_thread *thread = &g_array_index(threads, struct slice_thread, i);
        g_autofree char *label = g_strdup_printf("%s %u", thread->name, thread->tid);
        put_strip(page, profile, label, NONE, thread->tid);
    }
}

void describe_slice(struct page *page, const struct profile *profile, int32_t index) {
    static const struct column columns[] = {{"of the slice", FORMAT_SHARE, NEED_ALWAYS},
                                            {"field or thread", FORMAT_NAME, NEED_ALWAYS}};
    const struct slice *slice = &profile->timeline.items[index];
    page_flowf(page, 0, ROLE_HEADING, "%.3f to %.3f s", slice->from, slice->to);
    page_flowf(page, 2, ROLE_PLAIN, "  %s of the memory cost (measured)",
               figure_share(slice->share).text);
    page_end(page);
    LIST_EACH(sharing, profile->sharing) {
        g_autofree char *title = sharing_title(profile, sharing);
        if (slice_has_sharing(slice, sharing))
            fact_put(page, "sharing", "%s of %s", sharing_word(sharing), title);
    }
    SCOPED(table) table = TABLE_NEW(columns);
    LIST_EACH(part, slice->fields)
        TABLE_ADD(table, place_at(PLACE_NONE, 0), share_value(part->share),
                  TEXT(field_title(profile, part->field), ROLE_PLAIN));
    LIST_EACH(thread, slice->threads)
        TABLE_ADD(table, place_at(PLACE_NONE, 0), NUMBER(thread->share, ROLE_DIM),
                  TEXT(thread_title(table, thread), ROLE_DIM));
    table_put(table, page);
}

static int32_t costliest_from(const struct profile *profile, const struct slice *first,
                              double *share) {
    g_autofree double *sums = g_new0(double, profile->fields.count + 1);
    int32_t best = NONE;
    const struct slice *end = profile->timeline.items + profile->timeline.count;
    for (const struct slice *slice = first; slice < end && slice->phase == first->phase; slice++) {
        *share += slice->share;
        LIST_EACH(part, slice->fields) {
            sums[part->field] += part->share * slice->share;
            best = best == NONE || sums[part->field] > sums[best] ? part->field : best;
        }
    }
    return best;
}

void describe_phases(struct page *page, const struct profile *profile) {
    static const struct column columns[] = {{"share", FORMAT_SHARE, NEED_ALWAYS},
                                            {"seconds", FORMAT_WORD, NEED_ALWAYS},
                                            {"costliest field", FORMAT_NAME, NEED_ALWAYS}};
    page_heading(page, "Phases", "report --time FROM,TO shows and advises on one alone");
    SCOPED(table) table = TABLE_NEW(columns);
    LIST_EACH(slice, profile->timeline) {
        if (!slice_starts_phase(profile, slice))
            continue;
        double share = 0;
        int32_t field = costliest_from(profile, slice, &share);
        struct period phase = phase_around(profile, slice);
        TABLE_ADD(table, place_at(PLACE_NONE, 0), share_value(share),
                  TEXT(table_text(table, "%g,%g", round(phase.from * 1e3) / 1e3,
                                  round(phase.to * 1e3) / 1e3),
                       ROLE_PLAIN),
                  field == NONE ? UNKNOWN : TEXT(field_title(profile, field), ROLE_PLAIN));
    }
    table_put(table, page);
}
