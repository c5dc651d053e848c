#include "analyzer/loops/loops.h"

#include "analyzer/debug/lines.h"
#include "analyzer/loops/misses.h"
#include "core/code/induction.h"

#include <math.h>

enum { LOOPS_MAX = 48, STREAMS_MAX = 32, ROW_BYTES_MAX = 128 };
#define LOOP_SHARE_MIN 0.002
#define STRIDE_MAX ((int64_t)1 << 48)

static int by_weight(const void *a, const void *b) {
    return COMPARE(((const struct region *)b)->weight, ((const struct region *)a)->weight);
}

static void clear_region(void *region) {
    g_ptr_array_unref(((struct region *)region)->entries);
}

/* A library's loops are not the user's to change, so its cost goes to the loop that calls it. */
static GArray *find_regions(const struct cost_table *cost_table) {
    GArray *regions = g_array_new(false, false, sizeof(struct region));
    g_array_set_clear_func(regions, clear_region);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < cost_table->entries->len; i++) {
        struct entry *entry = cost_table_at(cost_table, i);
        struct region region = {.routine = entry->shown->routine};
        if (entry->shown->instruction == NONE || !entry->access)
            continue;
        const struct function *function = region.routine->function;
        region.loop = function_loop_at(function, entry->shown->instruction);
        const void *key =
            region.loop == NONE ? (const void *)function : &function->loops.items[region.loop];
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
        if (!number) {
            region.entries = g_ptr_array_new();
            number = g_array_append_val(regions, region)->len;
            g_hash_table_insert(numbers, (void *)key, GUINT_TO_POINTER(number));
        }
        struct region *home = &g_array_index(regions, struct region, number - 1);
        home->weight += entry->cost.weight;
        g_ptr_array_add(home->entries, entry);
    }
    g_array_sort(regions, by_weight);
    return regions;
}

static uint32_t elements_per_iteration(const struct region *region, const struct group *group,
                                       const struct stream *stream) {
    uint64_t elements = 0;
    ARRAY_EACH(struct loop_access, access, group->accesses) {
        bool first = true;
        for (const struct loop_access *earlier = group_first(group); earlier < access; earlier++)
            first &= !affine_equal(&earlier->element, &access->element);
        uint64_t size =
            region->routine->function->instructions.items[access->instruction].memory.size;
        elements += first ? MAX(size / group->element_size, 1) : 0;
    }
    /* A stencil reads the elements beside its own without moving past them. */
    if (stream->stride)
        elements =
            MIN(elements, (uint64_t)greatest_divisor(stream->stride, 0) / group->element_size);
    return stream->order == ORDER_STRIDED ? (uint32_t)CLAMP(elements, 1, UINT16_MAX)
                                          : 1 + group->copies;
}

/* In rows[i * 12 + k], the short row is picked by i alone. */
static struct affine without_column(const struct affine *index, uint64_t element_size) {
    for (int i = 0; index->count == 2 && i < 2; i++)
        if (index->terms[i].factor == (int64_t)element_size &&
            index->terms[1 - i].factor > (int64_t)element_size &&
            index->terms[1 - i].factor <= ROW_BYTES_MAX)
            return affine_without(index, index->terms[i].symbol);
    return *index;
}

/* The part of the address that changes. */
static struct affine scaled_index_of(const struct region *region, const struct group *group) {
    struct affine address = group_first(group)->element, index = address;
    index.constant = 0;
    for (int i = 0; i < address.count; i++) {
        struct affine symbol = affine_of_symbol(address.terms[i].symbol, 1);
        if (region->loop != NONE
                ? induction_is_invariant(region->routine->values, region->loop, &symbol)
                : address.terms[i].factor == 1 && address.count > 1)
            index = affine_without(&index, address.terms[i].symbol);
    }
    return without_column(&index, group->element_size);
}

static struct affine index_of(const struct region *region, const struct group *group) {
    struct affine index = scaled_index_of(region, group);
    return index.count ? affine_divided(&index, affine_divisor(&index)) : index;
}

/* An index that is already scaled hides the element's size. */
static uint64_t index_bytes(const struct region *region, const struct group *group) {
    struct affine index = scaled_index_of(region, group);
    uint64_t bytes = index.count ? (uint64_t)affine_divisor(&index) : 0;
    return bytes && bytes % group->element_size == 0 && bytes <= ROW_BYTES_MAX
               ? bytes
               : group->element_size;
}

static int32_t index_number(const struct region *region, GArray *groups,
                            const struct group *group) {
    struct affine index = index_of(region, group);
    int32_t number = 0;
    for (; index.count && &g_array_index(groups, struct group, number) != group; number++) {
        struct affine other = index_of(region, &g_array_index(groups, struct group, number));
        if (affine_equal(&index, &other))
            break;
    }
    return index.count ? number : NONE;
}

static bool same_type(const struct data_type *a, const struct data_type *b) {
    if (a && b && a->kind == DATA_POINTER && b->kind == DATA_POINTER)
        return data_type_same(data_type_target(a), data_type_target(b));
    return a && b && data_type_same(a, b);
}

/* Any other used member of the link's type is taken for a second link. */
static bool has_one_link(const struct tables *tables, const struct stream *stream) {
    if (stream->type == NONE || stream->via == NONE)
        return false;
    const struct name *via = tables->field_names->pdata[stream->via];
    size_t links = 0;
    LIST_EACH(use, stream->uses) {
        const struct name *name = tables->field_names->pdata[use->field];
        if (same_type(name->element, via->element) && use->size >= via->leaf.size)
            links += name->element_size ? 2 : 1;
    }
    return stream->order != ORDER_CHASE || links <= 1;
}

static struct stream describe_stream(struct tables *tables, const struct region *region,
                                     GArray *groups, struct group *group, struct loop *loop) {
    const struct cost cost = group->cost;
    struct stream stream = {
        .type = group->object ? tables_type(tables, group->object) : NONE,
        .element_size = group->element_size,
        .index = index_number(region, groups, group),
        .index_bytes = index_bytes(region, group),
        .via = NONE,
        .outer_via = NONE,
        .share = tables_share(tables, cost.weight),
        .served_from = cost_level(&cost),
        .misses = tables_misses(tables, &cost),
        .estimated = tables_estimates(tables, &cost),
        .accesses = tables->profile->run.source == SOURCE_SIM
                        ? llround(MIN(cost.reads + cost.writes, 0x1p62))
                        : COUNT_UNKNOWN,
    };
    stream.target = group->object ? g_array_index(tables->types, struct type, stream.type).name
                                  : profile_text(tables->profile, group->name->target);
    ARRAY_EACH(struct loop_access, access, group->accesses)
        stream.in_array |= access->label->indexed;
    uses_find(tables, region, group, &stream);
    order_find(tables, region, groups, group, &stream);
    stream.has_one_link = has_one_link(tables, &stream);
    stream.stride = CLAMP(stream.stride, -STRIDE_MAX, STRIDE_MAX);
    stream.outer_stride = CLAMP(stream.outer_stride, -STRIDE_MAX, STRIDE_MAX);
    stream.elements_per_iteration = elements_per_iteration(region, group, &stream);
    uint32_t threads = extent_find(tables, region, group, &stream);
    loop->threads = MAX(loop->threads, threads);
    return stream;
}

/* Streams that each fill a good part of a cache push one another out of it. */
static void estimate_levels(struct tables *tables, GArray *streams) {
    const struct geometry *geometry = &tables->usable;
    double together = 0;
    ARRAY_EACH(struct stream, stream, streams)
        together += isnan(stream->footprint) ? 0 : stream->footprint;
    ARRAY_EACH(struct stream, stream, streams) {
        if (isnan(stream->footprint))
            continue;
        double crowded = MIN(together, stream->footprint * streams->len);
        stream->served_from = geometry_level_holding(geometry, crowded);
        LIST_EACH(use, stream->uses) {
            struct field *field = &g_array_index(tables->fields, struct field, use->field);
            if (field->share > 0 && stream->share >= field->share / 2)
                field->served_from = MAX(field->served_from, stream->served_from);
        }
    }
}

static struct code_origin locate(struct profile *profile, const struct region *region) {
    const struct function *function = region->routine->function;
    struct module_files *module = region->routine->module;
    uint64_t address = region->routine->start, top = address;
    if (region->loop != NONE) { /* the branch back has the line of the `for` */
        const struct block *header =
            &function->blocks.items[function->loops.items[region->loop].header];
        address = top = function->instructions.items[header->first].address;
        LIST_EACH(from, header->predecessors) {
            const struct block *latch = &function->blocks.items[*from];
            if (latch->count && function_loop_holds(function, region->loop, *from))
                address = function->instructions.items[latch->first + latch->count - 1].address;
        }
    }
    return lines_find(profile, module_debug(module), module_symbols(module), address, &top);
}

static struct loop describe_loop(struct tables *tables, const struct region *region,
                                 GHashTable *in_streams) {
    struct code_origin origin = locate(tables->profile, region);
    struct loop loop = {.function = origin.function,
                        .source = origin.source,
                        .language = origin.language,
                        .is_loop = region->loop != NONE,
                        .share = tables_share(tables, region->weight),
                        .threads = 1};
    body_describe(tables, region, &loop);
    g_autoptr(GArray) groups = groups_find(tables, region);
    g_autoptr(GArray) streams = g_array_new(false, false, sizeof(struct stream));
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    ARRAY_EACH(struct group, group, groups) {
        if (streams->len == STREAMS_MAX)
            break;
        struct stream stream = describe_stream(tables, region, groups, group, &loop);
        if (!stream.uses.count)
            continue;
        g_array_append_val(streams, stream);
        g_ptr_array_add(kept, group);
        for (guint i = 0; i < group->entries->len; i++)
            g_hash_table_add(in_streams, group->entries->pdata[i]);
    }

    if (tables->profile->run.source == SOURCE_TIMER)
        estimate_levels(tables, streams);
    PROFILE_FILL(tables->profile, loop.streams, streams);
    pace_find(tables, region, kept, &loop);
    return loop;
}

void loops_find(struct tables *tables) {
    g_autoptr(GArray) regions = find_regions(tables->cost_table);
    g_autoptr(GArray) loops = g_array_new(false, false, sizeof(struct loop));
    g_autoptr(GHashTable) in_streams = g_hash_table_new(NULL, NULL);
    ARRAY_EACH(struct region, region, regions) {
        if (loops->len == LOOPS_MAX || tables_share(tables, region->weight) < LOOP_SHARE_MIN)
            break;
        for (guint i = 0; i < region->entries->len; i++) {
            int32_t site = tables_site(tables, ((struct entry *)region->entries->pdata[i])->shown);
            g_array_index(tables->sites, struct site, site).loop = (int32_t)loops->len;
        }
        struct loop loop = describe_loop(tables, region, in_streams);
        g_array_append_val(loops, loop);
    }
    if (tables->profile->run.source == SOURCE_TIMER)
        misses_add_rest(tables, in_streams);
    PROFILE_FILL(tables->profile, tables->profile->loops, loops);
}
