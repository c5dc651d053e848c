#include "report/formats/text.h"

#include "core/change/model.h"
#include "core/profile/phases.h"
#include "report/describe/calls.h"
#include "report/describe/frames.h"
#include "report/describe/lists.h"
#include "report/describe/suspects.h"
#include "report/describe/timeline.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

/* What a short report holds. */
enum { SHORT_FIELDS = 10, SHORT_FINDINGS = 3, VERBOSE_FACTOR = 4 };
static const double SHORT_MIN_SHARE = 0.005, NOTABLE_UNNAMED_SHARE = 0.05,
                    NOTABLE_ALLOCATION_SHARE = 0.05;

static size_t most_of(struct text_options options, size_t in_short) {
    return options.min_share ? SIZE_MAX : in_short * (options.verbose ? VERBOSE_FACTOR : 1);
}

/* How many of a list's leading items to show. */
#define SHOWN(list, options, in_short)                                                             \
    ({                                                                                             \
        size_t shown = 0;                                                                          \
        while (shown < MIN((list).count, most_of(options, in_short)) &&                            \
               (list).items[shown].share >= ((options).min_share ?: SHORT_MIN_SHARE))              \
            shown++;                                                                               \
        shown;                                                                                     \
    })

static void put_omitted(struct page *page, size_t count, const char *what) {
    if (!count)
        return;
    page_flowf(page, 2, ROLE_DIM, "and %s, which --percent-limit 0 or --json lists",
               figure_counted(count, what).text);
    page_end(page);
}

static bool sharing_leads(const struct profile *profile) {
    return SHOWN(profile->sharing, (struct text_options){0}, 1) &&
           runtime_fraction(profile, profile->sharing.items->share) >= ADVICE_MIN_SAVING;
}

static void put_answer(struct page *page, const struct profile *profile) {
    if (profile->advice.count) {
        page_put(page, ROLE_STRONG, "Best change: ");
        describe_advice_title(page, profile->advice.items);
    } else if (sharing_leads(profile)) {
        const struct sharing *sharing = profile->sharing.items;
        g_autofree char *title = sharing_title(profile, sharing);
        page_flowf(page, 0, ROLE_STRONG, "Look at the %s of %s: %s of memory cost%s.",
                   sharing_word(sharing), title, figure_share(sharing->share).text,
                   sharing_cost_is_estimated(sharing) ? " (estimated)" : "");
    } else if (profile->coverage.gain.seen != SEEN_ALL) {
        bool said_below = g_str_equal(profile->coverage.gain.why, profile->coverage.sharing.why);
        page_flowf(page, 0, ROLE_STRONG, "No advice: %s.",
                   said_below ? "this run shows too little to judge by"
                              : profile->coverage.gain.why);
    } else if (profile->verdicts.count && profile->verdicts.items->is_unsolved) {
        const struct verdict *costliest = profile->verdicts.items;
        page_flowf(page, 0, ROLE_STRONG, "No fix is known for %s, which has %s of the memory cost.",
                   costliest->target, figure_share(costliest->share).text);
    } else {
        page_flow(page, 0, ROLE_STRONG,
                  profile->warnings.count ? "No layout change is advised, but see the warnings."
                                          : "No layout change is advised.");
    }
    page_end(page);
}

static void put_fields(struct page *page, const struct view_context *view,
                       struct text_options options) {
    const struct profile *profile = view->profile;
    if (!profile->fields.count)
        return;
    size_t count = SHOWN(profile->fields, options, SHORT_FIELDS), costly = count;
    while (costly < profile->fields.count && profile->fields.items[costly].share > 0)
        costly++;
    page_heading(page, "Fields", list_fields_remark(profile));
    SCOPED(table) table = list_fields(view, count);
    table_put(table, page);
    put_omitted(page, costly - count, "more field");
}

static void put_allocations(struct page *page, const struct profile *profile,
                            struct text_options options) {
    size_t count = 0;
    LIST_EACH(allocation, profile->allocations)
        count += count < most_of(options, SHORT_FINDINGS) &&
                 allocation->allocator_share + allocation->fault_share >=
                     (options.min_share ?: SHORT_MIN_SHARE);
    if (count &&
        allocation_share(profile) >= (options.verbose ? SHORT_MIN_SHARE : NOTABLE_ALLOCATION_SHARE))
        describe_allocations(page, profile, count);
}

static void put_sharing(struct page *page, const struct view_context *view,
                        struct text_options options) {
    size_t count = SHOWN(view->profile->sharing, options, SHORT_FINDINGS);
    for (size_t i = 0; i < count; i++) {
        describe_sharing(page, view, i, options.verbose ? DETAIL_FULL : DETAIL_BRIEF);
        if (options.verbose)
            describe_callers(page, view->profile, place_at(PLACE_SHARING, i));
    }
    if (count < view->profile->sharing.count)
        page_gap(page);
    put_omitted(page, view->profile->sharing.count - count, "more shared line");
}

static void put_suspects(struct page *page, const struct profile *profile,
                         struct text_options options) {
    size_t count = SHOWN(profile->suspects, options, SHORT_FINDINGS);
    if (!count)
        return;
    describe_suspects(page, profile, count);
    put_omitted(page, profile->suspects.count - count, "more suspect");
}

static void put_advice(struct page *page, const struct view_context *view,
                       struct text_options options) {
    const struct profile *profile = view->profile;
    size_t in_full =
        options.verbose ? profile->advice.count : MIN(profile->advice.count, SHORT_FINDINGS);
    for (size_t i = 0; i < in_full; i++)
        describe_advice(page, view, i, options.verbose ? DETAIL_FULL : DETAIL_BRIEF);
    if (in_full < profile->advice.count)
        page_heading(page, "More advice", "-v gives the reasons and the code");
    for (size_t i = in_full; i < profile->advice.count; i++) {
        page_putf(page, ROLE_HEADING, "  %zu. ", i + 1);
        describe_advice_title(page, &profile->advice.items[i]);
        page_end(page);
    }
}

static void put_verdicts(struct page *page, const struct profile *profile, bool unsolved,
                         struct text_options options) {
    LIST(const struct verdict) part = {profile->verdicts.items, 0};
    LIST_EACH(verdict, profile->verdicts) {
        part.items += verdict->is_unsolved && !unsolved;
        part.count += verdict->is_unsolved == unsolved;
    }
    size_t count = SHOWN(part, options, SHORT_FINDINGS);
    if (count)
        page_heading(page, unsolved ? "Costly, with no known fix" : "Leave alone", NULL);
    for (size_t i = 0; i < count; i++) {
        page_flowf(page, 2, ROLE_STRONG, "%s:", part.items[i].target);
        page_flowf(page, 4, ROLE_PLAIN, " %s", part.items[i].why);
        page_end(page);
    }
}

static void put_details(struct page *page, const struct view_context *view,
                        struct text_options options) {
    const struct profile *profile = view->profile;
    options.verbose = false;
    for (size_t i = 0, count = SHOWN(profile->types, options, SHORT_FINDINGS); i < count; i++)
        describe_place(page, view, place_at(PLACE_TYPE, i));
    for (size_t i = 0, count = SHOWN(profile->loops, options, SHORT_FINDINGS); i < count; i++)
        describe_loop(page, view, i);
    for (size_t i = 0, count = SHOWN(profile->fields, options, SHORT_FINDINGS); i < count; i++)
        describe_place(page, view, place_at(PLACE_FIELD, i));
}

void report_summary(struct page *page, const struct profile *profile) {
    put_answer(page, profile);
    page_gap(page);
    describe_run(page, profile);
    describe_sharing_coverage(page, profile);
}

void report_text(struct page *page, const struct view_context *view, struct text_options options) {
    const struct profile *profile = view->profile;
    report_summary(page, profile);
    put_fields(page, view, options);
    if (unnamed_share(profile) >= (options.verbose ? SHORT_MIN_SHARE : NOTABLE_UNNAMED_SHARE))
        describe_unnamed(page, profile, most_of(options, SHORT_FINDINGS));
    put_allocations(page, profile, options);
    if (profile->frames.count)
        describe_frames(page, profile, most_of(options, SHORT_FINDINGS));
    if (profile_has_phases(profile))
        describe_phases(page, profile);
    put_sharing(page, view, options);
    put_suspects(page, profile, options);
    put_advice(page, view, options);
    put_verdicts(page, profile, true, options);
    put_verdicts(page, profile, false, options);
    if (options.verbose)
        put_details(page, view, options);
}
