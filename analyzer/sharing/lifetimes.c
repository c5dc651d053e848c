/* When each thread ran. Workers that are started afresh for each batch use the same bytes as their
 * forerunners without ever sharing them. */
#include "analyzer/sharing/numbering.h"
#include "analyzer/sharing/suspects.h"

struct lifetimes {
    struct numbering tids;
    GArray *all;
};

static struct lifetime *lifetime_of(struct lifetimes *lifetimes, uint32_t tid) {
    uint32_t number = numbering_get(&lifetimes->tids, 0, tid);
    struct lifetime unseen = {UINT64_MAX, 0};
    if (number == lifetimes->all->len)
        g_array_append_val(lifetimes->all, unseen);
    return &g_array_index(lifetimes->all, struct lifetime, number);
}

static void see_thread(struct lifetimes *lifetimes, uint32_t tid, uint64_t time) {
    struct lifetime *lifetime = lifetime_of(lifetimes, tid);
    *lifetime = (struct lifetime){MIN(lifetime->from, time), MAX(lifetime->to, time)};
}

void lifetimes_fill(GArray *actors, const struct recording *recording, uint64_t margin) {
    if (!actors->len)
        return;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct lifetime));
    struct lifetimes lifetimes = {.all = all};
    ARRAY_EACH(const struct thread, thread, recording->threads) {
        see_thread(&lifetimes, thread->tid, thread->time);
    }
    ARRAY_EACH(const struct sample, sample, recording->samples) {
        see_thread(&lifetimes, sample->tid, sample->time);
    }
    /* A simulated burst spans the whole run, so its time says nothing about a thread. */
    ARRAY_EACH(const struct touch, touch, recording->touches) {
        if (recording->run.source != SOURCE_SIM)
            see_thread(&lifetimes, touch->tid,
                       g_array_index(recording->bursts, struct burst, touch->burst).time);
    }
    ARRAY_EACH(struct actor, actor, actors) {
        struct lifetime seen = *lifetime_of(&lifetimes, actor->tid);
        actor->lifetime =
            seen.from <= seen.to && !actor->task ? seen : (struct lifetime){0, UINT64_MAX};
        actor->lifetime.to += MIN(margin, UINT64_MAX - actor->lifetime.to);
    }
    numbering_clear(&lifetimes.tids);
}
