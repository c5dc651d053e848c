#include "report/describe/calls.h"

#include "core/profile/names.h"
#include "core/profile/stacks.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

enum { INDENTS_MAX = 12, BRIEF_ROWS = 24, FUNCTION_FIELDS = 20 };
/* Of a tree's whole cost, the least that gets a row. */
static const double LISTED_PART = 0.002, BRIEF_PART = 0.05;

struct branch {
    const char *name;
    struct place place;
    const struct stack_frame *frame; /* of its costliest stack; NULL unless it is a function */
    double share;
    GPtrArray *children;
};

static void branch_free(void *branch) {
    g_ptr_array_unref(((struct branch *)branch)->children);
    g_free(branch);
}
DEFINE_SCOPED(branch, branch_free)

static struct branch *branch_new(struct branch like) {
    like.children = g_ptr_array_new_with_free_func(branch_free);
    return g_memdup2(&like, sizeof like);
}

/* Stacks come by cost, so the child that is sought is mostly among the first. */
static struct branch *grow(struct branch *parent, struct branch like, double share) {
    enum { CHILDREN_MAX = 500 };
    struct branch *child = NULL;
    if (parent->children->len == CHILDREN_MAX)
        like = (struct branch){.name = "(others)"};
    for (guint i = 0; i < parent->children->len && !child; i++) {
        struct branch *other = parent->children->pdata[i];
        child = other->place.kind == like.place.kind && g_str_equal(other->name, like.name) ? other
                                                                                            : NULL;
    }
    if (!child && parent->children->len > CHILDREN_MAX)
        child = parent->children->pdata[CHILDREN_MAX];
    if (!child)
        g_ptr_array_add(parent->children, child = branch_new(like));
    child->share += share;
    return child;
}

static struct branch function_branch(const struct profile *profile,
                                     const struct stack_frame *frame) {
    return (struct branch){stack_frame_name(frame),
                           place_at(PLACE_FUNCTION, frame - profile->stack_frames.items),
                           .frame = frame};
}

static struct branch field_branch(const struct profile *profile, int32_t field) {
    return field == NONE ? (struct branch){"(unnamed)", .place = place_at(PLACE_UNNAMED, 0)}
                         : (struct branch){profile->fields.items[field].name,
                                           .place = place_at(PLACE_FIELD, field)};
}

static const struct branch cut_branch = {.name = "(cut: callers unknown)"};

/* Where the function first lies on the path, from its inner or its outer end; or NONE. */
static int find_function(const struct profile *profile, const struct stack_path *path,
                         struct place function, bool from_outside) {
    const char *name = stack_frame_name(&profile->stack_frames.items[function.index]);
    for (size_t i = 0; i < path->count; i++) {
        size_t at = from_outside ? path->count - 1 - i : i;
        if (g_str_equal(stack_frame_name(path->frames[at]), name))
            return (int)at;
    }
    return NONE;
}

static struct branch *callee_tree(const struct profile *profile, struct place from) {
    struct branch *root = branch_new((struct branch){0});
    LIST_EACH(stack, profile->stacks) {
        struct stack_path path;
        stack_path_of(profile, stack->call, &path);
        bool is_whole = from.kind != PLACE_FUNCTION;
        int top = is_whole ? (int)path.count - 1 : find_function(profile, &path, from, true);
        if (top == NONE)
            continue;
        root->share += stack->share;
        struct branch *at = is_whole && path.is_cut ? grow(root, cut_branch, stack->share) : root;
        for (; top >= 0; top--)
            at = grow(at, function_branch(profile, path.frames[top]), stack->share);
        grow(at, field_branch(profile, stack->field), stack->share);
    }
    return root;
}

static bool is_of(const struct profile *profile, const struct stack *stack, struct place of) {
    return of.kind == PLACE_FUNCTION  ? true
           : of.kind == PLACE_SHARING ? stack->sharing == of.index
           : of.kind == PLACE_TYPE
               ? stack->field != NONE && profile->fields.items[stack->field].type == of.index
               : stack->field == of.index;
}

static struct branch *caller_tree(const struct profile *profile, struct place of) {
    struct branch *root = branch_new((struct branch){0});
    LIST_EACH(stack, profile->stacks) {
        if (!is_of(profile, stack, of))
            continue;
        struct stack_path path;
        stack_path_of(profile, stack->call, &path);
        int first = of.kind == PLACE_FUNCTION ? find_function(profile, &path, of, false) : 0;
        if (first == NONE)
            continue;
        root->share += stack->share;
        struct branch *at = of.kind == PLACE_FUNCTION
                                ? root
                                : grow(root, field_branch(profile, stack->field), stack->share);
        for (size_t i = first; i < path.count; i++)
            at = grow(at, function_branch(profile, path.frames[i]), stack->share);
        if (path.is_cut)
            grow(at, cut_branch, stack->share);
    }
    return root;
}

static int by_share(const void *a, const void *b) {
    return COMPARE((*(struct branch *const *)b)->share, (*(struct branch *const *)a)->share);
}

struct listing {
    struct table *table;
    double least;
    size_t rows_max;
};

/* A chain stays in one column, so that a deep stack fits the screen. Only a fork indents. */
static void add_rows(const struct listing *listing, const struct branch *parent, int indents) {
    g_ptr_array_sort(parent->children, by_share);
    bool forks = parent->children->len > 1 &&
                 ((const struct branch *)parent->children->pdata[1])->share >= listing->least;
    for (guint i = 0; i < parent->children->len; i++) {
        const struct branch *branch = parent->children->pdata[i];
        if (!(branch->share > 0) || branch->share < listing->least ||
            table_rows(listing->table) == listing->rows_max)
            break;
        g_autoptr(GString) label = g_string_new(NULL);
        for (int column = 0; column < MIN(indents, INDENTS_MAX); column++)
            g_string_append(label, "│ ");
        const struct stack_frame *frame = branch->frame;
        TABLE_ADD(listing->table, branch->place, share_value(branch->share),
                  share_value(branch->share),
                  TEXT(table_text(listing->table, "%s%s%s%s", label->str, forks ? "├ " : "",
                                  branch->name, frame && frame->is_inlined ? " (inlined)" : ""),
                       branch->place.kind == PLACE_FIELD ? ROLE_STRONG
                       : frame                           ? ROLE_PLAIN
                                                         : ROLE_DIM),
                  frame ? SOURCE(frame->source) : UNKNOWN);
        add_rows(listing, branch, indents + forks);
    }
}

static struct table *list_tree(const struct branch *root, const char *title, double part,
                               size_t rows_max) {
    const struct column columns[] = {{"share", FORMAT_SHARE, NEED_ALWAYS},
                                     {"", FORMAT_BAR, NEED_LOW},
                                     {title, FORMAT_PROSE, NEED_ALWAYS},
                                     {"where", FORMAT_SOURCE, NEED_MEDIUM}};
    struct listing listing = {TABLE_NEW(columns), part * root->share, rows_max};
    add_rows(&listing, root, 0);
    return listing.table;
}

struct table *list_callees(const struct profile *profile, struct place from) {
    SCOPED(branch) root = callee_tree(profile, from);
    return list_tree(root, "calls, down to the fields", LISTED_PART, SIZE_MAX);
}

struct table *list_callers(const struct profile *profile, struct place of) {
    SCOPED(branch) root = caller_tree(profile, of);
    return list_tree(root, "each row is reached from the next", LISTED_PART, SIZE_MAX);
}

const char *calls_remark(const struct profile *profile) {
    return profile->run.source == SOURCE_SIM
               ? "share: of memory cost, simulated; the simulator sees only the nearest callers"
               : "share: of memory cost, measured; among distant callers, estimated";
}

void describe_callers(struct page *page, const struct profile *profile, struct place of) {
    SCOPED(branch) root = caller_tree(profile, of);
    SCOPED(table)
    table = list_tree(root, "each row is reached from the next", BRIEF_PART, BRIEF_ROWS);
    if (!table_rows(table))
        return;
    page_heading(page, "Callers", calls_remark(profile));
    table_put(table, page);
}

void describe_function(struct page *page, const struct view_context *view, int32_t frame) {
    const struct profile *profile = view->profile;
    SCOPED(branch) root = branch_new((struct branch){0});
    double own = 0;
    LIST_EACH(stack, profile->stacks) {
        struct stack_path path;
        stack_path_of(profile, stack->call, &path);
        int depth = find_function(profile, &path, place_at(PLACE_FUNCTION, frame), false);
        if (depth == NONE)
            continue;
        root->share += stack->share;
        own += depth ? 0 : stack->share;
        grow(root, field_branch(profile, stack->field), stack->share);
    }
    page_gap(page);
    page_flow(page, 0, ROLE_HEADING, stack_frame_name(&profile->stack_frames.items[frame]));
    source_put(page, profile->stack_frames.items[frame].source);
    page_end(page);
    fact_put(page, "cost", "%s of memory cost with its callees, %s itself (%s)",
             figure_share(root->share).text, figure_share(own).text,
             provenance_of(profile->run.source).share);
    SCOPED(table) fields = list_tree(root, "field", 0, FUNCTION_FIELDS);
    table_put(fields, page);
}
