/* The run as a whole, and the choice of a description for each kind of place. */
#include "report/describe/describe.h"

#include "core/profile/names.h"
#include "report/describe/calls.h"
#include "report/describe/frames.h"
#include "report/describe/listing.h"
#include "report/describe/suspects.h"
#include "report/describe/timeline.h"
#include "report/describe/words.h"
#include "report/page/columns.h"
#include "report/page/figures.h"

enum { MAX_MEMBER_FIELDS = 32, MAX_UNNAMED_SITES = 40 };

static const double NOTABLE_KERNEL_SHARE = 0.005;

double unnamed_share(const struct profile *profile) {
    return profile->totals.weight > 0 ? MAX(1 - profile->totals.named_share, 0.0) : NAN;
}

static void put_run_line(struct page *page, const struct profile *profile) {
    const struct totals *totals = &profile->totals;
    g_autoptr(GString) facts = g_string_new("  ");
    if (totals->seconds > 0)
        g_string_append_printf(facts, "%.*f s, ", totals->seconds < 10 ? 2 : 0, totals->seconds);
    g_string_append_printf(facts, "%u thread%s, %s %s sample%s", totals->threads,
                           figure_plural(totals->threads), figure_integer(totals->samples).text,
                           source_name(profile->run.source), figure_plural(totals->samples));
    if (totals->lost > 0)
        g_string_append_printf(facts, ", %s lost", figure_integer(totals->lost).text);
    if (totals->kernel_share >= NOTABLE_KERNEL_SHARE)
        g_string_append_printf(facts, ", %s in the kernel",
                               figure_share(totals->kernel_share).text);
    size_t warnings = page->style.screen ? profile->warnings.count : 0;
    g_autofree char *alert =
        warnings ? g_strdup_printf("  %zu warning%s", warnings, figure_plural(warnings))
                 : g_strdup("");
    page_cut(page, ROLE_STRONG, *profile->run.command ? profile->run.command : "(unknown command)",
             page_room(page) - columns_of(facts->str) - columns_of(alert));
    page_put(page, ROLE_DIM, facts->str);
    page_put(page, ROLE_WARM, alert);
    page_end(page);
}

void describe_run(struct page *page, const struct profile *profile) {
    const struct totals *totals = &profile->totals;
    put_run_line(page, profile);
    if (isnan(unnamed_share(profile))) {
        page_flow(page, 0, ROLE_PLAIN, "No cost was found at a memory access.");
    } else {
        if (isnan(totals->memory_share))
            page_flow(page, 0, ROLE_PLAIN, "Sampled loads are weighed by latency");
        else
            page_flowf(page, 0, ROLE_PLAIN, "Memory accesses take %s of the run",
                       figure_share(totals->memory_share).text);
        page_flowf(page, 0, ROLE_PLAIN, " (%s); %s of their cost is unnamed.",
                   provenance_of(profile->run.source).share,
                   figure_share(unnamed_share(profile)).text);
        if (isnan(totals->memory_share) && profile->advice.count)
            page_flow(page, 0, ROLE_PLAIN,
                      " The part of the run spent on memory is not measured, so a gain may be far "
                      "smaller than shown; dodprof tune measures it.");
    }
    page_end(page);
    fact_put_misses(page, profile->run.source, &totals->misses);
    if (totals->weight > 0)
        fact_put_estimates(page, profile->run.source, totals->estimated);
}

void describe_sharing_coverage(struct page *page, const struct profile *profile) {
    struct sight sight = profile->coverage.sharing;
    if (sight.seen != SEEN_ALL)
        page_flowf(page, 0, ROLE_WARM, "Sharing %s: %s.",
                   sight.seen == SEEN_PART ? "could be seen only in part" : "could not be seen",
                   sight.why);
    else if (!profile->sharing.count)
        page_flow(page, 0, ROLE_PLAIN, "Sharing: none found.");
    else
        return;
    page_end(page);
}

void describe_unnamed(struct page *page, const struct profile *profile, size_t max_causes) {
    static const struct column columns[] = {
        {"share", FORMAT_SHARE, NEED_ALWAYS},
        {"in", FORMAT_SOURCE, NEED_ALWAYS},
        {"cause", FORMAT_PROSE, NEED_ALWAYS},
    };
    page_heading(page, "Unnamed",
                 profile->unnamed.count ? "memory cost that no field is known for" : "nothing");
    SCOPED(table) table = TABLE_NEW(columns);
    for (size_t i = 0; i < MIN(profile->unnamed.count, max_causes); i++) {
        const struct unnamed *unnamed = &profile->unnamed.items[i];
        TABLE_ADD(table, place_at(PLACE_NONE, 0), share_value(unnamed->share),
                  ((struct value){unnamed->module, 0, ROLE_PLAIN}),
                  TEXT(unnamed->reason, ROLE_PLAIN));
    }
    if (profile->unnamed.count)
        table_put(table, page);
}

static void describe_unnamed_sites(struct page *page, const struct profile *profile) {
    static const struct column columns[] = {
        {"share", FORMAT_SHARE, NEED_ALWAYS},
        {"function", FORMAT_NAME, NEED_ALWAYS},
        {"where", FORMAT_SOURCE, NEED_ALWAYS},
        {"instruction", FORMAT_PROSE, NEED_HIGH},
    };
    SCOPED(table) table = TABLE_NEW(columns);
    LIST_EACH(site, profile->sites) {
        LIST_EACH(part, site->parts) {
            if (part->field == NONE && table_rows(table) < MAX_UNNAMED_SITES)
                TABLE_ADD(table, place_at(PLACE_NONE, 0), share_value(part->share),
                          TEXT(site->function, ROLE_PLAIN), SOURCE(site->source),
                          TEXT(site->instruction, ROLE_DIM));
        }
    }
    if (table_rows(table)) {
        page_heading(page, "Its costliest instructions", NULL);
        table_put(table, page);
    }
}

static void describe_member(struct page *page, const struct view_context *view,
                            struct place place) {
    const struct profile *profile = view->profile;
    size_t found = 0;
    for (size_t i = 0; i < profile->fields.count && found < MAX_MEMBER_FIELDS; i++) {
        const struct field *field = &profile->fields.items[i];
        if (field->type == place.index && field->member == place.member) {
            describe_field(page, view, i);
            found++;
        }
    }
    if (!found)
        page_heading(page,
                     member_title(&profile->types.items[place.index].members.items[place.member]),
                     "no sample fell on it, and no hot loop uses it");
}

static void describe_verdict(struct page *page, const struct view_context *view,
                             const struct verdict *verdict) {
    page_flowf(page, 0, ROLE_HEADING,
               verdict->is_unsolved ? "No known fix for %s" : "Leave %s alone", verdict->target);
    page_end(page);
    page_flow(page, 2, ROLE_PLAIN, verdict->why);
    page_end(page);
    if (verdict->type != NONE)
        describe_type(page, view, verdict->type, NONE);
}

static void describe_warnings(struct page *page, const struct profile *profile) {
    page_heading(page, "Warnings", NULL);
    LIST_EACH(warning, profile->warnings) {
        page_put(page, ROLE_WARM, "! ");
        page_flow(page, 2, ROLE_PLAIN, *warning);
        page_end(page);
    }
}

void describe_place(struct page *page, const struct view_context *view, struct place place) {
    const struct profile *profile = view->profile;
    switch (place.kind) {
    case PLACE_NONE:
        break;
    case PLACE_TYPE:
        describe_type(page, view, place.index, NONE);
        describe_usage(page, view, place.index);
        break;
    case PLACE_MEMBER:
        describe_member(page, view, place);
        break;
    case PLACE_FIELD:
        describe_field(page, view, place.index);
        describe_callers(page, profile, place);
        break;
    case PLACE_UNNAMED:
        describe_unnamed(page, profile, MAX_UNNAMED_SITES);
        describe_unnamed_sites(page, profile);
        break;
    case PLACE_ALLOCATIONS:
        describe_allocations(page, profile, profile->allocations.count);
        break;
    case PLACE_LOOP:
        describe_loop(page, view, place.index);
        break;
    case PLACE_SHARING:
        describe_sharing(page, view, place.index, DETAIL_FULL);
        describe_callers(page, profile, place);
        break;
    case PLACE_SUSPECT:
        describe_suspect(page, profile, place.index);
        break;
    case PLACE_ADVICE:
        describe_advice(page, view, place.index, DETAIL_FULL);
        break;
    case PLACE_VERDICT:
        describe_verdict(page, view, &profile->verdicts.items[place.index]);
        break;
    case PLACE_WARNING:
        describe_warnings(page, profile);
        break;
    case PLACE_FUNCTION:
        describe_function(page, view, place.index);
        break;
    case PLACE_SITE:
        describe_line(page, profile, place.index);
        break;
    case PLACE_SLICE:
        describe_slice(page, profile, place.index);
        break;
    case PLACE_FRAMES:
        describe_frames(page, profile, 0);
        break;
    case PLACE_SLOW_FRAME:
        describe_slow_frame(page, profile, place.index);
        break;
    }
}
