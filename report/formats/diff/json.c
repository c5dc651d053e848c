#include "core/profile/names.h"
#include "report/formats/diff/writers.h"

#include <jansson.h>
#include <math.h>

static json_t *real_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *integer_or_null(double value) {
    return value >= 0 && value < (double)INT64_MAX ? json_integer((json_int_t)value) : json_null();
}

static json_t *cost_json(const struct cost *cost) {
    if (!cost->present)
        return json_null();
    return json_pack("{so so so so}", "cost", real_or_null(cost->amount), "share",
                     real_or_null(cost->share), "size", integer_or_null(cost->size), "offset",
                     integer_or_null(cost->offset));
}

static json_t *row_json(const struct difference_row *row) {
    return json_pack("{ss* so so so sb ss}", "name", row->name, "old",
                     cost_json(&row->sides[SIDE_OLD]), "new", cost_json(&row->sides[SIDE_NEW]),
                     "change", real_or_null(difference_row_change(row)), "clear", row->clear,
                     "fate", difference_row_fate(row));
}

static json_t *rows_json(const GArray *rows) {
    json_t *list = json_array();
    ARRAY_EACH(struct difference_row, row, rows) {
        json_array_append_new(list, row_json(row));
    }
    return list;
}

static json_t *run_json(const struct profile *profile) {
    struct sight sharing = profile->coverage.sharing;
    return json_pack("{ss ss ss so sI s{s{ss? ss?}}}", "command", profile->run.command, "source",
                     source_name(profile->run.source), "provenance",
                     provenance_of(profile->run.source).share, "seconds",
                     real_or_null(profile->totals.seconds), "samples",
                     (json_int_t)profile->totals.samples, "coverage", "sharing", "seen",
                     seen_name(sharing.seen), "why", *sharing.why ? sharing.why : NULL);
}

void difference_write_json(const struct difference *difference, FILE *out) {
    static const char *const units[] = {"share", "milliseconds", "cycles",
                                        "milliseconds_per_cpu_second"};
    json_t *root = json_pack(
        "{si ss so so so so so so}", "schema", 1, "unit", units[difference->unit], "old",
        run_json(difference->profiles[SIDE_OLD]), "new", run_json(difference->profiles[SIDE_NEW]),
        "total", row_json(&difference->total), "types", rows_json(difference->types), "fields",
        rows_json(difference->fields), "sharing", rows_json(difference->sharing));
    json_dumpf(root, out, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    fputc('\n', out);
    json_decref(root);
}
