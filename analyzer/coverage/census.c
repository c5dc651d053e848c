#include "analyzer/coverage/census.h"

#include "analyzer/sharing/numbering.h"

enum code_kind { CODE_OWN, CODE_LOADER, CODE_OPAQUE };

struct counting {
    struct census *census;
    struct address_spaces *spaces;
    enum code_kind *code_kinds; /* by module */
    GHashTable *by_pid;         /* a GPtrArray of its programs, oldest first */
    struct numbering thread_numbers, backing_numbers;
    GPtrArray *threads; /* by those numbers */
};

static void program_free(void *pointer) {
    struct program *program = pointer;
    g_ptr_array_unref(program->threads);
    g_ptr_array_unref(program->samples);
    g_array_unref(program->backings);
    g_free(program);
}

void census_free(struct census *census) {
    g_ptr_array_unref(census->programs);
    address_spaces_free(census->data);
    g_free(census);
}

static struct program *add_program(struct counting *counting, uint32_t pid, uint64_t time) {
    struct program *program = g_new(struct program, 1);
    *program = (struct program){pid,
                                "",
                                time,
                                program,
                                g_ptr_array_new_with_free_func(g_free),
                                .samples = g_ptr_array_new(),
                                .backings = g_array_new(false, false, sizeof(uint64_t))};
    GPtrArray *history = g_hash_table_lookup(counting->by_pid, GUINT_TO_POINTER(pid));
    if (!history)
        g_hash_table_insert(counting->by_pid, GUINT_TO_POINTER(pid), history = g_ptr_array_new());
    g_ptr_array_add(history, program);
    g_ptr_array_add(counting->census->programs, program);
    return program;
}

static struct program *program_at(struct counting *counting, uint32_t pid, uint64_t time) {
    const GPtrArray *history = g_hash_table_lookup(counting->by_pid, GUINT_TO_POINTER(pid));
    if (!history)
        return add_program(counting, pid, 0);
    guint low = 0, high = history->len;
    while (high - low > 1) {
        guint middle = low + (high - low) / 2;
        *(((struct program *)history->pdata[middle])->started <= time ? &low : &high) = middle;
    }
    return history->pdata[low];
}

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const struct fork *)a)->time, ((const struct fork *)b)->time);
}

static void add_programs(struct counting *counting) {
    const struct recording *recording = counting->census->recording;
    /* An exec goes in as a fork that has no parent. */
    g_autoptr(GArray) starts = g_array_copy(recording->forks);
    ARRAY_EACH(const struct exec, exec, recording->execs) {
        struct fork start = {exec->time, exec->pid, 0};
        g_array_append_val(starts, start);
    }
    g_array_sort(starts, compare_starts);
    ARRAY_EACH(const struct fork, start, starts) {
        const struct program *parent =
            start->parent ? program_at(counting, start->parent, start->time) : NULL;
        struct program *program = add_program(counting, start->pid, start->time);
        if (parent)
            program->image = parent->image;
        else
            counting->census->last_started = program;
    }
}

static struct census_thread *thread_of(struct counting *counting, struct program *program,
                                       uint32_t tid, uint64_t time) {
    uint32_t number = numbering_get(&counting->thread_numbers, (uintptr_t)program, tid);
    if (number == counting->threads->len) {
        struct census_thread *fresh = g_new(struct census_thread, 1);
        *fresh = (struct census_thread){program->pid, tid, .born = time};
        g_ptr_array_add(counting->threads, fresh);
        g_ptr_array_add(program->threads, fresh);
    }
    struct census_thread *thread = counting->threads->pdata[number];
    thread->born = MIN(thread->born, time);
    return thread;
}

static enum code_kind kind_of_module(const struct recording *recording, const char *path,
                                     bool unread) {
    const char *name = strrchr(path, '/');
    if (name && (g_str_has_prefix(name, "/ld-linux") || g_str_has_prefix(name, "/ld-2.")))
        return CODE_LOADER;
    /* Sampling decodes no generated code. */
    bool opaque = unread || g_str_equal(path, "[jit]");
    return opaque && recording->run.source == SOURCE_TIMER ? CODE_OPAQUE : CODE_OWN;
}

static enum code_kind *code_kinds_of(const struct recording *recording) {
    guint count = recording->modules->len;
    g_autofree bool *unread = g_new0(bool, count + 1);
    ARRAY_EACH(const struct note, note, recording->notes) {
        if (note->blind_spots & BLIND_TO_MODULE && note->module < count)
            unread[note->module] = true;
    }
    enum code_kind *kinds = g_new0(enum code_kind, count + 1);
    for (guint i = 0; i < count; i++)
        kinds[i] = kind_of_module(
            recording, g_array_index(recording->modules, struct module, i).path, unread[i]);
    return kinds;
}

static enum code_kind code_at(const struct counting *counting, uint32_t pid, uint64_t time,
                              uint64_t ip) {
    const struct mapping *mapping =
        address_space_find(address_spaces_at(counting->spaces, pid, time), ip);
    if (mapping)
        return counting->code_kinds[mapping->module];
    return counting->census->recording->run.source == SOURCE_TIMER ? CODE_OPAQUE : CODE_OWN;
}

static void add_work(struct program *program, struct census_thread *thread, uint64_t work,
                     bool kept) {
    thread->all_work += work;
    program->all_work += work;
    thread->work += kept ? work : 0;
    program->work += kept ? work : 0;
}

static void add_backing(struct counting *counting, struct program *program,
                        const struct sample *sample, uint64_t address) {
    struct location at = location_of(counting->census->data, sample->pid, sample->time, address);
    uint32_t known = counting->backing_numbers.count;
    if (location_is_shared(at) &&
        numbering_get(&counting->backing_numbers, (uintptr_t)program, at.space) == known)
        g_array_append_val(program->backings, at.space);
}

static void add_sample(struct counting *counting, const struct sample *sample) {
    struct program *program = program_at(counting, sample->pid, sample->time);
    struct census_thread *thread = thread_of(counting, program, sample->tid, sample->time);
    if (sample->flags & SAMPLE_IN_KERNEL)
        return;
    enum code_kind code = code_at(counting, sample->pid, sample->time, sample->ip);
    if (code == CODE_LOADER)
        return;
    if (sample->access && sample->address)
        add_backing(counting, program, sample, sample->address);
    if (sample->store_address)
        add_backing(counting, program, sample, sample->store_address);
    bool kept = filter_passes(counting->census->filter, sample->time, sample->pid, sample->tid);
    if (counting->census->recording->run.source != SOURCE_SIM)
        add_work(program, thread, 1, kept);
    if (!kept)
        return;
    thread->last = MAX(thread->last, sample->time);
    g_ptr_array_add(program->samples, (void *)sample);
    program->opaque += code == CODE_OPAQUE || sample->flags & SAMPLE_UNDECIDED;
    program->accesses += sample->access != 0;
    program->addressed += sample->access && sample->address;
    program->atomics += !!(sample->access & ACCESS_ATOMIC);
}

static void add_counter_set(struct counting *counting, const struct counter_set *counter_set) {
    if (code_at(counting, counter_set->pid, counter_set->time, counter_set->ip) == CODE_LOADER)
        return;
    struct program *program = program_at(counting, counter_set->pid, counter_set->time);
    add_work(program, thread_of(counting, program, counter_set->tid, counter_set->time),
             counter_set->accesses,
             filter_passes_thread(counting->census->filter, counter_set->pid, counter_set->tid));
}

static int compare_samples(const void *a, const void *b) {
    return COMPARE((*(const struct sample *const *)a)->time,
                   (*(const struct sample *const *)b)->time);
}

/* They are usually in order already. */
void program_sort_samples(struct program *program) {
    GPtrArray *samples = program->samples;
    for (guint i = 1; i < samples->len; i++) {
        if (compare_samples(&samples->pdata[i - 1], &samples->pdata[i]) > 0) {
            g_ptr_array_sort(samples, compare_samples);
            return;
        }
    }
}

void program_add_counts(struct program *sum, const struct program *program) {
    sum->work += program->work;
    sum->all_work += program->all_work;
    sum->opaque += program->opaque;
    sum->accesses += program->accesses;
    sum->addressed += program->addressed;
    sum->atomics += program->atomics;
}

struct census *census_new(const struct recording *recording, const struct sample_filter *filter) {
    struct census *census = g_new(struct census, 1);
    *census = (struct census){recording, filter, g_ptr_array_new_with_free_func(program_free), NULL,
                              recording->data_mappings->len
                                  ? address_spaces_of(recording, recording->data_mappings)
                                  : NULL};
    SCOPED(address_spaces) spaces = address_spaces_of(recording, recording->mappings);
    g_autofree enum code_kind *code_kinds = code_kinds_of(recording);
    g_autoptr(GHashTable) by_pid =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    struct counting counting = {census, spaces, code_kinds, by_pid, .threads = threads};

    add_programs(&counting);
    ARRAY_EACH(const struct thread, thread, recording->threads) {
        struct program *program = program_at(&counting, thread->pid, thread->time);
        thread_of(&counting, program, thread->tid, thread->time);
        if (thread->tid == thread->pid && *thread->name)
            program->name = thread->name;
    }
    ARRAY_EACH(const struct sample, sample, recording->samples) {
        add_sample(&counting, sample);
    }
    ARRAY_EACH(const struct counter_set, counter_set, recording->counter_sets) {
        add_counter_set(&counting, counter_set);
    }
    for (guint i = 0; i < census->programs->len; i++)
        program_sort_samples(census->programs->pdata[i]);
    numbering_clear(&counting.thread_numbers);
    numbering_clear(&counting.backing_numbers);
    return census;
}
