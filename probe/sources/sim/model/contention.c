/* A thread that is paused in the middle of using a line would really have gone on beside the
 * threads that ran meanwhile. So it is owed a transfer for each of their visits that conflicts with
 * its own, and pays them off in its next quantum. A thread that had waited, or had finished with
 * the line, is owed nothing: that is how phases and hand-offs differ from contention. */
#include "probe/sources/sim/model/contention.h"

#include <stdlib.h>

enum {
    LINES_MAX = 4096,
    TOUCHES_A_USER = 256,
    EXITED_USERS_A_LINE = 32,
    SWEEP_SWITCHES = 256,
    /* Fewer estimated cache-line transfers than this in a whole run are chance. */
    MIN_TRANSFERS = 32,
    /* A core gets about this many accesses done before a line that it took is taken again. */
    VISIT_ACCESSES = 16,
    /* A pause up to this many times the longest in its last quantum leaves a thread in mid-use,
     * unless it is far above the mean, as between two turns with a block that is passed around. */
    PAUSE_OVER_MEAN = 4,
    PAUSE_TOLERANCE = 2,
    WORDS = 16, /* that a line is divided into */
};

struct activity {
    uint64_t visits, writing_visits;
};

/* One word's accesses, as one thread sees them. */
struct word_use {
    uint64_t own[2], others[2];   /* reads and writes; the others' as of its quantum's start */
    uint64_t owed, owed_on_write; /* had the word a line to itself */
};

struct kept_touch {
    struct touch touch;
    struct callers callers;
    uint64_t first_quantum;
};

/* One thread's use of one line. Times are on the thread's own clock. */
struct user {
    const struct sim_thread *thread; /* NULL once it has exited */
    bool concurrent;                 /* it has used the line at the same time as another */
    uint64_t quantum;                /* the machine's switches at its last access */
    uint32_t waits;                  /* the thread's, at its last access */
    uint64_t first, last, longest_gap, visits; /* in its last quantum */
    struct activity seen;                      /* the line's, at its last access */

    uint64_t visit_end;
    bool visit_wrote, visit_paid;
    uint64_t owed, owed_on_write;
    struct word_use words[WORDS];

    struct sim_table touches;
    struct user *next;
};

struct sim_contended {
    uint64_t line;
    uint64_t first_time, last_time;
    uint64_t watched_at; /* the machine's switches */
    uint64_t transfers;
    uint64_t last_concurrent_quantum;
    uint32_t exited_users;
    struct activity activity;
    uint64_t word_accesses[WORDS][2];
    struct user *users;
};

void sim_contention_watch(struct sim_machine *machine, uint64_t line) {
    if (machine->contended_count == LINES_MAX || !line)
        return;
    struct sim_contended *contended = sim_allocate(1, sizeof *contended);
    contended->line = line;
    contended->first_time = machine->time;
    contended->watched_at = machine->switches;
    sim_table_set(&machine->contended, line, contended);
    machine->contended_count++;
}

static struct user *running_user(const struct sim_machine *machine,
                                 struct sim_contended *contended) {
    const struct sim_thread *thread = machine->running;
    struct user **link = &contended->users;
    while (*link && (*link)->thread != thread)
        link = &(*link)->next;
    struct user *user = *link;
    if (user) {
        *link = user->next;
    } else {
        user = sim_allocate(1, sizeof *user);
        *user = (struct user){.thread = thread,
                              .quantum = machine->switches,
                              .first = thread->clock,
                              .last = thread->clock};
    }
    user->next = contended->users;
    return contended->users = user;
}

static void begin_quantum(struct sim_machine *machine, struct sim_contended *contended,
                          struct user *user) {
    const struct sim_thread *thread = user->thread;
    bool mid_use = thread->waits == user->waits &&
                   thread->clock - user->last <= PAUSE_TOLERANCE * user->longest_gap &&
                   (thread->clock - user->last) * user->visits <=
                       PAUSE_OVER_MEAN * (thread->clock - user->first);
    uint64_t visits = mid_use ? contended->activity.visits - user->seen.visits : 0;
    user->owed = mid_use ? contended->activity.writing_visits - user->seen.writing_visits : 0;
    user->owed_on_write = visits - user->owed;
    for (int i = 0; i < WORDS; i++) {
        struct word_use *word = &user->words[i];
        uint64_t reads = contended->word_accesses[i][0] - word->own[0],
                 writes = contended->word_accesses[i][1] - word->own[1];
        word->owed = writes - word->others[1];
        word->owed_on_write = reads - word->others[0];
        word->others[0] = reads;
        word->others[1] = writes;
    }
    if (visits) {
        contended->last_concurrent_quantum = machine->switches;
        for (struct user *other = contended->users; other; other = other->next)
            other->concurrent |= other->quantum >= user->quantum;
    }
    user->quantum = machine->switches;
    user->first = user->last = thread->clock;
    user->longest_gap = user->visits = user->visit_end = 0;
    contended->last_time = machine->time;
}

static void follow_visit(struct sim_machine *machine, struct sim_contended *contended,
                         struct user *user, const struct sim_site *site) {
    uint64_t now = user->thread->clock;
    if (now >= user->visit_end || (site->access & ACCESS_ATOMIC && user->visit_wrote)) {
        /* Of random length, so that no instruction of a loop always comes first. */
        user->visit_end = now + VISIT_ACCESSES / 2 + sim_random(machine, VISIT_ACCESSES);
        user->visit_wrote = user->visit_paid = false;
        contended->activity.visits++;
        user->visits++;
    }
    contended->activity.writing_visits += site->writes && !user->visit_wrote;
    user->visit_wrote |= site->writes;

    if (now - user->last > user->longest_gap)
        user->longest_gap = now - user->last;
    user->last = now;
    user->waits = user->thread->waits;
    user->seen = contended->activity;
}

static bool pay(uint64_t *owed, uint64_t *owed_on_write, bool writes) {
    uint64_t *debt = *owed || !writes ? owed : owed_on_write;
    return *debt && (*debt)--;
}

static void count_touch(struct user *user, const struct sim_site *site, uint64_t start,
                        uint64_t end, bool transfer, bool avoidable) {
    uint64_t key =
        sim_hash(sim_hash(sim_hash((uintptr_t)site) + start) + sim_thread_caller(user->thread)) | 1;
    struct kept_touch *kept = sim_table_get(&user->touches, key);
    if (!kept) {
        if (user->touches.taken == TOUCHES_A_USER)
            return;
        kept = sim_allocate(1, sizeof *kept);
        kept->touch = (struct touch){.tid = user->thread->tid,
                                     .ip = site->ip,
                                     .address = start,
                                     .size = end - start,
                                     .access = site->access};
        kept->callers = sim_thread_callers(user->thread);
        kept->first_quantum = user->quantum;
        sim_table_set(&user->touches, key, kept);
    }
    kept->touch.count++;
    kept->touch.transfers += transfer;
    kept->touch.avoidable += avoidable;
}

bool sim_contention_access(struct sim_machine *machine, struct sim_contended *contended,
                           const struct sim_site *site, uint64_t address, bool taken) {
    struct user *user = running_user(machine, contended);
    if (user->quantum != machine->switches)
        begin_quantum(machine, contended, user);
    follow_visit(machine, contended, user, site);
    bool transfer = !user->visit_paid && pay(&user->owed, &user->owed_on_write, site->writes);
    user->visit_paid |= transfer;
    contended->transfers += transfer;

    uint64_t low = contended->line << machine->line_shift;
    uint64_t high = low + machine->geometry.line_size, end = address + site->size;
    uint64_t start = address > low ? address : low,
             index = (start - low) * WORDS >> machine->line_shift;
    struct word_use *word = &user->words[index];
    contended->word_accesses[index][site->writes]++;
    word->own[site->writes]++;
    count_touch(user, site, start, end < high ? end : high, transfer,
                transfer && !pay(&word->owed, &word->owed_on_write, site->writes));
    return transfer || taken;
}

static void free_user(struct user *user) {
    sim_table_free_all(&user->touches);
    free(user);
}

static void unwatch(struct sim_machine *machine, struct sim_table_entry *entry) {
    struct sim_contended *contended = entry->value;
    for (struct user *user = contended->users, *next; user; user = next) {
        next = user->next;
        free_user(user);
    }
    free(contended);
    entry->value = NULL;
    machine->contended_count--;
}

void sim_contention_sweep(struct sim_machine *machine) {
    if (machine->switches % SWEEP_SWITCHES)
        return;
    SIM_TABLE_EACH(entry, &machine->contended) {
        const struct sim_contended *contended = entry->value;
        uint64_t age = machine->switches - contended->watched_at;
        if (contended->transfers < MIN_TRANSFERS &&
            age > SWEEP_SWITCHES + PAUSE_TOLERANCE * machine->thread_count)
            unwatch(machine, entry);
    }
}

void sim_contention_leave(struct sim_machine *machine, const struct sim_thread *thread) {
    SIM_TABLE_EACH(entry, &machine->contended) {
        struct sim_contended *contended = entry->value;
        struct user **link = &contended->users;
        while (*link && (*link)->thread != thread)
            link = &(*link)->next;
        struct user *user = *link;
        if (user && user->concurrent && contended->exited_users < EXITED_USERS_A_LINE) {
            contended->exited_users++;
            user->thread = NULL;
        } else if (user) {
            *link = user->next;
            free_user(user);
        }
    }
}

static void put_line(struct sim_machine *machine, const struct sim_contended *contended) {
    struct record record = {RECORD_BURST,
                            .burst = {.time = contended->first_time,
                                      .duration = contended->last_time - contended->first_time,
                                      .line = contended->line << machine->line_shift,
                                      .transfers = contended->transfers}};
    machine->output.put(machine->output.context, &record, &(struct callers){0});
    for (const struct user *user = contended->users; user; user = user->next) {
        if (!user->concurrent)
            continue;
        SIM_TABLE_EACH(entry, &user->touches) {
            const struct kept_touch *kept = entry->value;
            if (kept->first_quantum > contended->last_concurrent_quantum)
                continue;
            record = (struct record){RECORD_TOUCH, .touch = kept->touch};
            machine->output.put(machine->output.context, &record, &kept->callers);
        }
    }
}

void sim_contention_put_all(struct sim_machine *machine) {
    SIM_TABLE_EACH(entry, &machine->contended) {
        const struct sim_contended *contended = entry->value;
        if (contended->transfers >= MIN_TRANSFERS)
            put_line(machine, contended);
    }
}

void sim_contention_drop_all(struct sim_machine *machine) {
    SIM_TABLE_EACH(entry, &machine->contended) {
        unwatch(machine, entry);
    }
    sim_table_clear(&machine->contended);
}
