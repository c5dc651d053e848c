/* What the run could have shown, so that "none found" is said only where dodprof looked. */
#pragma once

/* With fewer samples, the absence of a finding shows nothing; and data gets no advice. */
enum { SAMPLES_TO_JUDGE = 100, SAMPLES_TO_ADVISE = 25 };

enum seen {
    SEEN_UNJUDGED, /* only in a stored profile, until it is loaded */
    SEEN_NONE,
    SEEN_PART,
    SEEN_ALL,
};

struct sight {
    enum seen seen;
    const char *why; /* the reason and the remedy; "" if all was seen */
};

struct gain_limit {
    double least;    /* a speed-up, less one, below which advice may be missing */
    const char *why; /* with the remedy */
};

struct run_coverage {
    struct sight sharing, gain;
    struct gain_limit gain_limit;
};
