/* The field-by-loop table: which loops read and write which members of one type. */
#include "report/describe/describe.h"
#include "report/describe/lists.h"
#include "report/describe/words.h"
#include "report/page/columns.h"

enum { MAX_LOOPS = 12, FIXED_COLUMNS = 4, FIXED_WIDTH = 44, LONGEST_TITLE = 20, TITLE_GAP = 2 };
/* Of a type with more members, a report lists only this many, and only those that are used. */
enum { MAX_REPORT_MEMBERS = 100 };

/* The costliest loops that use the type, and what each does to each member. */
struct usage {
    int32_t loops[MAX_LOOPS];
    size_t count;
    struct member_usage {
        uint8_t own[MAX_LOOPS], behind[MAX_LOOPS]; /* enum access, by loop */
    } * members;
};

static bool note_uses(struct usage *usage, const struct profile *profile, const struct loop *loop,
                      int32_t type) {
    bool used = false;
    LIST_EACH(stream, loop->streams) {
        LIST_EACH(use, stream->uses) {
            const struct field *field = &profile->fields.items[use->field];
            if (field->type == type && field->member != NONE) {
                struct member_usage *member = &usage->members[field->member];
                (field->kind == FIELD_BEHIND ? member->behind : member->own)[usage->count] |=
                    use->access;
                used = true;
            }
        }
    }
    return used;
}

static struct value access_value(uint8_t access) {
    if (!access)
        return TEXT("·", ROLE_DIM);
    if (!(access & ACCESS_WRITE))
        return TEXT("R", ROLE_STRONG);
    return TEXT(access & ACCESS_READ ? "RW" : "W", ROLE_WARM);
}

/* `values` has its fixed columns filled in. */
static void add_row(struct table *table, struct value *values, const uint8_t *access) {
    for (size_t i = 0; i < MAX_LOOPS; i++)
        values[FIXED_COLUMNS + i] = access_value(access[i]);
    table_add(table, place_at(PLACE_NONE, 0), values);
}

static void add_behind(struct table *table, double share, const uint8_t *access) {
    static const uint8_t unused[MAX_LOOPS];
    struct value values[FIXED_COLUMNS + MAX_LOOPS] = {TEXT("  behind it", ROLE_PLAIN), UNKNOWN,
                                                      UNKNOWN, share_value(share)};
    if (share > 0 || memcmp(access, unused, sizeof unused) != 0)
        add_row(table, values, access);
}

static void put_matrix(struct page *page, const struct view_context *view, int32_t index,
                       const struct usage *usage) {
    struct column columns[FIXED_COLUMNS + MAX_LOOPS] = {
        {"member", FORMAT_NAME, NEED_ALWAYS},
        {"size", FORMAT_BYTES, NEED_LOW},
        {"heat", FORMAT_WORD, NEED_ALWAYS},
        {"share", FORMAT_SHARE, NEED_ALWAYS},
    };
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    int title_width = (page->style.width - FIXED_WIDTH) / (int)usage->count - TITLE_GAP;
    for (size_t i = 0; i < usage->count; i++) {
        const char *function = view->profile->loops.items[usage->loops[i]].function;
        int room = MIN(title_width, LONGEST_TITLE) - (int)strlen("#12 ");
        g_autofree char *name = columns_shorten(function, room < LONGEST_TITLE / 4 ? 0 : room);
        char *title = g_strchomp(g_strdup_printf("#%d %s", usage->loops[i] + 1, name));
        g_ptr_array_add(titles, title);
        columns[FIXED_COLUMNS + i] = (struct column){title, FORMAT_WORD, NEED_HIGH};
    }

    const struct type *type = &view->profile->types.items[index];
    SCOPED(table) table = table_new(columns, FIXED_COLUMNS + usage->count);
    bool abridged = !page->style.screen && type->members.count > MAX_REPORT_MEMBERS;
    size_t omitted = 0;
    for (size_t m = 0; m < type->members.count; m++) {
        const struct member *member = &type->members.items[m];
        enum heat heat = heat_of(view->heat, index, m);
        struct member_cost cost = heat_cost_of(view->heat, index, m);
        bool idle = heat == HEAT_COLD && !(cost.own + cost.behind > 0);
        if (abridged && (idle || m - omitted >= MAX_REPORT_MEMBERS)) {
            omitted++;
            continue;
        }
        struct value values[FIXED_COLUMNS + MAX_LOOPS] = {
            TEXT(member_title(member), heat == HEAT_COLD ? ROLE_DIM : ROLE_PLAIN),
            NUMBER(member->size, ROLE_PLAIN),
            TEXT(heat_name(heat), heat_role(heat)),
            NUMBER(cost.own, ROLE_PLAIN),
        };
        add_row(table, values, usage->members[m].own);
        add_behind(table, cost.behind, usage->members[m].behind);
    }
    table_put(table, page);
    if (omitted) {
        page_flowf(page, 2, ROLE_DIM, "and %zu more members, which --json lists", omitted);
        page_end(page);
    }
}

void describe_usage(struct page *page, const struct view_context *view, int32_t index) {
    const struct profile *profile = view->profile;
    const struct type *type = &profile->types.items[index];
    g_autofree struct member_usage *members = g_new0(struct member_usage, type->members.count + 1);
    struct usage usage = {.members = members};
    for (size_t i = 0; i < profile->loops.count && usage.count < MAX_LOOPS; i++)
        if (note_uses(&usage, profile, &profile->loops.items[i], index))
            usage.loops[usage.count++] = i;

    page_heading(page, type->name,
                 usage.count ? "fields by loop: R read, W written" : "no loop is known to use it");
    if (!usage.count)
        return;
    put_matrix(page, view, index, &usage);
    page_gap(page);
    SCOPED(table) loops = list_loops_over(view, index, usage.loops, usage.count);
    table_put(loops, page);
}
