/* Advice for accesses that go all over memory: `linearize`, `prefetch` and `hugepages`. Each is
 * given once for some data, over all the loops that use it. */
#include "analyzer/advice/adviser.h"
#include "analyzer/advice/wording.h"
#include "core/change/reach.h"

enum { PREFETCH_ITERATIONS = 16 };

struct rule {
    enum advice_kind kind;
    void (*describe)(struct profile *, const struct reach *, struct advice *);
};

static const char *data_name(const struct profile *profile, const struct stream *stream) {
    return stream->type != NONE ? stream->target : stream_field(profile, stream)->name;
}

static void linearize_describe(struct profile *profile, const struct reach *reach,
                               struct advice *advice) {
    const struct stream *stream = reach->stream;
    const struct field *via = stream_via(profile, stream);
    const char *name = data_name(profile, stream);
    struct blanks blanks = {spell_element(profile, stream), .name = spell_name(profile, name)};
    enum snippet snippet = stream->order == ORDER_INDIRECT ? SNIPPET_SORT_POINTERS : SNIPPET_ARRAY;
    if (snippet == SNIPPET_ARRAY && stream->has_one_link && via->type == stream->type &&
        via->member != NONE) {
        blanks.member = profile->types.items[stream->type].members.items[via->member].name;
        snippet = via->content == CONTENT_LINK ? SNIPPET_RELINK : snippet;
    }
    advice->lines_before = reach->demand.lines;
    advice->lines_after = reach_lines_in_a_row(profile, reach);
    advice->why = profile_format(
        profile,
        "To reach each %s, %s follows %s. They lie scattered over %s, so %s. Side by side in the "
        "order of use, the hardware would fetch them ahead.",
        name, phrase_loop(profile, reach->loop), via ? via->name : "a pointer",
        phrase_footprint(profile, stream->footprint),
        stream->order == ORDER_INDIRECT ? "each visit misses the cache"
                                        : "each step waits for a miss before the next can start");
    advice->drawbacks = stream->order == ORDER_INDIRECT
                            ? "The objects are visited in another order, and that order must be "
                              "restored as objects come and go."
                            : "Nodes move, so other pointers to them must be updated or become "
                              "indices. Inserting in the middle costs more.";
    advice->code = snippet_fill(profile, snippet, reach->loop->language, blanks);
}

static void prefetch_describe(struct profile *profile, const struct reach *reach,
                              struct advice *advice) {
    const struct field *via = stream_via(profile, reach->stream);
    const char *name = data_name(profile, reach->stream);
    advice->change.amount = PREFETCH_ITERATIONS;
    advice->lines_before = advice->lines_after = reach->demand.lines;
    advice->why = profile_format(
        profile,
        "%s reaches %s at scattered places in %s. Those places are known far ahead from %s, "
        "but each iteration does so much other work that the processor overlaps few of the misses. "
        "Prefetch %d iterations ahead.",
        phrase_opening(profile, reach->loop), name,
        phrase_footprint(profile, reach->stream->footprint),
        via ? via->name : "an array that it reads in order", PREFETCH_ITERATIONS);
    advice->drawbacks =
        "A few more instructions an iteration, wasted when the data is in cache already. "
        "The best distance depends on the machine.";
    struct blanks blanks = {.member = name, .amount = PREFETCH_ITERATIONS};
    advice->code = snippet_fill(profile, SNIPPET_PREFETCH, reach->loop->language, blanks);
}

static void hugepages_describe(struct profile *profile, const struct reach *reach,
                               struct advice *advice) {
    const struct geometry *geometry = &profile->run.geometry;
    const char *name = data_name(profile, reach->stream);
    advice->lines_before = advice->lines_after = reach->demand.lines;
    advice->why = profile_format(
        profile,
        "%s reaches %s in no order, and touches about %s pages. The TLB holds %s, so many accesses "
        "wait for a walk of the page tables. One %s page covers %u of them.",
        phrase_opening(profile, reach->loop), name,
        text_count(count_roughly(reach->demand.pages)).text, text_count(geometry->tlb.size).text,
        text_bytes(HUGE_PAGE_SIZE).text, HUGE_PAGE_SIZE / geometry->page_size);
    advice->drawbacks =
        "Untouched parts of the block take up memory too, and a first touch or a "
        "fork can stall for longer. Nothing is gained if it has huge pages already: "
        "see AnonHugePages in /proc/PID/smaps.";
    struct blanks blanks = {
        .name = spell_name(profile, name), .member = name, .amount = HUGE_PAGE_SIZE};
    advice->code = snippet_fill(profile, SNIPPET_HUGE_PAGES, reach->loop->language, blanks);
}

/* What a rule finds for one target. */
struct target_advice {
    struct advice advice;
    struct reach main;
    double main_saving;
};

static void apply_rule(struct adviser *adviser, const struct rule *rule) {
    struct profile *profile = adviser->profile;
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_target = g_hash_table_new(g_str_hash, g_str_equal);
    LIST_EACH(loop, profile->loops) {
        LIST_EACH(stream, loop->streams) {
            struct reach reach = reach_of(profile, loop, stream);
            double saving = reach_saving(profile, &reach, advice_kind_effect(rule->kind));
            if (!(saving > 0))
                continue;
            struct target_advice *sum = g_hash_table_lookup(by_target, stream->target);
            if (!sum) {
                sum = g_new0(struct target_advice, 1);
                sum->advice = advice_new(rule->kind, stream->target);
                g_hash_table_insert(by_target, (void *)stream->target, sum);
                g_ptr_array_add(sums, sum);
            }
            advice_add_stream(adviser, &sum->advice, loop, stream);
            if (saving > sum->main_saving) {
                sum->main = reach;
                sum->main_saving = saving;
            }
        }
    }
    for (size_t i = 0; i < sums->len; i++) {
        struct target_advice *sum = sums->pdata[i];
        sum->advice.change.type = sum->main.stream->type;
        rule->describe(profile, &sum->main, &sum->advice);
        adviser_offer(adviser, &sum->advice);
    }
}

void advise_on_scattered_access(struct adviser *adviser) {
    static const struct rule rules[] = {
        {ADVICE_LINEARIZE, linearize_describe},
        {ADVICE_PREFETCH, prefetch_describe},
        {ADVICE_HUGEPAGES, hugepages_describe},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        apply_rule(adviser, &rules[i]);
}
