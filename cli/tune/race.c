#include "cli/tune/race.h"

#include "cli/tune/dialogue.h"

struct race {
    const struct versions *versions;
    const struct entrant *entrants;
    struct standings standings;
    size_t rounds_max;
};

static size_t rounds_for(const struct versions *versions, size_t count) {
    return standings_rounds_for(count, versions->baseline->outcome.seconds);
}

size_t race_runs(const struct versions *versions, size_t count) {
    return count > 1 ? count * rounds_for(versions, count) : 0;
}

static bool is_open(const struct race *race) {
    return standings_left(&race->standings) > 1 && !interrupts_received();
}

static void show_progress(const struct race *race, size_t runs_in_round) {
    size_t runs = (race->rounds_max - race->standings.rounds) * standings_left(&race->standings);
    countdown_show(race->versions->countdown, "racing the rivals",
                   (struct workload){.runs = runs - MIN(runs, runs_in_round)});
}

static void disqualify(struct race *race, size_t entrant, const GError *cause) {
    race->standings.out[entrant] = true;
    if (!interrupts_received())
        dialogue_tell("  %s: %s", race->entrants[entrant].title, cause->message);
}

/* That a program has begun to write files is found when the winner is confirmed. */
static void compare_files(struct race *race) {
    if (!behaviour_writes_files(race->versions->baseline->behaviour))
        return;
    for (size_t i = 0; i < race->standings.count && is_open(race); i++) {
        if (race->standings.out[i])
            continue;
        show_progress(race, 0);
        g_autoptr(GError) cause = NULL;
        if (!version_compare_files(race->versions, race->entrants[i].version, &cause))
            disqualify(race, i, cause);
    }
}

/* The order is drawn by lot, so that no rhythm of the machine favours one entrant. */
static void run_round(struct race *race) {
    struct standings *standings = &race->standings;
    size_t order[ENTRANTS_MAX] = {0}, count = 0;
    for (size_t i = 0; i < standings->count; i++) {
        if (standings->out[i])
            continue;
        size_t place = g_random_int_range(0, (int)count + 1);
        order[count++] = order[place];
        order[place] = i;
    }
    for (size_t turn = 0; turn < count && !interrupts_received(); turn++) {
        size_t i = order[turn];
        show_progress(race, turn);
        g_autoptr(GError) cause = NULL;
        if (!version_time(race->versions, race->entrants[i].version,
                          &standings->seconds[i][standings->rounds], &cause))
            disqualify(race, i, cause);
    }
    standings->rounds++;
}

static void tell_fate(const struct race *race, size_t entrant, const char *fate) {
    const struct standings *standings = &race->standings;
    if (standings->rounds)
        dialogue_tell("  %s: %s, measured at %.3g s over %zu round%s",
                      race->entrants[entrant].title, fate,
                      statistics_median(standings->seconds[entrant], standings->rounds),
                      standings->rounds, standings->rounds == 1 ? "" : "s");
    else
        dialogue_tell("  %s: the only one left", race->entrants[entrant].title);
}

static void drop_losers(struct race *race) {
    struct standings before = race->standings;
    standings_drop_losers(&race->standings);
    for (size_t i = 0; i < before.count; i++)
        if (race->standings.out[i] && !before.out[i])
            tell_fate(race, i, "dropped");
}

int race_run(const struct versions *versions, const struct entrant *entrants, size_t count) {
    struct race race = {versions, entrants, .standings.count = count};
    for (size_t i = 0; i < count; i++)
        race.standings.out[i] = entrants[i].withdrawn;
    race.rounds_max = rounds_for(versions, MAX(standings_left(&race.standings), 1));
    compare_files(&race);
    while (is_open(&race) && race.standings.rounds < race.rounds_max) {
        run_round(&race);
        if (is_open(&race))
            drop_losers(&race);
    }
    int winner = standings_winner(&race.standings);
    if (winner == NONE || interrupts_received())
        return NONE;
    for (size_t i = 0; i < count; i++)
        if (!race.standings.out[i] && i != (size_t)winner)
            tell_fate(&race, i, "not clearly better");
    tell_fate(&race, winner, "chosen");
    return winner;
}
