/* A contended line: its bytes by owner, and who does what where. */
#include "report/describe/describe.h"
#include "report/describe/strip.h"
#include "report/describe/threads.h"
#include "report/describe/words.h"
#include "report/page/figures.h"

enum { GUTTER = 6, BRIEF_ACCESSORS = 6, MAX_ACCESSORS = 200, MAX_THREAD_ROWS = 16 };
enum { BRIEF_PERIODS = 3, MAX_PERIODS = 20 };

/* Of the run: starting and ending take the rest. */
static const double THROUGHOUT = 0.9;

static bool writes(const struct accessor *accessor) {
    return accessor->access & ACCESS_WRITE;
}

static void put_proof(struct page *page, const struct profile *profile,
                      const struct sharing *sharing) {
    enum source source = profile->run.source;
    if (!sharing->confirmed) {
        fact_start(page, "proof");
        page_put(page, ROLE_WARM, "unconfirmed:");
        page_flow(page, FACT_INDENT, ROLE_PLAIN, " only the samples' addresses suggest it");
        page_end(page);
    } else if (sharing->hitm > 0 && source == SOURCE_HARDWARE) {
        fact_put(page, "proof", "%s found the line modified by another core (HITM)",
                 figure_counted(sharing->hitm, "sampled load").text);
    } else if (sharing->transfers > 0) {
        fact_put(page, "proof", "the line moved between threads %s (%s)",
                 figure_counted(sharing->transfers, "time").text,
                 source == SOURCE_SIM ? "simulated" : "measured in watchpoint bursts; not a rate");
    } else {
        fact_put(page, "proof", "loads were served by another core's cache (measured)");
    }
}

static void put_line_fact(struct page *page, const struct sharing *sharing) {
    static const char *const neighbours[] = {
        [NEIGHBOURS_UNKNOWN] = "",
        [NEIGHBOURS_FIELDS] = ", fields of one struct",
        [NEIGHBOURS_ELEMENTS] = ", elements of one array",
        [NEIGHBOURS_GLOBALS] = ", adjacent globals",
        [NEIGHBOURS_ALLOCATIONS] = ", separate allocations",
    };
    fact_start(page, "line");
    page_flowf(page, FACT_INDENT, ROLE_PLAIN, "0x%" G_GINT64_MODIFIER "x%s", sharing->line,
               sharing->kind == SHARING_FALSE ? neighbours[sharing->neighbours] : "");
    if (sharing->across_processes)
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, ", in memory that processes share");
    if (sharing->lines > 1)
        page_flowf(page, FACT_INDENT, ROLE_PLAIN, "; %u more like it", sharing->lines - 1);
    page_end(page);
}

static void put_periods(struct page *page, const struct profile *profile,
                        const struct sharing *sharing, size_t most) {
    double seconds = 0;
    LIST_EACH(period, sharing->periods) {
        seconds += period->to - period->from;
    }
    if (!sharing->periods.count || seconds >= THROUGHOUT * profile->totals.seconds)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(sharing->periods.count, most); i++)
        g_string_append_printf(text, "%s%.2f–%.2f s", i ? ", " : "", sharing->periods.items[i].from,
                               sharing->periods.items[i].to);
    if (sharing->periods.count > most)
        g_string_append_printf(text, " and %s",
                               figure_counted(sharing->periods.count - most, "more period").text);
    fact_put(page, "when", "%s (measured)", text->str);
}

static void put_ownership(struct page *page, const struct sharing *sharing) {
    if (sharing->ownership == OWNED_BY_TASKS)
        fact_put(page, "sides", "tasks that move between threads, each with its own bytes");
    else if (sharing->ownership == OWNED_BY_NONE)
        fact_put(page, "sides",
                 "elements that any thread may pick; the cost is what their neighbours add");
}

static void put_thread_row(struct page *page, const struct profile *profile,
                           const struct sharing *sharing, struct strip strip, int64_t owner) {
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(struct block));
    LIST_EACH(accessor, sharing->accessors) {
        struct block block = {
            .name =
                accessor->field == NONE ? "" : field_path(&profile->fields.items[accessor->field]),
            .offset = accessor->offset,
            .size = MAX(accessor->size, 1),
            .heat = writes(accessor) ? HEAT_HOT : HEAT_WARM,
        };
        if (accessor_owner(accessor) == owner)
            g_array_append_val(blocks, block);
    }
    strip_put(page, strip, stretch_of(blocks, strip.line_size), 0);
    page_end(page);
}

static void put_bytes_by_thread(struct page *page, const struct profile *profile,
                                const struct sharing *sharing) {
    struct thread_letters letters = thread_letters_of(profile);
    struct strip strip = strip_fitting(page, profile->run.geometry.line_size, GUTTER, 0);
    page_gap(page);
    strip_put_ruler(page, strip);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    LIST_EACH(accessor, sharing->accessors) {
        int64_t owner = accessor_owner(accessor);
        if (!g_hash_table_add(seen, g_memdup2(&owner, sizeof owner)) ||
            g_hash_table_size(seen) > MAX_THREAD_ROWS)
            continue;
        page_putf(page, ROLE_STRONG, "%*c", GUTTER - 1,
                  thread_letter(&letters, (struct side){sharing, accessor}));
        put_thread_row(page, profile, sharing, strip, owner);
    }
    page_tab(page, GUTTER);
    strip_put_sample(page, HEAT_HOT);
    page_put(page, ROLE_DIM, " writes  ");
    strip_put_sample(page, HEAT_WARM);
    page_put(page, ROLE_DIM, " only reads");
    if (g_hash_table_size(seen) > MAX_THREAD_ROWS)
        page_putf(page, ROLE_DIM, "  (and %u more %s%s)", g_hash_table_size(seen) - MAX_THREAD_ROWS,
                  owner_word(sharing), figure_plural(g_hash_table_size(seen) - MAX_THREAD_ROWS));
    page_end(page);
    page_gap(page);
}

static void add_accessor(struct table *table, const struct profile *profile,
                         const struct sharing *sharing, const struct accessor *accessor,
                         char letter) {
    static const struct site nowhere = {.source.file = ""};
    const struct site *site =
        accessor->site == NONE ? &nowhere : &profile->sites.items[accessor->site];
    const char *field = accessor->field == NONE ? NULL : field_title(profile, accessor->field);
    const char *bytes =
        table_text(table, "%u–%u", accessor->offset, accessor->offset + MAX(accessor->size, 1) - 1);
    const char *owner = accessor->task
                            ? table_text(table, "%s %u", owner_word(sharing), accessor->task)
                            : table_text(table, "%u %s", accessor->tid, accessor->thread_name);
    TABLE_ADD(table, place_at(PLACE_NONE, 0), TEXT(table_text(table, "%c", letter), ROLE_STRONG),
              TEXT(owner, ROLE_PLAIN),
              writes(accessor) ? TEXT("writer", ROLE_HOT) : TEXT("victim", ROLE_WARM),
              TEXT(field, ROLE_PLAIN), TEXT(bytes, ROLE_PLAIN), NUMBER(accessor->share, ROLE_PLAIN),
              SOURCE(site->source), TEXT(site->function, ROLE_DIM));
}

/* When some are left out, writers and victims each keep half the rows if they need them. */
static void put_accessors(struct page *page, const struct profile *profile,
                          const struct sharing *sharing, enum detail detail) {
    const char *owner = sharing->ownership == OWNED_BY_THREADS ? "thread" : "side";
    const struct column columns[] = {
        {"", FORMAT_WORD, NEED_ALWAYS},        {owner, FORMAT_NAME, NEED_ALWAYS},
        {"role", FORMAT_WORD, NEED_ALWAYS},    {"field", FORMAT_NAME, NEED_ALWAYS},
        {"bytes", FORMAT_WORD, NEED_MEDIUM},   {"share", FORMAT_SHARE, NEED_MEDIUM},
        {"where", FORMAT_SOURCE, NEED_ALWAYS}, {"function", FORMAT_NAME, NEED_LOW},
    };
    size_t most = detail == DETAIL_FULL ? MAX_ACCESSORS : BRIEF_ACCESSORS, in_role[2] = {0},
           shown[2] = {0};
    LIST_EACH(accessor, sharing->accessors) {
        in_role[writes(accessor)]++;
    }
    struct thread_letters letters = thread_letters_of(profile);
    SCOPED(table) table = TABLE_NEW(columns);
    LIST_EACH(accessor, sharing->accessors) {
        if (shown[writes(accessor)]++ < most - MIN(in_role[!writes(accessor)], most / 2))
            add_accessor(table, profile, sharing, accessor,
                         detail == DETAIL_FULL
                             ? thread_letter(&letters, (struct side){sharing, accessor})
                             : '\0');
    }
    if (table_rows(table))
        table_put(table, page);
    if (table_rows(table) < sharing->accessors.count) {
        page_putf(page, ROLE_DIM, "  and %zu more", sharing->accessors.count - table_rows(table));
        page_end(page);
    }
}

void describe_sharing(struct page *page, const struct view_context *view, int32_t index,
                      enum detail detail) {
    const struct profile *profile = view->profile;
    const struct sharing *sharing = &profile->sharing.items[index];
    g_autofree char *title = sharing_title(profile, sharing);
    page_gap(page);
    page_put(page, ROLE_BAD, sharing->kind == SHARING_FALSE ? "False sharing" : "True sharing");
    page_flowf(page, 2, ROLE_STRONG, ": %s", title);
    page_end(page);
    fact_put(page, "cost", "%s of memory cost (%s)", figure_share(sharing->share).text,
             sharing_provenance(profile, sharing));
    put_periods(page, profile, sharing, detail == DETAIL_FULL ? MAX_PERIODS : BRIEF_PERIODS);
    put_proof(page, profile, sharing);
    put_line_fact(page, sharing);
    put_ownership(page, sharing);
    LIST_EACH(advice, profile->advice) {
        if (advice->change.sharing == index)
            fact_put_advice(page, profile, advice);
    }
    if (detail == DETAIL_FULL)
        put_bytes_by_thread(page, profile, sharing);
    put_accessors(page, profile, sharing, detail);
}
