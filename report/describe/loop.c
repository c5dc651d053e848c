/* One loop: how it walks each array, against this machine's caches and TLB. */
#include "core/profile/names.h"
#include "report/describe/describe.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

enum { MAX_STREAMS = 24 };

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
        if ((use->access & (ACCESS_READ | ACCESS_WRITE)) == access)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   field_path(&profile->fields.items[use->field]));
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

static void put_footprint(struct page *page, const struct geometry *geometry,
                          const struct stream *stream) {
    if (!isnan(stream->footprint)) {
        fact_start(page, "footprint");
        page_put(page, ROLE_PLAIN, text_bytes(stream->footprint).text);
        put_against(page, ":", stream->footprint, geometry->l1.size, "L1");
        if (stream->footprint > geometry->l1.size)
            put_against(page, ",", stream->footprint, geometry->l2.size, "L2");
        if (stream->footprint > geometry->l2.size)
            put_against(page, ",", stream->footprint, geometry->llc.size, "LLC");
        page_flow(page, FACT_INDENT, ROLE_PLAIN, " (estimated)");
        page_end(page);
    }
    if (!isnan(stream->pages)) {
        fact_start(page, "pages");
        page_put(page, ROLE_PLAIN, text_count(round(stream->pages)).text);
        put_against(page, ":", stream->pages, geometry->tlb.size, "the TLB's reach");
        page_flow(page, FACT_INDENT, ROLE_PLAIN, " (estimated)");
        page_end(page);
    }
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
    put_line_use(page, &profile->run.geometry, stream);
    put_footprint(page, &profile->run.geometry, stream);
    if (stream->served_from != LEVEL_UNKNOWN)
        fact_put(page, "from", "%s (%s)", level_word(stream->served_from),
                 provenance_of(profile->run.source).served_from);
    fact_put_misses(page, profile->run.source, &stream->misses);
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
