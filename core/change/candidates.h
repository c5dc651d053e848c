/* The layouts worth trying for one type, and the choice among them. */
#pragma once
#include "core/change/study.h"

struct candidate {
    enum advice_kind kind; /* reorder, align, split or soa */
    struct proposal *proposal;
    double saving;
};

/* The best trade of gain against effort. The caller frees its proposal, which may be NULL. */
struct candidate study_choose(const struct study *study, double min_saving);

/* From the easiest: align, reorder, both together, split and soa. */
enum { CANDIDATE_FAMILIES = 5 };
/* The best of one family, whatever its effort. Its proposal is likewise the caller's, or NULL. */
struct candidate study_best_of(const struct study *study, size_t family, double min_saving);
