#include "core/recording/address_spaces.h"

#include "core/base/list.h"

/* Reference-counted, so that a child shares its parent's until either changes. */
struct address_space {
    size_t count;
    struct mapping mappings[]; /* by start */
};

/* Every state of a process is kept as the events that made it, and only the state last asked for
 * is built, so memory follows the number of events and not its square. */
struct change {
    uint64_t time;
    struct mapping mapping;      /* unless `resets` */
    bool resets;                 /* to `start` */
    struct address_space *start; /* or NULL, after an exec */
};

struct process {
    GArray *changes;
    size_t applied; /* how many of them `current` reflects */
    struct address_space *current;
};

struct address_spaces {
    GHashTable *processes;
    uint32_t last_pid;
    struct process *last;
};

static void replace_space(struct address_space **slot, struct address_space *space) {
    if (*slot)
        g_rc_box_release(*slot);
    *slot = space;
}

static struct address_space *share_space(struct address_space *space) {
    return space ? g_rc_box_acquire(space) : NULL;
}

static struct address_space *space_with(const struct address_space *old,
                                        const struct mapping *added) {
    size_t count = old ? old->count : 0;
    struct address_space *space = g_rc_box_alloc0(sizeof *space + (count + 2) * sizeof *added);
    for (size_t i = 0; i < count && old->mappings[i].start < added->start; i++) {
        struct mapping below = old->mappings[i];
        below.end = MIN(below.end, added->start);
        space->mappings[space->count++] = below;
    }
    space->mappings[space->count++] = *added;
    for (size_t i = 0; i < count; i++) {
        struct mapping above = old->mappings[i];
        if (above.end <= added->end)
            continue;
        uint64_t cut = above.start < added->end ? added->end - above.start : 0;
        above.start += cut;
        above.file_offset += cut;
        space->mappings[space->count++] = above;
    }
    return space;
}

static void process_free(void *pointer) {
    struct process *process = pointer;
    ARRAY_EACH(struct change, change, process->changes) {
        replace_space(&change->start, NULL);
    }
    replace_space(&process->current, NULL);
    g_array_unref(process->changes);
    g_free(process);
}

static struct address_space *process_at(struct process *process, uint64_t time) {
    const struct change *changes = (const void *)process->changes->data;
    if (process->applied && changes[process->applied - 1].time > time) {
        process->applied = 0;
        replace_space(&process->current, NULL);
    }
    for (; process->applied < process->changes->len; process->applied++) {
        const struct change *change = &changes[process->applied];
        if (change->time > time)
            break;
        replace_space(&process->current, change->resets
                                             ? share_space(change->start)
                                             : space_with(process->current, &change->mapping));
    }
    return process->current;
}

static struct process *find_process(struct address_spaces *spaces, uint32_t pid) {
    if (!spaces->last || spaces->last_pid != pid) {
        spaces->last = g_hash_table_lookup(spaces->processes, GUINT_TO_POINTER(pid));
        spaces->last_pid = pid;
    }
    return spaces->last;
}

static void add_change(struct address_spaces *spaces, uint32_t pid, struct change change) {
    struct process *process = find_process(spaces, pid);
    if (!process) {
        process = g_new0(struct process, 1);
        process->changes = g_array_new(false, false, sizeof change);
        g_hash_table_insert(spaces->processes, GUINT_TO_POINTER(pid), process);
    }
    g_array_append_val(process->changes, change);
}

struct address_spaces *address_spaces_new(void) {
    struct address_spaces *spaces = g_new0(struct address_spaces, 1);
    spaces->processes = g_hash_table_new_full(NULL, NULL, NULL, process_free);
    return spaces;
}

void address_spaces_free(struct address_spaces *spaces) {
    if (!spaces)
        return;
    g_hash_table_unref(spaces->processes);
    g_free(spaces);
}

void address_spaces_add(struct address_spaces *spaces, const struct record *record) {
    if (record->kind == RECORD_MAPPING && record->mapping.start < record->mapping.end) {
        add_change(spaces, record->mapping.pid,
                   (struct change){.time = record->mapping.time, .mapping = record->mapping});
    } else if (record->kind == RECORD_EXEC) {
        add_change(spaces, record->exec.pid,
                   (struct change){.time = record->exec.time, .resets = true});
    } else if (record->kind == RECORD_FORK && record->fork.pid != record->fork.parent) {
        struct process *parent = find_process(spaces, record->fork.parent);
        struct change change = {.time = record->fork.time, .resets = true};
        change.start = parent ? share_space(process_at(parent, change.time)) : NULL;
        add_change(spaces, record->fork.pid, change);
    }
}

void address_spaces_forget(struct address_spaces *spaces, uint32_t pid) {
    spaces->last = NULL;
    g_hash_table_remove(spaces->processes, GUINT_TO_POINTER(pid));
}

static uint64_t time_of(const struct record *record) {
    return record->kind == RECORD_MAPPING ? record->mapping.time
           : record->kind == RECORD_FORK  ? record->fork.time
                                          : record->exec.time;
}

static int by_time(const void *a, const void *b) {
    return COMPARE(time_of(a), time_of(b));
}

struct address_spaces *address_spaces_of(const struct recording *recording,
                                         const GArray *mappings) {
    /* The sort is stable, so at one instant a fork comes before an exec and that before a map. */
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct record));
    ARRAY_EACH(struct fork, fork, recording->forks) {
        struct record event = {RECORD_FORK, .fork = *fork};
        g_array_append_val(events, event);
    }
    ARRAY_EACH(struct exec, exec, recording->execs) {
        struct record event = {RECORD_EXEC, .exec = *exec};
        g_array_append_val(events, event);
    }
    ARRAY_EACH(struct mapping, mapping, mappings) {
        struct record event = {RECORD_MAPPING, .mapping = *mapping};
        g_array_append_val(events, event);
    }
    g_array_sort(events, by_time);

    struct address_spaces *spaces = address_spaces_new();
    ARRAY_EACH(struct record, event, events) {
        address_spaces_add(spaces, event);
    }
    return spaces;
}

const struct address_space *address_spaces_at(struct address_spaces *spaces, uint32_t pid,
                                              uint64_t time) {
    struct process *process = find_process(spaces, pid);
    return process ? process_at(process, time) : NULL;
}

const struct mapping *address_space_mappings(const struct address_space *space, size_t *count) {
    *count = space ? space->count : 0;
    return space ? space->mappings : NULL;
}

const struct mapping *address_space_below(const struct address_space *space, uint64_t address) {
    size_t low = 0, high = space ? space->count : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (space->mappings[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &space->mappings[low - 1] : NULL;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address) {
    const struct mapping *mapping = address_space_below(space, address);
    return mapping && address < mapping->end ? mapping : NULL;
}
