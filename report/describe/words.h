/* Words and small pieces of layout that the descriptions share. */
#pragma once
#include "core/profile/heat.h"
#include "report/page/table.h"

/* "L1", "DRAM", "peer"; NULL if unknown. */
const char *level_word(enum level level);
/* "sequential", "strided", "pointer chase", ...; NULL if unknown. */
const char *order_word(const struct stream *stream);
/* "reads", "writes" or "updates". */
const char *access_verb(uint8_t access);
/* "false sharing" or "true sharing". */
const char *sharing_word(const struct sharing *sharing);
/* What each side is: "thread", "task" or "element". */
const char *owner_word(const struct sharing *sharing);
/* Where any thread uses any element, no sample tells what the neighbours add to its cost. */
static inline bool sharing_cost_is_estimated(const struct sharing *sharing) {
    return sharing->kind == SHARING_FALSE && sharing->ownership == OWNED_BY_NONE;
}
/* Of its share: "measured", "estimated" or "simulated". */
const char *sharing_provenance(const struct profile *profile, const struct sharing *sharing);
/* The names of its fields, or else its line's address. The caller frees it. */
char *sharing_title(const struct profile *profile, const struct sharing *sharing);
char *suspect_title(const struct profile *profile, const struct suspect_lines *suspect);
const char *member_title(const struct member *member);
const char *member_declaration(const struct member *member);
/* "?" for NONE. */
const char *field_title(const struct profile *profile, int32_t field);
/* Without the name of its type: "pos.x". */
const char *field_path(const struct field *field);
enum role heat_role(enum heat heat);

struct value count_value(int64_t count);
struct value share_value(double share);

/* Starts a line of a list of facts; page_flow continues it at FACT_INDENT. */
enum { FACT_INDENT = 13 };
void fact_start(struct page *page, const char *label);
void fact_put(struct page *page, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Nothing if the source has no such counts. */
void fact_put_misses(struct page *page, enum source source, const struct misses *misses);
/* Nothing for sim, whose estimates are its counts. */
void fact_put_estimates(struct page *page, enum source source, struct estimates estimates);
/* "1. split Entity", with what it says the trouble is. */
void fact_put_advice(struct page *page, const struct profile *profile, const struct advice *advice);
/* Two spaces and "game.c:41", if known and if there is room. */
void source_put(struct page *page, struct source_line source);
