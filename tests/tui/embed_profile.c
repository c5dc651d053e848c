/* embed_profile PROFILE RECORDING: writes a recording that has no samples, and those bytes as its
 * cached profile. The views can then be tested on figures that never vary. */
#include "core/recording/writer.h"

#include <stdio.h>

static bool embed(const char *from, const char *to, GError **error) {
    g_autofree char *text = NULL;
    size_t size;
    if (!g_file_get_contents(from, &text, &size, error))
        return false;
    SCOPED(recording_writer) writer = recording_writer_new(to, NULL, error);
    if (!writer)
        return false;
    struct record_sink sink = recording_writer_sink(writer);
    sink.put(sink.context,
             &(struct record){RECORD_RUN, .run = {.geometry = GEOMETRY_TYPICAL, .command = ""}});
    sink.put(sink.context, &(struct record){RECORD_RUN_END, .run_end = {0}});
    g_autoptr(GBytes) bytes = g_bytes_new(text, size);
    return recording_writer_finish(writer, error) &&
           recording_writer_add_profile(writer, bytes, error);
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    if (argc == 3 && embed(argv[1], argv[2], &error))
        return 0;
    fprintf(stderr, "%s\n", error ? error->message : "usage: embed_profile PROFILE RECORDING");
    return 1;
}
