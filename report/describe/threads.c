#include "report/describe/threads.h"

enum { MARK_UNLETTERED = '+' };

char thread_letter(const struct thread_letters *letters, uint32_t tid) {
    for (size_t i = 0; i < letters->count; i++)
        if (letters->first[i]->tid == tid)
            return 'A' + i;
    return MARK_UNLETTERED;
}

struct thread_letters thread_letters_of(const struct profile *profile) {
    struct thread_letters letters = {0};
    LIST_EACH(sharing, profile->sharing) {
        LIST_EACH(accessor, sharing->accessors) {
            if (letters.count < LETTERS &&
                thread_letter(&letters, accessor->tid) == MARK_UNLETTERED)
                letters.first[letters.count++] = accessor;
        }
    }
    return letters;
}

static char with_accessor(char mark, char letter, const struct accessor *accessor) {
    if (!(accessor->access & ACCESS_WRITE))
        return mark || letter == MARK_UNLETTERED ? mark : g_ascii_tolower(letter);
    return !mark || g_ascii_islower(mark) || mark == letter ? letter : MARK_SEVERAL;
}

char *thread_marks(const struct profile *profile, int32_t type) {
    struct thread_letters letters = thread_letters_of(profile);
    char *marks = g_malloc0(profile->types.items[type].members.count + 1);
    LIST_EACH(sharing, profile->sharing) {
        LIST_EACH(accessor, sharing->accessors) {
            const struct field *field =
                accessor->field == NONE ? NULL : &profile->fields.items[accessor->field];
            if (field && field->type == type && field->member != NONE &&
                field->kind == FIELD_MEMBER)
                marks[field->member] = with_accessor(
                    marks[field->member], thread_letter(&letters, accessor->tid), accessor);
        }
    }
    return marks;
}
