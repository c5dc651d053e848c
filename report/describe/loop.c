/* One loop: how it walks each array, against this machine's caches and TLB. */
#include "core/profile/names.h"
#include "report/describe/describe.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

enum { MAX_STREAMS = 24 };
static const double NEARLY_ALWAYS = 0.85;

static void put_order(struct page *page, const struct profile *profile,
                      const struct stream *stream) {
    if (stream->order == ORDER_UNKNOWN)
        return;
    fact_start(page, "order");
    page_put(page, ROLE_PLAIN, order_word(stream));
    if (stream->order == ORDER_STRIDED && stream->stride)
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, ", %s per iteration%s",
                   text_bytes(ABS(stream->stride)).text, stream->stride < 0 ? ", backwards" : "");
    if (stream->outer_stride)
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, ", %s per iteration of the outer loop",
                   text_bytes(ABS(stream->outer_stride)).text);
    if (stream->via != NONE)
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, ", through %s",
                   field_title(profile, stream->via));
    page_end(page);
}

static void put_uses(struct page *page, const struct profile *profile, const struct stream *stream,
                     uint8_t access) {
    g_autoptr(GString) names = g_string_new(NULL);
    LIST_EACH(use, stream->uses) {
        if ((use->access & (ACCESS_READ | ACCESS_WRITE)) != access)
            continue;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                               field_path(&profile->fields.items[use->field]));
        if (use->weight < NEARLY_ALWAYS)
            g_string_append_printf(names, " (in %.0f%%)", 100 * use->weight);
    }
    if (names->len)
        fact_put(page, access_verb(access), "%s", names->str);
}

static void put_line_use(struct page *page, const struct geometry *geometry,
                         const struct stream *stream) {
    if (isnan(stream->line_use) || isnan(stream->lines_per_element))
        return;
    fact_put(page, "line use", "%s of each fetched line; %s moved for each element",
             figure_share(stream->line_use).text,
             text_bytes(stream->lines_per_element * geometry->line_size).text);
}

static void put_against(struct page *page, const char *before, double amount, uint64_t capacity,
                        const char *name) {
    if (capacity && amount > capacity)
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, "%s %s %s", before,
                   figure_gain(amount / capacity).text, name);
    else if (capacity)
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, "%s within %s", before, name);
}

static void put_footprint(struct page *page, const struct profile *profile,
                          const struct stream *stream) {
    const struct geometry *geometry = &profile->run.geometry;
    uint64_t llc = profile->usable_llc.size ?: geometry->llc.size;
    if (!isnan(stream->footprint)) {
        fact_start(page, "footprint");
        page_put(page, ROLE_PLAIN, text_bytes_roughly(stream->footprint).text);
        if (stream->footprint_high > stream->footprint_low)
            page_flowf(page, FACT_INDENT, ROLE_PLAIN, " (%s to %s)",
                       text_bytes_roughly(stream->footprint_low).text,
                       text_bytes_roughly(stream->footprint_high).text);
        put_against(page, ":", stream->footprint, geometry->l1.size, "L1");
        if (stream->footprint > geometry->l1.size)
            put_against(page, ",", stream->footprint, geometry->l2.size, "L2");
        if (stream->footprint > geometry->l2.size)
            put_against(page, ",", stream->footprint, llc,
                        llc < geometry->llc.size ? "the usable LLC" : "LLC");
        page_flow(page, FACT_INDENT, ROLE_PLAIN, " (estimated)");
        page_end(page);
    }
    if (!isnan(stream->pages)) {
        fact_start(page, "pages");
        page_put(page, ROLE_PLAIN, text_count(count_roughly(round(stream->pages))).text);
        put_against(page, ":", stream->pages, geometry->tlb.size, "the TLB's reach");
        page_flow(page, FACT_INDENT, ROLE_PLAIN, " (estimated)");
        page_end(page);
    }
}

static void put_storage(struct page *page, const struct stream *stream) {
    static const char *const words[] = {
        [RESIDENCE_UNKNOWN] = "unknown",    [RESIDENCE_ARRAY] = "one array",
        [RESIDENCE_POOL] = "a pool",        [RESIDENCE_SEPARATE] = "separate allocations",
        [RESIDENCE_STATIC] = "static data", [RESIDENCE_STACK] = "a stack"};
    if (!stream->residence)
        return;
    fact_start(page, "storage");
    page_put(page, ROLE_PLAIN, words[stream->residence]);
    if (*stream->owner)
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, ", %s %s",
                   stream->residence == RESIDENCE_STATIC ? "in" : "reached by", stream->owner);
    if (stream->alignment)
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, ", aligned to %s",
                   text_bytes(stream->alignment).text);
    page_end(page);
}

static void put_classes(struct page *page, const struct stream *stream) {
    g_autoptr(GString) text = g_string_new(NULL);
    LIST_EACH(class, stream->dynamic_types)
        g_string_append_printf(text, "%s%s %.0f%%", text->len ? ", " : "", class->name,
                               100 * class->part);
    if (text->len)
        fact_put(page, "classes", "%s (by their vtables)", text->str);
}

static void put_stream(struct page *page, const struct profile *profile,
                       const struct stream *stream) {
    page_gap(page);
    page_flow(page, 0, ROLE_STRONG, stream->target);
    page_flowf(page, 2, figure_role(stream->share), "  %s", figure_share(stream->share).text);
    if (stream->element_size)
        page_flowf(page, 2, ROLE_DIM, "  elements of %s", text_bytes(stream->element_size).text);
    page_end(page);
    put_order(page, profile, stream);
    put_uses(page, profile, stream, ACCESS_READ);
    put_uses(page, profile, stream, ACCESS_READ | ACCESS_WRITE);
    put_uses(page, profile, stream, ACCESS_WRITE);
    put_storage(page, stream);
    put_classes(page, stream);
    put_line_use(page, &profile->run.geometry, stream);
    put_footprint(page, profile, stream);
    if (stream->served_from != LEVEL_UNKNOWN)
        fact_put(page, "from", "%s (%s)", level_word(stream->served_from),
                 provenance_of(profile->run.source).served_from);
    fact_put_misses(page, profile->run.source, &stream->misses);
    fact_put_estimates(page, profile->run.source, stream->estimated);
}

static void put_rates(struct page *page, const struct profile *profile, const struct loop *loop) {
    static const char *const bounds[] = {
        [BOUND_NEITHER] = "neither latency nor bandwidth",
        [BOUND_LATENCY] = "latency: it waits for misses, and has bandwidth to spare",
        [BOUND_BANDWIDTH] = "bandwidth: only fetching fewer bytes can help"};
    bool is_simulated = profile->run.source == SOURCE_SIM;
    double each = loop->ns_per_iteration;
    if (each > 0)
        fact_put(page, "speed", "%g %s %s (%s)",
                 count_roughly(100 * (each < 1e4 ? each : each / 1e3)) / 100,
                 each < 1e4 ? "ns" : "µs", loop->is_loop ? "an iteration" : "a call",
                 rate_provenance(&profile->run, loop));
    if (loop->bytes_per_second > 0) {
        fact_start(page, "traffic");
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, "%s/s into L1 (%s)",
                   text_bytes_roughly(loop->bytes_per_second).text,
                   is_simulated ? "simulated" : "estimated");
        if (loop->bandwidth > 0)
            page_flowf(page, FACT_INDENT, ROLE_PLAIN,
                       "; a core here can sweep so much data at %s/s (measured)",
                       text_bytes_roughly(loop->bandwidth).text);
        page_end(page);
    }
    if (loop->bound)
        fact_put(page, "bound by", "%s (%s)", bounds[loop->bound],
                 is_simulated ? "simulated" : "estimated");
}

static void put_summary(struct page *page, const struct profile *profile, const struct loop *loop) {
    fact_start(page, "cost");
    page_flowf(page, FACT_INDENT, ROLE_PLAIN, "%s of memory cost", figure_share(loop->share).text);
    if (!isnan(loop->run_share))
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, ", %s of the run",
                   figure_share(loop->run_share).text);
    page_flowf(page, FACT_INDENT, ROLE_PLAIN, " (%s)", provenance_of(profile->run.source).share);
    page_end(page);
    fact_put(page, "code", "%s, %s%s%s%s; %s", code_shape_name(loop->shape),
             figure_counted(loop->instructions, "instruction").text,
             loop->is_loop ? "" : " outside any loop", loop->calls ? ", makes calls" : "",
             loop->prefetches ? ", prefetches" : "", figure_counted(loop->threads, "thread").text);
}

void describe_loop(struct page *page, const struct view_context *view, int32_t index) {
    const struct profile *profile = view->profile;
    const struct loop *loop = &profile->loops.items[index];
    page_gap(page);
    page_flowf(page, 0, ROLE_HEADING, "#%d %s", index + 1, loop->function);
    source_put(page, loop->source);
    page_end(page);
    put_summary(page, profile, loop);
    put_rates(page, profile, loop);
    LIST_EACH(advice, profile->advice) {
        LIST_EACH(helped, advice->change.loops) {
            if (*helped == index)
                fact_put_advice(page, profile, advice);
        }
    }
    for (size_t i = 0; i < MIN(loop->streams.count, MAX_STREAMS); i++)
        put_stream(page, profile, &loop->streams.items[i]);
    if (loop->streams.count > MAX_STREAMS) {
        page_gap(page);
        page_putf(page, ROLE_DIM, "and %zu more, which --json lists",
                  loop->streams.count - MAX_STREAMS);
        page_end(page);
    }
}
