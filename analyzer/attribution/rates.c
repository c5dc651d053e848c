#include "analyzer/attribution/rates.h"

#include "core/base/statistics.h"

#include <math.h>

enum {
    PAIRS_MIN = 8,
    UNEVEN_PAIRS_MIN = 6,
    ADVANCES_MIN = 8,
    STEPS_MIN = 30,
    NESTING_FOLLOWED = 4,
    PARTNERS_MAX = 8,
    RESTS_MIN = 6,
    RESTS_MAX = 64,
};
/* A loop that ends between most samples is too brief to time by them: only its slowest runs
 * span two. One that only seems to go on,
 * as it keeps step with the timer, does so for half of the uneven pairs. */
static const double MOSTLY_ONWARD = 0.6, UNEVEN_ONWARD = 0.7;

/* What was seen of one address together with another. */
struct partner {
    struct linked_address other;
    struct pace pace; /* of a loop, within that outer one */
    double runs, per; /* of a site or a block, and the iterations of that loop */
    unsigned bursts;
};

struct partners {
    struct linked_address own;
    int count;
    struct partner all[PARTNERS_MAX];
};

struct rates {
    double period;
    GHashTable *loops, *sites, *blocks;
    GHashTable *rests; /* for each loop, a GArray of the hits that timed its end */
};

guint linked_address_hash(const void *key) {
    const struct linked_address *at = key;
    return (guint)(at->address * 31 + GPOINTER_TO_SIZE(at->module));
}

gboolean linked_address_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct linked_address)) == 0;
}

static GHashTable *partners_table_new(void) {
    return g_hash_table_new_full(linked_address_hash, linked_address_equal, g_free, NULL);
}

struct rates *rates_new(uint32_t frequency) {
    struct rates rates = {1e9 / MAX(frequency, 1), partners_table_new(), partners_table_new(),
                          partners_table_new(),
                          g_hash_table_new_full(linked_address_hash, linked_address_equal, g_free,
                                                (GDestroyNotify)g_array_unref)};
    return g_memdup2(&rates, sizeof rates);
}

void rates_free(struct rates *rates) {
    g_hash_table_unref(rates->loops);
    g_hash_table_unref(rates->sites);
    g_hash_table_unref(rates->blocks);
    g_hash_table_unref(rates->rests);
    g_free(rates);
}

/* NULL if there are too many. */
static struct partner *partner_of(GHashTable *table, struct linked_address own,
                                  struct linked_address other) {
    struct partners *partners = g_hash_table_lookup(table, &own);
    if (!partners)
        g_hash_table_add(table,
                         partners = g_memdup2(&(struct partners){.own = own}, sizeof *partners));
    for (int i = 0; i < partners->count; i++)
        if (linked_address_equal(&partners->all[i].other, &other))
            return &partners->all[i];
    if (partners->count == PARTNERS_MAX)
        return NULL;
    partners->all[partners->count].other = other;
    return &partners->all[partners->count++];
}

void rates_add_pace(struct rates *rates, struct linked_address loop, struct linked_address outer,
                    const struct pace *pace) {
    struct partner *partner = partner_of(rates->loops, loop, outer);
    if (!partner)
        return;
    struct pace *sum = &partner->pace;
    sum->samples += pace->samples;
    sum->bounded += pace->bounded;
    sum->left += pace->left;
    sum->timed.onward += pace->timed.onward;
    sum->timed.again += pace->timed.again;
    sum->iterations += pace->iterations;
    sum->nanoseconds += pace->nanoseconds;
    sum->uneven.onward += pace->uneven.onward;
    sum->uneven.again += pace->uneven.again;
}

void rates_add_hit(struct rates *rates, struct linked_address site, struct linked_address loop,
                   const struct hit *hit) {
    GArray *rests = hit->rest ? g_hash_table_lookup(rates->rests, &loop) : NULL;
    if (hit->rest && !rests)
        g_hash_table_insert(rates->rests, g_memdup2(&loop, sizeof loop),
                            rests = g_array_new(false, false, sizeof *hit));
    if (rests && rests->len < RESTS_MAX)
        g_array_append_val(rests, *hit);
    struct partner *partner =
        hit->flags & HIT_ADVANCED ? partner_of(rates->sites, site, loop) : NULL;
    if (!partner)
        return;
    partner->runs++;
    partner->per += hit->advance;
}

void rates_add_path(struct rates *rates, struct linked_address block, const struct path *path) {
    struct partner *partner = partner_of(rates->blocks, block, (struct linked_address){0});
    partner->runs += MIN(path->runs, path->hits);
    partner->per += path->hits;
    partner->bursts++;
}

static bool is_mostly_onward(struct pairs pairs, double part) {
    return (double)pairs.onward >= part * ((double)pairs.onward + (double)pairs.again);
}

static bool is_timed(const struct pace *pace) {
    return pace->timed.onward >= PAIRS_MIN && pace->iterations >= 2 && pace->nanoseconds &&
           is_mostly_onward(pace->timed, MOSTLY_ONWARD) &&
           2 * (pace->timed.onward + pace->uneven.onward) >= pace->samples &&
           (pace->uneven.onward + pace->uneven.again < UNEVEN_PAIRS_MIN ||
            is_mostly_onward(pace->uneven, UNEVEN_ONWARD));
}

/* A sample comes halfway through, on average. */
static double trips_of(const struct pace *pace) {
    return pace->bounded >= PAIRS_MIN ? 2 * (double)pace->left / (double)pace->bounded + 1 : NAN;
}

/* The slope of time against iterations, by Theil and Sen, which leaves out what a hit costs. NAN
 * unless it is clear. */
static double nanoseconds_by_rests(const GArray *rests) {
    g_autoptr(GArray) slopes = g_array_new(false, false, sizeof(double));
    if (!rests || rests->len < RESTS_MIN)
        return NAN;
    ARRAY_EACH(const struct hit, longer, rests) {
        ARRAY_EACH(const struct hit, shorter, rests) {
            double slope =
                ((double)longer->rest - shorter->rest) / ((double)longer->left - shorter->left);
            if (longer->left > 3ULL * shorter->left / 2)
                g_array_append_val(slopes, slope);
        }
    }
    double median = statistics_median((const double *)(const void *)slopes->data, slopes->len),
           near = 0;
    ARRAY_EACH(const double, slope, slopes)
        near += *slope > median / 1.5 && *slope < median * 1.5;
    return slopes->len >= RESTS_MIN && near >= slopes->len / 2.0 ? median : NAN;
}

static struct loop_rate rate_within(const struct rates *rates, struct linked_address header,
                                    int depth) {
    const struct partners *outers = g_hash_table_lookup(rates->loops, &header);
    double time = 0, known_time = 0, measured_time = 0, iterations = 0;
    struct pace all = {0};
    for (int i = 0; outers && depth && i < outers->count; i++) {
        const struct pace *pace = &outers->all[i].pace;
        double own_time = (double)pace->samples * rates->period;
        double own =
            is_timed(pace)
                ? own_time * (double)pace->iterations / (double)pace->nanoseconds
                : trips_of(pace) * rate_within(rates, outers->all[i].other, depth - 1).iterations;
        time += own_time;
        known_time += own > 0 ? own_time : 0;
        measured_time += is_timed(pace) ? own_time : 0;
        iterations += own > 0 ? own : 0;
        all.bounded += pace->bounded;
        all.left += pace->left;
    }
    double each = known_time > time / 2 ? known_time / iterations : NAN;
    double timed = measured_time > time / 2
                       ? each
                       : nanoseconds_by_rests(g_hash_table_lookup(rates->rests, &header));
    each = timed > 0 ? timed : each;
    return (struct loop_rate){time > 0 ? time / each : NAN, each, trips_of(&all), timed > 0};
}

struct loop_rate rates_of_loop(const struct rates *rates, struct linked_address header) {
    return rate_within(rates, header, NESTING_FOLLOWED);
}

struct site_rate rates_of_site(const struct rates *rates, struct linked_address site) {
    const struct partners *loops = g_hash_table_lookup(rates->sites, &site);
    const struct partner *usual = NULL;
    for (int i = 0; loops && i < loops->count; i++)
        usual = !usual || loops->all[i].runs > usual->runs ? &loops->all[i] : usual;
    if (!usual || usual->runs < STEPS_MIN)
        return (struct site_rate){.runs = NAN};
    return (struct site_rate){usual->other, usual->per >= ADVANCES_MIN ? usual->runs / usual->per
                                            : usual->runs >= STEPS_MIN * usual->per ? INFINITY
                                                                                    : NAN};
}

struct block_rate rates_of_block(const struct rates *rates, struct linked_address block) {
    const struct partners *counted = g_hash_table_lookup(rates->blocks, &block);
    return counted
               ? (struct block_rate){counted->all->runs / counted->all->per, counted->all->bursts}
               : (struct block_rate){NAN, 0};
}
