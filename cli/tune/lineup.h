/* The rivals of one piece of advice, each with its patch or the reason why it has none. */
#pragma once
#include "core/change/rivals.h"
#include "rewrite/plan/plan.h"

struct entry {
    const struct rival *rival;
    const struct patch *patch; /* NULL if it has none */
    GString *diff;             /* likewise */
    char *refusal;             /* why it has none, unless it is of a kind that never has */
    bool tried;                /* its diff was tried on this program already */
};

struct lineup {
    GArray *rivals;
    GPtrArray *patches;
    GArray *entries; /* struct entry, in the rivals' order. Of those with one diff, one is left. */
};

/* With no patches yet. */
struct lineup *lineup_new(const struct profile *profile, const struct advice *advice);
void lineup_free(struct lineup *lineup);
DEFINE_SCOPED(lineup, lineup_free)

/* Whether any is of a kind that can be applied. */
bool lineup_can_plan(const struct lineup *lineup, const struct profile *profile);
/* `root` is the project's. `tried` is a set of the diffs that were tried, as GBytes. It fails with
 * the rewriter's own message if that cannot run. */
bool lineup_plan(struct lineup *lineup, const struct profile *profile,
                 const struct plan_options *options, const char *root, GHashTable *tried,
                 GError **error);

const struct entry *lineup_advised(const struct lineup *lineup);
/* The one to show, or NULL: a safe patch before any other, and then the advised or most promising.
 */
const struct entry *lineup_favourite(const struct lineup *lineup);
/* The favourite and all the safe ones. The array borrows them. */
GPtrArray *lineup_starters(const struct lineup *lineup);
