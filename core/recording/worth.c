#include "core/recording/worth.h"

#include <sys/wait.h>

/* Loading a native program takes less than the first of each pair, and starting an interpreter less
 * than the second. At the default rate the samples are 10 and 100 ms. */
enum { LOADING_SAMPLES = 40, START_UP_SAMPLES = 400 };
enum { LOADING_INSTRUCTIONS = 3000000, START_UP_INSTRUCTIONS = 200000000 };

enum worth worth_of_run(const struct run_end *end, uint64_t samples) {
    bool simulated = end->instructions;
    uint64_t work = simulated ? end->instructions : samples;
    bool failed = end->wait_status > 0;
    if (work < (simulated ? LOADING_INSTRUCTIONS : LOADING_SAMPLES))
        return failed ? WORTH_NOTHING : WORTH_LITTLE;
    bool gave_up = failed && WIFEXITED(end->wait_status) &&
                   work < (simulated ? START_UP_INSTRUCTIONS : START_UP_SAMPLES);
    return gave_up ? WORTH_LITTLE : WORTH_FULL;
}

enum worth worth_of_unfinished(uint64_t records) {
    return records <= 1 ? WORTH_NOTHING : records < START_UP_SAMPLES ? WORTH_LITTLE : WORTH_FULL;
}
