/* Advice on a struct's own layout: `reorder`, `align`, `split` and `soa`, one for each type. */
#include "analyzer/advice/adviser.h"
#include "analyzer/advice/wording.h"
#include "core/change/candidates.h"

enum { ALIASING_SIZE = 512 };
/* A loop that loses less of the run than this is not worth a mention. */
static const double NOTABLE_LOSS = 0.001;

static struct traffic traffic_of(const struct study *study, const struct usage *usage,
                                 const struct proposal *proposal) {
    return proposal_traffic(proposal, study->type, usage->stream,
                            study->profile->run.geometry.line_size);
}

static uint64_t bytes_used(const struct stream *stream) {
    uint64_t bytes = 0, end = 0;
    LIST_EACH(use, stream->uses) {
        uint64_t to = use->offset + use->size;
        bytes += to > end ? to - MAX(end, use->offset) : 0;
        end = MAX(end, to);
    }
    return bytes;
}

static const char *phrase_members(struct profile *profile, const struct study *study,
                                  const struct usage *usage) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    LIST_EACH(member, study->type->members) {
        if (usage_has_member(usage, member))
            g_ptr_array_add(names, (void *)(*member->name ? member->name : "an unnamed member"));
    }
    return phrase_list(profile, names);
}

static const char *phrase_remedy(struct profile *profile, const struct study *study,
                                 const struct candidate *chosen, const struct usage *usage) {
    const struct proposed_struct *first = chosen->proposal->items;
    const struct type *type = study->type;
    if (chosen->kind == ADVICE_SPLIT)
        return profile_format(profile,
                              "With the hot members in a %s struct and the rest in another",
                              text_bytes(first->size).text);
    if (chosen->kind == ADVICE_SOA)
        return profile_format(profile,
                              "Other loops use other members. With %zu arrays, one for each group "
                              "that is used together",
                              chosen->proposal->count);
    if (chosen->kind == ADVICE_ALIGN && usage->stream->phase > 0)
        return profile_format(profile,
                              "The elements start %d bytes past a boundary, so they straddle "
                              "lines. Aligned to %u bytes",
                              usage->stream->phase, first->align);
    if (chosen->kind == ADVICE_ALIGN)
        return profile_format(profile, "Many elements straddle lines. Aligned to %u bytes",
                              first->align);
    if (first->size < type->size)
        return profile_format(profile, "The struct has %s of padding. Reordered to take %s",
                              text_bytes(type_padding(type)).text, text_bytes(first->size).text);
    return "With the members that are used together side by side";
}

static const char *phrase_vectors(const struct candidate *chosen, const struct usage *usage) {
    if (chosen->proposal->count == 1 || usage->stream->order != ORDER_STRIDED || usage->loop->calls)
        return "";
    if (usage->loop->shape == CODE_GATHER)
        return " Its gathers could become plain vector loads with an array for each member, or "
               "blocks of 8 or 16 elements (AoSoA).";
    return usage->loop->shape == CODE_SCALAR
               ? " The loop is scalar code; with an array for each member, or blocks of 8 or 16 "
                 "elements (AoSoA), the compiler could vectorise it too."
               : "";
}

static const char *explain(struct profile *profile, const struct study *study,
                           const struct candidate *chosen, const struct usage *usage,
                           const struct advice *advice) {
    return profile_format(
        profile,
        "%s uses %s (%s) of each %s %s, and fetches %s for it. In all it touches %s. %s, an "
        "element takes %s.%s",
        phrase_opening(profile, usage->loop), text_bytes(bytes_used(usage->stream)).text,
        phrase_members(profile, study, usage), text_bytes(study->type->size).text,
        study->type->name, phrase_lines(profile, advice->lines_before),
        phrase_footprint(profile, usage->stream->footprint),
        phrase_remedy(profile, study, chosen, usage), phrase_lines(profile, advice->lines_after),
        phrase_vectors(chosen, usage));
}

static void add_losers(GString *text, struct profile *profile, const struct study *study,
                       const struct proposal *proposal) {
    const struct usage *worst = NULL;
    double worst_loss = NOTABLE_LOSS;
    ARRAY_EACH(const struct usage, usage, study->usages) {
        double loss = -usage_saving(study, usage, proposal);
        bool fetches_more = traffic_of(study, usage, proposal).lines >
                            traffic_of(study, usage, study->present).lines;
        if (fetches_more && loss > worst_loss) {
            worst = usage;
            worst_loss = loss;
        }
    }
    if (worst)
        g_string_append_printf(
            text, "In %s, each element takes %s instead of %s. ", phrase_loop(profile, worst->loop),
            phrase_lines(profile, traffic_of(study, worst, proposal).lines),
            phrase_lines(profile, traffic_of(study, worst, study->present).lines));
}

static bool is_written_by_threads(const struct study *study) {
    ARRAY_EACH(const struct usage, usage, study->usages) {
        LIST_EACH(use, usage->stream->uses) {
            if (usage->loop->threads > 1 && use->access & ACCESS_WRITE)
                return true;
        }
    }
    return false;
}

static const char *list_drawbacks(struct profile *profile, const struct study *study,
                                  const struct candidate *chosen) {
    const struct proposal *proposal = chosen->proposal;
    const struct type *type = study->type;
    g_autoptr(GString) text = g_string_new("");
    add_losers(text, profile, study, proposal);
    if (proposal_size(proposal) > type->size)
        g_string_append_printf(text, "Each element takes %s instead of %s. ",
                               text_bytes(proposal_size(proposal)).text,
                               text_bytes(type->size).text);
    if (proposal->count > 1)
        g_string_append(text, "Code that uses a whole element needs its index, and touches a line "
                              "and a page in each array. ");
    if (proposal_added_align(proposal, type) > MALLOC_ALIGN)
        g_string_append_printf(text, "Its storage must be aligned to %u bytes. ",
                               proposal->items[0].align);
    if (proposal->items[0].size % ALIASING_SIZE == 0 && type->size % ALIASING_SIZE)
        g_string_append(text, "At this size the same member of every element falls in a few cache "
                              "sets. ");
    if (chosen->kind != ADVICE_ALIGN && is_written_by_threads(study))
        g_string_append(text,
                        "Several threads write it: check that the new neighbours do not share "
                        "lines falsely. ");
    if (chosen->kind == ADVICE_REORDER && type->language == LANGUAGE_RUST)
        g_string_append(text, "The order holds only with #[repr(C)]. ");
    else if (chosen->kind == ADVICE_REORDER || type->packed)
        g_string_append(text, "Positional initialisers, and any file format or ABI that fixes the "
                              "layout, must follow. ");
    return profile_text(profile, g_strchomp(text->str));
}

static const char *usage_code(struct profile *profile, const struct type *type,
                              const struct proposal *proposal) {
    struct blanks blanks = {spell_type(profile, type), spell_name(profile, type->short_name),
                            .amount = proposal->items[0].align};
    if (proposal->count > 1)
        return snippet_fill(profile, SNIPPET_PARALLEL_ARRAYS, type->language, blanks);
    if (proposal_added_align(proposal, type) > MALLOC_ALIGN)
        return snippet_fill(profile, SNIPPET_ALIGNED_ALLOCATION, type->language, blanks);
    return "";
}

static void advise_on_type(struct adviser *adviser, int32_t index) {
    struct profile *profile = adviser->profile;
    SCOPED(study) study = study_new(profile, index);
    if (!study->usages->len)
        return;
    struct candidate chosen = study_choose(study, adviser->min_saving);
    SCOPED(proposal) proposal = chosen.proposal;
    if (!proposal)
        return;

    struct advice advice = advice_new(chosen.kind, study->type->name);
    const struct usage *main_usage = &g_array_index(study->usages, struct usage, 0);
    double most = 0;
    ARRAY_EACH(const struct usage, usage, study->usages) {
        double saving = usage_saving(study, usage, proposal);
        if (saving > 0)
            advice_add_stream(adviser, &advice, usage->loop, usage->stream);
        if (saving > most) {
            most = saving;
            main_usage = usage;
        }
    }
    advice.change.type = index;
    advice.change.amount = chosen.kind == ADVICE_ALIGN ? proposal->items[0].align : 0;
    advice.lines_before = traffic_of(study, main_usage, study->present).lines;
    advice.lines_after = traffic_of(study, main_usage, proposal).lines;
    advice.why = explain(profile, study, &chosen, main_usage, &advice);
    advice.drawbacks = list_drawbacks(profile, study, &chosen);
    advice_set_layout(adviser, &advice, proposal, usage_code(profile, study->type, proposal));
    adviser_offer(adviser, &advice);
}

bool adviser_has_layout(const struct adviser *adviser, int32_t type) {
    ARRAY_EACH(const struct advice, advice, adviser->offers) {
        if (advice->change.type == type && advice->change.structs.count)
            return true;
    }
    return false;
}

void advise_on_layouts(struct adviser *adviser) {
    const struct profile *profile = adviser->profile;
    for (size_t index = 0; index < profile->types.count; index++) {
        const struct type *type = &profile->types.items[index];
        if (runtime_fraction(profile, type->share) < adviser->min_saving || type_obstacle(type) ||
            adviser_has_layout(adviser, index))
            continue;
        advise_on_type(adviser, index);
    }
}
