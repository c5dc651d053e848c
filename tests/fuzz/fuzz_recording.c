/* Checksums would stop nearly every mutation at the door, so the first byte says what the rest is:
 * a whole file, or the plain content of one frame. */
#include "core/recording/codec.h"
#include "core/recording/frame.h"
#include "core/recording/reader.h"
#include "tests/fuzz/analysis.h"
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
