/* A recording's cached profile: decoding it, and describing whatever decodes. */
#include "core/profile/encoding.h"
#include "report/describe/calls.h"
#include "report/describe/frames.h"
#include "report/describe/listing.h"
#include "report/describe/timeline.h"
#include "report/formats/text.h"
#include "tests/fuzz/input.h"
#include "tui/editor.h"

static void edit(struct page *page, const struct view_context *view_context, int32_t type) {
    if (editor_refusal(&view_context->profile->types.items[type]))
        return;
    struct editor *editor = editor_new(view_context->profile, type);
    editor_take_advice(editor);
    editor_move(editor, 0, 1);
    editor_pad(editor, 0);
    editor_toggle_cold(editor, 0);
    editor_put_scores(page, editor, true);
    editor_put_maps(page, view_context, editor, 0);
    editor_put_code(page, editor);
    editor_free(editor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    SCOPED(profile) profile = profile_decode(bytes, NULL);
    if (!profile)
        return 0;
    SCOPED(heat_map) heat = heat_map_new(profile);
    struct view_context view_context = {.profile = profile, .heat = heat};
    SCOPED(page) page = page_new((struct page_style){.width = 80, .screen = true});
    report_text(page, &view_context, (struct text_options){.verbose = true});
    describe_timeline(page, profile, true);
    struct table *tables[] = {list_callees(profile, place_at(PLACE_NONE, 0)),
                              list_slices(profile, 0), list_slow_frames(profile),
                              profile->sites.count ? list_source(&view_context, 0) : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(tables) && tables[i]; i++) {
        table_put(tables[i], page);
        for (size_t row = 0; row < MIN(table_rows(tables[i]), 3); row++)
            describe_place(page, &view_context, table_place(tables[i], row));
        table_free(tables[i]);
    }
    for (size_t type = 0; type < profile->types.count; type++)
        edit(page, &view_context, type);
    return 0;
}
