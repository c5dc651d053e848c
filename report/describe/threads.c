#include "report/describe/threads.h"

enum { MARK_UNLETTERED = '+' };

/* Each finding numbers its tasks anew. */
static bool is_same_side(struct side a, struct side b) {
    return accessor_owner(a.accessor) == accessor_owner(b.accessor) &&
           (!a.accessor->task || a.sharing == b.sharing);
}

char thread_letter(const struct thread_letters *letters, struct side side) {
    for (size_t i = 0; i < letters->count; i++)
        if (is_same_side(letters->sides[i], side))
            return 'A' + i;
    return MARK_UNLETTERED;
}

struct thread_letters thread_letters_of(const struct profile *profile) {
    struct thread_letters letters = {0};
    LIST_EACH(sharing, profile->sharing) {
        LIST_EACH(accessor, sharing->accessors) {
            struct side side = {sharing, accessor};
            if (letters.count < LETTERS && thread_letter(&letters, side) == MARK_UNLETTERED)
                letters.sides[letters.count++] = side;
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
                    marks[field->member], thread_letter(&letters, (struct side){sharing, accessor}),
                    accessor);
        }
    }
    return marks;
}
