/* The what-if editor: a layout for one type that the user changes, a step at a time. */
#pragma once
#include "core/change/proposal.h"
#include "report/describe/describe.h"

struct editor {
    const struct profile *profile;
    int32_t type;
    struct proposal *original, *proposal;
    GPtrArray *history; /* of what was asked for; the last gave `proposal` */
};

/* Why a type cannot be rearranged, or NULL if it can. */
const char *editor_refusal(const struct type *type);
struct editor *editor_new(const struct profile *profile, int32_t type);
void editor_free(struct editor *editor);

/* Each returns NULL, or else the reason why nothing changed. */
const char *editor_move(struct editor *editor, int32_t member, int direction);
const char *editor_toggle_cold(struct editor *editor, int32_t member);
const char *editor_pad(struct editor *editor, int32_t member);
const char *editor_take_advice(struct editor *editor);
const char *editor_undo(struct editor *editor);
const char *editor_reset(struct editor *editor);

bool editor_has_changes(const struct editor *editor);
/* The layout so far, as a change that the model can price. It borrows from the editor. */
struct change editor_change(const struct editor *editor);

/* The gain, the size, the lines that each loop touches, and the sharing: before and now. */
void editor_put_scores(struct page *page, const struct editor *editor, bool roomy);
void editor_put_maps(struct page *page, const struct view_context *view_context,
                     const struct editor *editor, int32_t chosen);
void editor_put_code(struct page *page, const struct editor *editor);
struct table *editor_list(const struct view_context *view_context, const struct editor *editor);
