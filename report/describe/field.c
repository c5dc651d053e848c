/* One field: what it costs, how it was named, and the source lines and instructions that use it. */
#include "core/profile/names.h"
#include "report/describe/describe.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

enum { MAX_LINES = 40, MAX_SITES = 400, SITE_INDENT = 10 };

static void put_cost(struct page *page, enum source source, const struct field *field) {
    const char *how = provenance_of(source).share;
    if (source == SOURCE_HARDWARE)
        fact_put(page, "cost", "%s of load latency (%s)", figure_share(field->share).text, how);
    else
        fact_put(page, "cost", "%s of memory cost: %s reading, %s writing (%s)",
                 figure_share(field->share).text, figure_share(field->read_share).text,
                 figure_share(field->write_share).text, how);
    if (field->reads >= 0 && field->writes >= 0)
        fact_put(page, source == SOURCE_SIM ? "accesses" : "samples", "%s, %s",
                 figure_counted(field->reads, "load").text,
                 figure_counted(field->writes, "store").text);
    if (!isnan(field->latency))
        fact_put(page, "latency", "%.0f cycles a load, on average (%s)", field->latency, how);
    fact_put_misses(page, source, &field->misses);
    fact_put_estimates(page, source, field->estimated);
    if (field->served_from != LEVEL_UNKNOWN)
        fact_put(page, "from", "%s (%s)",
                 field->served_from == LEVEL_PEER ? "another core's cache"
                                                  : level_word(field->served_from),
                 provenance_of(source).served_from);
}

static void put_title(struct page *page, const struct field *field) {
    page_gap(page);
    page_flow(page, 0, ROLE_HEADING, field->name);
    if (*field->element_type)
        page_flowf(page, 2, ROLE_PLAIN, "  %s", field->element_type);
    if (field->kind == FIELD_MEMBER)
        page_flowf(page, 2, ROLE_PLAIN, "%s %s at offset %" G_GUINT64_FORMAT,
                   *field->element_type ? "," : " ", text_bytes(field->size).text, field->offset);
    source_put(page, field->declared);
    page_end(page);
}

/* A site, with the part of its cost that is this field's. */
struct visit {
    const struct site *site;
    double share;
    double line_share;
    size_t first_of_line;
};

static bool same_line(const struct site *a, const struct site *b) {
    return a->source.line == b->source.line && strcmp(a->source.file, b->source.file) == 0 &&
           strcmp(a->function, b->function) == 0;
}

static int compare_visits(const void *first, const void *second) {
    const struct visit *a = first, *b = second;
    return COMPARE(b->line_share, a->line_share) ?: COMPARE(a->first_of_line, b->first_of_line);
}

/* The costliest line first, with its sites together. */
static GArray *visits_of(const struct profile *profile, int32_t field) {
    size_t count = MIN(profile->fields.items[field].sites.count, MAX_SITES);
    GArray *array = g_array_set_size(g_array_new(false, true, sizeof(struct visit)), count);
    struct visit *visits = (struct visit *)(void *)array->data;
    for (size_t i = 0; i < count; i++) {
        struct visit *visit = &visits[i];
        visit->site = &profile->sites.items[profile->fields.items[field].sites.items[i]];
        LIST_EACH(part, visit->site->parts) {
            visit->share += part->field == field ? part->share : 0;
        }
        while (!same_line(visits[visit->first_of_line].site, visit->site))
            visit->first_of_line++;
        visits[visit->first_of_line].line_share += visit->share;
    }
    for (size_t i = 0; i < count; i++)
        visits[i].line_share = visits[visits[i].first_of_line].line_share;
    g_array_sort(array, compare_visits);
    return array;
}

static void put_source_line(struct page *page, const struct view_context *view,
                            const struct visit *visit) {
    const struct site *site = visit->site;
    page_putf(page, figure_role(visit->line_share), "  %6s  ",
              figure_share(visit->line_share).text);
    if (*site->source.file)
        figure_put_source(page, ROLE_STRONG, site->source.file, site->source.line,
                          page_room(page) / 2);
    else
        figure_put_source(page, ROLE_STRONG, site->module, 0, page_room(page) / 2);
    if (*site->function) {
        page_put(page, ROLE_DIM, " in ");
        page_name(page, ROLE_PLAIN, site->function, page_room(page));
    }
    page_end(page);
    const char *text = view->source_text ? view->source_text(view->context, site->source) : NULL;
    if (text)
        page_code(page, SITE_INDENT, text + strspn(text, " \t"));
}

static void put_instruction(struct page *page, const struct visit *visit) {
    page_tab(page, SITE_INDENT);
    page_putf(page, ROLE_DIM, "%6s  %-7s  %6" G_GINT64_MODIFIER "x  ",
              figure_share(visit->share).text, access_verb(visit->site->access),
              visit->site->address);
    page_cut(page, ROLE_DIM, visit->site->instruction, page_room(page));
    page_end(page);
}

static void put_sites(struct page *page, const struct view_context *view, int32_t field) {
    g_autoptr(GArray) visits = visits_of(view->profile, field);
    size_t line = SIZE_MAX, lines = 0, shown = 0;
    if (visits->len)
        page_heading(page, "Source lines and instructions", NULL);
    ARRAY_EACH(struct visit, visit, visits) {
        if (visit->first_of_line != line && lines++ == MAX_LINES)
            break;
        if (visit->first_of_line != line)
            put_source_line(page, view, visit);
        line = visit->first_of_line;
        put_instruction(page, visit);
        shown++;
    }
    size_t all = view->profile->fields.items[field].sites.count;
    if (shown < all) {
        page_putf(page, ROLE_DIM, "  and %s, which --json lists",
                  figure_counted(all - shown, "more instruction").text);
        page_end(page);
    }
}

void describe_field(struct page *page, const struct view_context *view, int32_t index) {
    static const char *const evidence[] = {
        [EVIDENCE_ADDRESS] = "its address",
        [EVIDENCE_FLOW] = "the type that flows to the instruction's register",
        [EVIDENCE_CALLER] = "the argument of a call into a library",
        [EVIDENCE_NEIGHBOUR] = "its place in an array that other samples typed",
    };
    const struct field *field = &view->profile->fields.items[index];
    put_title(page, field);
    put_cost(page, view->profile->run.source, field);
    fact_put(page, "named by", "%s", evidence[field->evidence]);
    if (!field->sites.count)
        fact_put(page, "use", "a loop uses it, but the cost fell on its neighbours");
    put_sites(page, view, index);
}
