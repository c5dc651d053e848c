#pragma once
enum advice_kind {
    ADVICE_PAD,
    ADVICE_SHARD,
    ADVICE_CHUNK,
    ADVICE_SPLIT,
    ADVICE_SOA,
    ADVICE_MERGE,
    ADVICE_REORDER,
    ADVICE_ALIGN,
    ADVICE_TRAVERSAL,
    ADVICE_STRIDE,
    ADVICE_LINEARIZE,
    ADVICE_PREFETCH,
    ADVICE_HUGEPAGES,
    ADVICE_KIND_COUNT
};
const char *advice_kind_name(enum advice_kind kind);
