#include "analyzer/tables/field_sums.h"

#include "analyzer/attribution/attribution.h"

struct field_sums *field_sums_new(struct tables *tables) {
    struct field_sums sums = {tables, g_new0(double, tables->profile->fields.count + 1),
                              g_array_new(false, false, sizeof(int32_t)), 0, 0};
    return g_memdup2(&sums, sizeof sums);
}

void field_sums_free(struct field_sums *sums) {
    g_free(sums->of_field);
    g_array_unref(sums->touched);
    g_free(sums);
}

double field_sums_add(struct field_sums *sums, uint32_t sample) {
    const struct cost_table *cost_table = sums->tables->cost_table;
    double weight = (double)cost_table_sample(cost_table, sample)->weight;
    sums->all += weight;
    if (cost_table->of_sample[sample] == UNATTRIBUTED)
        return 0;
    sums->memory += weight;
    const struct entry *entry = cost_table_at(cost_table, cost_table->of_sample[sample]);
    for (int k = 0; entry->label && entry->access && k < entry->label->count; k++) {
        int32_t field = tables_field(sums->tables, entry->label->parts[k].name);
        double part = weight * entry->label->parts[k].weight;
        if (part > 0 && !sums->of_field[field])
            g_array_append_val(sums->touched, field);
        sums->of_field[field] += part;
    }
    return weight;
}

static int by_sum(const void *a, const void *b, void *of_field) {
    return COMPARE(((double *)of_field)[*(const int32_t *)b],
                   ((double *)of_field)[*(const int32_t *)a]);
}

void field_sums_sort(struct field_sums *sums) {
    g_array_sort_with_data(sums->touched, by_sum, sums->of_field);
}

void field_sums_empty(struct field_sums *sums) {
    ARRAY_EACH(const int32_t, field, sums->touched)
        sums->of_field[*field] = 0;
    g_array_set_size(sums->touched, 0);
    sums->memory = sums->all = 0;
}
