/* One output of a program, apart from the values that differ from run to run, such as timings. */
#pragma once
#include "core/base/error.h"
#include "core/base/scoped.h"

struct expectation;

/* Takes a reference to the output. */
struct expectation *expectation_new(GBytes *output);
void expectation_free(struct expectation *expectation);
DEFINE_SCOPED(expectation, expectation_free)

/* Takes in another output of the same program. */
void expectation_learn(struct expectation *expectation, GBytes *output);
/* False once the outputs have differed in more than some values or the order of their lines. */
bool expectation_is_comparable(const struct expectation *expectation);
/* Whether anything is compared but the labels of values that vary, as in "took 1.2 s". */
bool expectation_has_results(const struct expectation *expectation);
/* What is left out, as " (but for 2 values that vary)", or "". */
char *expectation_describe_gaps(const struct expectation *expectation);
/* The error tells the first difference. Whatever is not comparable passes. */
bool expectation_check(const struct expectation *expectation, GBytes *output, GError **error);
