/* Time in the allocator and in page faults, by the data that caused it. */
#include "core/profile/names.h"
#include "report/describe/describe.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

double allocation_share(const struct profile *profile) {
    return fmax(profile->totals.allocator_share, 0) + fmax(profile->totals.fault_share, 0);
}

void describe_allocations(struct page *page, const struct profile *profile, size_t count) {
    static const struct column columns[] = {
        {"allocator", FORMAT_SHARE, NEED_ALWAYS}, {"faults", FORMAT_SHARE, NEED_ALWAYS},
        {"for", FORMAT_NAME, NEED_ALWAYS},        {"in", FORMAT_NAME, NEED_MEDIUM},
        {"where", FORMAT_SOURCE, NEED_HIGH},
    };
    const struct totals *totals = &profile->totals;
    bool has_faults = !isnan(totals->fault_share);
    page_heading(page, "Allocation", "shares of the whole run");
    page_flowf(page, 2, ROLE_PLAIN, "The allocator takes %s (%s)",
               figure_share(fmax(totals->allocator_share, 0)).text,
               provenance_of(profile->run.source).share);
    if (has_faults)
        page_flowf(page, 2, ROLE_PLAIN, ", and page faults %s (%s)",
                   figure_share(totals->fault_share).text, faults_provenance(&profile->run));
    page_put(page, ROLE_PLAIN, ".");
    page_end(page);
    SCOPED(table) table = TABLE_NEW(columns);
    for (size_t i = 0; i < count; i++) {
        const struct allocation *allocation = &profile->allocations.items[i];
        TABLE_ADD(table, place_at(PLACE_NONE, 0), share_value(allocation->allocator_share),
                  has_faults ? share_value(allocation->fault_share) : UNKNOWN,
                  *allocation->target ? TEXT(allocation->target, ROLE_PLAIN)
                                      : TEXT("(unnamed)", ROLE_DIM),
                  TEXT(allocation->function, ROLE_PLAIN), SOURCE(allocation->source));
    }
    if (count)
        table_put(table, page);
}
