#include "report/formats/json_context.h"

#include "core/profile/phases.h"
#include "core/profile/stacks.h"
#include "report/formats/json_values.h"

/* A field's further stacks are listed only from this share on. */
enum { STACKS_ALWAYS_LISTED = 3 };
static const double STACK_MIN_SHARE = 0.0005;

/* One call's cost for one field or finding, over all threads. */
struct owned_stack {
    int32_t owner, call;
    double share;
};

static int by_call(const void *left, const void *right) {
    const struct owned_stack *a = left, *b = right;
    return COMPARE(a->owner, b->owner) ?: COMPARE(a->call, b->call);
}

static int by_share(const void *a, const void *b) {
    return COMPARE(((const struct owned_stack *)b)->share, ((const struct owned_stack *)a)->share);
}

static GArray *stacks_by_owner(const struct profile *profile, bool of_findings) {
    GArray *all = g_array_new(false, false, sizeof(struct owned_stack));
    LIST_EACH(stack, profile->stacks) {
        struct owned_stack owned = {of_findings ? stack->sharing : stack->field, stack->call,
                                    stack->share};
        if (owned.owner != NONE && owned.share > 0)
            g_array_append_val(all, owned);
    }
    g_array_sort(all, by_call);
    struct owned_stack *items = (struct owned_stack *)(void *)all->data;
    guint count = 0;
    for (guint i = 0; i < all->len; i++) {
        if (count && by_call(&items[count - 1], &items[i]) == 0)
            items[count - 1].share += items[i].share;
        else
            items[count++] = items[i];
    }
    g_array_sort(g_array_set_size(all, count), by_share);
    return all;
}

/* `frames` has one shared object for each of the profile's. */
static void add_stacks(const struct profile *profile, const json_t *frames, json_t *owners,
                       bool of_findings) {
    for (size_t i = 0; i < json_array_size(owners); i++)
        json_object_set_new(json_array_get(owners, i), "stacks", json_array());
    g_autoptr(GArray) stacks = stacks_by_owner(profile, of_findings);
    ARRAY_EACH(const struct owned_stack, stack, stacks) {
        json_t *list = json_object_get(json_array_get(owners, stack->owner), "stacks");
        if (json_array_size(list) >= STACKS_ALWAYS_LISTED && stack->share < STACK_MIN_SHARE)
            continue;
        struct stack_path path;
        stack_path_of(profile, stack->call, &path);
        json_t *own = json_array();
        for (size_t i = 0; i < path.count; i++)
            json_array_append(own,
                              json_array_get(frames, path.frames[i] - profile->stack_frames.items));
        json_array_append_new(list, OBJECT({"share", json_real(MIN(stack->share, 1))},
                                           {"cut", json_boolean(path.is_cut)}, {"frames", own}));
    }
}

// clang-format off
void json_add_stacks(const struct profile *profile, json_t *root) {
    json_auto_t *frames = ARRAY(frame, profile->stack_frames,
                                OBJECT({"function", json_string(stack_frame_name(frame))},
                                       {"source", source_json(frame->source)},
                                       {"inlined", json_boolean(frame->is_inlined)}));
    add_stacks(profile, frames, json_object_get(root, "fields"), false);
    add_stacks(profile, frames, json_object_get(root, "sharing"), true);
}

static json_t *slice_json(const struct profile *profile, const struct slice *slice) {
    json_t *fields = json_object(), *findings = json_array();
    LIST_EACH(part, slice->fields) {
        const char *name = profile->fields.items[part->field].name;
        json_object_set_new(fields, name,
                            json_real(json_number_value(json_object_get(fields, name)) + part->share));
    }
    LIST_EACH(sharing, profile->sharing)
        if (slice_has_sharing(slice, sharing))
            json_array_append_new(findings, json_integer(sharing - profile->sharing.items));
    return OBJECT({"from", json_real(slice->from)},
                  {"to", json_real(slice->to)},
                  {"share", json_real(slice->share)},
                  {"phase", json_integer(slice->phase)},
                  {"fields", fields},
                  {"threads", ARRAY(thread, slice->threads,
                                    OBJECT({"tid", json_integer(thread->tid)},
                                           {"thread", text(thread->name)},
                                           {"share", json_real(thread->share)}))},
                  {"sharing", findings});
}

json_t *timeline_json(const struct profile *profile) {
    return ARRAY(slice, profile->timeline, slice_json(profile, slice));
}

static json_t *frame_field_json(const struct profile *profile, const struct frame_field *field) {
    return OBJECT({"name", field_name(profile, field->field)},
                  {"weight", rounded(field->cost)},
                  {"usual_weight", rounded(field->usual)});
}

static json_t *frame_json(const struct profile *profile, const struct program_frame *frame) {
    return OBJECT({"number", json_integer(frame->number)},
                  {"tid", json_integer(frame->tid)},
                  {"from", json_real(frame->from)},
                  {"to", json_real(frame->from + frame->seconds)},
                  {"seconds", json_real(frame->seconds)},
                  {"cpu_seconds", json_real(frame->running)},
                  {"fields", ARRAY(field, frame->fields, frame_field_json(profile, field))});
}

json_t *frames_json(const struct profile *profile) {
    const struct program_frames *frames = &profile->frames;
    if (!frames->count)
        return NULL;
    return OBJECT({"function", text(profile->run.frame_function)},
                  {"count", json_integer(frames->count)},
                  {"median", json_real(frames->median)},
                  {"p99", json_real(frames->p99)},
                  {"slow_count", json_integer(frames->slow_count)},
                  {"slow_fields", ARRAY(field, frames->slow_fields, frame_field_json(profile, field))},
                  {"slowest", ARRAY(frame, frames->slowest, frame_json(profile, frame))});
}
// clang-format on
