#include "cli/run/carry_over.h"

#include "core/base/list.h"
#include "core/recording/address_spaces.h"
#include "probe/target/clock.h"

/* The probe forgets a chain's number after half as many new ones. */
enum { CHAINS_KEPT = 1 << 17, NOTES_MAX = 32 };
enum { CODE, DATA, MAPPING_KINDS };

struct carry_over {
    struct recording *lasting; /* the run, modules, threads and notes */
    struct address_spaces *spaces[MAPPING_KINDS];
    GHashTable *pids;
    GHashTable *ended;  /* processes and threads that were gone when the current file began */
    GHashTable *frames; /* each thread's latest struct frame_start */
    GArray *chains;     /* a ring of struct callers, by the run's numbers */
    uint32_t chain_count, burst_count;

    uint64_t start; /* of the current file */
    uint32_t first_burst, own_chains;
    GHashTable *own_numbers; /* of chains, by the run's */
};

struct carry_over *carry_over_new(void) {
    struct carry_over carry = {.lasting = recording_new(),
                               .spaces = {address_spaces_new(), address_spaces_new()},
                               .pids = g_hash_table_new(NULL, NULL),
                               .ended = g_hash_table_new(NULL, NULL),
                               .frames = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                               .chains = g_array_new(false, true, sizeof(struct callers)),
                               .own_numbers = g_hash_table_new(NULL, NULL)};
    return g_memdup2(&carry, sizeof carry);
}

void carry_over_free(struct carry_over *carry) {
    recording_free(carry->lasting);
    for (int kind = 0; kind < MAPPING_KINDS; kind++)
        address_spaces_free(carry->spaces[kind]);
    g_hash_table_unref(carry->pids);
    g_hash_table_unref(carry->ended);
    g_hash_table_unref(carry->frames);
    g_array_unref(carry->chains);
    g_hash_table_unref(carry->own_numbers);
    g_free(carry);
}

static void add_mapping(struct carry_over *carry, int kind, struct mapping mapping) {
    g_hash_table_add(carry->pids, GUINT_TO_POINTER(mapping.pid));
    address_spaces_add(carry->spaces[kind], &(struct record){RECORD_MAPPING, .mapping = mapping});
}

static void remember(struct carry_over *carry, const struct record *record) {
    enum record_kind kind = record->kind;
    if (kind == RECORD_MAPPING || kind == RECORD_DATA_MAPPING)
        add_mapping(carry, kind == RECORD_MAPPING ? CODE : DATA, record->mapping);
    for (int i = 0; i < MAPPING_KINDS && (kind == RECORD_FORK || kind == RECORD_EXEC); i++)
        address_spaces_add(carry->spaces[i], record);
    if (kind == RECORD_FORK)
        g_hash_table_add(carry->pids, GUINT_TO_POINTER(record->fork.pid));
    if (kind == RECORD_RUN || kind == RECORD_MODULE ||
        (kind == RECORD_THREAD && (*record->thread.name || record->thread.tls_base)) ||
        (kind == RECORD_NOTE && !(record->note.blind_spots & BLIND_TO_PART) &&
         carry->lasting->notes->len < NOTES_MAX))
        recording_add(carry->lasting, record);
    if (kind == RECORD_FRAME_START)
        g_hash_table_insert(carry->frames, GUINT_TO_POINTER(record->frame_start.tid),
                            g_memdup2(&record->frame_start, sizeof record->frame_start));
    carry->burst_count += kind == RECORD_BURST;
    if (kind == RECORD_CALLERS) {
        guint slot = ++carry->chain_count % CHAINS_KEPT;
        g_array_set_size(carry->chains, MAX(carry->chains->len, slot + 1));
        g_array_index(carry->chains, struct callers, slot) = record->callers;
    }
}

/* A chain goes into a file when a record there first needs it. */
static uint32_t own_chain(struct carry_over *carry, uint32_t number, struct record_sink file) {
    if (!number || carry->chain_count - number >= CHAINS_KEPT)
        return 0;
    uint32_t own =
        GPOINTER_TO_UINT(g_hash_table_lookup(carry->own_numbers, GUINT_TO_POINTER(number)));
    if (own)
        return own;
    struct callers chain = g_array_index(carry->chains, struct callers, number % CHAINS_KEPT);
    file.put(file.context, &(struct record){RECORD_CALLERS, .callers = chain});
    g_hash_table_insert(carry->own_numbers, GUINT_TO_POINTER(number),
                        GUINT_TO_POINTER(++carry->own_chains));
    return carry->own_chains;
}

static uint32_t *chain_in(struct record *record) {
    return record->kind == RECORD_SAMPLE || record->kind == RECORD_FAULT ? &record->sample.callers
           : record->kind == RECORD_HIT                                  ? &record->hit.callers
           : record->kind == RECORD_TOUCH                                ? &record->touch.callers
                                                                         : NULL;
}

/* Every record with a time begins with it. */
static uint64_t *time_in(struct record *record) {
    static const unsigned timeless = 1U << RECORD_RUN | 1U << RECORD_MODULE | 1U << RECORD_CALLERS |
                                     1U << RECORD_TOUCH | 1U << RECORD_NOTE | 1U << RECORD_SPEEDS |
                                     1U << RECORD_JIT_SYMBOL;
    return timeless >> record->kind & 1 ? NULL : &record->sample.time;
}

struct record carry_over_run(const struct carry_over *carry, uint64_t time) {
    struct record record = {RECORD_RUN, .run = carry->lasting->run};
    record.run.started_at += (int64_t)(time / NS_IN_SECOND);
    return record;
}

static void put_in_file(struct carry_over *carry, const struct record *record,
                        struct record_sink file) {
    struct record own = record->kind == RECORD_RUN ? carry_over_run(carry, carry->start) : *record;
    if (own.kind == RECORD_FRAME_START)
        own.frame_start.earlier = carry->start - MIN(own.frame_start.time, carry->start);
    if (time_in(&own))
        *time_in(&own) -= MIN(*time_in(&own), carry->start);
    if (chain_in(&own))
        *chain_in(&own) = own_chain(carry, *chain_in(&own), file);
    if (own.kind == RECORD_TOUCH)
        own.touch.burst -= carry->first_burst;
    if (own.kind != RECORD_CALLERS)
        file.put(file.context, &own);
}

void carry_over_pass(struct carry_over *carry, const struct record *record,
                     struct record_sink file) {
    remember(carry, record);
    put_in_file(carry, record, file);
}

/* Records come late, so one that has just ended may have samples still to come. */
static bool lives_on(GHashTable *ended, GHashTable *ended_before, uint32_t id) {
    g_autofree char *path = g_strdup_printf("/proc/%u", id);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_hash_table_add(ended, GUINT_TO_POINTER(id));
    return !g_hash_table_contains(ended_before, GUINT_TO_POINTER(id));
}

static void carry_mappings(struct carry_over *carry, int kind, const GList *pids,
                           struct record_sink file) {
    SCOPED(address_spaces) old = carry->spaces[kind];
    carry->spaces[kind] = address_spaces_new();
    for (; pids; pids = pids->next) {
        uint32_t pid = GPOINTER_TO_UINT(pids->data);
        size_t count;
        const struct mapping *all =
            address_space_mappings(address_spaces_at(old, pid, UINT64_MAX), &count);
        for (size_t i = 0; i < count; i++) {
            struct record record = {kind == CODE ? RECORD_MAPPING : RECORD_DATA_MAPPING,
                                    .mapping = all[i]};
            record.mapping.time = 0;
            record.mapping.pid = pid;
            add_mapping(carry, kind, record.mapping);
            file.put(file.context, &record);
        }
    }
}

void carry_over_start(struct carry_over *carry, uint64_t time, struct record_sink file) {
    carry->start = time;
    carry->first_burst = carry->burst_count;
    carry->own_chains = 0;
    g_hash_table_remove_all(carry->own_numbers);
    struct recording *lasting = carry->lasting;
    ARRAY_EACH(const struct module, module, lasting->modules)
        file.put(file.context, &(struct record){RECORD_MODULE, .module = *module});
    ARRAY_EACH(const struct note, note, lasting->notes)
        file.put(file.context, &(struct record){RECORD_NOTE, .note = *note});

    g_autoptr(GHashTable) before = carry->ended;
    carry->ended = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) known = g_hash_table_get_keys(carry->pids);
    g_autoptr(GList) live = NULL;
    for (const GList *pid = known; pid; pid = pid->next)
        if (lives_on(carry->ended, before, GPOINTER_TO_UINT(pid->data)))
            live = g_list_prepend(live, pid->data);
    g_hash_table_remove_all(carry->pids);
    for (int kind = 0; kind < MAPPING_KINDS; kind++)
        carry_mappings(carry, kind, live, file);

    GHashTableIter frames;
    g_hash_table_iter_init(&frames, carry->frames);
    for (struct frame_start *frame; g_hash_table_iter_next(&frames, NULL, (void **)&frame);)
        if (lives_on(carry->ended, before, frame->tid))
            put_in_file(carry, &(struct record){RECORD_FRAME_START, .frame_start = *frame}, file);
        else
            g_hash_table_iter_remove(&frames);

    recording_trim(lasting, UINT64_MAX);
    ARRAY_KEEP(struct thread, thread, lasting->threads,
               lives_on(carry->ended, before, thread->tid));
    ARRAY_EACH(struct thread, thread, lasting->threads) {
        thread->time = 0;
        file.put(file.context, &(struct record){RECORD_THREAD, .thread = *thread});
    }
}
