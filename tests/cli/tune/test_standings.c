#include "cli/tune/standings.h"
#include "cli/tune/verdict.h"
#include "tests/support/unit.h"

#include <math.h>

enum { TRIALS = 1000, MANY_TRIALS = 20000 };

/* A noisy machine: a drifting speed, jitter, and now and then a long stall. */
struct machine {
    GRand *random;
    double jitter;
    unsigned runs;
};

static double run(struct machine *machine, double seconds) {
    GRand *random = machine->random;
    double drift = 1 + 0.3 * sin(machine->runs++ / 200.0);
    double stall = g_rand_double(random) < 0.1 ? g_rand_double_range(random, 1, 3) : 1;
    return seconds * drift * stall * (1 + machine->jitter * g_rand_double_range(random, -1, 1));
}

static struct standings race(struct machine *machine, const double *seconds, size_t count) {
    struct standings standings = {.count = count};
    while (standings_left(&standings) > 1 && standings.rounds < ROUNDS_MAX) {
        for (size_t i = 0; i < count; i++)
            if (!standings.out[i])
                standings.seconds[i][standings.rounds] = run(machine, seconds[i]);
        standings.rounds++;
        standings_drop_losers(&standings);
    }
    return standings;
}

/* Also gives the mean number of runs in a race. */
static int count_wins(const double *seconds, size_t count, int entrant, unsigned *runs) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct machine machine = {random, 0.05, 0};
    int wins = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct standings standings = race(&machine, seconds, count);
        assert_int_not_equal(standings_winner(&standings), NONE);
        wins += standings_winner(&standings) == entrant;
    }
    *runs = machine.runs / TRIALS;
    return wins;
}

TEST(the_fastest_wins_wherever_it_stands) {
    unsigned runs;
    assert_in_range(count_wins((double[]){0.85, 1, 1, 1}, 4, 0, &runs), 990, TRIALS);
    assert_in_range(count_wins((double[]){1, 1, 1, 0.85}, 4, 3, &runs), 950, TRIALS);
}

TEST(clear_losers_are_dropped_early) {
    unsigned runs;
    assert_in_range(count_wins((double[]){2, 1, 2, 2}, 4, 1, &runs), 995, TRIALS);
    assert_in_range(runs, 4 * 3, 4 * 5);
}

TEST(a_tie_goes_to_the_first) {
    unsigned runs;
    assert_in_range(count_wins((double[]){1, 1}, 2, 0, &runs), 980, TRIALS);
    assert_in_range(count_wins((double[]){1, 0.995, 0.99, 1}, 4, 0, &runs), 900, TRIALS);
}

TEST(an_exact_tie_ends_the_race_as_soon_as_there_is_an_interval) {
    struct standings standings = {.count = 3};
    while (standings_left(&standings) > 1 && standings.rounds < ROUNDS_MAX) {
        for (size_t i = 0; i < standings.count; i++)
            standings.seconds[i][standings.rounds] = 1;
        standings.rounds++;
        standings_drop_losers(&standings);
    }
    assert_int_equal(standings.rounds, INTERVAL_MIN_VALUES);
    assert_int_equal(standings_winner(&standings), 0);
}

TEST(one_that_is_out_cannot_win) {
    assert_int_equal(standings_winner(&(struct standings){3, .out = {true, false, false}}), 1);
    assert_int_equal(standings_winner(&(struct standings){2, .out = {true, true}}), NONE);
}

/* How often a rival that is no faster than the old program is kept. With `reuse`, the winner's
 * timings from the race stand in for fresh ones. */
static int count_kept(size_t count, bool reuse) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    struct machine machine = {random, 0.3, 0};
    const double equal[ENTRANTS_MAX] = {1, 1, 1, 1, 1, 1, 1, 1};
    int kept = 0;
    for (int trial = 0; trial < MANY_TRIALS; trial++) {
        struct standings standings = race(&machine, equal, count);
        const double *raced = standings.seconds[standings_winner(&standings)];
        static struct timings timings;
        for (timings.pairs = 0; timings.pairs < INTERVAL_MIN_VALUES; timings.pairs++) {
            timings.old[timings.pairs] = run(&machine, 1);
            timings.new[timings.pairs] =
                reuse &&timings.pairs < standings.rounds ? raced[timings.pairs] : run(&machine, 1);
        }
        kept += timings_judge(&timings).change == SPEED_FASTER;
    }
    return kept;
}

/* The fewest pairs and much noise, so that there are false alarms enough to count. */
TEST(many_equal_rivals_are_kept_no_more_often_than_one) {
    int one = count_kept(1, false);
    int bound = one + (int)(3 * sqrt(2 * one)); /* three standard errors of the difference */
    assert_in_range(one, 1, MANY_TRIALS / 40);
    assert_in_range(count_kept(ENTRANTS_MAX, false), 0, bound);
    assert_in_range(count_kept(ENTRANTS_MAX, true), bound + 1, MANY_TRIALS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_wins_wherever_it_stands),
        cmocka_unit_test(clear_losers_are_dropped_early),
        cmocka_unit_test(a_tie_goes_to_the_first),
        cmocka_unit_test(an_exact_tie_ends_the_race_as_soon_as_there_is_an_interval),
        cmocka_unit_test(one_that_is_out_cannot_win),
        cmocka_unit_test(many_equal_rivals_are_kept_no_more_often_than_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
