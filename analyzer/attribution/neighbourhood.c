#include "analyzer/attribution/neighbourhood.h"

/* So many elements on each side must be of one type and in step with each other. A few could be
 * separate allocations that line up by chance. */
enum { WITNESSES = 4, LANDMARKS_MAX = 1 << 16, NEAR_NS = 5000000 };

/* A struct that a sample was seen in. */
struct landmark {
    uint32_t pid;
    uint64_t start;
    const struct data_type *type; /* NULL if it is no array's element, and so ends one */
    uint64_t from, to;            /* when it was seen */
};

static int by_place(const void *a, const void *b) {
    const struct landmark *left = a, *right = b;
    return left->pid != right->pid ? COMPARE(left->pid, right->pid)
                                   : COMPARE(left->start, right->start);
}

static const struct entry *addressed_entry(const struct cost_table *cost_table, uint32_t index) {
    const struct sample *sample = cost_table_sample(cost_table, index);
    bool usable = cost_table->of_sample[index] != UNATTRIBUTED && sample->address &&
                  !(sample->flags & (SAMPLE_NEXT_ADDRESS | SAMPLE_IN_KERNEL));
    return usable ? cost_table_at(cost_table, cost_table->of_sample[index]) : NULL;
}

static bool wants_a_name(const struct entry *entry) {
    return entry && !entry->in_global &&
           (entry->label ? entry->label->vague && (entry->label->weak || !entry->label->object ||
                                                   entry->evidence == EVIDENCE_CALLER)
                         : entry->site->gap != GAP_STACK);
}

static GArray *find_landmarks(const struct cost_table *cost_table) {
    GArray *landmarks = g_array_new(false, false, sizeof(struct landmark));
    bool any_array = false;
    for (size_t i = 0; i < cost_table->samples.count;
         i += cost_table->samples.count / LANDMARKS_MAX + 1) {
        const struct entry *entry = addressed_entry(cost_table, cost_table->samples.items[i]);
        const struct sample *sample = cost_table_sample(cost_table, cost_table->samples.items[i]);
        if (!entry || !entry->label || entry->label->vague)
            continue;
        const struct label *label = entry->label;
        bool element = label->object && label->object->size && label->indexed && !label->varies;
        struct landmark landmark = {sample->pid,
                                    sample->address - (element ? label->object_offset : 0),
                                    element ? label->object : NULL, sample->time, sample->time};
        /* Other accesses to the same kind of struct are no evidence either way. */
        if (element || !label->object)
            g_array_append_val(landmarks, landmark);
        any_array |= element;
    }
    if (!any_array)
        g_array_set_size(landmarks, 0);
    g_array_sort(landmarks, by_place);
    guint kept = 0;
    ARRAY_EACH(struct landmark, landmark, landmarks) {
        struct landmark *last = kept ? &g_array_index(landmarks, struct landmark, kept - 1) : NULL;
        if (!last || by_place(last, landmark) != 0 || last->type != landmark->type)
            g_array_index(landmarks, struct landmark, kept++) = *landmark;
        else
            last->from = MIN(last->from, landmark->from), last->to = MAX(last->to, landmark->to);
    }
    return g_array_set_size(landmarks, kept);
}

static const struct landmark *array_around(GArray *landmarks, const struct sample *sample) {
    const struct landmark *all = (const void *)landmarks->data,
                          key = {.pid = sample->pid, .start = sample->address};
    size_t low = 0, high = landmarks->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (by_place(&all[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < WITNESSES || low + WITNESSES > landmarks->len)
        return NULL;
    const struct landmark *first = &all[low - WITNESSES];
    bool before = false, after = false;
    for (const struct landmark *witness = first; witness < &all[low + WITNESSES]; witness++) {
        if (witness->pid != sample->pid || !witness->type ||
            !data_type_same(witness->type, first->type) ||
            (witness->start - first->start) % first->type->size)
            return NULL;
        before |= witness->from <= sample->time + NEAR_NS;
        after |= witness->to + NEAR_NS >= sample->time;
    }
    /* At other times the memory may have been something else. */
    return before && after ? first : NULL;
}

static void rename_sample(struct cost_table *cost_table, uint32_t index,
                          const struct landmark *element) {
    const struct sample *sample = cost_table_sample(cost_table, index);
    struct entry key = *cost_table_at(cost_table, cost_table->of_sample[index]);
    struct displacement where = {
        .constant = (int64_t)((sample->address - element->start) % element->type->size)};
    struct access_shape shape = {.size = MAX(sample->size, 1)};
    struct reading reading;
    if (!reading_make(element->type, true, &where, &shape, &reading))
        return;
    key.label = names_label(sites_names(cost_table->sites), &reading, NULL, NULL);
    key.evidence = EVIDENCE_NEIGHBOUR;
    if (key.label)
        cost_table->of_sample[index] = cost_table_entry(cost_table, &key);
}

void neighbourhood_name(struct cost_table *cost_table) {
    g_autoptr(GArray) landmarks = NULL;
    LIST_EACH(index, cost_table->samples) {
        if (!wants_a_name(addressed_entry(cost_table, *index)))
            continue;
        if (!landmarks)
            landmarks = find_landmarks(cost_table);
        if (!landmarks->len)
            return;
        const struct landmark *element =
            array_around(landmarks, cost_table_sample(cost_table, *index));
        if (element)
            rename_sample(cost_table, *index, element);
    }
}
