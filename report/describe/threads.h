/* Gives the sides that fight over lines one letter each, the same in every view. A side is a
 * thread, or else a task or element of one finding. */
#pragma once
#include "core/profile/profile.h"

enum { LETTERS = 26, MARK_SEVERAL = '*' };

struct side {
    const struct sharing *sharing;
    const struct accessor *accessor;
};

struct thread_letters {
    struct side sides[LETTERS]; /* costliest finding first */
    size_t count;
};

struct thread_letters thread_letters_of(const struct profile *profile);
/* 'A' onward; '+' once the alphabet has run out. */
char thread_letter(const struct thread_letters *letters, struct side side);

/* One mark for each member: its writer's letter, MARK_SEVERAL for several writers, in lower case
 * a reader's if it has no writer, or else 0. The caller frees them. */
char *thread_marks(const struct profile *profile, int32_t type);
