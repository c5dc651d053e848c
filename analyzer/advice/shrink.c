/* `shrink`: for a type that no other layout helps, narrower integers or its large case boxed. */
#include "analyzer/advice/adviser.h"
#include "analyzer/advice/wording.h"
#include "core/change/study.h"

enum { NARROW = 4, BOXED_CASE = 16 /* a tag and a pointer */ };
/* A case that is used in fewer iterations, and has less of its stream's cost, is rare. */
static const double RARE_WEIGHT = 0.1, RARE_COST = 0.02;

/* How far the common cases reach into these bytes of the type; 0 if no loop uses them. */
static uint64_t common_extent(const struct study *study, uint64_t offset, uint64_t size) {
    uint64_t extent = 0;
    ARRAY_EACH(const struct usage, usage, study->usages) {
        /* Loops that only make or copy the elements move all their bytes. */
        if (usage->stream->share < RARE_WEIGHT * study->type->share)
            continue;
        LIST_EACH(use, usage->stream->uses) {
            bool is_common =
                use->weight >= RARE_WEIGHT ||
                study->profile->fields.items[use->field].share >= RARE_COST * usage->stream->share;
            if (is_common && use->offset >= offset && use->offset < offset + size)
                extent = MAX(extent, use->offset + use->size - offset);
        }
    }
    return extent;
}

/* The bytes that boxing the rare cases would save of these. */
static uint64_t spare_bytes(const struct study *study, uint64_t offset, uint64_t size) {
    uint64_t extent = common_extent(study, offset, size), align = MAX(study->type->align, 1);
    uint64_t spare = size - MIN(MAX(extent, BOXED_CASE), size);
    return extent && 2 * spare >= size ? spare / align * align : 0;
}

static bool propose_box(struct profile *profile, const struct study *study, struct advice *advice) {
    const struct type *type = study->type;
    uint64_t spare = type->kind == TYPE_UNION ? spare_bytes(study, 0, type->size) : 0;
    const char *holder = type->name;
    LIST_EACH(member, type->members) {
        uint64_t own = member->slack == SLACK_VARIANTS && type->kind != TYPE_UNION
                           ? spare_bytes(study, member->offset, member->size)
                           : 0;
        if (own > spare)
            spare = own, holder = *member->name ? member->name : "its union";
    }
    if (!spare)
        return false;
    advice->change.amount = type->size - spare;
    advice->why = profile_format(
        profile,
        "The cases of %s that it meets leave %s unused. With the large ones behind a pointer",
        holder, text_bytes(spare).text);
    advice->drawbacks =
        "Each element of a large case needs an allocation, and its use one more miss.";
    advice->code = snippet_fill(profile, SNIPPET_BOXED_CASE, type->language,
                                (struct blanks){spell_type(profile, type), .member = holder,
                                                .amount = advice->change.amount});
    return true;
}

static int by_alignment(const void *left, const void *right, void *type) {
    const struct member *members = ((const struct type *)type)->members.items;
    return COMPARE(members[((const struct slot *)right)->member].align,
                   members[((const struct slot *)left)->member].align);
}

static bool propose_narrow(struct profile *profile, const struct study *study,
                           struct advice *advice) {
    static const char *const names[][2] = {[LANGUAGE_C] = {"int32_t", "uint32_t"},
                                           [LANGUAGE_CXX] = {"int32_t", "uint32_t"},
                                           [LANGUAGE_RUST] = {"i32", "u32"},
                                           [LANGUAGE_GO] = {"int32", "uint32"}};
    struct type narrow = *study->type;
    size_t count = narrow.members.count;
    g_autofree struct member *members = g_memdup2(narrow.members.items, count * sizeof *members);
    g_autofree struct slot *slots = g_new0(struct slot, count);
    g_autoptr(GPtrArray) narrowed = g_ptr_array_new();
    narrow.members.items = members;
    for (size_t i = 0; i < count; i++) {
        slots[i].member = (int32_t)i;
        if ((members[i].slack != SLACK_SIGNED && members[i].slack != SLACK_UNSIGNED) ||
            members[i].declared_align)
            continue;
        members[i].size = members[i].align = NARROW;
        members[i].declaration =
            spell_member(profile, names[narrow.language][members[i].slack == SLACK_UNSIGNED],
                         members[i].name, narrow.language);
        g_ptr_array_add(narrowed, (void *)members[i].name);
    }
    if (!narrowed->len || narrow.packed || narrow.kind == TYPE_UNION)
        return false;
    g_qsort_with_data(slots, (int)count, sizeof *slots, by_alignment, &narrow);
    SCOPED(proposal) proposal = proposal_new(&narrow, slots, 0);
    g_autofree char *code = proposal_code(proposal, &narrow);
    advice->change.amount = proposal->items[0].size;
    advice->why = profile_format(profile, "With 32 bits for %s", phrase_list(profile, narrowed));
    advice->drawbacks =
        "dodprof does not see values. Confirm that each of these stays below "
        "4,294,967,296, or within 2,147,483,647 of 0 if it is signed, for any input.";
    g_autofree char *whole =
        g_strconcat(narrow.language <= LANGUAGE_CXX ? "#include <stdint.h>\n" : "", code, NULL);
    advice->code = profile_lines(profile, whole);
    return advice->change.amount < narrow.size;
}

static void advise_on_type(struct adviser *adviser, int32_t index) {
    struct profile *profile = adviser->profile;
    SCOPED(study) study = study_new(profile, index);
    struct advice advice = advice_new(ADVICE_SHRINK, study->type->name);
    if (!study->usages->len ||
        !(propose_box(profile, study, &advice) || propose_narrow(profile, study, &advice)))
        return;
    const struct usage *first = &g_array_index(study->usages, struct usage, 0);
    ARRAY_EACH(const struct usage, usage, study->usages)
        if (usage_saving_at_size(study, usage, advice.change.amount) > 0)
            advice_add_stream(adviser, &advice, usage->loop, usage->stream);
    advice.change.type = index;
    advice.lines_before = first->stream->lines_per_element;
    advice.lines_after = usage_lines_at_size(study, first, advice.change.amount);
    advice.why = profile_format(
        profile, "%s fetches %s for each %s %s. In all it touches %s. %s, an element takes %s.",
        phrase_opening(profile, first->loop), phrase_lines(profile, advice.lines_before),
        text_bytes(study->type->size).text, study->type->name,
        phrase_footprint(profile, first->stream->footprint), advice.why,
        text_bytes(advice.change.amount).text);
    adviser_offer(adviser, &advice);
}

void advise_shrink(struct adviser *adviser) {
    const struct profile *profile = adviser->profile;
    for (size_t index = 0; index < profile->types.count; index++) {
        const struct type *type = &profile->types.items[index];
        if (runtime_fraction(profile, type->share) >= adviser->min_saving && !type->library &&
            type->members.count && type->size && !adviser_has_layout(adviser, index))
            advise_on_type(adviser, index);
    }
}
