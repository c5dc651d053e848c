/* Checksums would stop nearly every mutation at the door, so the first byte says what the rest is:
 * a whole file, or the plain content of one frame. */
#include "analyzer/analyzer.h"
#include "core/profile/encoding.h"
#include "core/recording/codec.h"
#include "core/recording/frame.h"
#include "core/recording/reader.h"
#include "tests/fuzz/input.h"

static uint32_t count_records(const uint8_t *data, size_t size) {
    struct codec codec = {0};
    const struct record *record;
    uint32_t count = 0;
    for (const uint8_t *at = data; at < data + size; count++)
        if (!codec_decode(&codec, &at, data + size, &record))
            return count + 1;
    return count;
}

static const char *file_with_records(const uint8_t *data, size_t size) {
    struct file_header header = {.version = GUINT32_TO_LE(RECORDING_VERSION)};
    memcpy(header.magic, RECORDING_MAGIC, sizeof header.magic);
    g_autoptr(GBytes) frame = frame_pack(FRAME_RECORDS, data, size, count_records(data, size));
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_byte_array_append(file, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(file, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));
    return input_as_file(file->data, file->len);
}

/* Reading the C library's debug information would take nearly all the time. */
static void hide_system_modules(struct recording *recording) {
    ARRAY_EACH(struct module, module, recording->modules) {
        if (strstr(module->path, ".so"))
            *module = (struct module){.path = "/missing", .build_id = ""};
    }
}

static void analyse(struct recording *recording) {
    hide_system_modules(recording);
    SCOPED(analyzer) analyzer = analyzer_new(NULL);
    SCOPED(profile) profile = analyzer_run(analyzer, recording, NULL, NULL, NULL);
    if (!profile)
        return;
    g_autoptr(GBytes) encoded = profile_encode(profile);
    g_autoptr(GError) error = NULL;
    SCOPED(profile) decoded = profile_decode(encoded, &error);
    g_assert_no_error(error);
    g_assert(decoded); /* the analyzer kept the promises of profile.h */
}

static void read_file(const char *path) {
    g_autoptr(GError) error = NULL;
    SCOPED(recording) recording = recording_read(path, &error);
    g_assert(!recording != !error);
    if (recording)
        analyse(recording);
}

static void read_profile(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;
    SCOPED(profile) profile = profile_decode(bytes, &error);
    g_assert(!profile != !error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    if (data[0] == FRAME_RECORDS)
        read_file(file_with_records(data + 1, size - 1));
    else if (data[0] == FRAME_PROFILE)
        read_profile(data + 1, size - 1);
    else
        read_file(input_as_file(data, size));
    return 0;
}
