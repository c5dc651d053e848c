/* Chooses a part of the run. The host analyses it afresh, so every view and the advice follow. */
#include "core/base/text.h"
#include "core/profile/phases.h"
#include "tui/session.h"

bool tui_allows_range(const struct tui *tui, enum request request) {
    enum place_kind chosen = frame_chosen(tui_frame(tui)).kind;
    if (request == REQUEST_WHOLE_RUN)
        return tui->range.to && !tui_is_editing(tui);
    return tui->host->narrow && (chosen == PLACE_SLICE ||
                                 (chosen == PLACE_SLOW_FRAME && request == REQUEST_RANGE_PHASE));
}

static void set_mark(struct tui *tui, double mark) {
    tui->tabs[TAB_TIME]->subject.mark = mark;
    frame_forget_table(tui->tabs[TAB_TIME]);
}

static void show(struct tui *tui, struct period range, struct profile *owned) {
    g_ptr_array_set_size(tui->stack, 0);
    set_mark(tui, NAN);
    tui->range = range;
    tui_replace_profile(tui, owned ?: tui->whole, owned);
}

static void narrow(struct tui *tui, struct period range) {
    g_autoptr(GError) error = NULL;
    g_string_assign(tui->message, "Analysing the range; Esc cancels");
    tui->done = 0;
    tui_draw(tui);
    struct profile *part =
        tui->host->narrow(tui->host->context, range, tui_show_progress, tui, &error);
    tui->done = NAN;
    if (!part) {
        g_autofree char *reason = text_printable(error->message);
        g_string_printf(tui->message, "The range is not shown: %s", reason);
        return;
    }
    show(tui, range, part);
    g_string_printf(tui->message,
                    "Every view now shows only --time %.9g,%.9g; x shows the whole run.",
                    range.from, range.to);
}

void tui_choose_range(struct tui *tui, enum request request) {
    const struct profile *profile = tui->view_context.profile;
    struct place chosen = frame_chosen(tui_frame(tui));
    if (request == REQUEST_WHOLE_RUN)
        return show(tui, (struct period){0}, NULL);
    if (chosen.kind == PLACE_SLOW_FRAME) {
        const struct program_frame *frame = &profile->frames.slowest.items[chosen.index];
        return narrow(tui, (struct period){frame->from, frame->from + frame->seconds});
    }
    const struct slice *slice = &profile->timeline.items[chosen.index];
    double mark = tui->tabs[TAB_TIME]->subject.mark;
    if (request == REQUEST_RANGE_PHASE)
        return narrow(tui, phase_around(profile, slice));
    if (request == REQUEST_RANGE_START)
        return set_mark(tui, slice->from);
    struct period range = {profile->timeline.items->from, slice->to};
    LIST_EACH(marked, profile->timeline)
        if (marked->from == mark)
            range = (struct period){MIN(mark, slice->from), MAX(marked->to, slice->to)};
    narrow(tui, range);
}
