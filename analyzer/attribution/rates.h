/* How often loops, instructions and blocks ran, from the paces, hits and paths of a recording. */
#pragma once
#include "analyzer/debug/modules.h"
#include "core/recording/records.h"

struct linked_address {
    struct module_files *module; /* or NULL */
    uint64_t address;
};

guint linked_address_hash(const void *key);
gboolean linked_address_equal(const void *a, const void *b);

struct rates;

struct rates *rates_new(uint32_t frequency);
void rates_free(struct rates *rates);

/* `outer` has the address 0 if there is none. */
void rates_add_pace(struct rates *rates, struct linked_address loop, struct linked_address outer,
                    const struct pace *pace);
void rates_add_hit(struct rates *rates, struct linked_address site, struct linked_address loop,
                   const struct hit *hit);
void rates_add_path(struct rates *rates, struct linked_address block, const struct path *path);

/* Each is NAN if it is unknown. */
struct loop_rate {
    double iterations;  /* in the whole run */
    double nanoseconds; /* each, with its callees and inner loops */
    double trips;       /* each time it is entered */
    bool is_measured;   /* by its own counter */
};

struct loop_rate rates_of_loop(const struct rates *rates, struct linked_address header);

struct site_rate {
    struct linked_address loop; /* the innermost counted one around it */
    /* For each iteration of that. INFINITY if it ran on and on within one. */
    double runs;
};

struct site_rate rates_of_site(const struct rates *rates, struct linked_address site);

struct block_rate {
    double part; /* of its loop's iterations, or of its function's calls; or NAN */
    unsigned bursts;
};

struct block_rate rates_of_block(const struct rates *rates, struct linked_address block);
