/* What each key does. */
#include "core/base/text.h"
#include "report/describe/listing.h"
#include "report/page/figures.h"
#include "tui/related.h"
#include "tui/session.h"
#include "tui/terminal.h"

enum { FAR = 1 << 28, MAX_TYPED_BYTES = 200, MAX_FRAMES = 64 };

static int32_t chosen_type(const struct tui *tui) {
    return related_type(tui->view_context.profile, frame_chosen(tui_frame(tui)));
}

static int32_t chosen_advice(const struct tui *tui) {
    return related_advice(tui->view_context.profile, frame_chosen(tui_frame(tui)));
}

static int32_t chosen_site(const struct tui *tui) {
    return related_site(tui->view_context.profile, frame_chosen(tui_frame(tui)));
}

bool tui_allows(const struct tui *tui, enum request request) {
    struct frame *frame = tui_frame(tui);
    enum place_kind chosen = frame_chosen(frame).kind;
    bool leads_on = !tui_is_editing(tui);
    switch (request) {
    case REQUEST_OPEN:
        return frame->table && table_rows(frame->table) && chosen != PLACE_NONE &&
               !(frame->view == &view_map && chosen == PLACE_TYPE);
    case REQUEST_MAP:
        return leads_on && frame->view != &view_map && chosen_type(tui) != NONE;
    case REQUEST_USAGE:
        return frame->view != &view_usage && chosen_type(tui) != NONE;
    case REQUEST_EDIT:
        return leads_on && chosen_type(tui) != NONE;
    case REQUEST_ADVICE:
        return leads_on && chosen != PLACE_ADVICE && chosen_advice(tui) != NONE;
    case REQUEST_PREDICT:
        return tui->host->predict && chosen == PLACE_ADVICE;
    case REQUEST_CALLERS:
        return leads_on && (chosen == PLACE_FIELD || chosen == PLACE_SHARING ||
                            chosen == PLACE_FUNCTION || chosen == PLACE_TYPE);
    case REQUEST_CALLEES:
        return chosen == PLACE_FUNCTION;
    case REQUEST_SOURCE:
        return leads_on && frame->view != &view_source && chosen_site(tui) != NONE;
    case REQUEST_RANGE_START ... REQUEST_WHOLE_RUN:
        return tui_allows_range(tui, request);
    case REQUEST_FILTER:
        return frame->table && frame->view != &view_editor;
    case REQUEST_SORT_NEXT:
    case REQUEST_SORT_PREVIOUS:
    case REQUEST_INVERT:
        return frame->table && frame->view != &view_editor && !frame->view->keeps_order;
    case REQUEST_NEXT_MATCH:
    case REQUEST_PREVIOUS_MATCH:
        return tui->needle;
    case REQUEST_PAUSE:
        return tui->host->refresh;
    case REQUEST_HELP:
        return frame->view != &view_help;
    case REQUEST_WRITE:
        return tui->host->write_patch && frame->view == &view_editor;
    default:
        return request < REQUEST_MOVE_UP || frame->view == &view_editor;
    }
}

static void say(struct tui *tui, const char *message) {
    g_string_assign(tui->message, message ? message : "");
}

static void open_view(struct tui *tui, const struct view *view, struct place place) {
    struct place chosen = frame_chosen(tui_frame(tui));
    if (chosen.kind == PLACE_FIELD) {
        const struct field *field = &tui->view_context.profile->fields.items[chosen.index];
        chosen = (struct place){PLACE_MEMBER, field->type, field->member};
    }
    if (tui->stack->len == MAX_FRAMES)
        g_ptr_array_remove_index(tui->stack, 0);
    struct subject subject = {
        .view_context = &tui->view_context, .place = place, .editor = tui->editor};
    g_ptr_array_add(tui->stack, frame_new(view, subject));
    if (chosen.kind == PLACE_MEMBER)
        frame_choose(tui_frame(tui), chosen);
}

static void open_chosen(struct tui *tui) {
    struct frame *frame = tui_frame(tui);
    struct place chosen = frame_chosen(frame);
    if (frame->view == &view_editor)
        open_view(tui, &view_code, place_at(PLACE_NONE, 0));
    else
        open_view(tui, chosen.kind == PLACE_TYPE ? &view_map : &view_detail, chosen);
}

static void open_source(struct tui *tui) {
    const struct profile *profile = tui->view_context.profile;
    struct place site = place_at(PLACE_SITE, first_site_of_line(profile, chosen_site(tui)));
    open_view(tui, &view_source, site);
    frame_choose(tui_frame(tui), site);
}

static void open_editor(struct tui *tui) {
    int32_t type = chosen_type(tui);
    const char *refusal = editor_refusal(&tui->view_context.profile->types.items[type]);
    if (refusal) {
        say(tui, refusal);
        return;
    }
    if (tui->editor && tui->editor->type != type)
        g_clear_pointer(&tui->editor, editor_free);
    if (!tui->editor)
        tui->editor = editor_new(tui->view_context.profile, type);
    open_view(tui, &view_editor, place_at(PLACE_TYPE, type));
}

static const char *apply_edit(struct editor *editor, enum request request, int32_t member) {
    switch (request) {
    case REQUEST_MOVE_UP:
        return editor_move(editor, member, -1);
    case REQUEST_MOVE_DOWN:
        return editor_move(editor, member, 1);
    case REQUEST_COLD:
        return editor_toggle_cold(editor, member);
    case REQUEST_PAD:
        return editor_pad(editor, member);
    case REQUEST_TAKE_ADVICE:
        return editor_take_advice(editor);
    case REQUEST_UNDO:
        return editor_undo(editor);
    default:
        return editor_reset(editor);
    }
}

/* After "cold" the cursor stays on its row, so that pressing it again sends the next member. */
static void edit(struct tui *tui, enum request request) {
    struct frame *frame = tui_frame(tui);
    struct place chosen = frame_chosen(frame);
    say(tui, apply_edit(tui->editor, request, chosen.member));
    frame_forget_table(frame);
    if (request != REQUEST_COLD)
        frame_choose(frame, chosen);
}

bool tui_show_progress(void *context, double done) {
    struct tui *tui = context;
    tui->done = done;
    tui_draw(tui);
    enum request request = request_of_key(terminal_read_key(0), false);
    return request != REQUEST_BACK && request != REQUEST_QUIT;
}

static void predict(struct tui *tui) {
    int32_t index = chosen_advice(tui);
    g_autoptr(GError) error = NULL;
    say(tui, "Timing the old and the new layout; Esc cancels");
    tui->done = 0;
    tui_draw(tui);
    SCOPED(profile) timed = profile_revise(tui->view_context.profile);
    struct speedup *speedup = &timed->advice.items[index].speedup;
    if (tui->host->predict(tui->host->context, &timed->advice.items[index].change,
                           tui_show_progress, tui, speedup, &error)) {
        profile_free(tui->live);
        tui->view_context.profile = tui->live = g_steal_pointer(&timed);
        g_string_printf(tui->message, "The replay predicts %s (%s–%s).",
                        figure_gain(speedup->value).text, figure_gain(speedup->low).text,
                        figure_gain(speedup->high).text);
    } else if (g_error_matches(error, DODPROF_ERROR, ERROR_CANCELLED)) {
        say(tui, "Cancelled.");
    } else {
        g_autofree char *reason = text_printable(error->message);
        g_string_printf(tui->message, "Not timed: %s", reason);
    }
    tui->done = NAN;
    for (size_t i = 0; i < TAB_COUNT; i++)
        frame_forget_table(tui->tabs[i]);
}

struct wait {
    struct tui *tui;
    gint64 start;
    bool cancelled;
};

/* Only Ctrl-C also stops the rewriter. After another key, it runs to its end. */
static bool show_wait(void *context, G_GNUC_UNUSED double done) {
    struct wait *wait = context;
    enum request request = request_of_key(terminal_read_key(0), false);
    wait->cancelled |= request == REQUEST_BACK || request == REQUEST_QUIT;
    g_string_printf(wait->tui->message, "%s, %.1f s; Ctrl-C %s",
                    wait->cancelled ? "Waiting for the rewriter to end" : "Reading the source",
                    (double)(g_get_monotonic_time() - wait->start) / G_USEC_PER_SEC,
                    wait->cancelled ? "stops it" : "cancels");
    tui_draw(wait->tui);
    return !wait->cancelled;
}

static void write_patch(struct tui *tui) {
    if (!editor_has_changes(tui->editor))
        return say(tui, "This is the program's layout; change it first.");
    struct change change = editor_change(tui->editor);
    struct wait wait = {tui, g_get_monotonic_time(), false};
    g_autoptr(GError) error = NULL;
    g_autofree char *outcome =
        tui->host->write_patch(tui->editor->profile, &change, show_wait, &wait, &error);
    if (g_error_matches(error, DODPROF_ERROR, ERROR_CANCELLED))
        return say(tui, "Cancelled.");
    g_autofree char *text = text_printable(outcome ? outcome : error->message);
    g_string_printf(tui->message, "%s%s", outcome ? "" : "No patch: ", text);
}

static void switch_tab(struct tui *tui, int tab) {
    g_ptr_array_set_size(tui->stack, 0);
    tui->tab = (tab + TAB_COUNT) % TAB_COUNT;
}

static void go_back(struct tui *tui) {
    struct frame *frame = tui_frame(tui);
    if (*frame->filter)
        frame_filter(frame, "");
    else if (tui->stack->len)
        g_ptr_array_set_size(tui->stack, tui->stack->len - 1);
    else
        tui->leaving = true;
}

static void search(struct tui *tui, const char *needle, int direction, int skip) {
    if (!frame_search(tui_frame(tui), tui->style, needle, direction, skip))
        g_string_printf(tui->message, "No match for \"%s\".", needle);
}

static void start_prompt(struct tui *tui, enum prompt prompt) {
    tui->prompt = prompt;
    g_string_assign(tui->typed, prompt == PROMPT_FILTER ? tui_frame(tui)->filter : "");
}

static void type_key(struct tui *tui, int key) {
    GString *typed = tui->typed;
    bool cancels = key == KEY_ESCAPE || key == KEY_INTERRUPT;
    if (cancels)
        g_string_truncate(typed, 0);
    else if (key_is_backspace(key) && typed->len)
        g_string_truncate(typed, g_utf8_prev_char(typed->str + typed->len) - typed->str);
    else if (key < KEY_SPECIAL_BASE && g_unichar_isprint(key) && typed->len < MAX_TYPED_BYTES)
        g_string_append_unichar(typed, key);

    if (tui->prompt == PROMPT_FILTER) {
        frame_filter(tui_frame(tui), typed->str);
    } else if (typed->len) {
        g_free(tui->needle);
        tui->needle = g_strdup(typed->str);
        search(tui, typed->str, 1, 0);
    }
    if (cancels || key_is_enter(key))
        tui->prompt = PROMPT_NONE;
}

static int rows_to_move(enum request request, int height) {
    int half = MAX(height / 2, 1);
    const int rows[] = {
        [REQUEST_UP] = -1,           [REQUEST_DOWN] = 1,
        [REQUEST_PAGE_UP] = -height, [REQUEST_PAGE_DOWN] = height,
        [REQUEST_HALF_UP] = -half,   [REQUEST_HALF_DOWN] = half,
        [REQUEST_FIRST] = -FAR,      [REQUEST_LAST] = FAR,
    };
    return rows[request];
}

static void sort(struct frame *frame, enum request request) {
    struct sorting sorting = {frame->sorting.column, !frame->sorting.inverted};
    if (request != REQUEST_INVERT)
        sorting = (struct sorting){
            table_next_sort_column(frame->table, request == REQUEST_SORT_NEXT ? 1 : -1), false};
    frame_sort(frame, sorting);
}

static void handle(struct tui *tui, enum request request, int key) {
    struct frame *frame = tui_frame(tui);
    switch (request) {
    case REQUEST_NONE ... REQUEST_LAST:
        return frame_move(frame, rows_to_move(request, frame->height));
    case REQUEST_OPEN:
        return open_chosen(tui);
    case REQUEST_BACK:
        return go_back(tui);
    case REQUEST_TAB:
        return switch_tab(tui, key - '1');
    case REQUEST_NEXT_TAB:
        return switch_tab(tui, tui->tab + 1);
    case REQUEST_PREVIOUS_TAB:
        return switch_tab(tui, tui->tab - 1);
    case REQUEST_MAP:
        return open_view(tui, &view_map, place_at(PLACE_TYPE, chosen_type(tui)));
    case REQUEST_USAGE:
        return open_view(tui, &view_usage, place_at(PLACE_TYPE, chosen_type(tui)));
    case REQUEST_ADVICE:
        return open_view(tui, &view_detail, place_at(PLACE_ADVICE, chosen_advice(tui)));
    case REQUEST_EDIT:
        return open_editor(tui);
    case REQUEST_PREDICT:
        return predict(tui);
    case REQUEST_CALLERS:
        return open_view(tui, &view_callers, frame_chosen(frame));
    case REQUEST_CALLEES:
        return open_view(tui, &view_callees, frame_chosen(frame));
    case REQUEST_SOURCE:
        return open_source(tui);
    case REQUEST_RANGE_START ... REQUEST_WHOLE_RUN:
        return tui_choose_range(tui, request);
    case REQUEST_WRITE:
        return write_patch(tui);
    case REQUEST_SEARCH:
        return start_prompt(tui, PROMPT_SEARCH);
    case REQUEST_NEXT_MATCH:
        return search(tui, tui->needle, 1, 1);
    case REQUEST_PREVIOUS_MATCH:
        return search(tui, tui->needle, -1, 1);
    case REQUEST_FILTER:
        return start_prompt(tui, PROMPT_FILTER);
    case REQUEST_SORT_NEXT ... REQUEST_INVERT:
        return sort(frame, request);
    case REQUEST_PAUSE:
        tui->paused = !tui->paused;
        return;
    case REQUEST_REDRAW:
        return terminal_forget();
    case REQUEST_HELP:
        return open_view(tui, &view_help, place_at(PLACE_NONE, 0));
    case REQUEST_QUIT:
        tui->leaving = true;
        return;
    default:
        return edit(tui, request);
    }
}

void tui_handle_key(struct tui *tui, int key) {
    enum request request = request_of_key(key, tui_frame(tui)->view == &view_editor);
    say(tui, NULL);
    if (tui->prompt)
        type_key(tui, key);
    else if (tui_allows(tui, request))
        handle(tui, request, key);
    else if (request == REQUEST_PREDICT && !tui->host->predict)
        say(tui, "Timing would disturb the live target. Record it, then use report --predict.");
    else if (request == REQUEST_ADVICE && chosen_advice(tui) == NONE)
        say(tui, "There is no advice for this.");
}
