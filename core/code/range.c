#include "core/code/range.h"

#include "core/base/list.h"

enum { NESTING_LOOKED_THROUGH = 4 };

static int by_start(const void *a, const void *b) {
    const struct range *left = a, *right = b;
    return left->start != right->start ? COMPARE(left->start, right->start)
                                       : COMPARE(left->end, right->end);
}

void ranges_sort(GArray *ranges) {
    g_array_sort(ranges, by_start);
}

void *ranges_find(GArray *ranges, uint64_t address) {
    size_t size = g_array_get_element_size(ranges), low = 0, high = ranges->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (((struct range *)(void *)(ranges->data + middle * size))->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t tried = 0; tried < NESTING_LOOKED_THROUGH && tried < low; tried++) {
        struct range *range = (void *)(ranges->data + (low - 1 - tried) * size);
        if (range_holds(*range, address))
            return range;
    }
    return NULL;
}
