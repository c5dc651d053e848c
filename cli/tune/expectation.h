/* What a program prints, apart from the words that differ from run to run, such as timings. */
#pragma once
#include "core/error.h"
#include "core/scoped.h"

struct expectation;

/* Takes a reference to the output. */
struct expectation *expectation_new(GBytes *output);
void expectation_free(struct expectation *expectation);
DEFINE_SCOPED(expectation, expectation_free)

/* Takes in another output of the same program. False if it differs too much to compare by words. */
bool expectation_learn(struct expectation *expectation, GBytes *output);
unsigned expectation_varying_words(const struct expectation *expectation);
/* The error tells the first difference. */
bool expectation_check(const struct expectation *expectation, GBytes *output, GError **error);
