#include "core/recording/recording.h"

#include "core/base/list.h"

#include <elf.h>

static GArray *array_of(size_t item_size) {
    return g_array_new(false, false, item_size);
}

struct recording *recording_new(void) {
    struct recording *recording = g_new(struct recording, 1);
    *recording = (struct recording){
        .run = {.geometry = GEOMETRY_TYPICAL,
                .command = "",
                .elf_machine = EM_X86_64,
                .frame_function = ""},
        .end = {.wait_status = -1},
        .modules = array_of(sizeof(struct module)),
        .mappings = array_of(sizeof(struct mapping)),
        .data_mappings = array_of(sizeof(struct mapping)),
        .forks = array_of(sizeof(struct fork)),
        .execs = array_of(sizeof(struct exec)),
        .threads = array_of(sizeof(struct thread)),
        .callers = array_of(sizeof(struct callers)),
        .samples = array_of(sizeof(struct sample)),
        .counter_sets = array_of(sizeof(struct counter_set)),
        .bursts = array_of(sizeof(struct burst)),
        .touches = array_of(sizeof(struct touch)),
        .hits = array_of(sizeof(struct hit)),
        .paths = array_of(sizeof(struct path)),
        .paces = array_of(sizeof(struct pace)),
        .faults = array_of(sizeof(struct sample)),
        .deep_samples = array_of(sizeof(struct deep_sample)),
        .frame_starts = array_of(sizeof(struct frame_start)),
        .jit_symbols = array_of(sizeof(struct jit_symbol)),
        .notes = array_of(sizeof(struct note)),
        .strings = g_string_chunk_new(4096),
        .stacks = g_string_chunk_new(4096),
    };
    struct callers none = {0};
    g_array_append_val(recording->callers, none);
    return recording;
}

void recording_free(struct recording *recording) {
    if (!recording)
        return;
    GArray *arrays[] = {recording->modules,     recording->mappings,      recording->forks,
                        recording->execs,       recording->threads,       recording->callers,
                        recording->samples,     recording->counter_sets,  recording->bursts,
                        recording->touches,     recording->data_mappings, recording->hits,
                        recording->paths,       recording->paces,         recording->faults,
                        recording->jit_symbols, recording->notes,         recording->deep_samples,
                        recording->frame_starts};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_bytes_unref(recording->cached_profile);
    g_string_chunk_free(recording->strings);
    g_string_chunk_free(recording->stacks);
    g_free(recording);
}

static char *keep(struct recording *recording, const char *text) {
    return g_string_chunk_insert_const(recording->strings, text ? text : "");
}

static bool add_run(struct recording *recording, struct run run) {
    if ((unsigned)run.source > SOURCE_SIM || (unsigned)run.transport > TRANSPORT_VALGRIND)
        return false;
    if (!geometry_check(&run.geometry, NULL))
        run.geometry = recording->run.geometry;
    /* Format 1 knew one architecture. */
    run.elf_machine = run.elf_machine ?: EM_X86_64;
    run.command = keep(recording, run.command);
    run.frame_function = keep(recording, run.frame_function);
    recording->run = run;
    return true;
}

static bool add_module(struct recording *recording, struct module module) {
    /* A build id becomes part of a path. */
    bool is_hex = module.build_id && !module.build_id[strspn(module.build_id, "0123456789abcdef")];
    module.build_id = keep(recording, is_hex ? module.build_id : "");
    module.path = keep(recording, module.path);
    return g_array_append_val(recording->modules, module);
}

static bool add_thread(struct recording *recording, struct thread thread) {
    thread.name = keep(recording, thread.name);
    return g_array_append_val(recording->threads, thread);
}

static bool add_callers(struct recording *recording, struct callers callers) {
    callers.count = MIN(callers.count, CALLERS_MAX);
    return g_array_append_val(recording->callers, callers);
}

enum { KNOWN_ACCESS = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC };

static bool add_sample(struct recording *recording, GArray *samples, struct sample sample) {
    sample.access &= KNOWN_ACCESS;
    return sample.callers < recording->callers->len && g_array_append_val(samples, sample);
}

static bool add_counter_set(struct recording *recording, struct counter_set counter_set) {
    counter_set.access &= KNOWN_ACCESS;
    return counter_set.callers < recording->callers->len &&
           g_array_append_val(recording->counter_sets, counter_set);
}

static bool add_touch(struct recording *recording, struct touch touch) {
    touch.access &= KNOWN_ACCESS;
    touch.burst -= recording->bursts_trimmed;
    if (touch.burst >= recording->bursts->len || touch.callers >= recording->callers->len)
        return false;
    touch.pid = touch.pid ?: g_array_index(recording->bursts, struct burst, touch.burst).pid;
    return g_array_append_val(recording->touches, touch);
}

static void add_note(struct recording *recording, struct note note) {
    note.text = keep(recording, note.text);
    g_array_append_val(recording->notes, note);
}

static bool add_jit_symbol(struct recording *recording, struct jit_symbol symbol) {
    symbol.name = keep(recording, symbol.name);
    return symbol.start < symbol.end && g_array_append_val(recording->jit_symbols, symbol);
}

static bool add_deep_sample(struct recording *recording, struct deep_sample sample) {
    sample.callers = g_string_chunk_insert_const(recording->stacks, sample.callers ?: "");
    return g_array_append_val(recording->deep_samples, sample);
}

bool recording_add(struct recording *recording, const struct record *record) {
    switch (record->kind) {
    case RECORD_RUN:
        return add_run(recording, record->run);
    case RECORD_RUN_END:
        recording->end = record->run_end;
        recording->finished = true;
        return true;
    case RECORD_MODULE:
        return add_module(recording, record->module);
    case RECORD_MAPPING:
        return record->mapping.module < recording->modules->len &&
               record->mapping.start < record->mapping.end &&
               g_array_append_val(recording->mappings, record->mapping);
    case RECORD_DATA_MAPPING:
        return record->mapping.start < record->mapping.end &&
               g_array_append_val(recording->data_mappings, record->mapping);
    case RECORD_FORK:
        return g_array_append_val(recording->forks, record->fork);
    case RECORD_EXEC:
        return g_array_append_val(recording->execs, record->exec);
    case RECORD_THREAD:
        return add_thread(recording, record->thread);
    case RECORD_CALLERS:
        return add_callers(recording, record->callers);
    case RECORD_SAMPLE:
        return add_sample(recording, recording->samples, record->sample);
    case RECORD_FAULT:
        return add_sample(recording, recording->faults, record->sample);
    case RECORD_HIT:
        return record->hit.callers < recording->callers->len &&
               g_array_append_val(recording->hits, record->hit);
    case RECORD_PATH:
        return g_array_append_val(recording->paths, record->path);
    case RECORD_PACE:
        return g_array_append_val(recording->paces, record->pace);
    case RECORD_SPEEDS:
        recording->speeds = record->speeds;
        return true;
    case RECORD_JIT_SYMBOL:
        return add_jit_symbol(recording, record->jit_symbol);
    case RECORD_DEEP_SAMPLE:
        return add_deep_sample(recording, record->deep_sample);
    case RECORD_FRAME_START:
        return g_array_append_val(recording->frame_starts, record->frame_start);
    case RECORD_COUNTER_SET:
        return add_counter_set(recording, record->counter_set);
    case RECORD_BURST:
        return g_array_append_val(recording->bursts, record->burst);
    case RECORD_TOUCH:
        return add_touch(recording, record->touch);
    case RECORD_LOST:
        recording->lost += MIN(record->lost.count, INT64_MAX - recording->lost);
        return true;
    case RECORD_NOTE:
        add_note(recording, record->note);
        return true;
    }
    return false;
}

static void put(void *recording, const struct record *record) {
    recording_add(recording, record);
}

struct record_sink recording_sink(struct recording *recording) {
    return (struct record_sink){put, recording};
}

/* Only leading bursts go, so that the source's numbers still differ from ours by a constant. */
static void trim_bursts(struct recording *recording, uint64_t time) {
    guint old = 0;
    while (old < recording->bursts->len &&
           g_array_index(recording->bursts, struct burst, old).time < time)
        old++;
    if (!old)
        return;
    g_array_remove_range(recording->bursts, 0, old);
    recording->bursts_trimmed += old;
    ARRAY_KEEP(struct touch, touch, recording->touches, touch->burst >= old);
    ARRAY_EACH(struct touch, touch, recording->touches) {
        touch->burst -= old;
    }
}

/* Folds each thread's old records into the last of them. */
static void trim_threads(struct recording *recording, uint64_t time) {
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    ARRAY_EACH(struct thread, thread, recording->threads) {
        if (thread->time >= time)
            continue;
        const struct thread *earlier = g_hash_table_lookup(latest, GUINT_TO_POINTER(thread->tid));
        if (earlier && earlier->pid == thread->pid) {
            thread->name = *thread->name ? thread->name : earlier->name;
            thread->tls_base = thread->tls_base ? thread->tls_base : earlier->tls_base;
        }
        g_hash_table_insert(latest, GUINT_TO_POINTER(thread->tid), thread);
    }
    ARRAY_KEEP(struct thread, thread, recording->threads,
               thread->time >= time ||
                   g_hash_table_lookup(latest, GUINT_TO_POINTER(thread->tid)) == thread);
}

static void trim_deep_samples(struct recording *recording, uint64_t time) {
    GStringChunk *old = recording->stacks;
    recording->stacks = g_string_chunk_new(4096);
    ARRAY_KEEP(struct deep_sample, sample, recording->deep_samples, sample->time >= time);
    ARRAY_EACH(struct deep_sample, sample, recording->deep_samples)
        sample->callers = g_string_chunk_insert_const(recording->stacks, sample->callers);
    g_string_chunk_free(old);
}

void recording_trim(struct recording *recording, uint64_t time) {
    ARRAY_KEEP(struct sample, sample, recording->samples, sample->time >= time);
    ARRAY_KEEP(struct counter_set, counter_set, recording->counter_sets, counter_set->time >= time);
    ARRAY_KEEP(struct sample, fault, recording->faults, fault->time >= time);
    ARRAY_KEEP(struct hit, hit, recording->hits, hit->time >= time);
    ARRAY_KEEP(struct path, path, recording->paths, path->time >= time);
    ARRAY_KEEP(struct pace, pace, recording->paces, pace->time >= time);
    ARRAY_KEEP(struct frame_start, start, recording->frame_starts, start->time >= time);
    trim_deep_samples(recording, time);
    trim_bursts(recording, time);
    trim_threads(recording, time);
}

static void copy_items(GArray *to, const GArray *from) {
    g_array_set_size(to, 0);
    g_array_append_vals(to, from->data, from->len);
}

struct recording *recording_copy(const struct recording *recording) {
    struct recording *copy = recording_new();
    add_run(copy, recording->run);
    copy->end = recording->end;
    copy->finished = recording->finished;
    copy->lost = recording->lost;
    copy->speeds = recording->speeds;
    copy->bursts_trimmed = recording->bursts_trimmed;
    ARRAY_EACH(struct module, module, recording->modules) {
        add_module(copy, *module);
    }
    ARRAY_EACH(struct thread, thread, recording->threads) {
        add_thread(copy, *thread);
    }
    copy_items(copy->mappings, recording->mappings);
    copy_items(copy->data_mappings, recording->data_mappings);
    copy_items(copy->forks, recording->forks);
    copy_items(copy->execs, recording->execs);
    copy_items(copy->callers, recording->callers);
    copy_items(copy->samples, recording->samples);
    copy_items(copy->counter_sets, recording->counter_sets);
    copy_items(copy->bursts, recording->bursts);
    copy_items(copy->touches, recording->touches);
    copy_items(copy->hits, recording->hits);
    copy_items(copy->paths, recording->paths);
    copy_items(copy->paces, recording->paces);
    copy_items(copy->faults, recording->faults);
    copy_items(copy->frame_starts, recording->frame_starts);
    ARRAY_EACH(const struct deep_sample, sample, recording->deep_samples)
        add_deep_sample(copy, *sample);
    ARRAY_EACH(const struct jit_symbol, symbol, recording->jit_symbols)
        add_jit_symbol(copy, *symbol);
    ARRAY_EACH(const struct note, note, recording->notes)
        add_note(copy, *note);
    if (recording->cached_profile)
        copy->cached_profile = g_bytes_ref(recording->cached_profile);
    return copy;
}

GHashTable *recording_thread_names(const struct recording *recording) {
    GHashTable *names = g_hash_table_new(NULL, NULL);
    ARRAY_EACH(const struct thread, thread, recording->threads) {
        if (thread->name && *thread->name)
            g_hash_table_insert(names, GUINT_TO_POINTER(thread->tid), (void *)thread->name);
    }
    ARRAY_EACH(const struct fork, fork, recording->forks) {
        void *inherited = g_hash_table_lookup(names, GUINT_TO_POINTER(fork->parent));
        if (inherited && !g_hash_table_contains(names, GUINT_TO_POINTER(fork->pid)))
            g_hash_table_insert(names, GUINT_TO_POINTER(fork->pid), inherited);
    }
    return names;
}
