/* Advice for time in the allocator and in page faults: `pool` for objects, `reuse` for buffers. */
#include "analyzer/advice/adviser.h"
#include "analyzer/advice/wording.h"
#include "core/change/price.h"

static const char *name_of(struct profile *profile, const struct allocation *allocation) {
    return *allocation->target ? allocation->target
                               : profile_format(profile, "blocks of %s", allocation->function);
}

static const char *place_of(struct profile *profile, const struct allocation *allocation) {
    g_autofree char *file = g_path_get_basename(allocation->source.file);
    return profile_format(profile, "%s (%s:%u)", allocation->function, file,
                          allocation->source.line);
}

/* Small objects that are freed in bulk have their pages given back too, and a pool ends that. */
static bool wants_a_pool(const struct allocation *allocation) {
    return !allocation->is_buffer && allocation->user_share > allocation->refault_share / 8;
}

static struct advice advice_for(struct profile *profile, enum advice_kind kind,
                                const struct allocation *allocation) {
    struct advice advice = advice_new(kind, name_of(profile, allocation));
    advice.change.type = allocation->type;
    return advice;
}

static void offer_pool(struct adviser *adviser, const struct allocation *allocation) {
    struct profile *profile = adviser->profile;
    struct advice advice = advice_for(profile, ADVICE_POOL, allocation);
    const char *name = advice.change.target;
    advice_add_allocation(adviser, &advice, allocation - profile->allocations.items);
    advice.why = profile_format(
        profile,
        "Allocating and freeing %s one at a time takes %.0f%% of the run, most of it from %s. A "
        "pool hands them out in a few instructions, and side by side.",
        name, 100 * (allocation->user_share + allocation->refault_share),
        place_of(profile, allocation));
    advice.drawbacks = "A pool keeps its memory for its own kind of object, and hides a use after "
                       "free from tools such as AddressSanitizer.";
    const struct type *type =
        allocation->type == NONE ? NULL : &profile->types.items[allocation->type];
    g_autofree char *owner = g_strndup(name, strcspn(name, "("));
    struct blanks blanks = {.name = spell_name(profile, owner), .member = g_strchomp(owner)};
    enum snippet snippet =
        g_str_has_suffix(name, "nodes") ? SNIPPET_POOLED_CONTAINER : SNIPPET_ARENA;
    if (type && !type->library && !type_is_open_ended(type))
        snippet = SNIPPET_POOL, blanks.type = spell_type(profile, type);
    advice.code = snippet_fill(profile, snippet, allocation->language, blanks);
    adviser_offer(adviser, &advice);
}

/* Buffers share their pages in turn, so which of them a fault falls on is chance. They are kept
 * together. */
static void offer_reuse(struct adviser *adviser) {
    struct profile *profile = adviser->profile;
    const struct allocation *costliest = NULL;
    LIST_EACH(allocation, profile->allocations)
        if (allocation->is_users && !wants_a_pool(allocation) &&
            allocation_saving(allocation, EFFECT_KEEP) >
                (costliest ? allocation_saving(costliest, EFFECT_KEEP) : 0))
            costliest = allocation;
    if (!costliest)
        return;
    struct advice advice = advice_for(profile, ADVICE_REUSE, costliest);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    double refaults = 0, calls = 0;
    advice_add_allocation(adviser, &advice, costliest - profile->allocations.items);
    g_ptr_array_add(names, (void *)advice.change.target);
    LIST_EACH(allocation, profile->allocations) {
        if (wants_a_pool(allocation) || !(allocation_saving(allocation, EFFECT_KEEP) > 0))
            continue;
        advice_add_allocation(adviser, &advice, allocation - profile->allocations.items);
        if (*allocation->target)
            g_ptr_array_add(names, (void *)allocation->target);
        refaults += allocation->refault_share;
        calls += allocation->is_buffer ? allocation->user_share : 0;
    }
    advice.why = profile_format(
        profile,
        "The program frees %s and allocates the same again. %s %.0f%% of the run, most of it from "
        "%s. Keep the memory from one use to the next.",
        phrase_list(profile, names),
        refaults > calls ? "The pages go back to the kernel, and getting them anew takes"
                         : "That takes",
        100 * (refaults + calls), place_of(profile, costliest));
    advice.drawbacks = "The memory stays in use between times, and is no longer zeroed. Each "
                       "thread, and each level of a recursion, needs its own.";
    advice.code = snippet_fill(profile, SNIPPET_KEPT_BUFFER, costliest->language,
                               (struct blanks){.name = spell_name(profile, advice.change.target),
                                               .member = advice.change.target});
    adviser_offer(adviser, &advice);
}

void advise_on_allocations(struct adviser *adviser) {
    LIST_EACH(allocation, adviser->profile->allocations)
        if (allocation->is_users && wants_a_pool(allocation))
            offer_pool(adviser, allocation);
    offer_reuse(adviser);
}
