/* All that the unchanged program produces, to hold a changed one against. */
#pragma once
#include "cli/tune/subject.h"

struct behaviour;

/* With `compares_output` false, only the exit status counts. */
struct behaviour *behaviour_new(bool compares_output);
void behaviour_free(struct behaviour *behaviour);
DEFINE_SCOPED(behaviour, behaviour_free)

/* Takes in a run of the unchanged program. Fails if its status is a signal, or varies. */
bool behaviour_learn(struct behaviour *behaviour, const struct run_result *run, GError **error);
/* These take a run of the changed program. The error tells the first difference. */
bool behaviour_check_status(const struct behaviour *behaviour, const struct run_result *run,
                            GError **error);
bool behaviour_check_output(const struct behaviour *behaviour, const struct run_result *run,
                            GError **error);

/* The paths of the files that the program writes whole. The array borrows them. */
GPtrArray *behaviour_paths(const struct behaviour *behaviour);
bool behaviour_writes_files(const struct behaviour *behaviour);
bool behaviour_repeats_stdout(const struct behaviour *behaviour);
/* "exit status, stdout, stderr and out.csv", and then what is left out and why. */
char *behaviour_describe(const struct behaviour *behaviour);
/* Why passing the checks would not show that the results are the same, or NULL if it would. */
const char *behaviour_lack_of_evidence(const struct behaviour *behaviour);
