/* What the rules for contended lines share. */
#pragma once
#include "analyzer/advice/adviser.h"

/* Advice that refers to the finding, its fields and the loops of its accessors. */
struct advice advice_for_finding(struct adviser *adviser, enum advice_kind kind, int32_t finding);
void advice_add_finding(struct adviser *adviser, struct advice *advice, int32_t finding);
/* "Thread rx writes Stats.received and thread tx reads Stats.limit on one 64-byte line; ..." */
const char *phrase_finding(struct profile *profile, const struct sharing *sharing);

void advise_pad(struct adviser *adviser, int32_t finding);
void advise_shard(struct adviser *adviser, int32_t finding);
