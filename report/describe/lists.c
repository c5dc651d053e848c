#include "report/describe/lists.h"

#include "core/change/proposal.h"
#include "core/profile/names.h"
#include "report/describe/suspects.h"
#include "report/describe/threads.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

enum { FINDINGS_OF_A_KIND = 5, FINDINGS_FIELDS = 12 };

static struct value plain(const char *text) {
    return TEXT(text, ROLE_PLAIN);
}

static struct value gain_value(const struct advice *advice) {
    return NUMBER(advice->speedup.value, ROLE_GOOD);
}

static struct value verdict_word(const struct verdict *verdict) {
    return verdict->is_unsolved ? TEXT("no known fix", ROLE_WARM) : TEXT("leave alone", ROLE_DIM);
}

static void add_finding(struct table *table, struct place place, struct value kind,
                        const char *about, double share, struct value gain) {
    TABLE_ADD(table, place, kind, plain(about), gain, share_value(share), share_value(share));
}

static const char *sharing_text(struct table *table, const struct profile *profile, size_t index) {
    g_autofree char *title = sharing_title(profile, &profile->sharing.items[index]);
    return table_text(table, "%s", title);
}

struct table *list_findings(const struct view_context *view) {
    static const struct column columns[] = {
        {"finding", FORMAT_WORD, NEED_ALWAYS},
        {"about", FORMAT_NAME, NEED_ALWAYS},
        {"gain", FORMAT_GAIN, NEED_ALWAYS},
        {"share", FORMAT_SHARE, NEED_ALWAYS},
        {"", FORMAT_BAR, NEED_LOW},
    };
    const struct profile *profile = view->profile;
    struct table *table = TABLE_NEW(columns);
    for (size_t i = 0; i < MIN(profile->advice.count, FINDINGS_OF_A_KIND); i++) {
        const struct advice *advice = &profile->advice.items[i];
        const char *kind =
            table_text(table, "%zu. %s", i + 1, advice_kind_name(advice->change.kind));
        add_finding(table, place_at(PLACE_ADVICE, i), TEXT(kind, ROLE_GOOD), advice->change.target,
                    NAN, gain_value(advice));
    }
    for (size_t i = 0; i < MIN(profile->sharing.count, FINDINGS_OF_A_KIND); i++) {
        const struct sharing *sharing = &profile->sharing.items[i];
        add_finding(table, place_at(PLACE_SHARING, i), TEXT(sharing_word(sharing), ROLE_BAD),
                    sharing_text(table, profile, i), sharing->share, UNKNOWN);
    }
    if (allocation_share(profile) >= ADVICE_MIN_SAVING)
        add_finding(table, place_at(PLACE_ALLOCATIONS, 0), TEXT("allocation", ROLE_WARM),
                    table_text(table, "%s of the run, with page faults",
                               figure_share(allocation_share(profile)).text),
                    NAN, UNKNOWN);
    if (profile->warnings.count)
        add_finding(table, place_at(PLACE_WARNING, 0), TEXT("warnings", ROLE_WARM),
                    table_text(table, "%zu about this run", profile->warnings.count), NAN, UNKNOWN);
    for (size_t i = 0; i < MIN(profile->verdicts.count, FINDINGS_OF_A_KIND); i++)
        add_finding(table, place_at(PLACE_VERDICT, i), verdict_word(&profile->verdicts.items[i]),
                    profile->verdicts.items[i].target, profile->verdicts.items[i].share, UNKNOWN);
    for (size_t i = 0; i < MIN(profile->fields.count, FINDINGS_FIELDS); i++)
        if (profile->fields.items[i].share > 0)
            add_finding(table, place_at(PLACE_FIELD, i), TEXT("field", ROLE_DIM),
                        profile->fields.items[i].name, profile->fields.items[i].share, UNKNOWN);
    add_finding(table, place_at(PLACE_UNNAMED, 0), TEXT("unnamed", ROLE_DIM), NULL,
                unnamed_share(profile), UNKNOWN);
    return table;
}

static const char *hottest_member(const struct type *type) {
    const struct member *hottest = NULL;
    LIST_EACH(member, type->members) {
        if (member->share > (hottest ? hottest->share : 0))
            hottest = member;
    }
    return hottest ? member_title(hottest) : NULL;
}

struct table *list_types(const struct view_context *view) {
    static const struct column columns[] = {
        {"share", FORMAT_SHARE, NEED_ALWAYS}, {"", FORMAT_BAR, NEED_MEDIUM},
        {"type", FORMAT_NAME, NEED_ALWAYS},   {"size", FORMAT_BYTES, NEED_ALWAYS},
        {"holes", FORMAT_BYTES, NEED_MEDIUM}, {"advice", FORMAT_WORD, NEED_HIGH},
        {"hottest", FORMAT_NAME, NEED_LOW},   {"declared", FORMAT_SOURCE, NEED_LOW},
    };
    const struct profile *profile = view->profile;
    g_autofree const char **advised = g_new0(const char *, profile->types.count + 1);
    LIST_EACH(advice, profile->advice) {
        if (advice->change.type != NONE && !advised[advice->change.type])
            advised[advice->change.type] = advice_kind_name(advice->change.kind);
    }
    struct table *table = TABLE_NEW(columns);
    for (size_t i = 0; i < profile->types.count; i++) {
        const struct type *type = &profile->types.items[i];
        TABLE_ADD(table, place_at(PLACE_TYPE, i), share_value(type->share),
                  share_value(type->share), plain(type->name), NUMBER(type->size, ROLE_PLAIN),
                  NUMBER(type_padding(type), ROLE_PLAIN), TEXT(advised[i], ROLE_GOOD),
                  plain(hottest_member(type)), SOURCE(type->declared));
    }
    return table;
}

static void add_hole(struct table *table, int32_t type, uint64_t from, uint64_t to) {
    if (from < to)
        TABLE_ADD(table, place_at(PLACE_TYPE, type), NUMBER(from, ROLE_DIM),
                  NUMBER(to - from, ROLE_DIM), TEXT("(hole)", ROLE_DIM), UNKNOWN, UNKNOWN, UNKNOWN,
                  UNKNOWN, UNKNOWN);
}

struct table *list_members(const struct view_context *view, int32_t index) {
    static const struct column columns[] = {
        {"offset", FORMAT_INTEGER, NEED_ALWAYS}, {"size", FORMAT_BYTES, NEED_ALWAYS},
        {"member", FORMAT_NAME, NEED_ALWAYS},    {"heat", FORMAT_WORD, NEED_ALWAYS},
        {"share", FORMAT_SHARE, NEED_ALWAYS},    {"", FORMAT_BAR, NEED_LOW},
        {"behind it", FORMAT_SHARE, NEED_HIGH},  {"thread", FORMAT_WORD, NEED_HIGH},
    };
    const struct type *type = &view->profile->types.items[index];
    g_autofree char *marks = thread_marks(view->profile, index);
    struct table *table = TABLE_NEW(columns);
    uint64_t end = 0;
    for (size_t i = 0; i < type->members.count; i++) {
        const struct member *member = &type->members.items[i];
        enum heat heat = view->heat ? heat_of(view->heat, index, i) : HEAT_COLD;
        struct member_cost cost =
            view->heat ? heat_cost_of(view->heat, index, i) : (struct member_cost){0};
        struct value share = view->heat ? NUMBER(cost.own, heat_role(heat)) : UNKNOWN;
        add_hole(table, index, end, member->offset);
        TABLE_ADD(table, ((struct place){PLACE_MEMBER, index, i}),
                  NUMBER(member->offset, ROLE_PLAIN), NUMBER(member->size, ROLE_PLAIN),
                  plain(member_declaration(member)),
                  view->heat ? TEXT(heat_name(heat), heat_role(heat)) : UNKNOWN, share, share,
                  cost.behind > 0 ? share_value(cost.behind) : UNKNOWN,
                  TEXT(table_text(table, "%c", marks[i]), ROLE_BAD));
        end = MAX(end, member->offset + member->size);
    }
    add_hole(table, index, end, type->size);
    return table;
}

const char *list_share_remark(enum source source) {
    static const char *const remarks[] = {
        [SOURCE_TIMER] = "share of time at memory accesses: measured",
        [SOURCE_HARDWARE] = "share of load latency: measured",
        [SOURCE_SIM] = "share of modelled cycles: simulated",
    };
    return remarks[source];
}

const char *list_fields_remark(const struct profile *profile) {
    static const char *const remarks[] = {
        [SOURCE_TIMER] = "share of time at memory accesses: measured; level: estimated",
        [SOURCE_HARDWARE] = "share of load latency, and counts of samples: all measured",
        [SOURCE_SIM] = "share of modelled cycles, and counts of misses: all simulated",
    };
    return profile->run.source == SOURCE_TIMER && profile->totals.estimated.l1 >= 1
               ? "share of time at memory accesses: measured; ~misses, level: estimated"
               : remarks[profile->run.source];
}

/* A count that the source has, or else the timer's estimate if that comes to anything. */
static struct value miss_value(enum source source, int64_t count, double estimate, double total) {
    return source != SOURCE_TIMER ? count_value(count)
           : total >= 1           ? NUMBER(count_roughly(round(estimate)), ROLE_PLAIN)
                                  : UNKNOWN;
}

struct table *list_fields(const struct view_context *view, size_t count) {
    const struct profile *profile = view->profile;
    enum source source = profile->run.source;
    bool timer = source == SOURCE_TIMER;
    enum need counts = timer ? NEED_MEDIUM : NEED_ALWAYS;
    const struct column columns[] = {
        {"share", FORMAT_SHARE, NEED_ALWAYS},
        {"", FORMAT_BAR, NEED_MEDIUM},
        {"field", FORMAT_NAME, NEED_ALWAYS},
        {"read", FORMAT_SHARE, NEED_WITH_NEXT},
        {"write", FORMAT_SHARE, NEED_LOW},
        {timer ? "~L1" : "L1", FORMAT_COUNT, timer ? NEED_LOW : NEED_ALWAYS},
        {"~L2", FORMAT_COUNT, NEED_HIGH},
        {timer ? "~LLC" : "LLC", FORMAT_COUNT, counts},
        {timer ? "~TLB" : "TLB", FORMAT_COUNT, counts},
        {timer ? "~HITM" : "HITM", FORMAT_COUNT, timer ? NEED_HIGH : NEED_ALWAYS},
        {"cycles", FORMAT_INTEGER, NEED_HIGH},
        {"loads", FORMAT_COUNT, NEED_WITH_NEXT},
        {"stores", FORMAT_COUNT, NEED_LOW},
        {"level", FORMAT_WORD, NEED_HIGH},
        {"where", FORMAT_SOURCE, NEED_HIGH},
        {"named by", FORMAT_WORD, NEED_LOW},
    };
    struct estimates all = profile->totals.estimated;
    struct table *table = TABLE_NEW(columns);
    for (size_t i = 0; i < count; i++) {
        const struct field *field = &profile->fields.items[i];
        const struct misses *misses = &field->misses;
        struct estimates estimated = field->estimated;
        TABLE_ADD(
            table, place_at(PLACE_FIELD, i), share_value(field->share), share_value(field->share),
            plain(field->name), timer ? NUMBER(field->read_share, ROLE_PLAIN) : UNKNOWN,
            timer ? NUMBER(field->write_share, ROLE_PLAIN) : UNKNOWN,
            miss_value(source, misses->l1, estimated.l1, all.l1),
            miss_value(source, COUNT_UNKNOWN, estimated.l2, all.l2),
            miss_value(source, misses->llc, estimated.llc, all.llc),
            miss_value(source, misses->tlb, estimated.tlb, all.tlb),
            miss_value(source, misses->hitm, estimated.hitm, all.hitm),
            NUMBER(field->latency, ROLE_PLAIN), timer ? UNKNOWN : count_value(field->reads),
            timer ? UNKNOWN : count_value(field->writes), plain(level_word(field->served_from)),
            field->sites.count ? SOURCE(profile->sites.items[*field->sites.items].source) : UNKNOWN,
            TEXT(evidence_name(field->evidence), ROLE_DIM));
    }
    struct value unnamed[G_N_ELEMENTS(columns)];
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        unnamed[i] = i < 2 ? NUMBER(unnamed_share(profile), ROLE_DIM) : UNKNOWN;
    unnamed[2] = TEXT("(unnamed)", ROLE_DIM);
    table_add(table, place_at(PLACE_UNNAMED, 0), unnamed);
    return table;
}

static const struct column loop_columns[] = {
    {"", FORMAT_WORD, NEED_ALWAYS},        {"share", FORMAT_SHARE, NEED_ALWAYS},
    {"loop", FORMAT_NAME, NEED_ALWAYS},    {"where", FORMAT_SOURCE, NEED_MEDIUM},
    {"over", FORMAT_NAME, NEED_MEDIUM},    {"order", FORMAT_WORD, NEED_HIGH},
    {"line use", FORMAT_SHARE, NEED_HIGH}, {"footprint", FORMAT_BYTES, NEED_HIGH},
    {"level", FORMAT_WORD, NEED_MEDIUM},   {"bound by", FORMAT_WORD, NEED_MEDIUM},
    {"code", FORMAT_WORD, NEED_LOW},
};

/* Whether it uses the type's members, or the memory that they lead to. */
static bool reaches(const struct profile *profile, const struct stream *stream, int32_t type) {
    LIST_EACH(use, stream->uses) {
        if (profile->fields.items[use->field].type == type)
            return true;
    }
    return false;
}

/* With the facts of its costliest stream over `type`; with NONE, over anything. */
static void add_loop(struct table *table, const struct profile *profile, int32_t index,
                     int32_t type) {
    static const struct stream unknown = {.footprint = NAN, .line_use = NAN};
    const struct loop *loop = &profile->loops.items[index];
    const struct stream *stream = &unknown;
    for (size_t i = loop->streams.count; i--;)
        if (type == NONE || reaches(profile, &loop->streams.items[i], type))
            stream = &loop->streams.items[i];
    TABLE_ADD(
        table, place_at(PLACE_LOOP, index), TEXT(table_text(table, "#%d", index + 1), ROLE_DIM),
        share_value(loop->share), plain(loop->function), SOURCE(loop->source),
        type == NONE ? plain(stream->target) : UNKNOWN, plain(order_word(stream)),
        NUMBER(stream->line_use, ROLE_PLAIN), NUMBER(bytes_roughly(stream->footprint), ROLE_PLAIN),
        plain(level_word(stream->served_from)), plain(bound_name(loop->bound)),
        plain(code_shape_name(loop->shape)));
}

struct table *list_loops(const struct view_context *view) {
    struct table *table = TABLE_NEW(loop_columns);
    for (size_t i = 0; i < view->profile->loops.count; i++)
        add_loop(table, view->profile, i, NONE);
    return table;
}

struct table *list_loops_over(const struct view_context *view, int32_t type, const int32_t *loops,
                              size_t count) {
    struct table *table = TABLE_NEW(loop_columns);
    for (size_t i = 0; i < count; i++)
        add_loop(table, view->profile, loops[i], type);
    return table;
}

struct table *list_sharing(const struct view_context *view) {
    static const struct column columns[] = {
        {"share", FORMAT_SHARE, NEED_ALWAYS},   {"", FORMAT_BAR, NEED_LOW},
        {"kind", FORMAT_WORD, NEED_ALWAYS},     {"between", FORMAT_NAME, NEED_ALWAYS},
        {"HITM", FORMAT_COUNT, NEED_HIGH},      {"proof", FORMAT_WORD, NEED_ALWAYS},
        {"share is", FORMAT_WORD, NEED_ALWAYS},
    };
    const struct profile *profile = view->profile;
    struct table *table = TABLE_NEW(columns);
    for (size_t i = 0; i < profile->sharing.count; i++) {
        const struct sharing *sharing = &profile->sharing.items[i];
        TABLE_ADD(table, place_at(PLACE_SHARING, i), share_value(sharing->share),
                  share_value(sharing->share), TEXT(sharing_kind_name(sharing->kind), ROLE_BAD),
                  plain(sharing_text(table, profile, i)), count_value(sharing->hitm),
                  sharing->confirmed ? plain("confirmed") : TEXT("unconfirmed", ROLE_WARM),
                  sharing_cost_is_estimated(sharing) ? plain("estimated") : UNKNOWN);
    }
    for (size_t i = 0; i < profile->suspects.count; i++) {
        const struct suspect_lines *suspect = &profile->suspects.items[i];
        g_autofree char *title = suspect_title(profile, suspect);
        struct value share = NUMBER(suspect->share, ROLE_DIM);
        TABLE_ADD(table, place_at(PLACE_SUSPECT, i), share, share, TEXT("suspect", ROLE_DIM),
                  plain(table_text(table, "%s", title)), UNKNOWN,
                  TEXT(acquittal_words_of(suspect->acquittal).brief, ROLE_DIM), UNKNOWN);
    }
    return table;
}

struct table *list_advice(const struct view_context *view) {
    static const struct column columns[] = {
        {"change", FORMAT_WORD, NEED_ALWAYS}, {"target", FORMAT_NAME, NEED_ALWAYS},
        {"gain", FORMAT_GAIN, NEED_ALWAYS},   {"low", FORMAT_GAIN, NEED_MEDIUM},
        {"high", FORMAT_GAIN, NEED_MEDIUM},   {"estimated by", FORMAT_WORD, NEED_HIGH},
    };
    const struct profile *profile = view->profile;
    struct table *table = TABLE_NEW(columns);
    for (size_t i = 0; i < profile->advice.count; i++) {
        const struct advice *advice = &profile->advice.items[i];
        const char *kind =
            table_text(table, "%zu. %s", i + 1, advice_kind_name(advice->change.kind));
        TABLE_ADD(table, place_at(PLACE_ADVICE, i), TEXT(kind, ROLE_GOOD),
                  plain(advice->change.target), gain_value(advice),
                  NUMBER(advice->speedup.low, ROLE_DIM), NUMBER(advice->speedup.high, ROLE_DIM),
                  plain(speedup_basis_name(advice->speedup.basis)));
    }
    for (size_t i = 0; i < profile->verdicts.count; i++)
        TABLE_ADD(table, place_at(PLACE_VERDICT, i), verdict_word(&profile->verdicts.items[i]),
                  plain(profile->verdicts.items[i].target), UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN);
    return table;
}
