/* `merge`: parallel arrays that a loop reads at one scattered index become one array of structs. */
#include "analyzer/advice/adviser.h"
#include "analyzer/advice/wording.h"

/* The arrays that one loop indexes together. */
struct bundle {
    const struct loop *loop;
    GPtrArray *streams; /* in the merged order */
    uint64_t size;      /* of the merged element */
    double share, footprint, lines;
};

static bool is_indexed_at_random(const struct profile *profile, const struct stream *stream) {
    const struct field *field = stream_field(profile, stream);
    bool scattered = stream->order == ORDER_RANDOM || stream->order == ORDER_DEPENDENT ||
                     (stream->order == ORDER_INDIRECT && !stream_follows_pointers(profile, stream));
    return scattered && (stream->in_array || stream->type == NONE) && !stream_is_ordered(stream) &&
           stream->index != NONE && field && field->served_from != LEVEL_PEER &&
           stream->element_size && stream->element_size < profile->run.geometry.line_size;
}

static bool bundle_has(const struct profile *profile, const struct bundle *bundle,
                       const struct stream *stream) {
    for (size_t i = 0; i < bundle->streams->len; i++) {
        const struct stream *member = bundle->streams->pdata[i];
        if (stream->type != NONE ? member->type == stream->type
                                 : stream_field(profile, member) == stream_field(profile, stream))
            return true;
    }
    return false;
}

static uint64_t element_align(const struct profile *profile, const struct stream *stream) {
    return stream->type != NONE ? MAX(profile->types.items[stream->type].align, 1)
                                : stream->element_size & -stream->element_size;
}

/* The most aligned first, and then in their order of declaration. */
static int compare_arrays(const void *left, const void *right, void *profile) {
    const struct stream *a = *(const struct stream *const *)left,
                        *b = *(const struct stream *const *)right;
    if (element_align(profile, a) != element_align(profile, b))
        return COMPARE(element_align(profile, b), element_align(profile, a));
    return COMPARE(stream_field(profile, a)->offset, stream_field(profile, b)->offset);
}

/* Arrays with few samples of their own are taken to be as long as the costliest. */
static void bundle_fill(struct bundle *bundle, const struct profile *profile,
                        const struct stream *first) {
    LIST_EACH(stream, bundle->loop->streams) {
        if (stream->index != first->index || !is_indexed_at_random(profile, stream) ||
            bundle_has(profile, bundle, stream))
            continue;
        g_ptr_array_add(bundle->streams, (void *)stream);
        bundle->size += stream->element_size;
        bundle->share += stream->share;
        bundle->footprint += first->footprint * stream->element_size / first->element_size;
        bundle->lines += stream->lines_per_element > 1 ? stream->lines_per_element : 1;
    }
    g_ptr_array_sort_with_data(bundle->streams, compare_arrays, (void *)profile);
    uint64_t align = element_align(profile, bundle->streams->pdata[0]);
    bundle->size = (bundle->size + align - 1) / align * align;
}

static double merged_lines(uint64_t size, uint32_t line_size) {
    return 1 + (double)(size - MIN(size & -size, line_size)) / line_size;
}

/* What merging does to a loop that uses some or all of the arrays. */
static double loop_saving(const struct profile *profile, const struct bundle *bundle,
                          const struct loop *loop) {
    const struct geometry *geometry = &profile->run.geometry;
    const struct stream *first = NULL;
    double share = 0, arrays = 0, lines = 0;
    LIST_EACH(stream, loop->streams) {
        if (!stream_field(profile, stream) || !bundle_has(profile, bundle, stream))
            continue;
        first = first ? first : stream;
        lines += demand_of(profile, loop, stream).lines;
        share += stream->share;
        arrays++;
    }
    if (!first)
        return 0;
    struct demand before = demand_of(profile, loop, first);
    before.lines = lines;
    if (loop == bundle->loop)
        before.footprint = MAX(before.footprint, bundle->footprint);
    if (demand_fits(geometry, before))
        return 0;

    struct demand after = before;
    before.new_pages *= arrays;
    after.footprint = MAX(before.footprint, bundle->footprint);
    after.lines = stream_is_ordered(first) ? (double)bundle->size / geometry->line_size
                                           : merged_lines(bundle->size, geometry->line_size);
    return model_saving(profile, loop, first, share, demand_cycles(geometry, loop, before),
                        demand_cycles(geometry, loop, after));
}

static const char *array_name(const struct profile *profile, const struct stream *stream) {
    return stream->type != NONE ? stream->target : stream_field(profile, stream)->name;
}

static const char *merged_code(struct profile *profile, const struct bundle *bundle,
                               const char *target) {
    bool rust = bundle->loop->language == LANGUAGE_RUST;
    g_autofree char *stem = identifier_from(target);
    if (rust)
        stem[0] = g_ascii_toupper(stem[0]);
    g_autoptr(GString) code = g_string_new("// One array of these replaces the parallel arrays.\n");
    g_string_append_printf(code, "%sstruct %s%s { // %s\n", rust ? "#[repr(C)]\npub " : "", stem,
                           g_ascii_isupper(stem[0]) ? "Item" : "_item",
                           text_bytes(bundle->size).text);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < bundle->streams->len; i++) {
        const struct stream *stream = bundle->streams->pdata[i];
        const char *name = spell_name(profile, array_name(profile, stream));
        if (!g_hash_table_add(names, (void *)name))
            name = profile_format(profile, "%s_%zu", name, i);
        if (rust)
            g_string_append_printf(code, "    pub %s: %s,\n", name, spell_element(profile, stream));
        else
            g_string_append_printf(code, "    %s %s;\n", spell_element(profile, stream), name);
    }
    g_string_append(code, rust ? "}\n" : "};\n");
    return profile_lines(profile, code->str);
}

static void offer_merge(struct adviser *adviser, const struct bundle *bundle, const char *target) {
    struct profile *profile = adviser->profile;
    struct advice advice = advice_new(ADVICE_MERGE, target);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < bundle->streams->len; i++) {
        advice_add_stream(adviser, &advice, bundle->loop, bundle->streams->pdata[i]);
        g_ptr_array_add(names, (void *)array_name(profile, bundle->streams->pdata[i]));
    }
    double saving = 0, worst_loss = 0;
    const char *loser = "A loop that runs through only some of the arrays";
    LIST_EACH(loop, profile->loops) {
        double part = loop_saving(profile, bundle, loop);
        saving += part;
        if (part > 0)
            advice_add_loop(adviser, &advice, loop - profile->loops.items);
        if (-part > worst_loss) {
            worst_loss = -part;
            loser = profile_format(profile, "As it uses only some of the arrays, %s",
                                   phrase_loop(profile, loop));
        }
    }
    advice.lines_before = bundle->lines;
    advice.lines_after = merged_lines(bundle->size, adviser->geometry->line_size);
    advice.why = profile_format(
        profile,
        "%s uses %s at one scattered index: %s on as many pages, for %s of data. Together the "
        "arrays take %s. As one array of structs, an element takes %s.",
        phrase_opening(profile, bundle->loop), phrase_list(profile, names),
        phrase_lines(profile, advice.lines_before), text_bytes(bundle->size).text,
        phrase_footprint(profile, bundle->footprint), phrase_lines(profile, advice.lines_after));
    advice.drawbacks =
        profile_format(profile, "%s will fetch them all, and is harder to vectorise.", loser);
    advice.code = merged_code(profile, bundle, target);
    adviser_offer(adviser, &advice, saving);
}

static bool is_merged_already(const struct adviser *adviser, const struct stream *stream) {
    ARRAY_EACH(const struct advice, advice, adviser->offers) {
        LIST_EACH(field, advice->change.fields) {
            if (advice->change.kind == ADVICE_MERGE &&
                &adviser->profile->fields.items[*field] == stream_field(adviser->profile, stream))
                return true;
        }
    }
    return false;
}

void advise_merge(struct adviser *adviser) {
    const struct profile *profile = adviser->profile;
    LIST_EACH(loop, profile->loops) {
        if (runtime_fraction(profile, loop->share) < adviser->min_saving)
            continue;
        LIST_EACH(stream, loop->streams) {
            if (!stream_is_judged(profile, stream) || !is_indexed_at_random(profile, stream) ||
                is_merged_already(adviser, stream))
                continue;
            g_autoptr(GPtrArray) streams = g_ptr_array_new();
            struct bundle bundle = {.loop = loop, .streams = streams};
            bundle_fill(&bundle, profile, stream);
            if (streams->len > 1)
                offer_merge(adviser, &bundle, stream->target);
        }
    }
}
