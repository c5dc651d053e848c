/* Advice for accesses that go all over memory: `linearize`, `inline`, `sort`, `prefetch` and
 * `hugepages`. Each is given once for some data, over all the loops that use it. */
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

/* The members that are declared as the link is, and so may point to nodes of the same list. */
static const char *links_like(struct profile *profile, const struct type *type,
                              const struct member *link) {
    size_t length = strlen(link->declaration) - MIN(strlen(link->name), strlen(link->declaration));
    g_autoptr(GString) links = g_string_new("");
    LIST_EACH(member, type->members)
        if (strncmp(member->declaration, link->declaration, length) == 0 &&
            g_str_equal(member->declaration + length, member->name))
            g_string_append_printf(links, "%s&node->%s", links->len ? ", " : "", member->name);
    return profile_text(profile, links->str);
}

static void flatten_describe(struct profile *profile, const struct reach *reach,
                             struct advice *advice) {
    const struct stream *stream = reach->stream;
    const char *rows = profile->fields.items[stream->outer_via].name;
    advice->lines_after = reach_lines_in_a_row(profile, reach);
    advice->lines_before = advice->lines_after + reach->demand.jumps;
    advice->why = profile_format(
        profile,
        "%s goes through the rows that %s points to. Each is a block of its own, of about %.0f "
        "elements, and they lie scattered over %s. So each row begins with a miss. In one array, "
        "the hardware would fetch them ahead.",
        phrase_opening(profile, reach->loop), rows, 1 / reach->demand.jumps,
        phrase_footprint(profile, stream->footprint));
    advice->drawbacks = "Only the last row can grow, so build the array once the rows are known.";
    advice->code = snippet_fill(
        profile, SNIPPET_FLAT_ROWS, reach->loop->language,
        (struct blanks){spell_element(profile, stream), .name = spell_name(profile, rows)});
}

static void linearize_describe(struct profile *profile, const struct reach *reach,
                               struct advice *advice) {
    const struct stream *stream = reach->stream;
    if (stream_is_nested(profile, stream)) {
        flatten_describe(profile, reach, advice);
        return;
    }
    const struct field *via = stream_via(profile, stream);
    const char *name = data_name(profile, stream);
    struct blanks blanks = {spell_element(profile, stream), .name = spell_name(profile, name)};
    enum snippet snippet = stream->order == ORDER_INDIRECT ? SNIPPET_SORT_POINTERS : SNIPPET_ARRAY;
    if (snippet == SNIPPET_ARRAY && stream->has_one_link && via->type == stream->type &&
        via->member != NONE) {
        const struct type *type = &profile->types.items[stream->type];
        blanks.member = type->members.items[via->member].name;
        blanks.links = links_like(profile, type, &type->members.items[via->member]);
        if (via->content == CONTENT_LINK && via->size == type->members.items[via->member].size &&
            *blanks.links && !type_is_open_ended(type))
            snippet = SNIPPET_RELINK;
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
    /* Pointers that are members of other elements cannot be sorted by themselves. */
    const struct stream *source = reach_source(reach);
    if (snippet != SNIPPET_SORT_POINTERS || !source || source->element_size <= sizeof(void *))
        advice->code = snippet_fill(profile, snippet, reach->loop->language, blanks);
}

/* A struct of the pointer and a copy of each member that the loop reads. */
static const char *entry_code(struct profile *profile, const struct stream *stream,
                              GPtrArray *names) {
    const struct type *type = &profile->types.items[stream->type];
    const struct field *via = stream_via(profile, stream);
    g_autofree struct member *members = g_new0(struct member, stream->uses.count + 1);
    g_autofree struct slot *slots = g_new0(struct slot, stream->uses.count + 1);
    g_autofree char *stem = identifier_from(type->short_name);
    struct type entry = {.language = type->language, .members = {members, 1}};
    entry.name = entry.short_name =
        profile_format(profile, "%s%s", stem, g_ascii_isupper(*stem) ? "Entry" : "_entry");
    members[0] = (struct member){
        "pointer", spell_member(profile, spell_field_type(profile, via), "pointer", type->language),
        .size = via->element_size ?: via->size, .align = sizeof(void *)};
    LIST_EACH(use, stream->uses) {
        const struct member *member =
            &type->members.items[profile->fields.items[use->field].member];
        if (g_ptr_array_find(names, member->name, NULL))
            continue;
        g_ptr_array_add(names, (void *)member->name);
        slots[entry.members.count].member = (int32_t)entry.members.count;
        members[entry.members.count++] = *member;
    }
    SCOPED(proposal) proposal = proposal_new(&entry, slots, 0);
    g_autofree char *declaration = proposal_code(proposal, &entry);
    g_autofree char *code = g_strdup_printf("// Keep this in place of %s, and read the copies.\n%s",
                                            via->name, declaration);
    return profile_lines(profile, code);
}

static void inline_describe(struct profile *profile, const struct reach *reach,
                            struct advice *advice) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    advice->code = entry_code(profile, reach->stream, names);
    advice->lines_before = reach->demand.lines;
    advice->lines_after = 0;
    advice->why = profile_format(
        profile,
        "%s follows %s only to read %s of each %s. Those lie scattered over %s. With a copy beside "
        "the pointer, or in an array parallel to the pointers, that miss is gone.",
        phrase_opening(profile, reach->loop), stream_via(profile, reach->stream)->name,
        phrase_list(profile, names), reach->stream->target,
        phrase_footprint(profile, reach->stream->footprint));
    advice->drawbacks = "The copy takes memory, and must change whenever the original does.";
}

static void sort_describe(struct profile *profile, const struct reach *reach,
                          struct advice *advice) {
    const struct stream *items = reach_source(reach);
    const struct field *via = stream_via(profile, reach->stream);
    const char *name = data_name(profile, items);
    advice->lines_before = reach->demand.lines;
    advice->lines_after = reach_lines_if_sorted(profile, reach);
    advice->why = profile_format(
        profile,
        "%s goes through %s in order, but %s sends it all over %s: %s. Its iterations do not seem "
        "to "
        "depend on each other. Sort the items by that index, and it goes through both in order.",
        phrase_opening(profile, reach->loop), name, via->name, data_name(profile, reach->stream),
        phrase_footprint(profile, reach->stream->footprint));
    advice->drawbacks =
        "The items change places, so whatever refers to them by position must "
        "follow, and floating-point sums may round differently. If the last write to "
        "an element wins, the sort must be stable, which qsort is not.";
    bool is_member = items->type != NONE && g_str_has_prefix(via->name, items->target);
    const char *key = is_member ? via->name + strlen(items->target) : "";
    if (!strpbrk(key, "[<") && (is_member || items->type == NONE))
        advice->code = snippet_fill(
            profile, SNIPPET_SORT_ITEMS, reach->loop->language,
            (struct blanks){spell_element(profile, items), spell_name(profile, name), .key = key});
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
        text_bytes(geometry_huge_page(geometry)).text,
        (unsigned)(geometry_huge_page(geometry) / geometry->page_size));
    advice->drawbacks =
        "Untouched parts of the block take up memory too, and a first touch or a "
        "fork can stall for longer. Nothing is gained if it has huge pages already: "
        "see AnonHugePages in /proc/PID/smaps.";
    struct blanks blanks = {
        .name = spell_name(profile, name), .member = name, .amount = geometry_huge_page(geometry)};
    enum residence residence = reach->stream->residence;
    bool is_in_pieces = residence == RESIDENCE_SEPARATE || residence == RESIDENCE_POOL;
    advice->code = snippet_fill(profile, is_in_pieces ? SNIPPET_HUGE_HEAP : SNIPPET_HUGE_PAGES,
                                reach->loop->language, blanks);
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
        {ADVICE_LINEARIZE, linearize_describe}, {ADVICE_INLINE, inline_describe},
        {ADVICE_SORT, sort_describe},           {ADVICE_PREFETCH, prefetch_describe},
        {ADVICE_HUGEPAGES, hugepages_describe},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        apply_rule(adviser, &rules[i]);
}
