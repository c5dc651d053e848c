#include "tui/views.h"

#include "core/profile/names.h"
#include "report/describe/calls.h"
#include "report/describe/frames.h"
#include "report/describe/listing.h"
#include "report/describe/lists.h"
#include "report/describe/timeline.h"
#include "tui/keys.h"

static void put_run(struct page *page, const struct subject *subject) {
    describe_run(page, subject->view_context->profile);
    describe_sharing_coverage(page, subject->view_context->profile);
}

static void put_remark(struct page *page, const char *remark) {
    page_flow(page, 2, ROLE_DIM, remark);
    page_end(page);
}

static void put_share_remark(struct page *page, const struct subject *subject) {
    put_remark(page, list_share_remark(subject->view_context->profile->run.source));
}

static void put_fields_remark(struct page *page, const struct subject *subject) {
    put_remark(page, list_fields_remark(subject->view_context->profile));
}

static void put_loops_remark(struct page *page, const struct subject *subject) {
    struct provenance provenance = provenance_of(subject->view_context->profile->run.source);
    page_flowf(page, 2, ROLE_DIM, "share: %s; line use, footprint, bound: %s; level: %s",
               provenance.share, provenance.footprint, provenance.served_from);
    page_end(page);
}

static void put_chosen(struct page *page, const struct subject *subject, struct place chosen) {
    describe_place(page, subject->view_context, chosen);
}

static struct table *findings(const struct subject *subject) {
    return list_findings(subject->view_context);
}

static struct table *types(const struct subject *subject) {
    return list_types(subject->view_context);
}

static struct table *fields(const struct subject *subject) {
    return list_fields(subject->view_context, subject->view_context->profile->fields.count);
}

static struct table *loops(const struct subject *subject) {
    return list_loops(subject->view_context);
}

static struct table *sharing(const struct subject *subject) {
    return list_sharing(subject->view_context);
}

static struct table *advice(const struct subject *subject) {
    return list_advice(subject->view_context);
}

static void put_sharing_remark(struct page *page, const struct subject *subject) {
    put_share_remark(page, subject);
    describe_sharing_coverage(page, subject->view_context->profile);
}

static void put_no_sharing(struct page *page, const struct subject *subject) {
    describe_sharing_coverage(page, subject->view_context->profile);
}

static void put_no_advice(struct page *page, const struct subject *subject) {
    struct sight sight = subject->view_context->profile->coverage.gain;
    if (sight.seen == SEEN_ALL)
        page_flow(page, 0, ROLE_DIM, "There is no change to advise.");
    else
        page_flowf(page, 0, ROLE_WARM, "No advice: %s.", sight.why);
    page_end(page);
}

static void put_no_types(struct page *page, G_GNUC_UNUSED const struct subject *subject) {
    page_flow(page, 0, ROLE_DIM,
              "No cost was traced to a struct. The Fields tab has the variables and the unnamed "
              "share.");
    page_end(page);
}

static void put_no_loops(struct page *page, G_GNUC_UNUSED const struct subject *subject) {
    page_flow(page, 0, ROLE_DIM, "No loop with memory cost was found.");
    page_end(page);
}

static struct table *callees(const struct subject *subject) {
    return list_callees(subject->view_context->profile, subject->place);
}

static struct table *callers(const struct subject *subject) {
    return list_callers(subject->view_context->profile, subject->place);
}

static struct table *source(const struct subject *subject) {
    return list_source(subject->view_context, subject->place.index);
}

static struct table *slices(const struct subject *subject) {
    return list_slices(subject->view_context->profile, subject->mark);
}

static struct table *slow_frames(const struct subject *subject) {
    return list_slow_frames(subject->view_context->profile);
}

static void put_calls_remark(struct page *page, const struct subject *subject) {
    put_remark(page, calls_remark(subject->view_context->profile));
}

static void put_file(struct page *page, const struct subject *subject) {
    const struct site *site = &subject->view_context->profile->sites.items[subject->place.index];
    page_name(page, ROLE_STRONG, site->source.file, page_room(page));
    page_end(page);
}

static void put_chart(struct page *page, const struct subject *subject) {
    describe_timeline(page, subject->view_context->profile, subject->roomy);
}

static void put_no_timeline(struct page *page, G_GNUC_UNUSED const struct subject *subject) {
    page_flow(page, 0, ROLE_DIM,
              "There is no timeline. It needs samples from the timer or the hardware, and for an "
              "older recording, report --reanalyze.");
    page_end(page);
}

static void put_no_frames(struct page *page, G_GNUC_UNUSED const struct subject *subject) {
    page_flow(page, 0, ROLE_DIM,
              "There are no frames. Record with --frame and the function that runs once a frame.");
    page_end(page);
}

static void put_no_calls(struct page *page, G_GNUC_UNUSED const struct subject *subject) {
    page_flow(page, 0, ROLE_DIM, "No cost was found on a stack here.");
    page_end(page);
}

const struct view view_callees = {
    "Callees", put_calls_remark, callees, put_chosen, put_no_calls, 60, true};
const struct view view_callers = {
    "Callers", put_calls_remark, callers, put_chosen, put_no_calls, 60, true};
const struct view view_source = {"Source", put_file, source, put_chosen, NULL, 75, true};

const struct view view_tabs[TAB_COUNT] = {
    {"Overview", put_run, findings, put_chosen, NULL, 25, false},
    {"Types", put_share_remark, types, put_chosen, put_no_types, 40, false},
    {"Fields", put_fields_remark, fields, put_chosen, NULL, 50, false},
    {"Loops", put_loops_remark, loops, put_chosen, put_no_loops, 30, false},
    {"Sharing", put_sharing_remark, sharing, put_chosen, put_no_sharing, 25, false},
    {"Advice", NULL, advice, put_chosen, put_no_advice, 25, false},
    {"Calls", put_calls_remark, callees, put_chosen, put_no_calls, 60, true},
    {"Time", put_chart, slices, put_chosen, put_no_timeline, 50, true},
    {"Frames", NULL, slow_frames, put_chosen, put_no_frames, 40, false},
};

static int32_t member_of(struct place place) {
    return place.kind == PLACE_MEMBER ? place.member : NONE;
}

static struct table *members(const struct subject *subject) {
    return list_members(subject->view_context, subject->place.index);
}

static void put_map(struct page *page, const struct subject *subject, struct place chosen) {
    describe_type(page, subject->view_context, subject->place.index, member_of(chosen));
    if (subject->roomy)
        describe_usage(page, subject->view_context, subject->place.index);
}

static void put_no_members(struct page *page, G_GNUC_UNUSED const struct subject *subject) {
    page_flow(page, 0, ROLE_DIM, "This type has no members.");
    page_end(page);
}

const struct view view_map = {"Map", NULL, members, put_map, put_no_members, 0, false};

static void put_usage(struct page *page, const struct subject *subject, struct place type) {
    describe_usage(page, subject->view_context, type.index);
}

const struct view view_usage = {.title = "Fields by loop", .body = put_usage};
const struct view view_detail = {.title = "Detail", .body = put_chosen};

static void put_scores(struct page *page, const struct subject *subject) {
    editor_put_scores(page, subject->editor, subject->roomy);
}

static struct table *placements(const struct subject *subject) {
    return editor_list(subject->view_context, subject->editor);
}

static void put_edited(struct page *page, const struct subject *subject, struct place chosen) {
    editor_put_maps(page, subject->view_context, subject->editor, member_of(chosen));
    if (subject->roomy)
        editor_put_code(page, subject->editor);
}

const struct view view_editor = {"What if", put_scores, placements, put_edited, NULL, 0, false};

static void put_code(struct page *page, const struct subject *subject,
                     G_GNUC_UNUSED struct place chosen) {
    editor_put_code(page, subject->editor);
}

const struct view view_code = {.title = "Code", .body = put_code};

static void put_help(struct page *page, G_GNUC_UNUSED const struct subject *subject,
                     G_GNUC_UNUSED struct place chosen) {
    static const char *const terms[][2] = {
        {"share", "a part of all memory cost, named or not; it is not a miss rate"},
        {"level", "where most of its cost was served from; \"peer\" is another core's cache"},
        {"hot, warm, cold",
         "how much the loops that use a member cost, against the type's hottest"},
        {"line use", "the bytes that a loop uses, of those in the lines that it fetches"},
        {"gain", "how many times as fast the whole run is expected to be"},
    };
    keys_describe(page);
    page_heading(page, "Words", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
        keys_put_entry(page, terms[i][0], terms[i][1]);
}

const struct view view_help = {.title = "Help", .body = put_help};
