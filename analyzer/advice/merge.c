/* `merge`: parallel arrays that a loop reads at one scattered index become one array of structs. */
#include "analyzer/advice/adviser.h"
#include "analyzer/advice/wording.h"
#include "core/change/bundle.h"

static const char *array_name(const struct profile *profile, const struct stream *stream) {
    return stream->type != NONE ? stream->target : stream_field(profile, stream)->name;
}

static const char *merged_code(struct profile *profile, const struct bundle *bundle,
                               const char *target) {
    bool rust = bundle->loop->language == LANGUAGE_RUST;
    bool go = bundle->loop->language == LANGUAGE_GO;
    g_autofree char *stem = identifier_from(target);
    if (rust)
        stem[0] = g_ascii_toupper(stem[0]);
    g_autoptr(GString) code = g_string_new("// One array of these replaces the parallel arrays.\n");
    const char *opening = rust ? "#[repr(C)]\npub struct" : go ? "type" : "struct";
    g_string_append_printf(code, "%s %s%s%s { // %s\n", opening, stem,
                           go || g_ascii_isupper(stem[0]) ? "Item" : "_item", go ? " struct" : "",
                           text_bytes(bundle->size).text);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < bundle->streams->len; i++) {
        const struct stream *stream = bundle->streams->pdata[i];
        const char *name = spell_name(profile, array_name(profile, stream));
        if (!g_hash_table_add(names, (void *)name))
            name = profile_format(profile, "%s_%zu", name, i);
        const char *type = spell_element(profile, stream);
        unsigned count = bundle_part_size(stream) / stream->element_size;
        const char *bounds = count > 1 ? profile_format(profile, "[%u]", count) : "";
        if (rust && count > 1)
            g_string_append_printf(code, "    pub %s: [%s; %u],\n", name, type, count);
        else if (rust)
            g_string_append_printf(code, "    pub %s: %s,\n", name, type);
        else if (go)
            g_string_append_printf(code, "    %s %s%s\n", name, bounds, type);
        else
            g_string_append_printf(code, "    %s %s%s;\n", type, name, bounds);
    }
    g_string_append(code, rust || go ? "}\n" : "};\n");
    return profile_lines(profile, code->str);
}

static void offer_merge(struct adviser *adviser, const struct bundle *bundle,
                        const struct stream *first) {
    struct profile *profile = adviser->profile;
    struct advice advice = advice_new(ADVICE_MERGE, first->target);
    advice.change.stream = first - bundle->loop->streams.items;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < bundle->streams->len; i++) {
        advice_add_stream(adviser, &advice, bundle->loop, bundle->streams->pdata[i]);
        g_ptr_array_add(names, (void *)array_name(profile, bundle->streams->pdata[i]));
    }
    double worst_loss = 0;
    const char *loser = "A loop that runs through only some of the arrays";
    LIST_EACH(loop, profile->loops) {
        double part = bundle_saving(profile, bundle, loop);
        if (part > 0)
            advice_add_loop(adviser, &advice, loop - profile->loops.items);
        if (-part > worst_loss) {
            worst_loss = -part;
            loser = profile_format(profile, "As it uses only some of the arrays, %s",
                                   phrase_loop(profile, loop));
        }
    }
    advice.lines_before = bundle->lines;
    advice.lines_after = straddled_lines(bundle->size, adviser->geometry->line_size);
    advice.why = profile_format(
        profile,
        "%s uses %s at one scattered index: %s on as many pages, for %s of data. Together the "
        "arrays take %s. As one array of structs, an element takes %s.",
        phrase_opening(profile, bundle->loop), phrase_list(profile, names),
        phrase_lines(profile, advice.lines_before), text_bytes(bundle->size).text,
        phrase_footprint(profile, bundle->footprint), phrase_lines(profile, advice.lines_after));
    advice.drawbacks =
        profile_format(profile, "%s will fetch them all, and is harder to vectorise.", loser);
    advice.code = merged_code(profile, bundle, first->target);
    adviser_offer(adviser, &advice);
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
            SCOPED(bundle) bundle = bundle_new(profile, loop, stream);
            if (bundle && !is_merged_already(adviser, stream))
                offer_merge(adviser, bundle, stream);
        }
    }
}
