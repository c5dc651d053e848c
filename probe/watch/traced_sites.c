#include "probe/watch/traced_sites.h"

enum {
    RECENT = 8,
    HALVING_SAMPLES = 8192,
    SAMPLES_MIN = 3,
    SAMPLES_OVER_SITE = 200, /* at most, for a site that is worth a burst */
    STILL_BURSTS_MAX = 3,
    QUIET_SAMPLES = 256,
};

struct traced_sites {
    GHashTable *all;
    struct traced_site *recent[RECENT];
    uint64_t added, wanted_at;
    double samples;
};

static guint site_hash(const void *key) {
    const struct traced_site *site = key;
    return (site->ip * 31 + site->pid) * 0x9e3779b97f4a7c15 >> 32;
}

static gboolean site_equal(const void *left, const void *right) {
    const struct traced_site *a = left, *b = right;
    return a->ip == b->ip && a->pid == b->pid;
}

struct traced_sites *traced_sites_new(void) {
    struct traced_sites *sites = g_new0(struct traced_sites, 1);
    sites->all = g_hash_table_new_full(site_hash, site_equal, g_free, NULL);
    return sites;
}

void traced_sites_free(struct traced_sites *sites) {
    g_hash_table_unref(sites->all);
    g_free(sites);
}

/* A site that fades out is forgotten, which bounds the table. A still one is looked at again. */
static gboolean fade(void *key, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *context) {
    struct traced_site *site = key;
    site->samples /= 2;
    site->bursts -= site->bursts / 2;
    site->still_bursts = MIN(site->still_bursts, STILL_BURSTS_MAX - 1);
    return site->samples < 1;
}

static bool is_worth_a_burst(const struct traced_sites *sites, const struct traced_site *site) {
    return !site->is_refused && site->samples >= SAMPLES_MIN &&
           site->samples * SAMPLES_OVER_SITE >= sites->samples &&
           (site->still_bursts < STILL_BURSTS_MAX || site->blocks_counted < site->blocks_wanted);
}

void traced_sites_add(struct traced_sites *sites, const struct sample *sample) {
    sites->samples++;
    if (++sites->added % HALVING_SAMPLES == 0) {
        g_hash_table_foreach_remove(sites->all, fade, NULL);
        memset(sites->recent, 0, sizeof sites->recent);
        sites->samples /= 2;
    }
    if (!sample->access || !sample->ip || sample->flags & SAMPLE_IN_KERNEL)
        return;
    struct traced_site key = {sample->ip, sample->pid, .patience = 1};
    struct traced_site *site = g_hash_table_lookup(sites->all, &key);
    if (!site)
        g_hash_table_add(sites->all, site = g_memdup2(&key, sizeof key));
    site->tid = sample->tid;
    site->seen_at = sample->time;
    site->samples++;
    sites->recent[sites->added % RECENT] = site;
    sites->wanted_at = is_worth_a_burst(sites, site) ? sites->added : sites->wanted_at;
}

struct traced_site *traced_sites_choose(struct traced_sites *sites, uint64_t since) {
    struct traced_site *best = NULL;
    for (int i = 0; i < RECENT; i++) {
        struct traced_site *site = sites->recent[i];
        if (site && site->seen_at >= since && is_worth_a_burst(sites, site) &&
            (!best || site->samples / (site->bursts + 1) > best->samples / (best->bursts + 1)))
            best = site;
    }
    return best;
}

bool traced_sites_want_more(const struct traced_sites *sites) {
    return sites->added - sites->wanted_at < QUIET_SAMPLES;
}
