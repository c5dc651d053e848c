#include "report/formats/diff/difference.h"

#include "core/profile/names.h"

#include <math.h>

/* A change is clear past this many standard errors of the sample counts, plus the part by which
 * two runs of one program commonly differ. */
static const double STANDARD_ERRORS = 2, MEASURED_DRIFT = 0.15, SIMULATED_DRIFT = 0.01;

static const struct cost ABSENT = {.size = NAN, .offset = NAN};

/* The rows of one list, as they are gathered from one side. */
struct gathering {
    const struct difference *difference;
    enum side side;
    GArray *rows;
    GHashTable *numbers; /* name to row, counted from 1 */
};

static struct cost cost_of(const struct difference *difference, enum side side, double share) {
    const struct totals *totals = &difference->profiles[side]->totals;
    double at_memory = isnan(totals->memory_share) ? 1 : totals->memory_share;
    double whole = difference->unit == UNIT_SHARE    ? 1
                   : difference->unit == UNIT_RATE   ? 1000 * at_memory
                   : difference->unit == UNIT_CYCLES ? totals->weight
                                                     : totals->weight / 1e6;
    return (struct cost){true, share, share * whole, share * at_memory * (double)totals->samples,
                         NAN,  NAN};
}

/* Rows of one name add up, as two files may each have a type of that name. */
static void gather(struct gathering *gathering, const char *name, double share, double size,
                   double offset) {
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(gathering->numbers, name));
    if (!number) {
        struct difference_row row = {g_strdup(name), .sides = {ABSENT, ABSENT}};
        number = g_array_append_val(gathering->rows, row)->len;
        g_hash_table_insert(gathering->numbers, row.name, GUINT_TO_POINTER(number));
    }
    struct cost *cost =
        &g_array_index(gathering->rows, struct difference_row, number - 1).sides[gathering->side];
    *cost = cost_of(gathering->difference, gathering->side, cost->share + share);
    cost->size = size;
    cost->offset = offset;
}

static void gather_types(struct gathering *gathering, const struct profile *profile) {
    LIST_EACH(type, profile->types) {
        gather(gathering, type->name, type->share, (double)type->size, NAN);
    }
}

static void gather_fields(struct gathering *gathering, const struct profile *profile) {
    LIST_EACH(field, profile->fields) {
        gather(gathering, field->name, field->share, (double)field->size,
               field->kind == FIELD_MEMBER ? (double)field->offset : NAN);
    }
    LIST_EACH(unnamed, profile->unnamed) {
        gather(gathering, "(unnamed)", unnamed->share, NAN, NAN);
    }
}

/* Addresses differ from run to run, so a finding goes by its fields. */
static void gather_sharing(struct gathering *gathering, const struct profile *profile) {
    LIST_EACH(sharing, profile->sharing) {
        g_autoptr(GList) names = NULL;
        LIST_EACH(field, sharing->fields) {
            names = g_list_prepend(names, (char *)profile->fields.items[*field].name);
        }
        names = g_list_sort(names, (GCompareFunc)strcmp);
        g_autoptr(GString) title = g_string_new(sharing_kind_name(sharing->kind));
        g_string_append(title, names ? ":" : ": (unnamed)");
        for (const GList *name = names; name; name = name->next)
            g_string_append_printf(title, " %s", (char *)name->data);
        gather(gathering, title->str, sharing->share, NAN, NAN);
    }
}

double difference_row_change(const struct difference_row *row) {
    return row->sides[SIDE_NEW].amount - row->sides[SIDE_OLD].amount;
}

const char *difference_row_fate(const struct difference_row *row) {
    return row->unseen                     ? "unknown"
           : !row->sides[SIDE_OLD].present ? "appeared"
           : !row->sides[SIDE_NEW].present ? "went"
                                           : "stayed";
}

static bool is_clear(const struct difference *difference, const struct difference_row *row) {
    double variance = 0, drift = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct cost *cost = &row->sides[side];
        bool simulated = difference->profiles[side]->run.source == SOURCE_SIM;
        variance += simulated ? 0 : cost->amount * cost->amount / fmax(cost->samples, 1);
        drift = fmax(drift, cost->amount * (simulated ? SIMULATED_DRIFT : MEASURED_DRIFT));
    }
    return fabs(difference_row_change(row)) > STANDARD_ERRORS * sqrt(variance) + drift;
}

static int compare_rows(const void *a, const void *b) {
    return COMPARE(fabs(difference_row_change(b)), fabs(difference_row_change(a)));
}

static void clear_row(void *row) {
    g_free(((struct difference_row *)row)->name);
}

static GArray *rows_of(const struct difference *difference,
                       void (*gather_all)(struct gathering *, const struct profile *)) {
    GArray *rows = g_array_new(false, false, sizeof(struct difference_row));
    g_array_set_clear_func(rows, clear_row);
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        gather_all(&(struct gathering){difference, side, rows, numbers},
                   difference->profiles[side]);
    ARRAY_EACH(struct difference_row, row, rows) {
        row->clear = is_clear(difference, row);
    }
    g_array_sort(rows, compare_rows);
    return rows;
}

/* Hardware's weights depend on the sampling period, which differs between runs. */
static enum cost_unit common_unit(const struct run *old, const struct run *new) {
    if (old->source != new->source || old->source == SOURCE_HARDWARE)
        return UNIT_SHARE;
    /* Two attaches never do the same work. */
    if (old->attached || new->attached)
        return UNIT_RATE;
    return old->source == SOURCE_SIM ? UNIT_CYCLES : UNIT_MILLISECONDS;
}

struct difference *difference_new(const struct profile *old, const struct profile *new) {
    struct difference *difference = g_new(struct difference, 1);
    *difference =
        (struct difference){.profiles = {old, new}, .unit = common_unit(&old->run, &new->run)};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        difference->total.sides[side] = cost_of(difference, side, 1);
    difference->total.clear = is_clear(difference, &difference->total);
    difference->types = rows_of(difference, gather_types);
    difference->fields = rows_of(difference, gather_fields);
    difference->sharing = rows_of(difference, gather_sharing);
    ARRAY_EACH(struct difference_row, row, difference->sharing) {
        for (enum side side = 0; side < SIDE_COUNT; side++)
            row->unseen |= !row->sides[side].present &&
                           difference->profiles[side]->coverage.sharing.seen != SEEN_ALL;
        row->clear &= !row->unseen;
    }
    return difference;
}

void difference_free(struct difference *difference) {
    g_array_unref(difference->types);
    g_array_unref(difference->fields);
    g_array_unref(difference->sharing);
    g_free(difference);
}
