#include "report/describe/suspects.h"

#include "core/profile/names.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

struct acquittal_words acquittal_words_of(enum acquittal acquittal) {
    static const struct acquittal_words words[] = {
        [ACQUITTAL_TOO_SMALL] = {"too_small", "too small",
                                 "Any sharing here costs too little to be worth a change."},
        [ACQUITTAL_NO_TRANSFERS] = {"no_transfers", "stays put",
                                    "The line was in use, but was not seen to move between cores."},
        [ACQUITTAL_NOT_TOUCHED] = {"not_touched", "not touched",
                                   "Watchpoints saw no access to the line: it had gone out of use, "
                                   "or the sampled address was wrong."},
        [ACQUITTAL_HANDED_OVER] = {"handed_over", "handed over",
                                   "The line moves with the very bytes that the threads pass on, "
                                   "so padding would not help."},
        [ACQUITTAL_NOT_TOGETHER] = {"not_together", "took turns",
                                    "The threads used the line at different times."},
        [ACQUITTAL_OUTWEIGHED] = {"outweighed", "outweighed",
                                  "The same fields show the other kind of sharing more, so this "
                                  "is put down to chance."},
        [ACQUITTAL_UNDECIDED] = {"undecided", "undecided",
                                 "Too few samples met on the line to tell, and no watchpoint "
                                 "settled it."},
    };
    return words[acquittal];
}

void describe_suspect(struct page *page, const struct profile *profile, int32_t index) {
    const struct suspect_lines *suspect = &profile->suspects.items[index];
    g_autofree char *title = suspect_title(profile, suspect);
    page_gap(page);
    page_put(page, ROLE_HEADING, "Suspected of sharing");
    page_flowf(page, 2, ROLE_STRONG, ": %s", title);
    page_end(page);
    fact_put(page, "no finding", "%s", acquittal_words_of(suspect->acquittal).why);
    fact_put(page, "cost", "%s of memory cost (%s), whatever its cause",
             figure_share(suspect->share).text, provenance_of(profile->run.source).share);
    fact_start(page, "line");
    page_flowf(page, FACT_INDENT, ROLE_PLAIN, "0x%" G_GINT64_MODIFIER "x in process %u",
               suspect->line, suspect->pid);
    if (suspect->lines > 1)
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, "; %u more like it", suspect->lines - 1);
    page_end(page);
}

void describe_suspects(struct page *page, const struct profile *profile, size_t count) {
    g_autofree char *remark = g_strdup_printf("no finding; share of memory cost: %s",
                                              provenance_of(profile->run.source).share);
    page_heading(page, "Suspected of sharing", remark);
    for (size_t i = 0; i < count; i++) {
        const struct suspect_lines *suspect = &profile->suspects.items[i];
        g_autofree char *title = suspect_title(profile, suspect);
        page_flow(page, 2, ROLE_STRONG, title);
        page_flowf(page, 4, ROLE_PLAIN, " (%s): %s", figure_share(suspect->share).text,
                   acquittal_words_of(suspect->acquittal).why);
        page_end(page);
    }
}
