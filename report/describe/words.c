#include "report/describe/words.h"

#include "core/profile/names.h"
#include "report/page/figures.h"

const char *level_word(enum level level) {
    static const char *const words[LEVEL_COUNT] = {NULL, "L1", "L2", "LLC", "DRAM", "peer"};
    return words[level];
}

const char *order_word(const struct stream *stream) {
    static const char *const words[] = {
        [ORDER_INVARIANT] = "one object", [ORDER_STRIDED] = "strided",
        [ORDER_RANDOM] = "random",        [ORDER_INDIRECT] = "indirect",
        [ORDER_DEPENDENT] = "dependent",  [ORDER_CHASE] = "pointer chase",
    };
    uint64_t step = stream->element_size * MAX(stream->elements_per_iteration, 1);
    if (stream->order == ORDER_STRIDED && step && (uint64_t)ABS(stream->stride) == step)
        return "sequential";
    return words[stream->order];
}

const char *access_verb(uint8_t access) {
    return !(access & ACCESS_WRITE) ? "reads" : access & ACCESS_READ ? "updates" : "writes";
}

const char *sharing_word(const struct sharing *sharing) {
    return sharing->kind == SHARING_FALSE ? "false sharing" : "true sharing";
}

const char *owner_word(const struct sharing *sharing) {
    static const char *const words[] = {
        [OWNED_BY_THREADS] = "thread", [OWNED_BY_TASKS] = "task", [OWNED_BY_NONE] = "element"};
    return words[sharing->ownership];
}

const char *sharing_provenance(const struct profile *profile, const struct sharing *sharing) {
    return sharing_cost_is_estimated(sharing) ? "estimated"
                                              : provenance_of(profile->run.source).share;
}

static char *line_title(const struct profile *profile, const int32_t *fields, size_t count,
                        uint64_t line) {
    GString *title = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(title, "%s%s", i ? ", " : "", field_title(profile, fields[i]));
    if (!title->len)
        g_string_printf(title, "line 0x%" G_GINT64_MODIFIER "x", line);
    return g_string_free(title, false);
}

char *sharing_title(const struct profile *profile, const struct sharing *sharing) {
    return line_title(profile, sharing->fields.items, sharing->fields.count, sharing->line);
}

char *suspect_title(const struct profile *profile, const struct suspect_lines *suspect) {
    return line_title(profile, suspect->fields.items, suspect->fields.count, suspect->line);
}

const char *member_title(const struct member *member) {
    return *member->name ? member->name : "(anonymous)";
}

const char *member_declaration(const struct member *member) {
    return *member->declaration ? member->declaration : member_title(member);
}

const char *field_title(const struct profile *profile, int32_t field) {
    return field == NONE ? "?" : profile->fields.items[field].name;
}

const char *field_path(const struct field *field) {
    size_t length = strlen(field->target);
    bool within = g_str_has_prefix(field->name, field->target) && field->name[length] == '.';
    return within ? field->name + length + 1 : field->name;
}

enum role heat_role(enum heat heat) {
    return heat == HEAT_HOT ? ROLE_HOT : heat == HEAT_WARM ? ROLE_WARM : ROLE_COLD;
}

struct value count_value(int64_t count) {
    return count < 0 ? UNKNOWN : NUMBER(count, ROLE_PLAIN);
}

struct value share_value(double share) {
    return NUMBER(share, figure_role(share));
}

void fact_start(struct page *page, const char *label) {
    page_putf(page, ROLE_DIM, "  %s", label);
    page_tab(page, FACT_INDENT);
}

void fact_put(struct page *page, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fact_start(page, label);
    page_flow(page, FACT_INDENT, ROLE_PLAIN, text);
    page_end(page);
}

void fact_put_misses(struct page *page, enum source source, const struct misses *misses) {
    const struct {
        const char *name;
        int64_t count;
    } kinds[] = {{"L1", misses->l1},   {"L2", misses->l2},     {"LLC", misses->llc},
                 {"TLB", misses->tlb}, {"HITM", misses->hitm}, {"conflict", misses->conflict}};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].count >= 0)
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", kinds[i].name,
                                   figure_integer(kinds[i].count).text);
    if (text->len)
        fact_put(page, "misses", "%s (%s)", text->str,
                 source == SOURCE_SIM ? "simulated" : "sampled loads, measured");
}

void fact_put_estimates(struct page *page, enum source source, struct estimates estimates) {
    const struct {
        const char *name;
        double count;
    } kinds[] = {{"L1", estimates.l1},
                 {"L2", estimates.l2},
                 {"LLC", estimates.llc},
                 {"TLB", estimates.tlb},
                 {"HITM", estimates.hitm}};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && source != SOURCE_SIM; i++)
        if (kinds[i].count >= 0)
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", kinds[i].name,
                                   text_count(count_roughly(kinds[i].count)).text);
    if (text->len)
        fact_put(page, source == SOURCE_TIMER ? "misses" : "in all", "%s (estimated)", text->str);
}

static const char *trouble_of(enum advice_kind kind) {
    switch (advice_kind_effect(kind)) {
    case EFFECT_BATCH:
    case EFFECT_ROW_ORDER:
    case EFFECT_SEQUENTIAL:
    case EFFECT_PREFETCH:
    case EFFECT_SORT:
        return "the access order";
    case EFFECT_DIVIDE:
        return "the sharing itself";
    case EFFECT_HUGE_PAGES:
        return "the page size";
    case EFFECT_POOL:
    case EFFECT_KEEP:
        return "the allocation";
    default:
        return "the layout";
    }
}

void fact_put_advice(struct page *page, const struct profile *profile,
                     const struct advice *advice) {
    fact_start(page, "advice");
    page_flowf(page, FACT_INDENT, ROLE_GOOD, "%td. %s %s", advice - profile->advice.items + 1,
               advice_kind_name(advice->change.kind), advice->change.target);
    page_flowf(page, FACT_INDENT, ROLE_PLAIN, ": the trouble is %s",
               trouble_of(advice->change.kind));
    page_end(page);
}

void source_put(struct page *page, struct source_line source) {
    enum { MIN_ROOM = 12 };
    if (!*source.file || page_room(page) < MIN_ROOM)
        return;
    page_put(page, ROLE_PLAIN, "  ");
    figure_put_source(page, ROLE_DIM, source.file, source.line, page_room(page));
}
