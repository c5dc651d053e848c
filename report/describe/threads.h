/* Gives the threads that fight over lines one letter each, the same in every view. */
#pragma once
#include "core/profile/profile.h"

enum { LETTERS = 26, MARK_SEVERAL = '*' };

struct thread_letters {
    const struct accessor *first[LETTERS]; /* of each thread, costliest finding first */
    size_t count;
};

struct thread_letters thread_letters_of(const struct profile *profile);
/* 'A' onward; '+' once the alphabet has run out. */
char thread_letter(const struct thread_letters *letters, uint32_t tid);

/* One mark for each member: its writer's letter, MARK_SEVERAL for several writers, in lower case
 * a reader's if it has no writer, or else 0. The caller frees them. */
char *thread_marks(const struct profile *profile, int32_t type);
