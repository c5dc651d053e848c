#include "report/describe/listing.h"

#include "core/profile/names.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

enum { CONTEXT_LINES = 6, FIELDS_NAMED = 3 };

static bool same_line(struct source_line a, struct source_line b) {
    return a.line == b.line && g_str_equal(a.file, b.file);
}

int32_t first_site_of_line(const struct profile *profile, int32_t site) {
    int32_t first = 0;
    while (!same_line(profile->sites.items[first].source, profile->sites.items[site].source))
        first++;
    return first;
}

struct costly_line {
    int32_t site;
    double share;
    GArray *parts; /* struct site_part */
};

static void line_free(void *line) {
    g_array_unref(((struct costly_line *)line)->parts);
    g_free(line);
}

static int by_share(const void *a, const void *b) {
    return COMPARE(((const struct site_part *)b)->share, ((const struct site_part *)a)->share);
}

static void add_part(GArray *parts, struct site_part more) {
    ARRAY_EACH(struct site_part, part, parts)
        if (part->field == more.field) {
            part->share += more.share;
            return;
        }
    g_array_append_val(parts, more);
}

static int by_number(const void *a, const void *b, G_GNUC_UNUSED void *unused) {
    return COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

/* From a line's number to its struct costly_line. */
static GTree *costly_lines(const struct profile *profile, const char *file) {
    GTree *lines = g_tree_new_full(by_number, NULL, NULL, line_free);
    LIST_EACH(site, profile->sites) {
        if (!g_str_equal(site->source.file, file))
            continue;
        struct costly_line *line = g_tree_lookup(lines, GUINT_TO_POINTER(site->source.line));
        if (!line) {
            line = g_new(struct costly_line, 1);
            *line = (struct costly_line){(int32_t)(site - profile->sites.items), 0,
                                         g_array_new(false, false, sizeof(struct site_part))};
            g_tree_insert(lines, GUINT_TO_POINTER(site->source.line), line);
        }
        line->share += site->share;
        LIST_EACH(part, site->parts)
            add_part(line->parts, *part);
    }
    return lines;
}

static const char *part_name(const struct profile *profile, const struct site_part *part) {
    return part->field == NONE ? "(unnamed)" : profile->fields.items[part->field].name;
}

static void add_line(struct table *table, const struct view_context *view, struct source_line place,
                     const struct costly_line *costly) {
    const char *raw = view->source_text ? view->source_text(view->context, place) : NULL;
    if (!raw && !costly)
        return;
    g_autoptr(GString) text = g_string_new(raw ?: "(the source is missing, or newer than the run)");
    g_autoptr(GString) fields = g_string_new(NULL);
    g_string_replace(text, "\t", "    ", 0);
    if (costly)
        g_array_sort(costly->parts, by_share);
    for (guint i = 0; costly && i < MIN(costly->parts->len, FIELDS_NAMED); i++)
        g_string_append_printf(
            fields, "%s%s", i ? ", " : "",
            part_name(view->profile, &g_array_index(costly->parts, struct site_part, i)));
    TABLE_ADD(table, costly ? place_at(PLACE_SITE, costly->site) : place_at(PLACE_NONE, 0),
              costly ? share_value(costly->share) : TEXT(" ", ROLE_DIM),
              NUMBER(place.line, ROLE_DIM),
              TEXT(table_text(table, "%s ", text->str), costly ? ROLE_PLAIN : ROLE_DIM),
              TEXT(table_text(table, "%s ", fields->str), ROLE_STRONG));
}

struct table *list_source(const struct view_context *view, int32_t site) {
    static const struct column columns[] = {{"share", FORMAT_SHARE, NEED_ALWAYS},
                                            {"line", FORMAT_INTEGER, NEED_ALWAYS},
                                            {"source", FORMAT_PROSE, NEED_ALWAYS},
                                            {"fields", FORMAT_PROSE, NEED_ALWAYS}};
    const char *file = view->profile->sites.items[site].source.file;
    struct table *table = TABLE_NEW(columns);
    g_autoptr(GTree) lines = costly_lines(view->profile, file);
    uint64_t next = 1;
    for (GTreeNode *node = g_tree_node_first(lines); node; node = g_tree_node_next(node)) {
        uint64_t number = GPOINTER_TO_UINT(g_tree_node_key(node));
        for (next = MAX(next, number - MIN(number, CONTEXT_LINES));
             number && next <= MIN(number + CONTEXT_LINES, UINT32_MAX); next++)
            add_line(table, view, (struct source_line){file, next},
                     g_tree_lookup(lines, GUINT_TO_POINTER(next)));
    }
    return table;
}

void describe_line(struct page *page, const struct profile *profile, int32_t site) {
    static const struct column columns[] = {{"share", FORMAT_SHARE, NEED_ALWAYS},
                                            {"field", FORMAT_NAME, NEED_ALWAYS}};
    const struct site *own = &profile->sites.items[site];
    g_autoptr(GTree) lines = costly_lines(profile, own->source.file);
    const struct costly_line *line = g_tree_lookup(lines, GUINT_TO_POINTER(own->source.line));
    page_flowf(page, 0, ROLE_HEADING, "Line %u, in %s", own->source.line, own->function);
    page_flowf(page, 2, ROLE_DIM, "  share: of memory cost, %s",
               provenance_of(profile->run.source).share);
    page_end(page);
    SCOPED(table) table = TABLE_NEW(columns);
    g_array_sort(line->parts, by_share);
    ARRAY_EACH(const struct site_part, part, line->parts)
        TABLE_ADD(table, place_at(PLACE_NONE, 0), share_value(part->share),
                  TEXT(part_name(profile, part), ROLE_PLAIN));
    table_put(table, page);
}
