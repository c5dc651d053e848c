/* Prints a line for each memory sample of a recording or perf.data: its instruction, its address (0
 * if unknown), its size, and the names that the analyzer gives it with their weights, all between
 * tabs. */
#include "analyzer/attribution/attribute.h"
#include "core/recording/reader.h"
#include "probe/import/file.h"
#include "probe/import/import.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2)
        return 1;
    SCOPED(recording)
    recording = perf_is_file(argv[1]) ? perf_import(argv[1], NULL, false, NULL)
                                      : recording_read(argv[1], NULL);
    if (!recording)
        return 1;
    SCOPED(modules) modules = modules_new(NULL);
    struct sites *sites = sites_new();
    struct cost_table *cost_table = cost_table_new(recording, sites);
    attribute_all(cost_table, modules, NULL, NULL);
    LIST_EACH(index, cost_table->samples) {
        if (cost_table->of_sample[*index] == UNATTRIBUTED)
            continue;
        const struct sample *sample = cost_table_sample(cost_table, *index);
        const struct entry *entry = cost_table_at(cost_table, cost_table->of_sample[*index]);
        printf("%" PRIx64 "\t%" PRIx64 "\t%u", entry->site->address,
               sample->flags & SAMPLE_NEXT_ADDRESS ? 0 : sample->address, sample->size);
        for (int i = 0; entry->label && i < entry->label->count; i++)
            printf("\t%s\t%g", entry->label->parts[i].name->text, entry->label->parts[i].weight);
        putchar('\n');
    }
    cost_table_free(cost_table);
    sites_free(sites);
    return 0;
}
