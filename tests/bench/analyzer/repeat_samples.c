/* Copies a recording without its cached profile, repeating its samples up to a given count. */
#include "core/base/list.h"
#include "core/recording/reader.h"
#include "core/recording/writer.h"

#include <stdlib.h>

#define PUT_ALL(tag, kind_of_record, array)                                                        \
    ARRAY_EACH(struct tag, item, array)                                                            \
    sink.put(sink.context, &(struct record){kind_of_record, .tag = *item})

int main(int argc, char **argv) {
    SCOPED(recording) recording = argc == 4 ? recording_read(argv[1], NULL) : NULL;
    SCOPED(recording_writer) writer = recording ? recording_writer_new(argv[2], NULL, NULL) : NULL;
    if (!writer || !recording->samples->len)
        return EXIT_FAILURE;
    struct record_sink sink = recording_writer_sink(writer);
    sink.put(sink.context, &(struct record){RECORD_RUN, .run = recording->run});
    g_array_remove_index(recording->callers, 0);
    PUT_ALL(module, RECORD_MODULE, recording->modules);
    PUT_ALL(mapping, RECORD_MAPPING, recording->mappings);
    PUT_ALL(callers, RECORD_CALLERS, recording->callers);
    uint64_t count = strtoull(argv[3], NULL, 10), each = recording->samples->len;
    for (uint64_t i = 0; i < count; i++) {
        struct record record = {
            RECORD_SAMPLE, .sample = g_array_index(recording->samples, struct sample, i % each)};
        record.sample.time += i / each * recording->end.time;
        sink.put(sink.context, &record);
    }
    recording->end.time *= count / each + 1;
    sink.put(sink.context, &(struct record){RECORD_RUN_END, .run_end = recording->end});
    return recording_writer_finish(writer, NULL) ? EXIT_SUCCESS : EXIT_FAILURE;
}
