#include "report/formats/html/page_data.h"

#include "core/base/text.h"
#include "core/profile/stacks.h"
#include "report/describe/calls.h"
#include "report/formats/json.h"
#include "report/formats/json_values.h"
#include "report/formats/text.h"

enum { QUOTED_SITES_MAX = 2000, UNFOLDED_WIDTH = 4000 };

static void drop_nulls(json_t *value) {
    const char *key;
    json_t *inner;
    void *next;
    json_object_foreach_safe(value, next, key, inner) {
        if (json_is_null(inner))
            json_object_del(value, key);
        else
            drop_nulls(inner);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        drop_nulls(json_array_get(value, i));
}

static json_t *lines_json(const char *raw) {
    g_autofree char *safe = raw ? text_printable_lines(raw) : NULL;
    return text(safe);
}

static json_t *summary_json(const struct profile *profile) {
    SCOPED(page) page = page_new((struct page_style){.width = UNFOLDED_WIDTH});
    report_summary(page, profile);
    json_t *lines = json_array();
    for (guint i = 0; i < page->lines->len; i++)
        if (page_line_at(page, i)->text->len)
            json_array_append_new(lines, json_string(page_line_at(page, i)->text->str));
    return lines;
}

static void add_source(const struct view_context *view, json_t *sites) {
    for (size_t i = 0; view->source_text && i < MIN(json_array_size(sites), QUOTED_SITES_MAX); i++)
        json_object_set_new(
            json_array_get(sites, i), "text",
            lines_json(view->source_text(view->context, view->profile->sites.items[i].source)));
}

// clang-format off
static json_t *extras(const struct profile *profile) {
    return OBJECT({"summary", summary_json(profile)},
                  {"calls_remark", json_string(calls_remark(profile))},
                  {"functions", ARRAY(frame, profile->stack_frames, json_string(stack_frame_name(frame)))},
                  {"calls", ARRAY(call, profile->calls, json_pack("[ii]", call->caller, call->frame))},
                  {"stacks", ARRAY(stack, profile->stacks,
                                   json_pack("[iiif]", stack->call, stack->field, stack->sharing, stack->share))},
                  {"outline", ARRAY(frame, profile->frames.outline,
                                    OBJECT({"number", json_integer(frame->number)},
                                           {"from", json_real(frame->from)},
                                           {"seconds", json_real(frame->seconds)}))});
}
// clang-format on

json_t *page_data(const struct view_context *view, const struct shown_patch *patches) {
    json_t *root = profile_json(view->profile);
    json_object_update_new(root, extras(view->profile));
    json_object_del(root, "loops");
    add_source(view, json_object_get(root, "sites"));
    for (size_t i = 0; i < view->profile->advice.count; i++)
        json_object_update_new(json_array_get(json_object_get(root, "advice"), i),
                               OBJECT({"diff", lines_json(patches[i].diff)},
                                      {"remark", lines_json(patches[i].remark)}));
    drop_nulls(root);
    return root;
}
