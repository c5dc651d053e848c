/* The loop: draw, wait for a key, and in a live view take up each newer profile. */
#include "tui/related.h"
#include "tui/session.h"
#include "tui/terminal.h"

enum { WAKE_MILLISECONDS = 200 };

struct frame *tui_frame(const struct tui *tui) {
    return tui->stack->len ? tui->stack->pdata[tui->stack->len - 1] : tui->tabs[tui->tab];
}

static void set_profile(struct tui *tui, const struct profile *profile) {
    g_clear_pointer(&tui->editor, editor_free);
    g_clear_pointer(&tui->heat, heat_map_free);
    tui->heat = heat_map_new(profile);
    tui->view_context =
        (struct view_context){profile, tui->heat, tui->host->source_text, tui->host->context};
}

/* A cursor on the first row stays there, so that a view left alone follows the leader. */
static void follow(struct frame *frame, const struct profile *earlier,
                   const struct profile *later) {
    bool has_moved = frame->table && frame->cursor > 0;
    struct place chosen = has_moved ? frame_chosen(frame) : frame->subject.place;
    frame->subject.place = related_in_later(earlier, later, frame->subject.place);
    frame_forget_table(frame);
    if (has_moved)
        frame_choose(frame, related_in_later(earlier, later, chosen));
}

void tui_replace_profile(struct tui *tui, const struct profile *later, struct profile *owned) {
    const struct profile *earlier = tui->view_context.profile;
    for (guint i = 0; i < tui->stack->len; i++) {
        struct place place = ((struct frame *)tui->stack->pdata[i])->subject.place;
        if (related_in_later(earlier, later, place).kind != place.kind) {
            g_ptr_array_set_size(tui->stack, i);
            g_string_assign(tui->message, "What was open is no longer among the recent samples.");
        }
    }
    set_profile(tui, later);
    for (size_t i = 0; i < TAB_COUNT; i++)
        follow(tui->tabs[i], earlier, later);
    for (guint i = 0; i < tui->stack->len; i++)
        follow(tui->stack->pdata[i], earlier, later);
    profile_free(tui->live);
    tui->live = owned;
}

bool tui_is_editing(const struct tui *tui) {
    for (guint i = 0; i < tui->stack->len; i++)
        if (((struct frame *)tui->stack->pdata[i])->view == &view_editor)
            return true;
    return false;
}

static void run_loop(struct tui *tui) {
    const struct tui_host *host = tui->host;
    tui_draw(tui);
    while (!tui->leaving) {
        int key = terminal_read_key(WAKE_MILLISECONDS);
        if (key != KEY_NOTHING)
            tui_handle_key(tui, key);
        bool follows = host->refresh && !tui->paused && !tui_is_editing(tui);
        struct profile *later = follows ? host->refresh(host->context) : NULL;
        if (later)
            tui_replace_profile(tui, later, later);
        if (key != KEY_NOTHING || host->refresh)
            tui_draw(tui);
    }
}

static void free_frame(void *frame) {
    frame_free(frame);
}

static void tui_clear(struct tui *tui) {
    g_ptr_array_unref(tui->stack);
    for (size_t i = 0; i < TAB_COUNT; i++)
        frame_free(tui->tabs[i]);
    g_clear_pointer(&tui->editor, editor_free);
    heat_map_free(tui->heat);
    profile_free(tui->live);
    g_string_free(tui->typed, true);
    g_string_free(tui->message, true);
    g_free(tui->needle);
}

bool tui_has_terminal(void) {
    return terminal_is_ours();
}

bool tui_run(const struct profile *profile, struct tui_options options, const struct tui_host *host,
             GError **error) {
    if (!terminal_open(options.color, error))
        return false;
    struct tui tui = {
        .host = host,
        .whole = profile,
        .style = {.ascii = options.ascii, .shaded = terminal_is_colored(), .screen = true},
        .stack = g_ptr_array_new_with_free_func(free_frame),
        .typed = g_string_new(NULL),
        .message =
            g_string_new(profile && profile_is_outdated(profile)
                             ? "An older dodprof analysed this; report --reanalyze does it again."
                             : NULL),
        .done = NAN,
    };
    SCOPED(profile) empty = profile_new();
    set_profile(&tui, profile ? profile : empty);
    for (size_t i = 0; i < TAB_COUNT; i++)
        tui.tabs[i] = frame_new(&view_tabs[i],
                                (struct subject){.view_context = &tui.view_context, .mark = NAN});
    run_loop(&tui);
    terminal_close();
    tui_clear(&tui);
    return true;
}
