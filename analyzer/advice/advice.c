/* Runs the rules, and ranks what they offer. */
#include "analyzer/advice/advice.h"

#include "analyzer/advice/adviser.h"
#include "core/change/price.h"

#include <math.h>

enum { SMALL_ADVICE_MAX = 10 };

struct advice advice_new(enum advice_kind kind, const char *target) {
    return (struct advice){
        .change = change_new(kind, target),
        .why = "",
        .drawbacks = "",
        .code = "",
        .lines_before = NAN,
        .lines_after = NAN,
    };
}

bool is_worthwhile(double saving) {
    return saving >= ADVICE_MIN_SAVING;
}

void adviser_offer(struct adviser *adviser, struct advice *advice) {
    advice->speedup = change_speedup(adviser->profile, &advice->change);
    if (!(advice->speedup.value - 1 >= gain_of_saving(adviser->min_saving)))
        return;
    if (advice->speedup.value - 1 < gain_of_saving(NEAR_THRESHOLD * ADVICE_MIN_SAVING))
        advice->why = profile_format(adviser->profile,
                                     "%s This gain is near the least that is advised, and another "
                                     "run may only mention it.",
                                     advice->why);
    g_array_append_val(adviser->offers, *advice);
}

static void add_index(struct profile *profile, int32_t **items, size_t *count, int32_t index) {
    if (index == NONE)
        return;
    for (size_t i = 0; i < *count; i++) {
        if ((*items)[i] == index)
            return;
    }
    if ((*count & (*count - 1)) == 0) {
        int32_t *grown = profile_alloc(profile, *count * 2, sizeof *grown);
        *items = *count ? memcpy(grown, *items, *count * sizeof *grown) : grown;
    }
    (*items)[(*count)++] = index;
}

void advice_add_field(struct adviser *adviser, struct advice *advice, int32_t field) {
    add_index(adviser->profile, &advice->change.fields.items, &advice->change.fields.count, field);
}

void advice_add_loop(struct adviser *adviser, struct advice *advice, int32_t loop) {
    add_index(adviser->profile, &advice->change.loops.items, &advice->change.loops.count, loop);
}

void advice_add_allocation(struct adviser *adviser, struct advice *advice, int32_t allocation) {
    add_index(adviser->profile, &advice->change.allocations.items,
              &advice->change.allocations.count, allocation);
}

void advice_add_stream(struct adviser *adviser, struct advice *advice, const struct loop *loop,
                       const struct stream *stream) {
    advice_add_loop(adviser, advice, loop - adviser->profile->loops.items);
    LIST_EACH(use, stream->uses) {
        advice_add_field(adviser, advice, use->field);
    }
}

void advice_set_layout(struct adviser *adviser, struct advice *advice,
                       const struct proposal *proposal, const char *more) {
    struct profile *profile = adviser->profile;
    advice->change.structs.count = proposal->count;
    advice->change.structs.items =
        profile_copy(profile, proposal->items, proposal->count, sizeof *proposal->items);
    LIST_EACH(made, advice->change.structs) {
        made->name = profile_text(profile, made->name);
        made->placements.items = profile_copy(profile, made->placements.items,
                                              made->placements.count, sizeof(struct placement));
    }
    g_autofree char *structs = proposal_code(proposal, &profile->types.items[advice->change.type]);
    g_autofree char *code = g_strconcat(structs, *more ? "\n" : "", more, NULL);
    advice->code = profile_lines(profile, code);
}

const char *type_obstacle(const struct type *type) {
    if (type->library)
        return "it is a library's type, which is not yours to change";
    if (type->kind == TYPE_UNION)
        return "it is a union, whose members all lie in one place";
    if (!type->members.count || !type->size)
        return "the debug information does not list its members";
    return NULL;
}

/* These hide a cost that the other kinds remove. */
static bool is_palliative(const struct advice *advice) {
    enum effect effect = change_effect(&advice->change);
    return effect == EFFECT_PREFETCH || effect == EFFECT_HUGE_PAGES;
}

static bool same_data(const struct advice *a, const struct advice *b) {
    LIST_EACH(field, a->change.fields) {
        LIST_EACH(other, b->change.fields) {
            if (*field == *other)
                return true;
        }
    }
    return false;
}

/* A palliative ranks no higher than the least fix for the same data. */
static double rank_of(const struct advice *advice, GArray *offers) {
    double rank = advice->speedup.value;
    ARRAY_EACH(const struct advice, other, offers) {
        if (is_palliative(advice) && !is_palliative(other) && same_data(advice, other))
            rank = MIN(rank, other->speedup.value);
    }
    return rank;
}

struct ranked {
    const struct advice *advice;
    double rank;
};

static int compare_ranked(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(b->rank, a->rank);
    if (is_palliative(a->advice) != is_palliative(b->advice))
        return is_palliative(a->advice) ? 1 : -1;
    return COMPARE(b->advice->speedup.value, a->advice->speedup.value);
}

/* A rule that proposes several kinds runs once, for the first of them. */
static void run_rule(enum advice_kind kind, struct adviser *adviser) {
#define KIND(constant, name, effect, rule) rule,
    static void (*const rules[])(struct adviser *) = {ADVICE_KINDS(KIND)};
#undef KIND
    for (enum advice_kind earlier = 0; earlier < kind; earlier++)
        if (rules[earlier] == rules[kind])
            return;
    rules[kind](adviser);
}

static int compare_small(const void *a, const void *b) {
    return COMPARE(((const struct small_advice *)b)->speedup.value,
                   ((const struct small_advice *)a)->speedup.value);
}

static bool is_given(const struct profile *profile, const struct advice *offer) {
    LIST_EACH(advice, profile->advice) {
        if (advice->change.kind == offer->change.kind &&
            g_str_equal(advice->change.target, offer->change.target))
            return true;
    }
    return false;
}

/* A pass of its own, and each rule alone, as a rule gives way to what is on offer already: a slight
 * gain must not displace a larger one. */
static void give_small_advice(struct profile *profile) {
    g_autoptr(GArray) small = g_array_new(false, false, sizeof(struct small_advice));
    for (enum advice_kind kind = 0; kind < ADVICE_KIND_COUNT; kind++) {
        g_autoptr(GArray) offers = g_array_new(false, false, sizeof(struct advice));
        run_rule(kind, &(struct adviser){profile, &profile->run.geometry, offers,
                                         SMALL_ADVICE_MIN_SAVING});
        ARRAY_EACH(const struct advice, offer, offers) {
            struct small_advice kept = {offer->change.kind, offer->change.target, offer->speedup};
            if (!is_worthwhile(1 - 1 / offer->speedup.value) && !is_given(profile, offer))
                g_array_append_val(small, kept);
        }
    }
    g_array_sort(small, compare_small);
    g_array_set_size(small, MIN(small->len, SMALL_ADVICE_MAX));
    PROFILE_FILL(profile, profile->small_advice, small);
}

void advice_give(struct profile *profile) {
    g_autoptr(GArray) offers = g_array_new(false, false, sizeof(struct advice));
    struct adviser adviser = {profile, &profile->run.geometry, offers, ADVICE_MIN_SAVING};
    for (enum advice_kind kind = 0; kind < ADVICE_KIND_COUNT; kind++)
        run_rule(kind, &adviser);

    g_autoptr(GArray) order = g_array_new(false, false, sizeof(struct ranked));
    ARRAY_EACH(const struct advice, advice, offers) {
        struct ranked ranked = {advice, rank_of(advice, offers)};
        g_array_append_val(order, ranked);
    }
    g_array_sort(order, compare_ranked);
    PROFILE_RESERVE(profile, profile->advice, order->len);
    for (size_t i = 0; i < order->len; i++)
        profile->advice.items[i] = *g_array_index(order, struct ranked, i).advice;
    give_small_advice(profile);
    verdicts_give(profile);
}
