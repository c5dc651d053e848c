/* What a stream's objects are: where they live, whose they are, and of what class. */
#include "analyzer/attribution/dynamic_classes.h"
#include "analyzer/loops/region.h"
#include "analyzer/naming/globals.h"
#include "analyzer/naming/pointers.h"

#include <math.h>

enum {
    HEADERS_MIN = 16,
    NEIGHBOURS_MIN = 8,
    NEIGHBOUR_ELEMENTS = 24,
    NEIGHBOUR_BYTES = 2048,
    MALLOC_BLOCK_MIN = 32,
    CLASS_HITS_MIN = 8,
    CLASSES_MAX = 8,
};
static const double MOST = 0.7, HARDLY_ANY = 0.1, USUAL_CLASS = 0.6;

/* The distances from each object to the next one seen, where that is near. */
struct gaps {
    double count, in_step, as_blocks, too_close;
};

static uint64_t malloc_block(uint64_t size) {
    return MAX((size + WORD_SIZE + MALLOC_ALIGN - 1) / MALLOC_ALIGN * MALLOC_ALIGN,
               MALLOC_BLOCK_MIN);
}

static struct gaps gaps_of(const struct spread *spread, uint64_t size) {
    struct gaps found = {0};
    for (size_t i = 1; i < spread->all.count; i++) {
        uint64_t apart = spread->all.items[i].address - spread->all.items[i - 1].address;
        if (!apart || apart > MAX(NEIGHBOUR_ELEMENTS * size, NEIGHBOUR_BYTES))
            continue;
        found.count++;
        found.in_step += apart % size == 0;
        found.as_blocks += apart % malloc_block(size) == 0;
        found.too_close += apart < malloc_block(size) || apart % MALLOC_ALIGN;
    }
    return found;
}

/* Of the objects that bursts could look at, the part that has a malloc header; or NAN. */
static double headed_part(const struct cost_table *cost_table, const struct group *group) {
    double read = 0, headed = 0;
    for (guint i = 0; i < group->entries->len; i++) {
        const struct entry *entry = group->entries->pdata[i];
        const struct code_site *site = entry->site;
        /* The base register may point into the object. */
        if (site->routine->function->instructions.items[site->instruction].memory.displacement <
            (int64_t)entry->label->object_offset)
            continue;
        LIST_EACH(index, entry->hits) {
            read += !!(cost_table_hit(cost_table, *index)->flags & HIT_BASE_READ);
            headed += !!(cost_table_hit(cost_table, *index)->flags & HIT_STARTS_BLOCK);
        }
    }
    return read >= HEADERS_MIN ? headed / read : NAN;
}

/* As a hash table's buckets have, which go by the name of its nodes. */
static bool has_index(const struct affine *address) {
    for (int i = 0; i < address->count; i++)
        if (address->terms[i].factor > 1)
            return true;
    return false;
}

static enum residence heap_residence(const struct cost_table *cost_table, const struct group *group,
                                     const struct spread *spread, const struct stream *stream) {
    uint64_t size = stream->element_size, grid = spread_grid(spread);
    if (!group->object && group->name->nodes_of)
        return has_index(&group_first(group)->element) ? RESIDENCE_ARRAY : RESIDENCE_SEPARATE;
    if (!group->object)
        return grid && group->name->element_size ? RESIDENCE_ARRAY : RESIDENCE_UNKNOWN;
    struct gaps near = gaps_of(spread, size);
    double headed = headed_part(cost_table, group);
    bool is_close = near.too_close > HARDLY_ANY * near.count;
    /* Separate allocations lie on a grid too, but on the allocator's. */
    if (grid == size && (size > MALLOC_ALIGN || is_close || stream->in_array))
        return RESIDENCE_ARRAY;
    if (headed >= MOST)
        return RESIDENCE_SEPARATE;
    if (!grid)
        return RESIDENCE_UNKNOWN;
    /* The code steps through them, so off one grid they are in several blocks. */
    if (stream->in_array || stream->order == ORDER_STRIDED)
        return grid >= size || group_first(group)->label->varies ? RESIDENCE_ARRAY : RESIDENCE_POOL;
    bool are_many = near.count >= NEIGHBOURS_MIN;
    if (are_many && !is_close && near.as_blocks >= MOST * near.count)
        return RESIDENCE_SEPARATE;
    if (headed <= HARDLY_ANY || (are_many && (is_close || near.in_step >= MOST * near.count)))
        return RESIDENCE_POOL;
    return RESIDENCE_UNKNOWN;
}

static uint32_t alignment_of(const struct group *group, const struct spread *spread,
                             const struct stream *stream, const struct geometry *geometry) {
    uint64_t bits = geometry->page_size;
    bool varies = false;
    ARRAY_EACH(const struct loop_access, access, group->accesses)
        varies |= group->object && access->label->varies;
    /* An index into an array within the element hides where that begins. */
    if (varies && stream->phase == NONE)
        return 0;
    if (varies)
        bits = geometry->line_size | (uint64_t)stream->phase;
    for (size_t i = 0; i < spread->all.count && !varies; i++)
        bits |= spread->all.items[i].address;
    /* The addresses that were seen may have more in common than all the elements have. */
    bits |= stream->residence == RESIDENCE_SEPARATE && !varies ? 0 : stream->element_size;
    return (uint32_t)(bits & -bits);
}

static const char *global_owner(const struct cost_table *cost_table, const struct group *group) {
    for (guint i = 0; i < group->entries->len; i++) {
        const struct entry *entry = group->entries->pdata[i];
        const struct sample *sample = entry->in_global && entry->samples.count
                                          ? cost_table_sample(cost_table, entry->samples.items[0])
                                          : NULL;
        struct global global;
        if (sample &&
            global_at(entry->site->module, sample->address - sample->ip + entry->site->address,
                      false, &global))
            return global.variable.name;
    }
    return NULL;
}

static const struct name *pointer_to(const struct tables *tables, struct routine *routine,
                                     int32_t instruction, const struct affine *element) {
    struct flow_query query = {
        routine, sites_names(tables->cost_table->sites), instruction, {.size = 1}, false, 0};
    g_autofree struct variants *variants = g_new(struct variants, 1);
    variants_find(routine->values, element, variants);
    return pointer_holder(&query, variants);
}

/* A parameter's name says less than the member that the caller passes for it. */
static const char *owner_of(const struct tables *tables, const struct region *region,
                            const struct group *group, const struct stream *stream) {
    if (stream->residence == RESIDENCE_STATIC)
        return global_owner(tables->cost_table, group);
    const struct loop_access *first = group_first(group);
    const struct name *own =
        pointer_to(tables, region->routine, first->instruction, &first->element);
    struct affine element = first->element;
    for (int i = 0; i < first->element.count; i++)
        if (first->element.terms[i].factor != 1 ||
            values_symbol(region->routine->values, first->element.terms[i].symbol).kind !=
                SYMBOL_ENTRY)
            element = affine_without(&element, first->element.terms[i].symbol);
    const struct code_site *call = (!own || name_is_weak(own)) && element.count == 1
                                       ? order_in_caller(tables, region, group, &element)
                                       : NULL;
    const struct name *callers =
        call ? pointer_to(tables, call->routine, call->instruction, &element) : NULL;
    return callers ? callers->text : own ? own->text : NULL;
}

struct class_count {
    const struct dynamic_class *class;
    double count;
};

static int by_count(const void *a, const void *b) {
    return COMPARE(((const struct class_count *)b)->count, ((const struct class_count *)a)->count);
}

/* As parts of the hits that show a class which the entry's struct can belong to. */
static GArray *count_classes(const struct cost_table *cost_table, const GPtrArray *entries) {
    GArray *counts = g_array_new(false, false, sizeof(struct class_count));
    double all = 0;
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = entries->pdata[i];
        LIST_EACH(index, entry->hits) {
            const struct dynamic_class *class = cost_table->class_of_hit[*index];
            if (!class || !entry->label->object ||
                (class->type && base_offset_in(class->type, entry->label->object) < 0))
                continue;
            guint at = 0;
            while (at < counts->len &&
                   !g_str_equal(g_array_index(counts, struct class_count, at).class->name,
                                class->name))
                at++;
            if (at == counts->len)
                g_array_append_vals(counts, &(struct class_count){class, 0}, 1);
            g_array_index(counts, struct class_count, at).count++;
            all++;
        }
    }
    ARRAY_EACH(struct class_count, each, counts)
        each->count /= all;
    g_array_sort(counts, by_count);
    return g_array_set_size(counts, all >= CLASS_HITS_MIN ? MIN(counts->len, CLASSES_MAX) : 0);
}

const struct data_type *residence_usual_class(const struct cost_table *cost_table,
                                              const GPtrArray *entries) {
    g_autoptr(GArray) counts = count_classes(cost_table, entries);
    const struct class_count *first = (const void *)counts->data;
    return counts->len && first->count >= USUAL_CLASS ? first->class->type : NULL;
}

void residence_find(const struct tables *tables, const struct region *region,
                    const struct group *group, const struct spread *spread, struct stream *stream) {
    struct profile *profile = tables->profile;
    double count = (double)spread->all.count;
    if (spread->all.count >= SPREAD_ADDRESSES_MIN) {
        stream->residence = (double)spread->in_global > count / 2 ? RESIDENCE_STATIC
                            : (double)spread->on_stack > count / 2
                                ? RESIDENCE_STACK
                                : heap_residence(tables->cost_table, group, spread, stream);
        stream->in_array |=
            stream->element_size > MALLOC_ALIGN && spread_grid(spread) == stream->element_size;
        stream->alignment = alignment_of(group, spread, stream, &profile->run.geometry);
    }
    stream->owner = profile_text(
        profile, group->cost.weight > 0 ? owner_of(tables, region, group, stream) : NULL);
    g_autoptr(GArray) classes = count_classes(tables->cost_table, group->entries);
    PROFILE_RESERVE(profile, stream->dynamic_types, classes->len);
    for (guint i = 0; i < classes->len; i++) {
        const struct class_count *each = &g_array_index(classes, struct class_count, i);
        stream->dynamic_types.items[i] =
            (struct dynamic_type){profile_text(profile, each->class->name), each->count};
    }
}
