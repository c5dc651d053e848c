#include "analyzer/coverage/overlap.h"

#include "analyzer/sharing/numbering.h"

enum {
    USUAL_FREQUENCY = 1000,
    /* So many changes of thread on a line are no hand-off. */
    LINE_SWITCHES = 6,
    /* So many samples on a line show which of its bytes a process uses. */
    LINE_SAMPLES = 4,
    /* One thread has no use for atomics on memory of its own, at one sample in this many. */
    SAMPLES_AN_ATOMIC = 10,
};

static const struct sample *sample_at(const struct program *program, guint index) {
    return program->samples->pdata[index];
}

static bool has_own_address(const struct sample *sample) {
    return sample->access && sample->address && !(sample->flags & SAMPLE_NEXT_ADDRESS);
}

/* A span of time opens or closes. */
struct edge {
    uint64_t time;
    int step;
};

static int compare_edges(const void *a, const void *b) {
    return COMPARE(((const struct edge *)a)->time, ((const struct edge *)b)->time);
}

static void add_span(GArray *edges, uint64_t from, uint64_t to) {
    struct edge both[] = {{from, 1}, {to + 1, -1}};
    g_array_append_vals(edges, both, G_N_ELEMENTS(both));
}

/* The program's samples at which at least `depth` of the spans are open. */
static GPtrArray *samples_within(const struct program *program, GArray *edges, int depth) {
    GPtrArray *within = g_ptr_array_new();
    g_array_sort(edges, compare_edges);
    int open = 0;
    for (guint i = 0, edge = 0; i < program->samples->len; i++) {
        const struct sample *sample = sample_at(program, i);
        for (; edge < edges->len && g_array_index(edges, struct edge, edge).time <= sample->time;
             edge++)
            open += g_array_index(edges, struct edge, edge).step;
        if (open >= depth)
            g_ptr_array_add(within, (void *)sample);
    }
    return within;
}

/* The first thread lives throughout, so it counts only for what it does while others live. */
static void add_first_thread(GArray *edges, const struct program *program) {
    g_autoptr(GPtrArray) beside = samples_within(program, edges, 1);
    uint64_t count = 0, from = 0, to = 0;
    for (guint i = 0; i < beside->len; i++) {
        const struct sample *sample = beside->pdata[i];
        if (sample->tid != program->pid)
            continue;
        to = sample->time;
        from = count++ ? from : to;
    }
    if (count >= BUSY_SAMPLES)
        add_span(edges, from, to);
}

static uint64_t count_possible(const struct program *program) {
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
    for (guint i = 0; i < program->threads->len; i++) {
        const struct census_thread *thread = program->threads->pdata[i];
        if (thread->tid != program->pid && thread->work >= BUSY_SAMPLES)
            add_span(edges, thread->born, thread->last);
    }
    add_first_thread(edges, program);
    g_autoptr(GPtrArray) contested = samples_within(program, edges, 2);

    /* A thread that does most of the work has company only as often as the others run. */
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    guint most = 0;
    for (guint i = 0; i < contested->len; i++) {
        void *tid = GUINT_TO_POINTER(((const struct sample *)contested->pdata[i])->tid);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, tid)) + 1;
        g_hash_table_insert(counts, tid, GUINT_TO_POINTER(count));
        most = MAX(most, count);
    }
    /* One that has to wait until the other has finished leaves none of its own in that time. */
    guint others = contested->len - most;
    return others < BUSY_SAMPLES ? contested->len : MIN(contested->len, 2 * others);
}

struct meeting_rule {
    uint64_t window;
    bool cpus_known;
};

static struct meeting_rule meeting_rule_of(const struct run *run, const struct program *program) {
    /* A sampling period, and a tenth more for jitter. A file may not say which CPU it was. */
    struct meeting_rule rule = {1.1e9 / (run->frequency ?: USUAL_FREQUENCY),
                                run->transport != TRANSPORT_FILE};
    for (guint i = 0; i < program->samples->len && !rule.cpus_known; i++)
        rule.cpus_known = sample_at(program, i)->cpu;
    return rule;
}

static bool meet(struct meeting_rule rule, const struct sample *earlier,
                 const struct sample *later) {
    return earlier->tid != later->tid && later->time - earlier->time <= rule.window &&
           (earlier->cpu != later->cpu || !rule.cpus_known);
}

struct line_users {
    const struct sample *last;
    uint32_t on_one_cpu, meetings;
    bool written;
};

static bool has_line_on_one_cpu(const struct census *census, const struct program *program,
                                struct meeting_rule rule) {
    struct numbering numbers = {0};
    g_autoptr(GArray) lines = g_array_new(false, true, sizeof(struct line_users));
    for (guint i = 0; i < program->samples->len && rule.cpus_known; i++) {
        const struct sample *sample = sample_at(program, i);
        if (!has_own_address(sample))
            continue;
        struct location at = location_of(census->data, sample->pid, sample->time, sample->address);
        uint32_t number = numbering_get(&numbers, at.space,
                                        at.offset / census->recording->run.geometry.line_size);
        g_array_set_size(lines, numbers.count);
        struct line_users *line = &g_array_index(lines, struct line_users, number);
        if (line->last && line->last->tid != sample->tid) {
            line->on_one_cpu += line->last->cpu == sample->cpu;
            line->meetings += line->last->cpu != sample->cpu;
        }
        line->written |= sample->access & ACCESS_WRITE;
        line->last = sample;
    }
    numbering_clear(&numbers);
    ARRAY_EACH(const struct line_users, line, lines) {
        if (line->written && line->on_one_cpu >= LINE_SWITCHES &&
            line->on_one_cpu > 4 * line->meetings)
            return true;
    }
    return false;
}

struct overlap overlap_of_threads(const struct census *census, const struct program *program) {
    struct meeting_rule rule = meeting_rule_of(&census->recording->run, program);
    struct overlap overlap = {.possible = count_possible(program),
                              .line_on_one_cpu = has_line_on_one_cpu(census, program, rule)};
    bool met_earlier = false;
    for (guint i = 1; i < program->samples->len; i++) {
        const struct sample *earlier = sample_at(program, i - 1), *later = sample_at(program, i);
        bool met = meet(rule, earlier, later);
        overlap.parallel += met ? 2 - met_earlier : 0;
        overlap.switches += earlier->tid != later->tid;
        met_earlier = met;
    }
    return overlap;
}

/* What one process does to a line. */
struct line_use {
    const struct program *program;
    uint64_t line, from, to;
    uint64_t starts; /* a bit for each 64th of the line at which an access starts */
    uint32_t samples;
    uint8_t access;
};

static void add_line_uses(GArray *all, const struct program *program, uint32_t line_size) {
    struct numbering numbers = {0};
    g_autoptr(GArray) uses = g_array_new(false, true, sizeof(struct line_use));
    for (guint i = 0; i < program->samples->len; i++) {
        const struct sample *sample = sample_at(program, i);
        if (!has_own_address(sample))
            continue;
        uint32_t number = numbering_get(&numbers, 0, sample->address / line_size);
        struct line_use fresh = {program, sample->address / line_size, .from = sample->time};
        if (number == uses->len)
            g_array_append_val(uses, fresh);
        struct line_use *use = &g_array_index(uses, struct line_use, number);
        use->to = sample->time;
        use->starts |= UINT64_C(1) << sample->address % line_size * 64 / line_size;
        use->access |= sample->access;
        use->samples++;
    }
    numbering_clear(&numbers);
    ARRAY_EACH(const struct line_use, use, uses) {
        if (use->samples >= LINE_SAMPLES)
            g_array_append_val(all, *use);
    }
}

static int compare_uses(const void *left, const void *right) {
    const struct line_use *a = left, *b = right;
    if (a->program->image != b->program->image)
        return COMPARE((uintptr_t)a->program->image, (uintptr_t)b->program->image);
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->from, b->from);
}

/* Forks have their private data at the same addresses too, but there they use the same bytes. */
static const struct program *find_forks_on_one_line(const struct census *census,
                                                    const GPtrArray *busy) {
    g_autoptr(GHashTable) forked = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < busy->len; i++) {
        const struct program *program = busy->pdata[i];
        if (program->image != program)
            g_hash_table_add(forked, (void *)program->image);
    }
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct line_use));
    for (guint i = 0; i < busy->len; i++) {
        const struct program *program = busy->pdata[i];
        if (g_hash_table_contains(forked, program->image))
            add_line_uses(uses, program, census->recording->run.geometry.line_size);
    }
    g_array_sort(uses, compare_uses);
    for (guint i = 1; i < uses->len; i++) {
        const struct line_use *b = &g_array_index(uses, struct line_use, i), *a = b - 1;
        if (a->program->image == b->program->image && a->line == b->line && b->from <= a->to &&
            (a->access | b->access) & ACCESS_WRITE && !(a->starts & b->starts))
            return b->program;
    }
    return NULL;
}

static int compare_first_samples(const void *a, const void *b) {
    return COMPARE(sample_at(*(const struct program *const *)a, 0)->time,
                   sample_at(*(const struct program *const *)b, 0)->time);
}

static const struct program *find_lone_threads_at_atomics(GPtrArray *busy) {
    g_ptr_array_sort(busy, compare_first_samples);
    uint64_t until = 0;
    for (guint i = 0; i < busy->len; i++) {
        const struct program *program = busy->pdata[i];
        if (program->threads->len > 1 ||
            program->atomics * SAMPLES_AN_ATOMIC < program->samples->len)
            continue;
        if (sample_at(program, 0)->time < until)
            return program;
        until = sample_at(program, program->samples->len - 1)->time;
    }
    return NULL;
}

const struct program *overlap_of_processes(const struct census *census) {
    g_autoptr(GPtrArray) busy = g_ptr_array_new();
    for (guint i = 0; i < census->programs->len; i++) {
        struct program *program = census->programs->pdata[i];
        if (program->samples->len >= BUSY_SAMPLES)
            g_ptr_array_add(busy, program);
    }
    return find_forks_on_one_line(census, busy) ?: find_lone_threads_at_atomics(busy);
}
