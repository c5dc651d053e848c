#include "core/profile/findings.h"

const char *advice_kind_name(enum advice_kind kind) {
    static const char *const names[ADVICE_KIND_COUNT] = {
        "pad",   "shard",     "chunk",  "split",     "soa",      "merge",     "reorder",
        "align", "traversal", "stride", "linearize", "prefetch", "hugepages",
    };
    return names[kind];
}

const char *neighbours_name(enum neighbours neighbours) {
    static const char *const names[] = {"unknown", "fields", "elements", "globals", "allocations"};
    return names[neighbours];
}
