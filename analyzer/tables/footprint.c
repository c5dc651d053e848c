/* Counts distinct blocks by how often a block is seen again, as one counts the fish in a pond.
 * Large data is seldom seen twice at one line, so the count goes from large blocks down to small
 * ones: each size is taken to fill the one above it, as far as the repeats do not say otherwise. */
#include "analyzer/tables/footprint.h"

#include <math.h>

enum {
    FAIR_MIN = 48,
    SWEPT_PAGES_MIN = 16,
    BLOCK_STEP = 8,
    LARGEST_BLOCK_PAGES = 1 << 15,
    TRUSTED_REPEATS = 6, /* so many count as much as the guess that the blocks are full */
    CLUMP = 2, /* two bursts that meet may share a run of blocks, which is one piece of news */
    DENSITIES = 8,
    HOT_BLOCKS_MAX = 512, /* that are counted as one */
    OUTLIERS_MAX = 4,
    ACCESSES_OVER_SIGHTINGS = 1000, /* about */
};
/* In standard deviations. */
static const double RANGE_WIDTH = 1.6;
static const double SKEWED_EXCESS = 0.15;
/* What the range allows for blocks that are only taken to be full, for a count of skewed use, for
 * samples that fall on stalls alone, and in any case. */
static const double PARTLY_FULL = 0.5, SKEWED_LOW = 0.45, UNFAIR_HIGH = 2, LEAST_ERROR = 1.15;
/* A steady sweep and a steady timer meet at the same places again and again. */
static const double SWEEP_TOLERANCE = 2;
/* Of the blocks. */
static const double WELL_SEEN_SINGLES = 0.15, EVEN_PART = 0.85;

struct tally {
    double seen, singles, doubles;
    double once_sampled, twice_sampled; /* blocks that no fair sighting has */
    double once_fair, twice_fair;       /* and that no other has */
    double once_each;
    double fair, fair_blocks, fair_singles;
    double often, often_blocks; /* fair sightings of blocks with three or more */
};

struct count {
    struct amount amount;
    double repeats; /* that it rests on */
    double seen;
    bool is_skewed;
};

static struct amount scaled(struct amount amount, double factor) {
    return (struct amount){amount.value * factor, amount.low * factor, amount.high * factor};
}

static struct amount sum_of(struct amount a, struct amount b) {
    return (struct amount){a.value + b.value, a.low + b.low, a.high + b.high};
}

static int by_number(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* `bursts` has the fair sightings of one block. A burst's own repeats say nothing of the rest. */
static void tally_block(struct tally *tally, size_t sampled, GArray *bursts) {
    g_array_sort(bursts, by_number);
    const uint32_t *numbers = (const void *)bursts->data;
    size_t fair = 0;
    for (guint i = 0; i < bursts->len; i++)
        fair += !i || numbers[i] != numbers[i - 1];
    tally->seen++;
    tally->singles += sampled + fair == 1;
    tally->once_sampled += sampled == 1 && !fair;
    tally->twice_sampled += sampled == 2 && !fair;
    tally->once_fair += !sampled && fair == 1;
    tally->once_each += sampled == 1 && fair == 1;
    tally->fair += (double)fair;
    tally->fair_blocks += fair > 0;
    tally->fair_singles += fair == 1;
    tally->often += fair >= 3 ? (double)fair : 0;
    tally->often_blocks += fair >= 3;
    tally->twice_fair += !sampled && fair == 2;
    tally->doubles += sampled + fair == 2;
}

static struct tally tally_of(const struct spread *spread, uint64_t block) {
    const struct sighting *all = spread->all.items;
    g_autoptr(GArray) bursts = g_array_new(false, false, sizeof(uint32_t));
    struct tally tally = {0};
    for (size_t first = 0, end = 0; first < spread->all.count; first = end) {
        g_array_set_size(bursts, 0);
        for (; end < spread->all.count && all[end].address / block == all[first].address / block;
             end++)
            if (all[end].burst)
                g_array_append_val(bursts, all[end].burst);
        tally_block(&tally, end - first - bursts->len, bursts);
    }
    return tally;
}

/* The unseen blocks are `product` over the number of repeats, which is a Poisson count. */
static struct count count_by(const struct tally *tally, double product, double repeats) {
    double few = fmax(sqrt(repeats) - RANGE_WIDTH / 2, 0),
           many = sqrt(repeats + 1) + RANGE_WIDTH / 2;
    struct count count = {{product / (repeats + 1), product / (many * many),
                           product >= 1 ? product / (few * few) : INFINITY},
                          repeats,
                          .seen = tally->seen};
    /* Where blocks are seen twice more often than once, few are left unseen. */
    if (tally->singles <= tally->doubles + 1 && tally->singles < tally->seen / 3) {
        count.amount.high = fmin(count.amount.high, 2 * tally->singles);
        count.amount.value = fmin(count.amount.value, count.amount.high);
        count.amount.low = fmin(count.amount.low, count.amount.value);
        count.repeats = tally->seen - tally->singles;
    }
    count.amount = sum_of(count.amount, (struct amount){tally->seen, tally->seen, tally->seen});
    return count;
}

/* Of the fair sightings, the part that is on hot blocks; 0 unless that is far beyond chance. */
static double hot_part_of(const struct tally *tally, double blocks) {
    double each = tally->fair / blocks;
    double excess = tally->often / fmax(tally->fair, 1) - (1 - exp(-each) * (1 + each));
    return excess > SKEWED_EXCESS ? excess : 0;
}

/* Chao's estimator. A fair sighting is as likely to fall on a sampled block as on any other, so
 * those that do show how many blocks there are, wherever the samples tend to fall. */
static struct count count_of(const struct tally *tally) {
    double pairs = tally->once_sampled * (tally->once_sampled - 1) / 2;
    struct count unfair = count_by(tally, pairs, tally->twice_sampled);
    if (tally->fair < FAIR_MIN && tally->fair < tally->seen) {
        unfair.amount.high *= UNFAIR_HIGH;
        return unfair;
    }
    double repeats = tally->once_each + tally->twice_fair / CLUMP;
    double product =
        tally->once_fair * (tally->once_sampled + fmax(tally->once_fair - 1, 0) / 2 / CLUMP);
    struct count count = count_by(tally, product, repeats);
    /* A few repeats make a rough count. Those among the samples steady it, if they agree. */
    if (tally->twice_sampled > 0 && UNFAIR_HIGH * unfair.amount.high >= count.amount.low) {
        double weight = fmin(TRUSTED_REPEATS / tally->twice_sampled, 1);
        count = count_by(tally, product + weight * pairs, repeats + weight * tally->twice_sampled);
    }
    /* Stalls can only make the count too low. */
    count.amount.low = fmax(count.amount.low, unfair.amount.low);
    count.amount.value = fmax(count.amount.value, count.amount.low);
    count.amount.high = fmax(count.amount.high, count.amount.value);
    count.is_skewed = hot_part_of(tally, count.amount.value) > 0;
    /* Where use is skewed, new blocks keep coming: their number grows as a power of the accesses.
     */
    if (count.is_skewed)
        count.amount.high = count.amount.value = fmax(
            count.amount.value, tally->fair_blocks * pow(ACCESSES_OVER_SIGHTINGS,
                                                         tally->fair_singles / tally->fair_blocks));
    return count;
}

/* `full` is the count if the larger blocks are full of these. */
static struct amount reconcile(const struct count *count, struct amount full) {
    struct amount own = count->amount,
                  result = {fmin(own.value, full.value), own.low, fmin(own.high, full.high)};
    double trust = count->repeats / (count->repeats + TRUSTED_REPEATS);
    if (count->is_skewed) {
        /* Its coldest blocks are never seen, so a count that comes near full is likely too low. */
        if (result.value >= SKEWED_LOW * SKEWED_LOW * full.value)
            result.value = sqrt(result.value * full.value);
        result.low = fmax(own.low, SKEWED_LOW * result.value);
        result.high = fmin(full.high, result.value / SKEWED_LOW / LEAST_ERROR / LEAST_ERROR);
    } else if (own.high >= full.low) {
        result.value = pow(result.value, trust) * pow(full.value, 1 - trust);
        result.low = fmax(own.low, fmin(PARTLY_FULL * full.value, full.low / LEAST_ERROR));
    }
    result.value = fmax(fmin(result.value, result.high), count->seen);
    result.low = fmax(fmin(result.low, result.value * full.low / full.value), count->seen);
    result.high = fmax(result.high, result.value);
    return result;
}

/* The bytes in all touched blocks of `size`, of which those of `top` were nearly all seen. Uneven
 * use makes each count a little low, so blocks count as full unless they clearly are not. */
static struct amount bytes_in_blocks(const struct spread *spread, uint64_t top, uint64_t size,
                                     double tolerance) {
    struct amount bytes = {0};
    for (uint64_t block = MAX(top, size); block >= size; block /= BLOCK_STEP) {
        struct tally tally = tally_of(spread, block);
        struct count count = count_of(&tally);
        double most = tally.seen + 2 * tally.singles;
        struct amount full = bytes.value ? scaled(bytes, 1 / (double)block)
                                         : (struct amount){most, count.seen, most};
        struct amount blocks = reconcile(&count, full);
        if (bytes.value && count.amount.high * tolerance >= full.value &&
            count.amount.high > count.seen + 1)
            blocks = (struct amount){fmax(full.value, count.seen), blocks.low,
                                     fmax(full.high, count.seen)};
        bytes = scaled(blocks, (double)block);
    }
    return bytes;
}

/* What one stratum adds: a part of the addresses, in all of which they are about as dense. */
static void add_stratum(struct footprint *sum, const struct spread *spread, uint64_t top,
                        const struct coverage *coverage, const struct geometry *geometry) {
    uint64_t page = geometry->page_size, outer = page;
    while (outer < 2 * coverage->block && outer < page * LARGEST_BLOCK_PAGES)
        outer *= BLOCK_STEP;
    double tolerance = coverage->sweeps ? SWEEP_TOLERANCE : LEAST_ERROR;
    struct amount around = bytes_in_blocks(spread, top, outer, tolerance);
    double pages = (outer == page ? around : bytes_in_blocks(spread, top, page, tolerance)).value /
                   (double)page;

    struct amount full = scaled(around, 1 / coverage->spacing);
    struct tally tally = tally_of(spread, coverage->block);
    struct count count = count_of(&tally);
    /* A sweep skips nothing, and stalls most where it enters a page. */
    struct amount blocks = coverage->sweeps && pages >= SWEPT_PAGES_MIN && full.value >= count.seen
                               ? full
                               : reconcile(&count, full);
    double filled = fmin(blocks.value / full.value, 1);
    double block_bytes = (filled * coverage->lines_if_full + (1 - filled) * coverage->lines_alone) *
                         geometry->line_size;
    sum->bytes = sum_of(sum->bytes, scaled(blocks, block_bytes));
    sum->pages += pages;
}

/* The smallest size of block, from a page up, of which few can have gone unseen. */
static uint64_t well_seen_size(const struct spread *spread, uint64_t page) {
    uint64_t size = page;
    for (; size < page * LARGEST_BLOCK_PAGES; size *= BLOCK_STEP) {
        struct tally tally = tally_of(spread, size);
        if (tally.singles <= WELL_SEEN_SINGLES * tally.seen)
            break;
    }
    return size;
}

/* For each sighting, how many its block has, in powers of four. `sizes` counts the blocks. */
static uint8_t *densities_of(const struct spread *spread, uint64_t block, size_t *sizes) {
    const struct sighting *all = spread->all.items;
    uint8_t *densities = g_new(uint8_t, spread->all.count);
    for (size_t first = 0, end = 0; first < spread->all.count; first = end) {
        size_t visits = 0;
        for (; end < spread->all.count && all[end].address / block == all[first].address / block;
             end++)
            visits += end == first || !all[end].burst || all[end].burst != all[end - 1].burst;
        uint8_t density = MIN(g_bit_storage(visits) / 2, DENSITIES - 1);
        memset(densities + first, density, end - first);
        sizes[density]++;
    }
    return densities;
}

/* The repeats of a busy region say nothing of a quiet one, so each is counted apart. */
static void add_strata(struct footprint *sum, const struct spread *spread, uint64_t top,
                       const struct coverage *coverage, const struct geometry *geometry) {
    size_t sizes[DENSITIES] = {0}, usual = 0, blocks = 0, in_usual = 0;
    g_autofree uint8_t *densities = densities_of(spread, top, sizes);
    g_autofree struct sighting *picked = g_new(struct sighting, spread->all.count);
    for (size_t i = 0; i < DENSITIES; i++) {
        blocks += sizes[i];
        usual = i + 1 < DENSITIES && sizes[i] + sizes[i + 1] > sizes[usual] + sizes[usual + 1]
                    ? i
                    : usual;
    }
    for (size_t i = 0; i < spread->all.count; i++)
        in_usual += densities[i] == usual || densities[i] == usual + 1;
    /* Chance alone spreads even use over two densities. */
    bool is_even = coverage->sweeps ||
                   ((double)(sizes[usual] + sizes[usual + 1]) >= EVEN_PART * (double)blocks &&
                    (double)in_usual >= EVEN_PART * (double)spread->all.count);
    for (int density = 0; density < DENSITIES; density++) {
        struct spread stratum = {.all.items = picked};
        for (size_t i = 0; i < spread->all.count; i++)
            if (is_even ? !density : densities[i] == density)
                picked[stratum.all.count++] = spread->all.items[i];
        if (stratum.all.count)
            add_stratum(sum, &stratum, top, coverage, geometry);
    }
}

/* Hot lines may be too many for any to be seen often, where the pages that hold them are not. The
 * smallest blocks that show most of the hot part bound its size best. */
static void find_hot_set(struct footprint *footprint, const struct spread *spread,
                         const struct coverage *coverage, const struct geometry *geometry) {
    double bytes_each = coverage->lines_alone * geometry->line_size;
    for (uint64_t many = 1; many <= HOT_BLOCKS_MAX; many *= BLOCK_STEP) {
        struct tally tally = tally_of(spread, many * coverage->block);
        double blocks = fmax(footprint->bytes.value / bytes_each / (double)many, tally.seen);
        double part = hot_part_of(&tally, blocks);
        double bytes = tally.often_blocks * (double)many * bytes_each;
        if (part > footprint->hot_part + SKEWED_EXCESS &&
            (many == 1 || bytes * BLOCK_STEP < footprint->bytes.value))
            footprint->hot_part = part, footprint->hot_bytes = bytes;
    }
}

struct footprint footprint_of(const struct spread *spread, const struct coverage *coverage,
                              const struct geometry *geometry) {
    if (spread->all.count < SPREAD_ADDRESSES_MIN)
        return (struct footprint){{NAN, NAN, NAN}, NAN, 0, 0};
    struct footprint sum = {0};
    add_strata(&sum, spread, well_seen_size(spread, geometry->page_size), coverage, geometry);
    struct tally tally = tally_of(spread, coverage->block);
    struct count count = count_of(&tally);
    double span = spread_span(spread) + (double)coverage->block, line = geometry->line_size;
    /* The span leaves out far outliers, which are touched all the same. */
    double most = fmax(span / coverage->spacing * coverage->lines_if_full,
                       tally.seen * coverage->lines_if_full) *
                  line;
    if (!coverage->sweeps)
        find_hot_set(&sum, spread, coverage, geometry);
    bool has_cold_rest = sum.hot_part && (1 - sum.hot_part) * tally.fair > OUTLIERS_MAX;
    if (!count.is_skewed && !has_cold_rest)
        sum.bytes = scaled(sum.bytes, fmin(most / sum.bytes.value, 1));
    sum.bytes.low = fmin(sum.bytes.low, sum.bytes.value / LEAST_ERROR);
    sum.bytes.high = fmax(sum.bytes.high, sum.bytes.value * LEAST_ERROR);
    sum.pages = ceil(fmin(sum.pages, fmax(span / geometry->page_size + 1,
                                          tally_of(spread, geometry->page_size).seen)));
    return sum;
}
